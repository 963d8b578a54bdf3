import { getOrAdd } from "../util/collections.js";

export interface ModelId {
  /** The id without provider prefix, date or suffix, such as `claude-sonnet-4-5`. */
  canonical: string;
  /** The id as it was given, less `[1m]`. */
  plain: string;
  /** `Sonnet 4.5`, or the id itself when it does not follow Claude's pattern. */
  label: string;
  family: string | null;
  generation: number | null;
  /** A regional Bedrock endpoint. */
  regional: boolean;
  fast: boolean;
  /** A gateway's own name, such as `claude-opus-4-6-thinking`, which only suggests the model. */
  isGuess: boolean;
}

const BEDROCK_PREFIX = /^(?:([a-z-]+)\.)?anthropic\./;
const VERSION = String.raw`(?<major>\d)(?:[-.](?<minor>\d))?`;
const NAMES = [`claude-(?<family>[a-z]+)-${VERSION}`, `claude-${VERSION}-(?<family>[a-z]+)`];
const WHOLE_NAMES = NAMES.map((name) => new RegExp(`^${name}$`));
/** What follows may not go on with the version: `claude-opus-5-10` is not Opus 5. */
const NAMES_INSIDE = NAMES.map((name) => new RegExp(String.raw`(?<![a-z])${name}(?![a-z\d]|[-.]\d\d?(?![a-z\d]))`));
const parsed = new Map<string, ModelId>();

export function parseModelId(id: string): ModelId {
  return getOrAdd(parsed, id, parse);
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
  const find = (names: RegExp[], text: string): Record<string, string> | undefined =>
    names.map((name) => name.exec(text)?.groups).find(Boolean);
  const whole = find(WHOLE_NAMES, bare);
  const { family, major, minor } = whole ?? find(NAMES_INSIDE, bare.replace(/[_ ]/g, "-")) ?? {};
  if (!family) {
    const unknown = { family: null, generation: null, regional: false, fast: false, isGuess: false };
    return { canonical: plain, plain, label: plain, ...unknown };
  }
  const number = minor && minor !== "0" ? `${major}.${minor}` : `${major}`;
  return {
    canonical: `claude-${family}-${number.replace(".", "-")}`,
    plain,
    label: `${family.charAt(0).toUpperCase()}${family.slice(1)} ${number}`,
    family,
    generation: Number(number),
    regional: region !== undefined && region !== "global",
    fast: lastPart.endsWith("-fast"),
    isGuess: !whole,
  };
}

/** A Bedrock ARN names the AWS account, and a Vertex path the project. Both are dropped where an id is read. */
export function withoutAccountId(id: string): string {
  if (id.startsWith("claude-")) return id;
  return id.replace(/(:|%3A)\d{12}(?=\1)/i, "$1").replace(/\bprojects\/[^/]+\//, "projects/-/");
}

export function canonicalModel(id: string | null): string | null {
  return id === null ? null : parseModelId(id).canonical;
}

/** Whether both ids name a model, and not the same one. An ARN or a gateway's alias can stand for any. */
export function areOtherModels(a: string | null, b: string | null): boolean {
  if (a === b || a === null || b === null) return false;
  const [first, second] = [parseModelId(a), parseModelId(b)];
  return first.canonical !== second.canonical && (first.family === null) === (second.family === null);
}
