/** Events as log databases give them back: Loki's API and `logcli`, Elasticsearch and OpenSearch. */

import { DIMENSION_ATTRIBUTES } from "../../claude/dimensions.js";
import type { TelemetryEvent } from "../../facts/events.js";
import type { Facts } from "../../facts/input.js";
import { asCount, asObject, asObjects, type Json, parseObject } from "../../facts/values.js";
import type { AttributeMap } from "../../otlp/attributes.js";
import { EventExtractor, USED_ATTRIBUTES } from "../../otlp/events.js";
import type { RecordHandler } from "../io/json-records.js";
import type { ReadContext } from "../reader.js";

/** Where each database puts the attributes, after `plainKey`. */
const HOLDER = /^(?:(?:resources?|log|attributes|labels|numeric_labels|structuredMetadata|parsed)_)+/;
const BODY_KEYS = ["body", "body_text", "Body", "message", "line"];
const TIME_KEYS = ["_timestamp", "timestamp", "time"];
/** Loki does not say when it stops at a limit. These are its default, Grafana's default and its most. */
const LOKI_LIMITS = [100, 1000, 5000];
const LOGCLI_LIMIT = 30;
const DEEPEST = 8;

/** Each database has its own spelling of a key's dots, or nests objects for them. */
const plainKey = (key: string): string => key.replace(/\W/g, "_");

export class StoredLogsHandler implements RecordHandler {
  private readonly extractor: EventExtractor;
  private readonly events: TelemetryEvent[] = [];
  private readonly faults = { rejected: 0, badValues: 0 };
  /** The attributes that are read, by their plain keys. */
  private readonly wanted: Map<string, string>;
  private hasAnswer = false;
  /** A file can hold several pages of one search. */
  private hits = { given: 0, found: 0 };
  private logcliLines = 0;
  private isCutShort = false;

  constructor(private readonly context: ReadContext) {
    this.extractor = new EventExtractor(context.keepAttributes);
    const keys = [...context.keepAttributes, ...DIMENSION_ATTRIBUTES, ...USED_ATTRIBUTES, "service.name"];
    this.wanted = new Map([...keys, ...BODY_KEYS, ...TIME_KEYS].map((key) => [plainKey(key), key]));
  }

  take(record: Json): void {
    const [data, hits] = [asObject(record.data), asObject(record.hits)];
    if (data?.resultType === "streams") this.takeStreams(asObjects(data.result));
    else if (hits) this.takeHits(record, hits);
    else {
      if ("line" in record && "timestamp" in record) this.logcliLines++;
      this.takeDocument([asObject(record._source) ?? record]);
    }
  }

  finish(): Facts | null {
    // The databases do not keep which events came together.
    this.extractor.endBatch(this.events);
    if (!this.hasAnswer && this.events.length + this.faults.rejected === 0) return null;
    const { warnings } = this.context;
    warnings.add("damaged-lines", this.faults.rejected);
    warnings.add("bad-values", this.faults.badValues);
    if (this.isCutShort || this.logcliLines === LOGCLI_LIMIT || this.hits.given < this.hits.found)
      warnings.add("partial-answer");
    return { kind: "events", events: this.events };
  }

  private takeStreams(streams: readonly Json[]): void {
    this.hasAnswer = true;
    let count = 0;
    for (const { stream, values } of streams)
      for (const value of Array.isArray(values) ? values : []) {
        const [nanos, line, metadata]: unknown[] = Array.isArray(value) ? value : [];
        this.takeDocument([stream, metadata, { line }], nanos);
        count++;
      }
    this.isCutShort = LOKI_LIMITS.includes(count);
  }

  private takeHits({ timed_out, _shards }: Json, { hits, total }: Json): void {
    this.hasAnswer = true;
    this.isCutShort ||= timed_out === true || Boolean(asObject(_shards)?.failed);
    const [given, { value = total, relation } = {}] = [asObjects(hits), asObject(total) ?? undefined];
    for (const { _source } of given) {
      if (asObject(_source)) this.takeDocument([_source]);
      else this.faults.rejected++;
    }
    // "gte": it stopped counting.
    const found = (asCount(value, Number.MAX_SAFE_INTEGER) ?? 0) + Number(relation === "gte");
    this.hits = { given: this.hits.given + given.length, found: Math.max(this.hits.found, found) };
  }

  private takeDocument(parts: unknown[], timeUnixNano?: unknown): void {
    const own: AttributeMap = new Map();
    for (const part of parts) this.collect(part, "", own, 0);
    // Some pipelines write the whole record as the line.
    const line = own.get("line");
    if (typeof line === "string" && line.startsWith("{")) this.collect(parseObject(line), "", own, 0);
    const first = (keys: string[]): unknown => keys.map((key) => own.get(key)).find((value) => value !== undefined);
    const time = first(TIME_KEYS);
    if (typeof time === "string" && !own.has("event.timestamp")) own.set("event.timestamp", time);
    const record = { body: { stringValue: first(BODY_KEYS) }, timeUnixNano };
    this.extractor.take({ record, own, resource: own }, this.events, this.faults);
  }

  private collect(value: unknown, path: string, own: AttributeMap, depth: number): void {
    const object = asObject(value);
    if (object && depth < DEEPEST)
      for (const [key, inner] of Object.entries(object))
        this.collect(inner, path ? `${path}_${plainKey(key)}` : plainKey(key), own, depth + 1);
    if (typeof value !== "string" && typeof value !== "number" && typeof value !== "boolean") return;
    const key = this.wanted.get(path) ?? this.wanted.get(path.replace(HOLDER, ""));
    // An event's own attribute outranks its resource's.
    if (key !== undefined && !(path.startsWith("resource") && own.has(key))) own.set(key, value);
  }
}
