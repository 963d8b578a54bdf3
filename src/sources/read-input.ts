import type { Facts } from "../facts/input.js";
import { type Warning, Warnings } from "../facts/warnings.js";
import { UserError } from "../util/errors.js";
import { detect, type Format } from "./detect.js";
import { asUtf8, CHUNK_BYTES, type Chunks, gunzipped, isGzip, peek, utf16Order } from "./io/bytes.js";
import { JsonRecords } from "./io/json-records.js";
import type { ReadContext, Reader, ReadOptions } from "./reader.js";

/** What one input held. A store and a saved report are only recognised here; they are opened elsewhere. */
export type Reading =
  | { kind: "facts"; facts: Facts; warnings: Warning[] }
  | { kind: "store" | "report" | "empty" | "unrecognised"; warnings: Warning[] };

/** Undoes gzip and UTF-16, tells the kind from the content, and streams the bytes through that kind's reader. */
export async function readInput(source: Chunks, path: string, options: ReadOptions): Promise<Reading> {
  const context: ReadContext = { ...options, path, warnings: new Warnings() };
  const nothing = (kind: Exclude<Reading["kind"], "facts">): Reading => ({ kind, warnings: context.warnings.list() });
  const original = await peek(source, 16);
  let { head, all } = original;
  try {
    if (isGzip(head)) ({ head, all } = await peek(gunzipped(all, context.warnings), 16));
    const encoding = utf16Order(head);
    if (encoding) ({ head, all } = await peek(asUtf8(all, encoding), 16));
    // A file's first chunk is enough; a pipe's can be a few bytes.
    let format = head.length >= 1024 ? detect(head) : null;
    if (!format) {
      ({ head, all } = await peek(all, CHUNK_BYTES));
      format = detect(head);
    }
    if (!format) return nothing(head.length < CHUNK_BYTES && head.toString().trim() === "" ? "empty" : "unrecognised");
    if (format.kind === "store" || format.kind === "report") return nothing(format.kind);
    const reader = await readerFor(format, context);
    for await (const chunk of all) reader.push(chunk);
    const facts = reader.finish();
    return facts ? { kind: "facts", facts, warnings: context.warnings.list() } : nothing("unrecognised");
  } finally {
    await all.return?.();
    await original.all.return?.();
  }
}

const loaded: {
  transcript?: typeof import("./transcript/handler.js");
  meta?: typeof import("./transcript/agent-meta.js");
} = {};

/** Each reader is loaded when its kind is first met, which keeps the start quick. */
async function readerFor(format: Format, context: ReadContext): Promise<Reader> {
  const { warnings } = context;
  switch (format.kind) {
    case "debug-log":
      return new (await import("./debug-log/reader.js")).DebugLogReader(context);
    case "otlp-binary":
      return new (await import("./otlp/binary-reader.js")).OtlpBinaryReader(format.framing, context);
    case "otlp-json":
      return new JsonRecords(
        new (await import("./otlp/json-handler.js")).OtlpHandler(context),
        warnings,
        format.prefix,
      );
    case "headless":
      return new JsonRecords(new (await import("./headless.js")).HeadlessHandler(context), warnings, format.prefix);
    case "transcript":
      loaded.transcript ??= await import("./transcript/handler.js");
      return new JsonRecords(new loaded.transcript.TranscriptHandler(context), warnings, format.prefix);
    case "agent-meta":
      loaded.meta ??= await import("./transcript/agent-meta.js");
      return new JsonRecords(new loaded.meta.AgentMetaHandler(context), warnings, format.prefix);
    default:
      throw new UserError(
        "it is compressed with zstd. Unpack it with `zstd -d`, or turn off the Collector's `compression`.",
      );
  }
}
