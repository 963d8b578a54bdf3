import { readClickHouse } from "../sources/clickhouse/read.js";
import { Calendar, DAY } from "../util/calendar.js";
import { UserError } from "../util/errors.js";
import type { Analysis } from "./analysis.js";
import type { Redaction } from "./ledger.js";
import type { AnalyzeOptions } from "./options.js";
import { loadPrices } from "./prices.js";
import { summedAnalysis } from "./summed-analysis.js";

const USUAL_PERIOD = 7 * DAY;

export async function analyzeClickHouse(
  url: string,
  paths: string[],
  options: AnalyzeOptions & Redaction,
): Promise<Analysis> {
  if (paths.length > 0) {
    throw new UserError(
      "--clickhouse cannot be mixed with files: ClickHouse returns sums, which cannot be joined to the files' requests, so some would count twice. Use one or the other, or `export` the files first.",
    );
  }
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
      tiers: prices.tiers(),
      session,
    },
  );
  return summedAnalysis(sums, prices, { clickhouse: 1 }, { ...options, calendar, period, by, files: [] });
}
