/** Facts as JSON text, for the cache and for crossing threads. Responses become arrays: a third of the size. */

import { ApiResponse, type TranscriptPart } from "../facts/transcript.js";
import { createInterner } from "../util/strings.js";
import type { FileFacts } from "./file-facts.js";

const FLAGS = ["fast", "usOnly", "sidechain", "stopped", "copied", "inTranscript", "compactedAfter"] as const;
const intern = createInterner();

function packResponse(response: ApiResponse) {
  const { usage, tools } = response;
  return [
    FLAGS.reduce((bits, flag, index) => bits | (Number(response[flag]) << index), 0),
    response.messageId,
    response.requestId,
    response.firstBlockAt,
    response.endedAt,
    response.sentAt,
    response.source,
    response.model,
    response.agentId,
    response.agentType,
    response.version,
    response.labels,
    usage && ([usage.input, usage.output, usage.cacheRead, usage.cacheWrite, usage.cacheWrite1h] as const),
    response.promptTokens,
    response.webSearches,
    response.advisors,
    tools?.map(({ id, name, onlyRead }) => [id, name, onlyRead] as const) ?? null,
    response.detail,
  ] as const;
}

type Packed = ReturnType<typeof packResponse>;

function unpackResponse(row: Packed): ApiResponse {
  const bits = row[0];
  const usage = row[12];
  const response = new ApiResponse();
  response.messageId = row[1];
  response.requestId = row[2];
  response.firstBlockAt = row[3];
  response.endedAt = row[4];
  response.sentAt = row[5];
  response.source = intern(row[6]);
  response.model = intern(row[7]);
  response.agentId = row[8];
  response.agentType = row[9];
  response.version = row[10];
  response.labels = row[11];
  response.usage = usage && {
    input: usage[0],
    output: usage[1],
    cacheRead: usage[2],
    cacheWrite: usage[3],
    cacheWrite1h: usage[4],
  };
  response.promptTokens = row[13];
  response.webSearches = row[14];
  response.advisors = row[15];
  response.tools = row[16]?.map((call) => ({ id: call[0], name: call[1], onlyRead: call[2] })) ?? null;
  response.detail = row[17];
  response.fast = (bits & 1) > 0;
  response.usOnly = (bits & 2) > 0;
  response.sidechain = (bits & 4) > 0;
  response.stopped = (bits & 8) > 0;
  response.copied = (bits & 16) > 0;
  response.inTranscript = (bits & 32) > 0;
  response.compactedAfter = (bits & 64) > 0;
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
  for (const part of parts) part.responses = (part.responses as unknown as Packed[]).map(unpackResponse);
  return file;
}
