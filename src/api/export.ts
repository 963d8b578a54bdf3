import { overviewOf } from "../analysis/report.js";
import { recordsOf } from "../ledger/export-records.js";
import { destinationOf } from "../otlp/destination.js";
import type { OutgoingRecord } from "../otlp/exporter.js";
import { sum } from "../util/collections.js";
import { UserError } from "../util/errors.js";
import { loadLedger } from "./load.js";
import type { ExportOptions, ExportResult } from "./options.js";

export async function runExport(paths: string[], options: ExportOptions): Promise<ExportResult> {
  const { dryRun = false, keepAttributes = [], attributes = {}, onSent } = options;
  const destination = destinationOf(options.endpoint, options.env ?? process.env);
  if (!destination && !dryRun)
    throw new UserError("there is nowhere to send to. Give --endpoint URL, or set OTEL_EXPORTER_OTLP_ENDPOINT.");
  const loaded = await loadLedger(paths, options);
  const { sessions } = loaded.ledger;
  const { totals, warnings } = overviewOf(loaded.ledger);
  const records = sum(sessions, ({ entries }) => entries.filter((entry) => entry.time !== null).length);
  const undated = sum(sessions, ({ entries }) => entries.length) - records;
  if (undated > 0)
    warnings.push({
      code: "undated-requests",
      message: "Requests without a time cannot be exported, and were left out.",
      count: undated,
    });
  const unnamed = sessions.filter((session) => session.id === null && session.anchor === null).length;
  if (unnamed > 0) {
    warnings.push({
      code: "unnamed-session",
      message:
        "A session has no id in these inputs, so it cannot be told from events that the client sent itself. Add its transcript.",
      count: unnamed,
    });
  }
  const result: ExportResult = {
    schemaVersion: 1,
    endpoint: destination?.shownAs ?? null,
    dryRun,
    sessions: sessions.length,
    records,
    delivered: 0,
    failure: null,
    totals,
    warnings,
  };
  if (!destination || dryRun || records === 0) return result;

  const context = { exportedAt: Date.now(), period: loaded.period, keepAttributes };
  function* all(): Generator<OutgoingRecord> {
    for (const session of sessions) yield* recordsOf(session, context);
  }
  const { sendRecords } = await import("../otlp/exporter.js");
  return {
    ...result,
    ...(await sendRecords(all(), destination, attributes, (delivered) => onSent?.(delivered, records))),
  };
}
