/** Facts as JSON text, for the cache and for crossing threads. Responses become arrays: half the size. */

import { labelsOf } from "../claude/dimensions.js";
import { TOKEN_KINDS, usageFrom } from "../claude/usage.js";
import { ApiResponse, type TranscriptPart } from "../facts/transcript.js";
import { createInterner } from "../util/strings.js";
import type { FileFacts } from "./file-facts.js";

type Field = keyof ApiResponse;

const FIELDS = Object.keys(new ApiResponse()) as Field[];
const USAGE_KINDS = [...TOKEN_KINDS, "cacheWrite1h"] as const;
const intern = createInterner();

function packResponse(response: ApiResponse): unknown[] {
  const usage = response.usage && USAGE_KINDS.map((kind) => response.usage?.[kind]);
  return FIELDS.map((field) => (field === "usage" ? usage : response[field]));
}

function unpackResponse(row: unknown[]): ApiResponse {
  const response = new ApiResponse();
  for (let at = 0; at < FIELDS.length; at++) (response as Record<Field, unknown>)[FIELDS[at] as Field] = row[at];
  const counts = response.usage as (number | null)[] | null;
  response.usage = counts && usageFrom(counts, counts[4] ?? null);
  response.labels = labelsOf((_, name) => response.labels[name]);
  response.version = intern(response.version);
  response.source = intern(response.source);
  response.model = intern(response.model);
  return response;
}

export function pack(file: FileFacts): string {
  if (file.kind !== "facts" || file.facts.kind !== "transcript") return JSON.stringify(file);
  const parts = file.facts.parts.map((part) => ({ ...part, responses: part.responses.map(packResponse) }));
  return JSON.stringify({ ...file, facts: { kind: "transcript", parts } });
}

export function unpack(text: string): FileFacts {
  const file = JSON.parse(text) as FileFacts;
  const parts: TranscriptPart[] = file.kind === "facts" && file.facts.kind === "transcript" ? file.facts.parts : [];
  for (const part of parts) part.responses = (part.responses as unknown as unknown[][]).map(unpackResponse);
  return file;
}
