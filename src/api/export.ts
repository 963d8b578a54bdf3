import { totalsOf } from "../analysis/cost/summary.js";
import { overviewOf } from "../analysis/sums/overview.js";
import { warning } from "../facts/warnings.js";
import { recordsOf } from "../ledger/export-records.js";
import { destinationOf, resourceAttributesOf } from "../otlp/destination.js";
import { opened } from "../profile/profiles.js";
import { UserError } from "../util/errors.js";
import type { ExportOptions, ExportResult } from "./options.js";
import { readProfiles } from "./profiles.js";

export async function runExport(paths: string[], options: ExportOptions): Promise<ExportResult> {
  const { dryRun = false, keepAttributes = [], onSent, onWait, env = process.env } = options;
  const resource = { ...resourceAttributesOf(env), ...options.attributes };
  const destination = destinationOf(options.endpoint, env);
  if (!destination && !dryRun)
    throw new UserError("there is nowhere to send to. Give --endpoint URL, or set OTEL_EXPORTER_OTLP_ENDPOINT.");
  const writingNothing = { cache: false, history: options.history === false ? false : undefined };
  const { profiles, period } = await readProfiles(
    paths,
    "requests",
    dryRun ? { ...options, ...writingNothing } : options,
  );
  const { sessions } = profiles;
  const { totals, warnings } = overviewOf(profiles, totalsOf(profiles));
  let [records, undated] = [0, 0];
  for (const { requests } of opened(profiles))
    for (const { endedAt } of requests)
      if (endedAt === null) undated++;
      else records++;
  if (undated > 0) warnings.push(warning("undated-requests:export", { count: undated }));
  const unnamed = sessions.filter(({ session }) => session.id === null && session.anchor === null).length;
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

  const context = { exportedAt: Date.now(), period, keepAttributes };
  const { sendRecords } = await import("../otlp/exporter.js");
  const listeners = { onSent: (delivered: number): void => onSent?.(delivered, records), onWait };
  return { ...result, ...(await sendRecords(recordsOf(profiles, context), destination, resource, listeners)) };
}
