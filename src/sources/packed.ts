/**
 * Facts as JSON text, for the history. Responses become arrays, which halves their
 * size. The text names the arrays' fields, so a later release can read it: a field that it lacks gets its default.
 */

import { labelsOf } from "../claude/dimensions.js";
import { TOKEN_KINDS, usageFrom } from "../claude/usage.js";
import { ApiResponse, newPart } from "../facts/transcript.js";
import { createInterner } from "../util/strings.js";
import type { FileFacts } from "./file-facts.js";

export type Field = keyof ApiResponse;

const USAGE_KINDS = [...TOKEN_KINDS, "cacheWrite1h"] as const;
const intern = createInterner();

function packResponse(response: ApiResponse, fields: readonly Field[]): unknown[] {
  const usage = response.usage && USAGE_KINDS.map((kind) => response.usage?.[kind]);
  return fields.map((field) => (field === "usage" ? usage : response[field]));
}

function unpackResponse(row: unknown[], fields: readonly Field[]): ApiResponse {
  const response = new ApiResponse();
  for (let at = 0; at < fields.length; at++) (response as Record<Field, unknown>)[fields[at] as Field] = row[at];
  const counts = response.usage as (number | null)[] | null;
  response.usage = counts && usageFrom(counts, counts[4] ?? null);
  response.labels = labelsOf((_, name) => response.labels[name]);
  response.version = intern(response.version);
  response.source = intern(response.source);
  response.model = intern(response.model);
  return response;
}

/** `fields` are those of each response to keep. */
export function pack(file: FileFacts, fields: readonly Field[]): string {
  if (file.kind !== "facts" || file.facts.kind !== "transcript") return JSON.stringify(file);
  const parts = file.facts.parts.map((part) => ({
    ...part,
    responses: part.responses.map((response) => packResponse(response, fields)),
  }));
  return JSON.stringify({ ...file, facts: { kind: "transcript", fields, parts } });
}

export function unpack(text: string): FileFacts {
  const file = JSON.parse(text) as FileFacts;
  if (file.kind !== "facts" || file.facts.kind !== "transcript") return file;
  const { fields } = file.facts as unknown as { fields: Field[] };
  const parts = file.facts.parts.map((part) => ({
    ...newPart(part.sessionId),
    ...part,
    responses: (part.responses as unknown as unknown[][]).map((row) => unpackResponse(row, fields)),
  }));
  return { ...file, facts: { kind: "transcript", parts } };
}
