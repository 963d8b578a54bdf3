import { getOrAdd } from "../util/collections.js";

export interface ModelId {
  /** The id without provider prefix, date or suffix, such as `claude-sonnet-4-5`. */
  canonical: string;
  /** `Sonnet 4.5`, or the id itself when it does not follow Claude's pattern. */
  label: string;
  family: string | null;
  generation: number | null;
  /** A regional Bedrock endpoint. */
  regional: boolean;
  fast: boolean;
}

const BEDROCK_PREFIX = /^(?:([a-z-]+)\.)?anthropic\./;
const FAMILY_FIRST = /^claude-(?<family>[a-z]+)-(?<major>\d)(?:[-.](?<minor>\d))?$/;
const NUMBER_FIRST = /^claude-(?<major>\d)(?:[-.](?<minor>\d))?-(?<family>[a-z]+)$/;
const parsed = new Map<string, ModelId>();

export function parseModelId(id: string): ModelId {
  return getOrAdd(parsed, id, () => parse(id));
}

function parse(id: string): ModelId {
  const plain = withoutAccountId(id).replace(/\[1m\]$/i, "");
  const lastPart = plain.slice(plain.lastIndexOf("/") + 1).toLowerCase();
  const region = BEDROCK_PREFIX.exec(lastPart)?.[1];
  const bare = lastPart
    .replace(BEDROCK_PREFIX, "")
    .replace(/-v\d+(?::\d+)?$/, "")
    .replace(/[-@]\d{8}$/, "")
    .replace(/-fast$/, "");
  const { family, major, minor } = (FAMILY_FIRST.exec(bare) ?? NUMBER_FIRST.exec(bare))?.groups ?? {};
  if (!family) return { canonical: plain, label: plain, family: null, generation: null, regional: false, fast: false };
  const number = minor && minor !== "0" ? `${major}.${minor}` : `${major}`;
  return {
    canonical: `claude-${family}-${number.replace(".", "-")}`,
    label: `${family.charAt(0).toUpperCase()}${family.slice(1)} ${number}`,
    family,
    generation: Number(number),
    regional: region !== undefined && region !== "global",
    fast: lastPart.endsWith("-fast"),
  };
}

/** A Bedrock ARN names the AWS account, and a Vertex path the project. Neither is stored or sent on. */
export function withoutAccountId(id: string): string {
  return id.startsWith("arn:") ? id.replace(/:\d{12}:/, "::") : id.replace(/^projects\/[^/]+\//, "projects/-/");
}

export function canonicalModel(id: string | null): string | null {
  return id === null ? null : parseModelId(id).canonical;
}
