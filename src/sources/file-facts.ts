import type { Facts } from "../facts/input.js";
import { type Warning, Warnings } from "../facts/warnings.js";
import { getOrAdd } from "../util/collections.js";
import { errorCode, fileProblem, UserError } from "../util/errors.js";
import { detect, type Format, isCutJson } from "./detect.js";
import { CHUNK_BYTES, type Chunks, peek, plainBytes } from "./io/bytes.js";
import { JsonRecords, type RecordHandler } from "./io/json-records.js";
import type { ReadContext, Reader, ReadOptions } from "./reader.js";
import { scannerOnceWorthwhile } from "./scanner.js";

/** What one file held. A store, a history and a saved report are only recognised here; they are opened elsewhere. */
export type FileFacts =
  | { kind: "facts"; facts: Facts; warnings: Warning[] }
  | { kind: "store"; warnings: Warning[] }
  | { kind: "history"; warnings: Warning[] }
  | { kind: "report" | "empty" | "other-json" | "unrecognised"; warnings: Warning[] }
  | { kind: "failed"; problem: string; vanished: boolean };

/**
 * Unpacks the bytes, tells their format from the content, and streams them through that format's reader.
 * A file that cannot be read is a result, not an exception, so that it can cross from a worker thread.
 */
export async function factsOf(bytes: Chunks, path: string, options: ReadOptions): Promise<FileFacts> {
  const warnings = new Warnings();
  const stream = plainBytes(bytes, warnings);
  try {
    // A file's first chunk is mostly enough to tell its format; a pipe's can be a few bytes.
    let { head, all } = await peek(stream, 1024);
    let format = detect(head, false);
    if (!format) {
      ({ head, all } = await peek(all, CHUNK_BYTES));
      format = detect(head);
    }
    if (!format) {
      const whole = head.length < CHUNK_BYTES ? head.toString().trim() : null;
      if (whole && isCutJson(whole)) warnings.add("cut-last-line");
      const isJson = /^\s*(?:\[\s*)?\{/.test(head.toString("latin1", 0, 256));
      return { kind: whole === "" ? "empty" : isJson ? "other-json" : "unrecognised", warnings: warnings.list() };
    }
    if (format.kind === "store" || format.kind === "history" || format.kind === "report")
      return { kind: format.kind, warnings: [] };
    const reader = await readerFor(format, { ...options, path, warnings });
    for await (const chunk of all) reader.push(chunk);
    const facts = reader.finish();
    return facts
      ? { kind: "facts", facts, warnings: warnings.list() }
      : { kind: "unrecognised", warnings: warnings.list() };
  } catch (error) {
    return failureOf(error);
  } finally {
    await stream.return(undefined);
  }
}

/** An error that is no fault of the file is thrown again. */
export function failureOf(error: unknown): FileFacts {
  if (!(error instanceof UserError) && errorCode(error) === null) throw error;
  return { kind: "failed", problem: fileProblem(error), vanished: errorCode(error) === "ENOENT" };
}

const NOT_ZSTD = "it is compressed with zstd. Unpack it with `zstd -d`, or turn off the Collector's `compression`.";
const NOT_CONSOLE =
  "it is what OTEL_LOGS_EXPORTER=console prints, which is not JSON. Start Claude Code with `ccunseen run -- claude`, or set OTEL_LOGS_EXPORTER=otlp and use `ccunseen receive`.";

/** A reader is loaded when its format is first met, which keeps the start quick. */
const HANDLERS = {
  transcript: async () => (await import("./transcript/handler.js")).TranscriptHandler,
  "agent-meta": async () => (await import("./transcript/agent-meta.js")).AgentMetaHandler,
  headless: async () => (await import("./headless.js")).HeadlessHandler,
  "otlp-json": async () => (await import("./otlp/json-handler.js")).OtlpHandler,
  "stored-logs": async () => (await import("./otlp/stored-logs.js")).StoredLogsHandler,
};
const loaded = new Map<string, Promise<new (context: ReadContext) => RecordHandler>>();

async function readerFor(format: Format, context: ReadContext): Promise<Reader> {
  if (format.kind === "debug-log") return new (await import("./debug-log/reader.js")).DebugLogReader(context);
  if (format.kind === "otlp-binary")
    return new (await import("./otlp/binary-reader.js")).OtlpBinaryReader(format.framing, context);
  if (!("prefix" in format) || format.kind === "report")
    throw new UserError(format.kind === "console" ? NOT_CONSOLE : NOT_ZSTD);
  const Handler = await getOrAdd(loaded, format.kind, HANDLERS[format.kind]);
  const handler = new Handler(context);
  return new JsonRecords(handler, context.warnings, format.prefix, handler.keys && scannerOnceWorthwhile(handler.keys));
}
