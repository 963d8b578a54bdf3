/** Between events and the rows of the `events` table, which cross into SQLite as JSON arrays. */

import { DIMENSION_ATTRIBUTES, labelsAsAttributes, labelsOf } from "../claude/dimensions.js";
import { UNKNOWN_SOURCE } from "../claude/query-source.js";
import { asBasis, usageFrom } from "../claude/usage.js";
import { type Attributes, eventKey, type RequestEvent, type TelemetryEvent } from "../facts/events.js";
import type { Interner } from "../util/strings.js";

type Value = string | number | null | undefined;
const request =
  (read: (event: RequestEvent) => Value) =>
  (event: TelemetryEvent): Value =>
    event.name === "api_request" ? read(event) : null;

const COLUMNS = {
  time_ms: (event) => Math.round(event.time),
  session_id: (event) => event.sessionId ?? "",
  event_key: eventKey,
  name: (event) => event.name,
  sequence: (event) => event.sequence,
  agent_id: (event) => event.agentId,
  request_id: (event) => event.requestId,
  version: request((event) => event.version),
  source: (event) => ("source" in event ? event.source : null),
  model: (event) => ("model" in event ? event.model : null),
  input_tokens: request((event) => event.usage?.input),
  output_tokens: request((event) => event.usage?.output),
  cache_read_tokens: request((event) => event.usage?.cacheRead),
  cache_write_tokens: request((event) => event.usage?.cacheWrite),
  cache_write_1h_tokens: request((event) => event.usage?.cacheWrite1h),
  cost_usd: request((event) => event.costUsd),
  duration_ms: (event) => ("durationMs" in event ? event.durationMs : null),
  fast: request((event) => Number(event.fast)),
  attributes(event): Value {
    if (event.name === "batch") return JSON.stringify(event, ["last", "hasGaps", "hasPrompt", "hasOthers"]);
    const pairs =
      event.name === "api_request" ? [...labelsAsAttributes(event.labels), ...(event.attributes ?? [])] : [];
    return pairs.length > 0 ? JSON.stringify(Object.fromEntries(pairs)) : null;
  },
  status_code: (event) => (event.name === "api_error" ? event.statusCode : null),
  tool: (event) => (event.name === "tool_result" ? event.tool : null),
  tool_use_id: (event) => (event.name === "tool_result" ? event.toolUseId : null),
  result_bytes: (event) => (event.name === "tool_result" ? event.resultBytes : null),
  agent_type: (event) => (event.name === "subagent_completed" ? event.agentType : null),
  exported_ms: request((event) => event.exported?.exportedAt),
  export_batch: request((event) => event.exported?.batch),
  export_basis: request((event) => event.exported?.basis),
  export_requests: request((event) => event.exported?.requests),
  export_from_ms: request((event) => event.exported?.from),
  export_to_ms: request((event) => event.exported?.to),
  export_span_start_ms: request((event) => event.exported?.spanStart),
  export_anchor: request((event) => event.exported?.anchor),
  export_coverage: request((event) => event.exported?.coverageWords),
} satisfies Record<string, (event: TelemetryEvent) => Value>;

type Column = keyof typeof COLUMNS;
export const COLUMN_NAMES = Object.keys(COLUMNS) as Column[];
const READERS: ((event: TelemetryEvent) => Value)[] = Object.values(COLUMNS);
const POSITION = Object.fromEntries(COLUMN_NAMES.map((name, index) => [name, index])) as Record<Column, number>;

export function rowOf(event: TelemetryEvent): Value[] {
  return READERS.map((read) => {
    const value = read(event);
    // SQLite would keep half a surrogate pair as invalid UTF-8, and end a text at its first NUL.
    return typeof value === "string" ? value.toWellFormed().replaceAll("\0", "\ufffd") : value;
  });
}

/** Null for an event that a later release added. */
export function eventOf(row: Value[], intern: Interner): TelemetryEvent | null {
  const text = (column: Column): string | null => (row[POSITION[column]] as string | null) || null;
  const shared = (column: Column): string | null => intern(text(column));
  const number = (column: Column): number | null => row[POSITION[column]] as number | null;
  const name = text("name");
  const common = {
    sessionId: shared("session_id"),
    time: number("time_ms") ?? 0,
    sequence: number("sequence"),
    agentId: shared("agent_id"),
    requestId: text("request_id"),
  };
  if (name === "tool_result")
    return {
      name,
      ...common,
      tool: shared("tool") ?? "unknown",
      toolUseId: text("tool_use_id"),
      resultBytes: number("result_bytes"),
    };
  if (name === "compaction") return { name, ...common };
  const durationMs = number("duration_ms");
  if (name === "batch") return { name, ...common, durationMs, ...JSON.parse(text("attributes") ?? "{}") };
  if (name === "subagent_completed") return { name, ...common, agentType: shared("agent_type"), durationMs };
  const [source, model] = [shared("source") ?? UNKNOWN_SOURCE, shared("model")];
  if (name === "api_error") return { name, ...common, source, model, statusCode: number("status_code") };
  if (name !== "api_request") return null;
  const [exportedAt, json] = [number("exported_ms"), text("attributes")];
  const count = (column: Column): number => number(column) ?? 0;
  const counts = (["input_tokens", "output_tokens", "cache_read_tokens", "cache_write_tokens"] as const).map(number);
  const pairs: Attributes = json === null ? [] : Object.entries(JSON.parse(json));
  const kept = pairs.filter(([key]) => !DIMENSION_ATTRIBUTES.includes(key));
  return {
    name: "api_request",
    ...common,
    version: shared("version"),
    source,
    model,
    usage: usageFrom(counts, number("cache_write_1h_tokens")),
    costUsd: number("cost_usd"),
    durationMs,
    fast: number("fast") === 1,
    labels: labelsOf(({ eventAttribute }) => pairs.find(([key]) => key === eventAttribute)?.[1]),
    attributes: kept.length > 0 ? kept : null,
    exported:
      exportedAt === null
        ? null
        : {
            basis: asBasis(text("export_basis")),
            requests: number("export_requests"),
            batch: shared("export_batch") ?? "",
            from: count("export_from_ms"),
            to: count("export_to_ms"),
            exportedAt,
            spanStart: count("export_span_start_ms"),
            anchor: text("export_anchor"),
            coverageWords: shared("export_coverage") ?? "",
          },
  };
}
