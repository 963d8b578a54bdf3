import { profilesOfSums } from "../ledger/from-sums.js";
import { readClickHouse } from "../sources/clickhouse/read.js";
import { Calendar, DAY } from "../util/calendar.js";
import { UserError } from "../util/errors.js";
import type { AnalyzeOptions } from "./options.js";
import { loadPrices } from "./prices.js";
import type { Redaction, Selection } from "./profiles.js";
import { redactorOf } from "./profiles.js";

const USUAL_PERIOD = 7 * DAY;

export async function readClickHouseProfiles(
  url: string,
  paths: string[],
  options: AnalyzeOptions & Redaction,
): Promise<Selection & { by: string | undefined }> {
  if (paths.length > 0) {
    throw new UserError(
      "--clickhouse cannot be mixed with files: ClickHouse returns sums, which cannot be joined to the files' requests, so some would count twice. Use one or the other, or `export` the files first.",
    );
  }
  if (options.project !== undefined)
    throw new UserError("--project needs transcripts: the events in ClickHouse name no project. Leave it out.");
  const { session, table = "otel_logs", timeout = 120 } = options;
  const [calendar, now] = [new Calendar(options.timezone), Date.now()];
  const asked = calendar.period(options.since, options.until, now);
  const until = asked.until ?? Math.max(now, asked.since ?? 0);
  const period = { since: asked.since ?? until - USUAL_PERIOD, until: asked.until };
  const words = `from ${calendar.stamp(period.since)} ${asked.until === null ? "on" : `up to ${calendar.stamp(until)}`}${asked.since === null ? " (7 days)" : ""}`;
  const prices = await loadPrices(options);
  const { sums, by } = await readClickHouse(
    { url, table, timeoutSeconds: timeout, env: options.env ?? process.env },
    // A sender's clock can be ahead of ours.
    {
      since: period.since,
      until: asked.until ?? until + 365 * DAY,
      period: words,
      zone: calendar.zoneLabel(),
      by: options.by,
      tiers: prices.tiers,
      session,
    },
  );
  const profiles = profilesOfSums(sums, prices, { clickhouse: 1 }, by);
  return { profiles: redactorOf(options)?.profiles(profiles, by) ?? profiles, calendar, period, by, files: [] };
}
