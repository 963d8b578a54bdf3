/** Reads the API's message and usage objects, which transcripts and headless output share. */

import { reasonOfMiss } from "../../claude/cache.js";
import { READ } from "../../claude/tool-names.js";
import { promptTokens, type Usage, usageFrom } from "../../claude/usage.js";
import type { ModelTotal } from "../../facts/totals.js";
import { ApiResponse, type ToolCall } from "../../facts/transcript.js";
import {
  asAmount,
  asCount,
  asModel,
  asName,
  asObject,
  asObjects,
  asTime,
  type Json,
  MAX_TOTAL_TOKENS,
} from "../../facts/values.js";
import type { Warnings } from "../../facts/warnings.js";
import { isLimited, onlyReads } from "./tools.js";

const SYNTHETIC_MODEL = "<synthetic>";
const TOTAL_KEYS = ["inputTokens", "outputTokens", "cacheReadInputTokens", "cacheCreationInputTokens"];

export function apiUsage(value: unknown, limit?: number): Usage | null {
  const usage = asObject(value);
  if (!usage) return null;
  const input = asCount(usage.input_tokens ?? 0, limit);
  const output = asCount(usage.output_tokens ?? 0, limit);
  const cacheRead = asCount(usage.cache_read_input_tokens ?? 0, limit);
  const cacheWrite = asCount(usage.cache_creation_input_tokens ?? 0, limit);
  if (input === null || output === null || cacheRead === null || cacheWrite === null) return null;
  const hour = asCount(asObject(usage.cache_creation)?.ephemeral_1h_input_tokens, limit) ?? 0;
  return { input, output, cacheRead, cacheWrite, cacheWrite1h: Math.min(hour, cacheWrite) };
}

/** The client writes its own notices as replies. */
export function isNotice(record: Json, message: Json): boolean {
  return message.model === SYNTHETIC_MODEL || record.isApiErrorMessage === true;
}

/** Null for what is no billed response. */
export function responseOf(record: Json, message: Json, warnings: Warnings): ApiResponse | null {
  if (isNotice(record, message)) return null;
  const given = asObject(message.usage);
  const usage = apiUsage(given);
  if (!usage && message.usage !== undefined && message.usage !== null) warnings.add("bad-values");
  const response = new ApiResponse();
  response.requestId = asName(record.requestId ?? record.request_id);
  response.messageId = asName(message.id) ?? response.requestId ?? asName(record.uuid);
  response.firstBlockAt = asTime(record.timestamp);
  response.endedAt = response.firstBlockAt;
  response.model = asModel(message.model);
  response.costUsd = asAmount(record.costUSD) || null;
  response.lacksCount = (given?.input_tokens ?? null) === null || (given?.output_tokens ?? null) === null;
  response.usage = usage;
  response.promptTokens = usage && promptTokens(usage);
  response.fast = given?.speed === "fast";
  response.usOnly = given?.inference_geo === "us";
  response.webSearches = asCount(asObject(given?.server_tool_use)?.web_search_requests, 10_000) ?? 0;
  response.stopped = typeof message.stop_reason === "string" && message.stop_reason !== "";
  if (message.diagnostics)
    response.missReason = reasonOfMiss(asObject(asObject(message.diagnostics)?.cache_miss_reason)?.type);
  if (given?.iterations) addIterations(response, asObjects(given.iterations));
  return response;
}

/** The top-level usage holds only the iterations of the model that answered. */
function addIterations(response: ApiResponse, iterations: readonly Json[]): void {
  const fallbackAt = iterations.findLastIndex(({ type }) => type === "fallback_message");
  for (let index = 0; index < iterations.length; index++) {
    const iteration = iterations[index] as Json;
    const usage = apiUsage(iteration);
    const model = asModel(iteration.model);
    if (!usage) continue;
    const isAttempt = iteration.type === "message" || iteration.type === "fallback_message";
    const wasDeclined = isAttempt && index < fallbackAt && model !== asModel(iterations[fallbackAt]?.model);
    if (isAttempt && !wasDeclined) response.promptTokens = promptTokens(usage);
    // An attempt that was declined before any output is mostly not billed.
    if (iteration.type === "advisor_message" || (wasDeclined && usage.output > 0))
      response.otherModels = [...(response.otherModels ?? []), { model, usage }];
  }
}

export function toolUses(message: Json): Json[] {
  return asObjects(message.content).filter((block) => block.type === "tool_use");
}

export function addToolCalls(response: ApiResponse, message: Json, intern: (text: string) => string): void {
  for (const block of toolUses(message)) {
    const name = intern(asName(block.name) ?? "unknown");
    const call: ToolCall = { id: asName(block.id), name, onlyRead: onlyReads(name, asObject(block.input)) };
    if (name === READ) call.isRanged = isLimited(name, asObject(block.input));
    if (!response.tools) response.tools = [call];
    else if (call.id === null || !response.tools.some((known) => known.id === call.id)) response.tools.push(call);
  }
}

/** The `modelUsage` of a running total. Null if any part of it is unusable. */
export function modelTotals(value: unknown): ModelTotal[] | null {
  const totals: ModelTotal[] = [];
  for (const [model, each] of Object.entries(asObject(value) ?? {})) {
    const total = asObject(each) ?? {};
    const count = (key: string): number | null => asCount(total[key] ?? 0, MAX_TOTAL_TOKENS);
    const counts = TOTAL_KEYS.map(count);
    const hour = count("cacheCreationEphemeral1hInputTokens") ?? 0;
    const hasSplit = hour + (count("cacheCreationEphemeral5mInputTokens") ?? 0) === counts[3];
    const [usage, costUsd] = [usageFrom(counts, hasSplit ? hour : null), asAmount(total.costUSD)];
    if (!usage || costUsd === null) return null;
    totals.push({
      model: asModel(model, total.canonicalModel) ?? "unknown",
      usage,
      webSearches: count("webSearchRequests") ?? 0,
      costUsd,
    });
  }
  return totals;
}
