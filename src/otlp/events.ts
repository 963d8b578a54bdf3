import { DIMENSION_ATTRIBUTES, labelsOf } from "../claude/dimensions.js";
import { UNKNOWN_SOURCE } from "../claude/query-source.js";
import { asBasis, type Usage } from "../claude/usage.js";
import type { Attributes, ExportMark, RequestEvent, TelemetryEvent } from "../facts/events.js";
import {
  asAmount,
  asCount,
  asModel,
  asName,
  asObject,
  asTime,
  type Json,
  MAX_REQUEST_TOKENS,
  MAX_TOTAL_TOKENS,
} from "../facts/values.js";
import { createInterner, detached, type Interner } from "../util/strings.js";
import { type AttributeMap, attributeMap, longValue, type Scalar, scalarOf } from "./attributes.js";
import { BatchNumbers } from "./batches.js";

export const EVENT_PREFIX = "claude_code.";
export const KEPT_EVENTS: readonly string[] = [
  "api_request",
  "api_error",
  "tool_result",
  "compaction",
  "subagent_completed",
];
/** Every attribute that this file reads. A fast path need not look at any other. */
export const USED_ATTRIBUTES: readonly string[] = `
  event.name event.timestamp event.sequence session.id app.version service.version agent_id request_id duration_ms
  tool_name tool_use_id tool_result_size_bytes agent_type success query_source model canonical_model status_code speed
  input_tokens output_tokens cache_read_tokens cache_creation_tokens cache_creation_5m_tokens cache_creation_1h_tokens
  cost_usd cost_usd_micros ccunseen.exported_at ccunseen.basis ccunseen.requests ccunseen.from ccunseen.to
  ccunseen.span_start ccunseen.anchor ccunseen.coverage ccunseen.batch`
  .trim()
  .split(/\s+/);
/** All that it reads of an event that is not kept. */
export const NUMBERING_ATTRIBUTES: readonly string[] = [
  "event.name",
  "event.timestamp",
  "event.sequence",
  "session.id",
];
const COUNTS = ["input_tokens", "output_tokens", "cache_read_tokens", "cache_creation_tokens"];
const DESKTOP_SERVICE = "claude-code-desktop";
const CLIENT_SERVICE = /^(?:claude-code|unknown_service)/;

export interface Faults {
  /** Records that could not be used at all. */
  rejected: number;
  /** Records that were kept with a count or a cost left unknown. */
  badValues: number;
}

export interface LogRecord {
  /** Its fields other than the attributes. */
  record: Json;
  own: AttributeMap;
  resource: AttributeMap;
}

/** Turns OTLP log records into events. This is where everything outside the allow-list is dropped. */
export class EventExtractor {
  private readonly numbers = new BatchNumbers();

  constructor(
    readonly keepAttributes: readonly string[],
    private readonly intern: Interner = createInterner(),
  ) {}

  /** Appends the events of one `ExportLogsServiceRequest`, in the OTLP/JSON shape, to `events`. */
  extract(request: Json, events: TelemetryEvent[]): Faults {
    const faults = { rejected: 0, badValues: 0 };
    for (const resourceLogs of children(request.resourceLogs, faults)) {
      const resource = attributeMap(asObject(resourceLogs.resource)?.attributes);
      for (const scopeLogs of children(resourceLogs.scopeLogs, faults)) {
        for (const record of children(scopeLogs.logRecords, faults))
          this.take({ record, own: attributeMap(record.attributes), resource }, events, faults);
        this.endBatch(events);
      }
    }
    return faults;
  }

  /** Appends the record's event, if it is of a kind that is kept. */
  take(logged: LogRecord, events: TelemetryEvent[], faults: Faults): void {
    const { record, own, resource } = logged;
    const name = nameOf(logged);
    if (name === null) return;
    const sessionId = this.intern(asName(own.get("session.id") ?? resource.get("session.id")));
    const time =
      asTime(own.get("event.timestamp")) ?? nanoTime(record.timeUnixNano) ?? nanoTime(record.observedTimeUnixNano) ?? 0;
    const sequence = asCount(own.get("event.sequence"), Number.MAX_SAFE_INTEGER);
    // The constant, since `name` can be a slice that holds on to its whole line.
    const kept = KEPT_EVENTS.find((each) => each === name);
    if (sessionId !== null && sequence !== null && !(kept && own.has("ccunseen.exported_at")))
      this.numbers.add(sessionId, sequence, time, kept ? null : name === "user_prompt" ? "prompt" : "other");
    const event = kept && this.eventOf(kept, { sessionId, time, sequence }, logged, faults);
    if (event) events.push(event);
  }

  /** The records that were taken since the last call came together. */
  endBatch(events: TelemetryEvent[]): void {
    for (const batch of this.numbers.close()) events.push(batch);
  }

  private eventOf(
    name: string,
    { sessionId, time, sequence }: Pick<TelemetryEvent, "sessionId" | "time" | "sequence">,
    { own, resource }: LogRecord,
    faults: Faults,
  ): TelemetryEvent | null {
    const shared = (key: string): string | null => this.intern(asName(own.get(key) ?? resource.get(key)));
    const common = { sessionId, time, sequence, agentId: shared("agent_id"), requestId: idOf(own, "request_id") };
    if (name === "tool_result") {
      const tool = shared("tool_name") ?? "unknown";
      const toolUseId = idOf(own, "tool_use_id");
      const resultBytes = asCount(own.get("tool_result_size_bytes"), MAX_TOTAL_TOKENS);
      return { name, ...common, tool, toolUseId, resultBytes };
    }
    const durationMs = asAmount(own.get("duration_ms"), 1e10);
    if (name === "subagent_completed") {
      return { name, ...common, agentType: shared("agent_type"), durationMs };
    }
    if (name === "compaction") {
      return String(own.get("success")) === "false" ? null : { name, ...common };
    }
    const source = shared("query_source") ?? UNKNOWN_SOURCE;
    const model = this.intern(asModel(own.get("model") ?? resource.get("model"), own.get("canonical_model")));
    if (name === "api_error")
      return { name, ...common, source, model, statusCode: asCount(own.get("status_code"), 999) };
    const exported = exportMark(own);
    const event: RequestEvent = {
      name: "api_request",
      ...common,
      // The desktop app puts its own version in `service.version`.
      version:
        shared("app.version") ??
        (exported || resource.get("service.name") === DESKTOP_SERVICE ? null : shared("service.version")),
      source,
      model,
      usage: usageOf(own, exported ? MAX_TOTAL_TOKENS : MAX_REQUEST_TOKENS),
      costUsd: asAmount(own.get("cost_usd")) ?? microDollars(own.get("cost_usd_micros")),
      durationMs,
      fast: own.get("speed") === "fast",
      labels: labelsOf(({ eventAttribute }) => eventAttribute && shared(eventAttribute)),
      attributes: this.keptOf(own, resource),
      exported,
    };
    if (exported) return event;
    // A count that is merely absent is no damage: the ledger tells of it, unless another input has it.
    const hasBadCount = event.usage === null && COUNTS.some((key) => own.has(key) && asCount(own.get(key)) === null);
    if (event.usage === null && event.costUsd === null && (hasBadCount || !COUNTS.some((key) => own.has(key)))) {
      faults.rejected++;
      return null;
    }
    if (hasBadCount || (event.costUsd === null && own.has("cost_usd"))) faults.badValues++;
    return event;
  }

  private keptOf(own: AttributeMap, resource: AttributeMap): Attributes | null {
    const kept: Attributes = [];
    for (const key of this.keepAttributes) {
      // Labels hold these, and never pass one request's value on to its session.
      if (DIMENSION_ATTRIBUTES.includes(key)) continue;
      const value = own.get(key) ?? resource.get(key);
      const text = value === undefined || Number.isNaN(value) ? null : asName(String(value));
      if (text !== null) kept.push([key, this.intern(text)]);
    }
    return kept.length > 0 ? kept : null;
  }
}

function idOf(own: AttributeMap, key: string): string | null {
  const id = asName(own.get(key));
  return id && detached(id);
}

function children(list: unknown, faults: Faults): Json[] {
  if (list === undefined || list === null) return [];
  const items: unknown[] = Array.isArray(list) ? list : [null];
  const objects = items.filter((item): item is Json => asObject(item) !== null);
  faults.rejected += items.length - objects.length;
  return objects;
}

/** The name stands in an attribute, the body or `eventName`, with or without its prefix. Null for another program's. */
function nameOf({ record, own, resource }: LogRecord): string | null {
  const names = [own.get("event.name"), record.eventName, scalarOf(record.body)].filter(
    (name) => typeof name === "string" && name !== "",
  ) as string[];
  const first = names[0] ?? "";
  const name = first.startsWith(EVENT_PREFIX) ? first.slice(EVENT_PREFIX.length) : first;
  const service = resource.get("service.name");
  const isOurs =
    service === undefined ||
    CLIENT_SERVICE.test(String(service)) ||
    own.has("session.id") ||
    names.some((each) => each.startsWith(EVENT_PREFIX));
  return isOurs ? name : null;
}

function nanoTime(value: unknown): number | null {
  if (typeof value === "string") return /^\d{7,}$/.test(value) ? asTime(Number(value.slice(0, -6))) : null;
  const nanos = typeof value === "number" ? value : longValue(value);
  // A double holds such a time only to 256 ns; the margin keeps it from falling into the millisecond before.
  return nanos === null ? null : asTime(Math.floor((nanos + 512) / 1e6));
}

function microDollars(value: Scalar | undefined): number | null {
  const micros = asAmount(value, 1e12);
  return micros === null ? null : micros / 1e6;
}

function usageOf(own: AttributeMap, limit: number): Usage | null {
  const input = asCount(own.get("input_tokens"), limit);
  const output = asCount(own.get("output_tokens"), limit);
  const cacheRead = asCount(own.get("cache_read_tokens"), limit);
  const cacheWrite = asCount(own.get("cache_creation_tokens"), limit);
  if (input === null || output === null || cacheRead === null || cacheWrite === null) return null;
  const hour = asCount(own.get("cache_creation_1h_tokens"), cacheWrite);
  const minutes = asCount(own.get("cache_creation_5m_tokens"), cacheWrite);
  // Both parts are 0 when the API gave no split.
  return { input, output, cacheRead, cacheWrite, cacheWrite1h: hour || minutes ? (hour ?? 0) : null };
}

function exportMark(own: AttributeMap): ExportMark | null {
  const exportedAt = asTime(asCount(own.get("ccunseen.exported_at"), 1e15));
  if (exportedAt === null) return null;
  const time = (key: string): number => asCount(own.get(key), 1e15) ?? 0;
  return {
    basis: asBasis(own.get("ccunseen.basis")),
    requests: asCount(own.get("ccunseen.requests"), 1),
    batch: idOf(own, "ccunseen.batch") ?? `${exportedAt}`,
    from: time("ccunseen.from"),
    to: time("ccunseen.to"),
    exportedAt,
    spanStart: time("ccunseen.span_start"),
    anchor: idOf(own, "ccunseen.anchor"),
    coverageWords: idOf(own, "ccunseen.coverage") ?? "",
  };
}
