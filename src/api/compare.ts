import { existsSync } from "node:fs";
import { resolve } from "node:path";
import { type Comparison, compareReports } from "../analysis/compare/comparison.js";
import { warning } from "../facts/warnings.js";
import type { Profiles } from "../profile/profiles.js";
import { ownKey } from "../report/group-keys.js";
import type { Report } from "../report/report.js";
import { factsOf } from "../sources/file-facts.js";
import { firstChunk } from "../sources/io/bytes.js";
import { Calendar, DAY, type Period } from "../util/calendar.js";
import { earliest, groupBy, latest } from "../util/collections.js";
import { UserError } from "../util/errors.js";
import { analyzeSelection, runAnalysis } from "./analyze.js";
import type { CompareOptions } from "./options.js";
import { looksLikePeriod, overlapOf, parsePeriod, periodsAround, spanOf } from "./periods.js";
import type { Redaction } from "./profiles.js";
import { type Read, readWhole, redactorOf, selectFrom } from "./profiles.js";
import { readSavedReport } from "./saved-report.js";

export interface Compared {
  comparison: Comparison;
  files: string[];
  /** Of each side; null for a period. */
  paths: (string | null)[];
}

type Side = { report: Report; files: string[] };
type Options = CompareOptions & Redaction;

/** With `--at`, since finding its first request would mean reading the whole table. */
const CLICKHOUSE_DAYS = 7;

/** Each side is a path, or a period of the inputs: `2026-12-01..2026-12-07`. */
export async function runComparison(before: string, after: string, given: CompareOptions): Promise<Compared> {
  const options = { ...given, redactor: redactorOf(given) };
  const [calendar, now] = [new Calendar(options.timezone), Date.now()];
  const limits = calendar.period(options.since, options.until, now);
  const isFile = (side: string): boolean => !options.clickhouse && existsSync(resolve(options.cwd ?? "", side));
  const sides = [before, after].map((side) =>
    looksLikePeriod(side) && !isFile(side) ? parsePeriod(side, calendar, now) : side,
  );
  const periods = sides.filter((side) => typeof side !== "string");
  // With ClickHouse, --since and --until are for a side that is a path.
  if (!options.clickhouse) for (const period of periods) Object.assign(period, overlapOf(period, limits));
  if (before === "-" && after === "-")
    throw new UserError("standard input can be only one of the two sides. Save the other to a file.");
  if (periods.length === 0 && (options.clickhouse || options.inputs?.length))
    throw new UserError(
      `with ${options.clickhouse ? "--clickhouse" : "--input"}, give at least one side as a period, such as 2026-12-01..2026-12-07 or 7d..`,
    );
  const isLocal = periods.length > 0 && !options.clickhouse;
  const read = isLocal ? await readWhole(options.inputs ?? [], spanOf(periods), "requests", options) : null;
  return compareSides(sides, [before, after], read, options);
}

/** Periods of equal length on either side of a day or a time. */
export async function runComparisonAt(day: string, given: CompareOptions): Promise<Compared> {
  const options = { ...given, redactor: redactorOf(given) };
  const [calendar, now] = [new Calendar(options.timezone), Date.now()];
  const [at, limits] = [calendar.bound("--at", day, now), calendar.period(options.since, options.until, now)];
  const read = options.clickhouse ? null : await readWhole(options.inputs ?? [], limits, "requests", options);
  const times = read
    ? outerTimes(selectFrom(read, calendar, limits, options).profiles, at)
    : [limits.since ?? at - CLICKHOUSE_DAYS * DAY, at - 1, at, (limits.until ?? now) - 1];
  const [first, last] = [times.reduce(earliest, null), times.reduce(latest, null)];
  if (first === null || last === null || first >= at || last < at) {
    const range =
      first && last ? `The requests are from ${calendar.day(first)} to ${calendar.day(last)}.` : "Check the inputs.";
    throw new UserError(
      `--at ${day}: there are no requests ${last !== null && last < at ? "after" : "before"} it. ${range}`,
    );
  }
  return compareSides(periodsAround(at, times, limits), [`before ${day}`, `after ${day}`], read, options);
}

/** Of each session: the first and the last time on either side of `at`. */
function outerTimes({ sessions }: Profiles, at: number): number[] {
  return sessions.flatMap(({ open }) => {
    const sides = groupBy(
      open().requests.flatMap(({ endedAt }) => endedAt ?? []),
      (time) => time < at,
    );
    return [...sides.values()].flatMap((times) => [
      times.reduce(earliest, null) ?? at,
      times.reduce(latest, null) ?? at,
    ]);
  });
}

async function compareSides(
  sides: (string | Period)[],
  names: string[],
  read: Read | null,
  options: Options,
): Promise<Compared> {
  const reports: Side[] = [];
  for (const [place, side] of sides.entries())
    reports.push(
      typeof side === "string"
        ? await sideOfPath(side, options)
        : await sideOfPeriod(side, names[place] ?? "", read, options),
    );
  const [first, second] = reports as [Side, Side];
  const { by } = options;
  if (by === undefined) first.report.groups = undefined;
  else if (reports.some(({ report }) => !report.groups || (report.by !== by && report.by !== ownKey(by)))) {
    throw new UserError(
      `--by ${by} needs a report that was saved with the same --by${options.redact ? ", and without --redact" : ""}. Save it again, or give the inputs.`,
    );
  }
  const comparison = compareReports(first.report, second.report);
  const [was, is] = sides.filter((side) => typeof side !== "string");
  const { since, until } = was && is ? overlapOf(was, is) : { since: 0, until: 0 };
  if (since === null || until === null || since < until) comparison.warnings.push(warning("periods-overlap"));
  return {
    comparison,
    files: [...first.files, ...second.files],
    paths: sides.map((side) => (typeof side === "string" ? side : null)),
  };
}

/** A comparison shows nothing of the plan, and its curves take most of the replays. */
const NO_CURVES = { isShort: true };

/** Without `read`, from ClickHouse. */
async function sideOfPeriod(period: Period, name: string, read: Read | null, options: Options): Promise<Side> {
  const stamp = (time: number | null): string | undefined => (time === null ? undefined : new Date(time).toISOString());
  if (!read)
    return runAnalysis(options.inputs ?? [], {
      ...options,
      since: stamp(period.since ?? 0),
      until: stamp(period.until),
      ...NO_CURVES,
    });
  const analysis = analyzeSelection(selectFrom(read, new Calendar(options.timezone), period, options), {
    ...options,
    ...NO_CURVES,
  });
  if (analysis.report.scope.sessions > 0) return analysis;
  throw new UserError(
    `${name}: the period holds no requests, so there is nothing to compare. See which days do with ccunseen --by day.`,
  );
}

async function sideOfPath(side: string, options: Options): Promise<Side> {
  const cwd = options.cwd ?? process.cwd();
  if (side !== "-" && side !== "" && !/[*?[{]/.test(side) && !existsSync(resolve(cwd, side)))
    throw new UserError(
      `${side}: no such file or folder. Check the path, or write a period as 2026-12-01..2026-12-07.`,
    );
  const head = side === "-" ? null : firstChunk(resolve(cwd, side));
  if (head && (await factsOf([head], side, { detail: false, keepAttributes: [] })).kind === "report")
    return { report: await readSavedReport(side, cwd, options), files: [side] };
  const analysis = await runAnalysis([side], { ...options, clickhouse: undefined, ...NO_CURVES });
  if (analysis.report.scope.sessions > 0) return analysis;
  throw new UserError(
    `${side}: it holds no requests${options.since || options.until ? " in this period" : ""}, so there is nothing to compare. ${analysis.report.warnings[0]?.message ?? "Check the path."}`,
  );
}
