import protobuf from "protobufjs/light.js";
import { asObject, asObjects, type Json } from "../facts/values.js";

const one = (id: number, type: string): protobuf.IField => ({ id, type });
const many = (id: number, type: string): protobuf.IField => ({ id, type, rule: "repeated" });

const anyValueFields = {
  stringValue: one(1, "string"),
  boolValue: one(2, "bool"),
  intValue: one(3, "int64"),
  doubleValue: one(4, "double"),
  arrayValue: one(5, "ArrayValue"),
  kvlistValue: one(6, "Resource"),
};

/** The fields of opentelemetry-proto that we use. Decoded, they have the shape of OTLP/JSON. */
const root = protobuf.Root.fromJSON({
  nested: {
    Request: { fields: { resourceLogs: many(1, "ResourceLogs") } },
    ResourceLogs: { fields: { resource: one(1, "Resource"), scopeLogs: many(2, "ScopeLogs") } },
    Resource: { fields: { attributes: many(1, "KeyValue") } },
    ScopeLogs: { fields: { logRecords: many(2, "bytes") } },
    LogRecord: {
      fields: {
        timeUnixNano: one(1, "fixed64"),
        body: one(5, "AnyValue"),
        attributes: many(6, "KeyValue"),
        observedTimeUnixNano: one(11, "fixed64"),
        eventName: one(12, "string"),
      },
    },
    KeyValue: { fields: { key: one(1, "string"), value: one(2, "AnyValue") } },
    AnyValue: { oneofs: { kind: { oneof: Object.keys(anyValueFields) } }, fields: anyValueFields },
    ArrayValue: { fields: { values: many(1, "AnyValue") } },
    Response: { fields: { partialSuccess: one(1, "PartialSuccess") } },
    PartialSuccess: { fields: { rejectedLogRecords: one(1, "int64"), errorMessage: one(2, "string") } },
    Status: { fields: { code: one(1, "int32"), message: one(2, "string"), details: many(3, "Any") } },
    Any: { fields: { typeUrl: one(1, "string"), value: one(2, "bytes") } },
    RetryInfo: { fields: { retryDelay: one(1, "Duration") } },
    Duration: { fields: { seconds: one(1, "int32"), nanos: one(2, "int32") } },
  },
});

const Request = root.lookupType("Request");
const LogRecord = root.lookupType("LogRecord");
/** Field 1 is a name in a metric and an id in a span, but a number in a log record. */
const METRIC_OR_SPAN = 0x0a;

interface Envelope {
  resourceLogs: { scopeLogs: { logRecords: unknown[] }[] }[];
}

/** Throws on malformed or too deeply nested bytes. Metrics and traces share the envelope and yield no records. */
export function decodeLogsRequest(bytes: Uint8Array): Json {
  const { resourceLogs } = Request.decode(bytes) as unknown as Envelope;
  for (const scope of resourceLogs.flatMap((resource) => resource.scopeLogs)) {
    const records = (scope.logRecords as Uint8Array[]).filter((record) => record[0] !== METRIC_OR_SPAN);
    scope.logRecords = records.map((record) => LogRecord.decode(record));
  }
  return { resourceLogs };
}

export function encodeReply(type: "Response" | "Status", reply: Json): Buffer {
  const message = root.lookupType(type);
  return Buffer.from(message.encode(message.fromObject(reply)).finish());
}

/** A `google.rpc.Status`: why a server refused, and the pause that it asks for. Null for any other bytes. */
export function decodeStatus(bytes: Uint8Array): { message: string; retryMs: number | null } | null {
  const decode = (type: string, from: unknown): Json =>
    root.lookupType(type).decode(from as Uint8Array) as unknown as Json;
  try {
    const { message, details } = decode("Status", bytes);
    const retry = asObjects(details).find(({ typeUrl }) => String(typeUrl).endsWith(".RetryInfo"));
    const delay = retry && asObject(decode("RetryInfo", retry.value).retryDelay);
    return {
      message: String(message),
      retryMs: delay ? Number(delay.seconds) * 1000 + Number(delay.nanos) / 1e6 : null,
    };
  } catch {
    return null;
  }
}
