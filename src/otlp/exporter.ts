import { setTimeout } from "node:timers/promises";
import { DiagLogLevel, diag, ROOT_CONTEXT } from "@opentelemetry/api";
import { resourceFromAttributes } from "@opentelemetry/resources";
import {
  LoggerProvider,
  type LogRecordExporter,
  type LogRecordProcessor,
  type ReadableLogRecord,
} from "@opentelemetry/sdk-logs";
import { formatDuration, plural } from "../report/format.js";
import { DAY, MINUTE } from "../util/calendar.js";
import { packageVersion } from "../util/package-version.js";
import type { Destination } from "./destination.js";
import { EVENT_PREFIX } from "./events.js";
import { failureOf, oneLine, watchAnswers } from "./failures.js";

export interface OutgoingRecord {
  time: number;
  attributes: Record<string, string | number>;
}

export interface Delivery {
  delivered: number;
  /** Why the rest was not; null if all were. */
  failure: string | null;
}

const BATCH_RECORDS = 500;
/** ClickHouse refuses an insert into over 100 daily partitions. */
const BATCH_PERIOD = 30 * DAY;
const BACKOFF_MS = [250, 500, 1000, 2000, 4000];
const LONGEST_PAUSE = 10 * MINUTE;
const SUCCESS = 0;

/** Sends one batch at a time and waits for each answer. The SDK's batch processor would drop records in silence. */
export async function sendRecords(
  records: Iterable<OutgoingRecord>,
  destination: Destination,
  resource: Record<string, string>,
  { onSent, onWait }: { onSent(delivered: number): void; onWait?: ((ms: number) => void) | undefined },
): Promise<Delivery> {
  const exporter = await exporterFor(destination);
  const batch: ReadableLogRecord[] = [];
  const collect: LogRecordProcessor = {
    onEmit: (record) => void batch.push(record),
    forceFlush: async () => {},
    shutdown: () => exporter.shutdown(),
  };
  const provider = new LoggerProvider({
    resource: resourceFromAttributes({ ...resource, "service.name": "claude-code" }),
    processors: [collect],
    // Not from the environment, where a low limit would cut off the dollars.
    logRecordLimits: { attributeCountLimit: 1024, attributeValueLengthLimit: 4096 },
  });
  const logger = provider.getLogger("ccunseen", packageVersion());
  const rejections = watchRejections();
  const delivery: Delivery = { delivered: 0, failure: null };
  const answers = watchAnswers(destination.url);
  let [rejectedInAll, whyRejected] = [0, ""];
  /** Resolves to why the export cannot go on, or null. */
  const send = async (sent: ReadableLogRecord[], tries = 0): Promise<string | null> => {
    const { code, error } = await new Promise<{ code: number; error?: Error }>((resolve) =>
      exporter.export(sent, resolve),
    );
    const [answer, rejection] = [answers.take(), rejections.take()];
    if (code === SUCCESS) {
      if (rejection === null) return "its answer is not OTLP";
      // Old records can be rejected where later ones are welcome.
      const rejected = Math.min(sent.length, rejection.count);
      delivery.delivered += sent.length - rejected;
      rejectedInAll += rejected;
      if (rejected > 0) whyRejected ||= rejection.message;
      return null;
    }
    const failure = failureOf(error, answer);
    const pauseMs = Math.max(failure.askedMs ?? 0, BACKOFF_MS[tries] ?? 0);
    if (!failure.mayPass || tries === BACKOFF_MS.length) return failure.reason;
    if (pauseMs > LONGEST_PAUSE) return `${failure.reason}, and asks for a pause of ${formatDuration(pauseMs)}`;
    if (pauseMs === failure.askedMs) onWait?.(pauseMs);
    await setTimeout(pauseMs);
    return send(sent, tries + 1);
  };
  const flush = async (): Promise<void> => {
    delivery.failure = await send(batch.splice(0));
    onSent(delivery.delivered);
  };
  try {
    let batchStart = 0;
    for (const { time, attributes } of records) {
      if (batch.length === BATCH_RECORDS || (batch.length > 0 && time - batchStart > BATCH_PERIOD)) await flush();
      if (delivery.failure) return delivery;
      if (batch.length === 0) batchStart = time;
      logger.emit({ timestamp: new Date(time), body: `${EVENT_PREFIX}api_request`, attributes, context: ROOT_CONTEXT });
    }
    if (batch.length > 0) await flush();
    if (rejectedInAll > 0)
      delivery.failure ??= `it rejected ${plural(rejectedInAll, "record")}${whyRejected && ` (${whyRejected})`}`;
    return delivery;
  } finally {
    await provider.shutdown();
    diag.disable();
    answers.stop();
  }
}

async function exporterFor({ url, protocol }: Destination): Promise<LogRecordExporter> {
  if (protocol === "grpc") return new (await import("@opentelemetry/exporter-logs-otlp-grpc")).OTLPLogExporter({ url });
  if (protocol === "http/json")
    return new (await import("@opentelemetry/exporter-logs-otlp-http")).OTLPLogExporter({ url });
  return new (await import("@opentelemetry/exporter-logs-otlp-proto")).OTLPLogExporter({ url });
}

/** The SDK calls any 200 a success, and tells of rejected records or an unreadable answer only in its diagnostic log. */
function watchRejections(): { take(): { count: number; message: string } | null } {
  const warnings: string[] = [];
  const ignore = (): void => {};
  const logger = {
    warn: (...parts: unknown[]) => warnings.push(parts.join(" ")),
    error: ignore,
    info: ignore,
    debug: ignore,
    verbose: ignore,
  };
  diag.setLogger(logger, { logLevel: DiagLogLevel.WARN, suppressOverrideMessage: true });
  return {
    take() {
      const said = warnings.splice(0).join("\n");
      if (/could not deserialize|Failed to parse/.test(said)) return null;
      const quoted = /"errorMessage":("(?:[^"\\]|\\.)*")/.exec(said)?.[1] ?? '""';
      return {
        count: Number(/"rejectedLogRecords":"?(\d+)/.exec(said)?.[1] ?? 0),
        message: oneLine(JSON.parse(quoted)),
      };
    },
  };
}
