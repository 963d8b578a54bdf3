import { overviewOf, totalsOf } from "../analysis/cost/report.js";
import { warning } from "../facts/warnings.js";
import { recordsOf } from "../ledger/export-records.js";
import { destinationOf, resourceAttributesOf } from "../otlp/destination.js";
import { sum } from "../util/collections.js";
import { UserError } from "../util/errors.js";
import { readLedger } from "./ledger.js";
import type { ExportOptions, ExportResult } from "./options.js";

export async function runExport(paths: string[], options: ExportOptions): Promise<ExportResult> {
  const { dryRun = false, keepAttributes = [], onSent, onWait, env = process.env } = options;
  const resource = { ...resourceAttributesOf(env), ...options.attributes };
  const destination = destinationOf(options.endpoint, env);
  if (!destination && !dryRun)
    throw new UserError("there is nowhere to send to. Give --endpoint URL, or set OTEL_EXPORTER_OTLP_ENDPOINT.");
  const writingNothing = { cache: false, history: options.history === false ? false : undefined };
  const selected = await readLedger(paths, dryRun ? { ...options, ...writingNothing } : options);
  const { sessions } = selected.ledger;
  const { totals, warnings } = overviewOf(selected.ledger, totalsOf(selected.ledger));
  const records = sum(sessions, ({ requests }) => requests.filter((request) => request.endedAt !== null).length);
  const undated = sum(sessions, ({ requests }) => requests.length) - records;
  if (undated > 0) warnings.push(warning("undated-requests:export", { count: undated }));
  const unnamed = sessions.filter((session) => session.id === null && session.anchor === null).length;
  if (unnamed > 0) warnings.push(warning("unnamed-session", { count: unnamed }));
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

  const context = { exportedAt: Date.now(), period: selected.period, keepAttributes };
  const { sendRecords } = await import("../otlp/exporter.js");
  const listeners = { onSent: (delivered: number): void => onSent?.(delivered, records), onWait };
  return { ...result, ...(await sendRecords(recordsOf(sessions, context), destination, resource, listeners)) };
}
