import { summedReport } from "../analysis/summed-report.js";
import { dimensionOf } from "../claude/dimensions.js";
import { GROUP_KEYS, keyWithoutValue } from "../report/group-keys.js";
import { readClickHouse } from "../sources/clickhouse/read.js";
import { Calendar, DAY } from "../util/calendar.js";
import { UserError } from "../util/errors.js";
import { type Analysis, analysisOf } from "./analysis.js";
import type { AnalyzeOptions } from "./options.js";
import { loadPrices } from "./prices.js";

const USUAL_PERIOD = 7 * DAY;

export async function analyzeClickHouse(url: string, paths: string[], options: AnalyzeOptions): Promise<Analysis> {
  if (paths.length > 0) {
    throw new UserError(
      "--clickhouse cannot be mixed with files: ClickHouse returns sums, which cannot be joined to the files' requests, so some would count twice. Use one or the other, or `export` the files first.",
    );
  }
  const { by, session, table = "otel_logs", timeout = 120 } = options;
  const [calendar, now] = [new Calendar(options.timezone), Date.now()];
  const asked = calendar.period(options.since, options.until, now);
  const until = asked.until ?? Math.max(now, asked.since ?? 0);
  const period = { since: asked.since ?? until - USUAL_PERIOD, until: asked.until };
  const words = `from ${calendar.stamp(period.since)} ${asked.until === null ? "on" : `up to ${calendar.stamp(until)}`}${asked.since === null ? " (7 days)" : ""}`;
  const prices = await loadPrices(options);
  const sums = await readClickHouse(
    { url, table, timeoutSeconds: timeout, env: options.env ?? process.env },
    // A sender's clock can be ahead of ours.
    {
      since: period.since,
      until: asked.until ?? until + 365 * DAY,
      period: words,
      zone: calendar.zoneLabel(),
      by,
      session,
    },
  );
  const { report, ledger, entries } = summedReport(sums, prices, { clickhouse: 1 }, { calendar, period, by });
  if (options.redact && by !== undefined && (dimensionOf(by)?.isUsersText ?? !GROUP_KEYS.includes(by))) {
    for (const [index, group] of (report.groups ?? []).entries())
      if (group.key !== keyWithoutValue(by)) group.key = `${by}-${index + 1}`;
  }
  return analysisOf(report, { ledger, calendar, period, files: [] }, entries);
}
