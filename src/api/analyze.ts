import { buildReport, type CostParts, type ReportOptions, reportOf } from "../analysis/cost/report.js";
import { dimensionOf } from "../claude/dimensions.js";
import { GROUP_KEYS, NO_KEY, ownKey, WINDOW } from "../report/group-keys.js";
import { UserError } from "../util/errors.js";
import { type Analysis, analysisOf } from "./analysis.js";
import { type LedgerOptions, readLedger, readSelectedDigest, redactorOf, type SelectedLedger } from "./ledger.js";
import type { AnalyzeOptions } from "./options.js";

export interface AnalysisOptions extends AnalyzeOptions, LedgerOptions, Pick<ReportOptions, "mostSessions"> {
  /** The format needs `Analysis.charts` or `Analysis.sources`. */
  needsRequests?: boolean | undefined;
}

export async function runAnalysis(paths: string[], options: AnalysisOptions): Promise<Analysis> {
  const { by, clickhouse, mostSessions } = options;
  if (clickhouse !== undefined) return (await import("./clickhouse.js")).analyzeClickHouse(clickhouse, paths, options);
  // Stand-ins and windows depend on all sessions, and whether `--by Model` is an attribute on all events.
  const needsLedger =
    options.needsRequests || redactorOf(options) || by === WINDOW || (by && (ownKey(by) ?? by) !== by);
  if (needsLedger) return analyzeLedger(await readLedger(paths, options), options);
  const read = await readSelectedDigest<CostParts>(paths, { report: "cost", by }, options);
  const report = reportOf(read.digest, { ...read, by, mostSessions }, by === undefined ? by : { ...read, by });
  // A store can hold attributes that this run was not told to keep.
  if (report.groups?.every(({ key }) => key === NO_KEY)) checkGroupKey(by, options.keepAttributes ?? []);
  if (options.titles === false) for (const session of report.sessions) session.title = null;
  return { report, files: read.files };
}

export function analyzeLedger(selected: SelectedLedger, options: AnalyzeOptions): Analysis {
  const isStored =
    options.by !== undefined &&
    selected.ledger.sessions.some(({ requests }) =>
      requests.some((request) => request.attributes?.some(([key]) => key === options.by)),
    );
  const by = isStored ? options.by : checkGroupKey(options.by, options.keepAttributes ?? []);
  return analysisOf(buildReport(selected.ledger, { ...selected, by }), selected);
}

/** The key as reports spell it. */
export function checkGroupKey(by: string | undefined, keptAttributes: string[]): string | undefined {
  if (by === undefined || dimensionOf(by) || keptAttributes.includes(by)) return by;
  const key = ownKey(by);
  if (key) return key;
  throw new UserError(
    `--by ${by} is not a key. Use one of ${GROUP_KEYS.join(", ")}, or an event attribute that --keep-attribute names. A store has such an attribute only once a request has come with it.`,
  );
}
