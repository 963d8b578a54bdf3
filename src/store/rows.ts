/** Between events and the rows of the `events` table, which cross into SQLite as JSON arrays. */

import { DIMENSION_ATTRIBUTES, type Labels, labelsAsAttributes, labelsOf } from "../claude/dimensions.js";
import { UNKNOWN_SOURCE } from "../claude/query-source.js";
import { asBasis, usageFrom } from "../claude/usage.js";
import { type Attributes, eventKey, type RequestEvent, type TelemetryEvent } from "../facts/events.js";
import { withLatest } from "../util/searches.js";

type Value = string | number | null | undefined;
const request =
  (read: (event: RequestEvent) => Value) =>
  (event: TelemetryEvent): Value =>
    event.name === "api_request" ? read(event) : null;

function attributesText(labels: Labels, attributes: Attributes = []): string | null {
  const pairs = [...labelsAsAttributes(labels), ...attributes];
  return pairs.length > 0 ? JSON.stringify(Object.fromEntries(pairs)) : null;
}

/** Neighbouring events mostly have the same labels. */
const labelsText = withLatest(attributesText);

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
    if (event.name !== "api_request") return null;
    return event.attributes ? attributesText(event.labels, event.attributes) : labelsText(event.labels);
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
const AT = Object.fromEntries(COLUMN_NAMES.map((name, index) => [name, index])) as Record<Column, number>;

/** The client's own requests, which are most of a store, have no value in any later column. */
export const REQUEST_COLUMNS = COLUMN_NAMES.slice(0, AT.attributes + 1);

const REQUEST_READERS = READERS.slice(0, REQUEST_COLUMNS.length);

/** `JSON.stringify` writes half a surrogate pair and NUL as escapes. */
const ESCAPES = /\\(?:(ud[89a-f]..|u0000)|.)/g;

export interface Rows {
  /** A JSON array. */
  json: string;
  /** They have only the `REQUEST_COLUMNS`. */
  areShort: boolean;
}

export const isShort = (event: TelemetryEvent): boolean => event.name === "api_request" && !event.exported;

export function rowsOf(events: readonly TelemetryEvent[]): Rows {
  const areShort = events.every(isShort);
  const text = JSON.stringify(events.map((event) => (areShort ? REQUEST_READERS : READERS).map((read) => read(event))));
  // SQLite would keep half a surrogate pair as invalid UTF-8, and end a text at its first NUL.
  const json = text.includes("\\u") ? text.replace(ESCAPES, (escaped, unfit) => (unfit ? "\ufffd" : escaped)) : text;
  return { json, areShort };
}

const textOf = (value: Value): string | null => (value as string | null | undefined) || null;
const numberOf = (value: Value): number | null => (value ?? null) as number | null;

/** Neighbouring rows mostly have the same attributes. */
const attributesOf = withLatest((json: string | null): Pick<RequestEvent, "labels" | "attributes"> => {
  const pairs: Attributes = json === null ? [] : Object.entries(JSON.parse(json));
  const kept = pairs.filter(([key]) => !DIMENSION_ATTRIBUTES.includes(key));
  const labels = labelsOf(({ eventAttribute }) => pairs.find(([key]) => key === eventAttribute)?.[1]);
  return { labels, attributes: kept.length > 0 ? kept : null };
});

/** The row can lack its last columns, if they are empty. Null for an event that a later release added. */
export function eventOf(row: Value[]): TelemetryEvent | null {
  const name = row[AT.name];
  const [sessionId, time] = [textOf(row[AT.session_id]), numberOf(row[AT.time_ms]) ?? 0];
  const [sequence, agentId, requestId] = [
    numberOf(row[AT.sequence]),
    textOf(row[AT.agent_id]),
    textOf(row[AT.request_id]),
  ];
  const [source, model] = [textOf(row[AT.source]) ?? UNKNOWN_SOURCE, textOf(row[AT.model])];
  const durationMs = numberOf(row[AT.duration_ms]);
  if (name === "api_request") {
    const { labels, attributes } = attributesOf(textOf(row[AT.attributes]));
    const counts = [row[AT.input_tokens], row[AT.output_tokens], row[AT.cache_read_tokens], row[AT.cache_write_tokens]];
    return {
      name,
      sessionId,
      time,
      sequence,
      agentId,
      requestId,
      version: textOf(row[AT.version]),
      source,
      model,
      usage: usageFrom(counts as (number | null)[], numberOf(row[AT.cache_write_1h_tokens])),
      costUsd: numberOf(row[AT.cost_usd]),
      durationMs,
      fast: row[AT.fast] === 1,
      labels,
      attributes,
      exported: exportOf(row),
    };
  }
  const common = { sessionId, time, sequence, agentId, requestId };
  if (name === "tool_result")
    return {
      name,
      ...common,
      tool: textOf(row[AT.tool]) ?? "unknown",
      toolUseId: textOf(row[AT.tool_use_id]),
      resultBytes: numberOf(row[AT.result_bytes]),
    };
  if (name === "compaction") return { name, ...common };
  if (name === "batch") return { name, ...common, durationMs, ...JSON.parse(textOf(row[AT.attributes]) ?? "{}") };
  if (name === "subagent_completed") return { name, ...common, agentType: textOf(row[AT.agent_type]), durationMs };
  return name === "api_error" ? { name, ...common, source, model, statusCode: numberOf(row[AT.status_code]) } : null;
}

function exportOf(row: Value[]): RequestEvent["exported"] {
  const exportedAt = numberOf(row.length > AT.exported_ms ? row[AT.exported_ms] : null);
  if (exportedAt === null) return null;
  return {
    basis: asBasis(textOf(row[AT.export_basis])),
    requests: numberOf(row[AT.export_requests]),
    batch: textOf(row[AT.export_batch]) ?? "",
    from: numberOf(row[AT.export_from_ms]) ?? 0,
    to: numberOf(row[AT.export_to_ms]) ?? 0,
    exportedAt,
    spanStart: numberOf(row[AT.export_span_start_ms]) ?? 0,
    anchor: textOf(row[AT.export_anchor]),
    coverageWords: textOf(row[AT.export_coverage]) ?? "",
  };
}
