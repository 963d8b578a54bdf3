import { resolve } from "node:path";
import { type Comparison, compareReports } from "../analysis/comparison.js";
import type { Report } from "../report/report.js";
import { factsOf } from "../sources/file-facts.js";
import { firstChunk } from "../sources/io/bytes.js";
import { UserError } from "../util/errors.js";
import { runAnalysis } from "./analyze.js";
import { readJsonFile } from "./json-file.js";
import type { AnalyzeOptions } from "./options.js";
import { checkSavedReport } from "./saved-report.js";

type Side = { report: Report; files: string[] };

/** With `clickhouse`, a side can also be a period: `2026-12-01..2026-12-07`. */
export async function runComparison(
  before: string,
  after: string,
  options: AnalyzeOptions,
): Promise<{ comparison: Comparison; files: string[] }> {
  if (before === "-" && after === "-")
    throw new UserError("standard input can be only one of the two sides. Save the other to a file.");
  if (options.clickhouse && !PERIOD.test(before) && !PERIOD.test(after)) {
    throw new UserError(
      "with --clickhouse, give at least one side as a period, such as 2026-12-01..2026-12-07 or 7d..",
    );
  }
  const [first, second] = [await sideOf(before, options), await sideOf(after, options)];
  if (options.by !== undefined && (first.report.by !== options.by || second.report.by !== options.by)) {
    throw new UserError(
      `--by ${options.by} needs a report that was saved with the same --by. Save it again, or give the inputs.`,
    );
  }
  // Stand-ins are numbered on each side alone, so they cannot be matched.
  if (options.by === undefined || (options.redact && !["source", "model", "agent", "version"].includes(options.by)))
    first.report.groups = undefined;
  return { comparison: compareReports(first.report, second.report), files: [...first.files, ...second.files] };
}

const PERIOD = /^(\d[^/\\]*?)\.\.(\d[^/\\]*)?$/;

async function sideOf(side: string, options: AnalyzeOptions): Promise<Side> {
  const cwd = options.cwd ?? process.cwd();
  const [, since, until] = (options.clickhouse && PERIOD.exec(side)) || [];
  if (since) return runAnalysis([], { ...options, since, until });
  const head = side === "-" ? null : firstChunk(resolve(cwd, side));
  if (head && (await factsOf([head], side, { detail: false, keepAttributes: [] })).kind === "report")
    return { report: await readJsonFile(side, cwd, checkSavedReport), files: [side] };
  const analysis = await runAnalysis([side], { ...options, clickhouse: undefined });
  if (analysis.report.scope.sessions > 0) return analysis;
  throw new UserError(
    `${side}: it holds no requests${options.since || options.until ? " in this period" : ""}, so there is nothing to compare. ${analysis.report.warnings[0]?.message ?? "Check the path."}`,
  );
}
