/**
 * A fast path for OTLP/JSON as exporters write it: without spaces, and with their order of keys. It builds no objects
 * for the attributes that we do not keep. Anything it is not sure of, it leaves to `JSON.parse`.
 */

import { DIMENSION_ATTRIBUTES } from "../claude/dimensions.js";
import type { TelemetryEvent } from "../facts/events.js";
import { asObject, asObjects, type Json, parseObject } from "../facts/values.js";
import { type AttributeMap, attributeMap, type Scalar, scalarOf } from "./attributes.js";
import {
  type EventExtractor,
  type Faults,
  KEPT_EVENTS,
  type LogRecord,
  NUMBERING_ATTRIBUTES,
  USED_ATTRIBUTES,
} from "./events.js";

const PLAIN = '[^"\\\\\\x00-\\x1f]*';
const STRING = `"${PLAIN}(?:\\\\(?:["\\\\/bfnrt]|u[0-9a-fA-F]{4})${PLAIN})*"`;
const NUMBER = "-?(?:0|[1-9]\\d*)(?:\\.\\d+)?(?:[eE][+-]?\\d+)?";
const SCALAR = `\\{"(?:stringValue":${STRING}|(?:int|double)Value":(?:${NUMBER}|"\\d+")|boolValue":(?:true|false))\\}`;
const VALUE = `(?:${SCALAR}|\\{"arrayValue":\\{"values":\\[(?:${SCALAR}(?:,${SCALAR})*)?\\]\\}\\})`;
const ATTRIBUTE = `\\{"key":"[\\w.-]+","value":${VALUE}\\}`;
const EXTRA = `(?:,"(?:severityNumber|severityText|droppedAttributesCount|flags|traceId|spanId)":(?:0|[1-9]\\d*|"\\w*"))*`;
/** One whole, valid record. Its groups: the time, the observed time, the body and the attributes. */
const RECORD = new RegExp(
  `\\{"timeUnixNano":"(\\d+)"(?:,"observedTimeUnixNano":"(\\d+)")?${EXTRA},"body":\\{"stringValue":"([\\w.]*)"\\},"attributes":\\[(${ATTRIBUTE}(?:,${ATTRIBUTE})*)\\]${EXTRA}\\}`,
  "y",
);
const RECORDS_KEY = '"logRecords":[';
const NAME_KEY = '{"key":"event.name","value":{"stringValue":"';
/** Longer lines could overflow the stack of the regular expression. */
const LONGEST_LINE = 4 * 1024 * 1024;

export class CompactJson {
  private readonly wanted: RegExp;
  private readonly numbering = patternFor(NUMBERING_ATTRIBUTES);
  private readonly keys = new Map<string, string>();

  constructor(private readonly extractor: EventExtractor) {
    // A key with other characters does not pass `RECORD`, so its line is parsed.
    for (const key of [...USED_ATTRIBUTES, ...DIMENSION_ATTRIBUTES, ...extractor.keepAttributes])
      if (/^[\w.-]+$/.test(key)) this.keys.set(key, key);
    this.wanted = patternFor([...this.keys.keys()]);
  }

  /** Like the extractor's own `extract`, from a request's bytes. Null if those must be parsed. */
  extract(bytes: Buffer, start: number, end: number, events: TelemetryEvent[]): Faults | null {
    const [batches, faults] = [this.read(bytes, start, end), { rejected: 0, badValues: 0 }];
    for (const records of batches ?? []) {
      for (const record of records) this.extractor.take(record, events, faults);
      this.extractor.endBatch(events);
    }
    return batches && faults;
  }

  /** The records of each batch. Their strings are slices of the line. */
  private read(bytes: Buffer, start: number, end: number): LogRecord[][] | null {
    if (end - start > LONGEST_LINE) return null;
    const line = bytes.toString("latin1", start, end);
    const lists: RegExpExecArray[][] = [];
    let envelope = "";
    let from = 0;
    for (let at = line.indexOf(RECORDS_KEY); at >= 0; at = line.indexOf(RECORDS_KEY, from)) {
      const list: RegExpExecArray[] = [];
      envelope += `${line.slice(from, at + RECORDS_KEY.length)}${lists.push(list) - 1}`;
      from = at + RECORDS_KEY.length - 1;
      do {
        RECORD.lastIndex = from + 1;
        const match = RECORD.exec(line);
        if (!match) return null;
        list.push(match);
        from = RECORD.lastIndex;
      } while (line[from] === ",");
    }
    envelope += line.slice(from);
    return lists.length > 0 && envelope.length < 65_536 ? this.recordsOf(parseObject(decode(envelope)), lists) : null;
  }

  /** In the envelope, each list of records stands as its number. */
  private recordsOf(request: Json | null, lists: RegExpExecArray[][]): LogRecord[][] | null {
    const batches: LogRecord[][] = [];
    let seen = 0;
    const wholeList = (value: unknown): readonly Json[] | null =>
      Array.isArray(value) && value.every(asObject) ? asObjects(value) : null;
    for (const resourceLogs of wholeList(request?.resourceLogs) ?? []) {
      const resource = attributeMap(asObject(resourceLogs.resource)?.attributes);
      const scopes = wholeList(resourceLogs.scopeLogs);
      if (!scopes) return null;
      for (const { logRecords } of scopes) {
        if (!Array.isArray(logRecords) || logRecords.length !== 1 || logRecords[0] !== seen) return null;
        batches.push((lists[seen++] ?? []).map((match) => this.recordOf(match, resource)));
      }
    }
    return seen === lists.length ? batches : null;
  }

  private recordOf([, time, observed, body = "", attributes = ""]: RegExpExecArray, resource: AttributeMap): LogRecord {
    const record = { timeUnixNano: time, observedTimeUnixNano: observed, body: { stringValue: body } };
    const own = this.attributesOf(attributes, mayBeKept(body, attributes) ? this.wanted : this.numbering);
    return { record, own, resource };
  }

  private attributesOf(text: string, wanted: RegExp): AttributeMap {
    const map: AttributeMap = new Map();
    for (let match = wanted.exec(text); match; match = wanted.exec(text)) {
      const value: Scalar =
        match[2] ?? (match[3] === undefined ? scalarOf(JSON.parse(decode(match[4] as string))) : Number(match[3]));
      map.set(this.keys.get(match[1] as string) as string, value);
    }
    return map;
  }
}

/** Its groups: the key, and then a plain text, a number or any other value. */
function patternFor(keys: readonly string[]): RegExp {
  const names = keys.map((key) => key.replaceAll(".", "\\.")).join("|");
  return new RegExp(
    `\\{"key":"(${names})","value":(?:\\{"stringValue":"([ !#-[\\]-~]*)"\\}|\\{"(?:int|double)Value":(${NUMBER})\\}|(${VALUE}))`,
    "g",
  );
}

function decode(latin1: string): string {
  return Buffer.from(latin1, "latin1").toString();
}

/** False only if the body and the one `event.name` agree on an event that we do not keep. */
function mayBeKept(body: string, attributes: string): boolean {
  const name = body.slice(body.lastIndexOf(".") + 1);
  if (name === "" || KEPT_EVENTS.includes(name)) return true;
  const at = attributes.indexOf(NAME_KEY);
  return at < 0 || !attributes.startsWith(`${name}"`, at + NAME_KEY.length) || attributes.includes(NAME_KEY, at + 1);
}
