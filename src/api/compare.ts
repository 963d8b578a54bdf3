import { resolve } from "node:path";
import { type Comparison, compareReports } from "../analysis/comparison.js";
import { ownKey } from "../report/group-keys.js";
import type { Report } from "../report/report.js";
import { factsOf } from "../sources/file-facts.js";
import { firstChunk } from "../sources/io/bytes.js";
import { UserError } from "../util/errors.js";
import { runAnalysis } from "./analyze.js";
import { type Redaction, redactorOf } from "./ledger.js";
import type { AnalyzeOptions } from "./options.js";
import { readSavedReport } from "./saved-report.js";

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
  const shared = { ...options, redactor: redactorOf(options) };
  const [first, second] = [await sideOf(before, shared), await sideOf(after, shared)];
  const { by } = options;
  if (by === undefined) first.report.groups = undefined;
  else if ([first, second].some(({ report }) => !report.groups || (report.by !== by && report.by !== ownKey(by)))) {
    throw new UserError(
      `--by ${by} needs a report that was saved with the same --by${options.redact ? ", and without --redact" : ""}. Save it again, or give the inputs.`,
    );
  }
  return { comparison: compareReports(first.report, second.report), files: [...first.files, ...second.files] };
}

const PERIOD = /^(\d[^/\\]*?)\.\.(\d[^/\\]*)?$/;

async function sideOf(side: string, options: AnalyzeOptions & Redaction): Promise<Side> {
  const cwd = options.cwd ?? process.cwd();
  const [, since, until] = (options.clickhouse && PERIOD.exec(side)) || [];
  if (since) return runAnalysis([], { ...options, since, until });
  const head = side === "-" ? null : firstChunk(resolve(cwd, side));
  if (head && (await factsOf([head], side, { detail: false, keepAttributes: [] })).kind === "report")
    return { report: await readSavedReport(side, cwd, options), files: [side] };
  const analysis = await runAnalysis([side], { ...options, clickhouse: undefined });
  if (analysis.report.scope.sessions > 0) return analysis;
  throw new UserError(
    `${side}: it holds no requests${options.since || options.until ? " in this period" : ""}, so there is nothing to compare. ${analysis.report.warnings[0]?.message ?? "Check the path."}`,
  );
}
