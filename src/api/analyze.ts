import { buildReport } from "../analysis/report.js";
import { dimensionOf } from "../claude/dimensions.js";
import { GROUP_KEYS, ownKey } from "../report/group-keys.js";
import { UserError } from "../util/errors.js";
import { type Analysis, analysisOf } from "./analysis.js";
import { type LedgerOptions, readLedger, type SelectedLedger } from "./ledger.js";
import type { AnalyzeOptions } from "./options.js";

export async function runAnalysis(paths: string[], options: AnalyzeOptions & LedgerOptions): Promise<Analysis> {
  if (options.clickhouse !== undefined)
    return (await import("./clickhouse.js")).analyzeClickHouse(options.clickhouse, paths, options);
  return analyzeLedger(await readLedger(paths, options), options);
}

export function analyzeLedger(selected: SelectedLedger, options: AnalyzeOptions): Analysis {
  // A store can hold attributes that this run was not told to keep.
  const isStored =
    options.by !== undefined &&
    selected.ledger.sessions.some(({ entries }) =>
      entries.some((entry) => entry.attributes?.some(([key]) => key === options.by)),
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
    `--by ${by} is not a key. Use one of ${GROUP_KEYS.join(", ")}, or an event attribute that --keep-attribute names.`,
  );
}
