/** The library: the same reports as the commands. Each function loads its code, and its packages, when first called. */
import type { Verdict } from "./analysis/budgets/budgets.js";
import type { Comparison } from "./analysis/compare/comparison.js";
import type { Estimate } from "./analysis/estimate.js";
import type {
  AnalyzeOptions,
  ApplyOptions,
  CiOptions,
  CompareOptions,
  ContextOptions,
  EstimateOptions,
  ExportOptions,
  ExportResult,
  ForgetOptions,
  ForgetResult,
  HistoryOptions,
  HistoryReport,
  PlanOptions,
  ReceiveOptions,
  RunningReceiver,
  SavingsOptions,
  StatusOptions,
  UndoOptions,
  WhyOptions,
} from "./api/options.js";
import type { ChangeReport } from "./report/change.js";
import type { ContextReport } from "./report/context-report.js";
import type { PlanReport } from "./report/plan-report.js";
import type { Report } from "./report/report.js";
import type { Savings } from "./report/savings.js";
import type { StatusReport } from "./report/status.js";
import type { WhyReport } from "./report/why.js";

export type { Check, Status, Verdict } from "./analysis/budgets/budgets.js";
export type { Change, Comparison } from "./analysis/compare/comparison.js";
export type { Rate, RateName } from "./analysis/compare/rates.js";
export type { Estimate } from "./analysis/estimate.js";
export type * from "./api/options.js";
export type { RebuildReason } from "./claude/cache.js";
export type { ModelPrice, PriceFile, Rates } from "./claude/prices.js";
export type { Basis, Tokens } from "./claude/usage.js";
export type { LimitKind } from "./claude/usage-limits.js";
export type { Warning } from "./facts/warnings.js";
export type * from "./report/change.js";
export type * from "./report/context-report.js";
export type { Difference } from "./report/difference.js";
export type { FrameKind } from "./report/frames.js";
export type * from "./report/plan.js";
export type { PlanReport } from "./report/plan-report.js";
export type { ReceiverHealth, RefusalReason } from "./report/receiver.js";
export type * from "./report/report.js";
export type * from "./report/savings.js";
export type { StatusReport } from "./report/status.js";
export type * from "./report/why.js";
export { UserError } from "./util/errors.js";

/** Cost by cause and by source, summary share and unseen spend. With no paths, it reads the Claude folder, its history and the default store. */
export async function analyze(paths: string[] = [], options: AnalyzeOptions = {}): Promise<Report> {
  return (await (await import("./api/analyze.js")).runAnalysis(paths, options)).report;
}

/** The settings that would have cost less, and what they save together. */
export async function plan(paths: string[] = [], options: PlanOptions = {}): Promise<PlanReport> {
  return (await (await import("./api/plan.js")).runPlan(paths, options)).report;
}

/** Puts the plan into the Claude folder's `settings.json`, or with `rules` a block into CLAUDE.md, if `yes` is given. */
export async function apply(paths: string[] = [], options: ApplyOptions = {}): Promise<ChangeReport> {
  const { report, write } = await (await import("./api/apply.js")).prepareApply(paths, options);
  return options.yes && write ? write() : report;
}

/** Takes back the latest `apply` that is not yet undone, if `yes` is given. */
export async function undo(options: UndoOptions = {}): Promise<ChangeReport> {
  const { report, write } = (await import("./api/change.js")).prepareUndo(options);
  return options.yes && write ? write() : report;
}

/** What each change has saved since, by a replay of the sessions without it. */
export async function savings(paths: string[] = [], options: SavingsOptions = {}): Promise<Savings> {
  return (await import("./api/savings.js")).runSavings(paths, options);
}

/** What made a session, a day, a tool, a file or a skill cost what it did. The target `all` is all that is selected. */
export async function why(target: string, paths: string[] = [], options: WhyOptions = {}): Promise<WhyReport> {
  return (await import("./api/why.js")).runWhy(target, paths, options);
}

/** What filled the context, and what carrying it cost. With no paths, of the latest session. */
export async function context(paths: string[] = [], options: ContextOptions = {}): Promise<ContextReport> {
  return (await (await import("./api/context.js")).runContext(paths, options, { of: ({ report }) => report })).report;
}

/** Holds the inputs against budgets. */
export async function ci(paths: string[], options: CiOptions): Promise<Verdict> {
  return (await (await import("./api/ci.js")).runGate(paths, options)).verdict;
}

/** Each side is a period such as `2026-12-01..2026-12-07`, or the path of any input or of a saved report. */
export async function compare(before: string, after: string, options: CompareOptions = {}): Promise<Comparison> {
  return (await (await import("./api/compare.js")).runComparison(before, after, options)).comparison;
}

/** Compares periods of equal length on either side of a day or a time. */
export async function compareAt(day: string, options: CompareOptions = {}): Promise<Comparison> {
  return (await (await import("./api/compare.js")).runComparisonAt(day, options)).comparison;
}

/** The status line's figures, from the JSON object that Claude Code gives its status line. */
export async function status(input: unknown, options: StatusOptions = {}): Promise<StatusReport> {
  return (await import("./api/status.js")).runStatus(input, options);
}

/** What the history holds. */
export async function history(options: HistoryOptions = {}): Promise<HistoryReport> {
  return (await import("./api/history.js")).describeHistory(options);
}

/** Removes sessions from the history. */
export async function forget(options: ForgetOptions): Promise<ForgetResult> {
  return (await import("./api/history.js")).forgetSessions(options);
}

/** What progress summaries would cost. */
export async function estimate(options: EstimateOptions = {}): Promise<Estimate> {
  return (await import("./api/estimate.js")).runEstimate(options);
}

/** Sends the requests to a collector. A refusal is no exception: see the result's `failure`. */
export async function exportRequests(paths: string[], options: ExportOptions): Promise<ExportResult> {
  return (await import("./api/export.js")).runExport(paths, options);
}

/** Starts the OTLP receiver. */
export async function receive(options: ReceiveOptions = {}): Promise<RunningReceiver> {
  return (await import("./api/receive.js")).startReception(options);
}
