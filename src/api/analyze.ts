import { GROUP_KEYS } from "../analysis/groups.js";
import { buildReport } from "../analysis/report.js";
import type { Input } from "../facts/input.js";
import type { Report } from "../report/report.js";
import { UserError } from "../util/errors.js";
import { type Loaded, loadLedger } from "./load.js";
import type { AnalyzeOptions } from "./options.js";

export interface Analysis extends Loaded {
  report: Report;
}

export async function runAnalysis(
  paths: string[],
  options: AnalyzeOptions,
  extra: { detail?: boolean; given?: Input[] } = {},
): Promise<Analysis> {
  if (options.clickhouse !== undefined)
    return (await import("./clickhouse.js")).analyzeClickHouse(options.clickhouse, paths, options);
  const loaded = await loadLedger(paths, options, extra);
  const { by } = options;
  // A store can hold attributes that this run was not told to keep.
  const isStored =
    by !== undefined &&
    loaded.ledger.sessions.some(({ entries }) =>
      entries.some((entry) => entry.attributes?.some(([key]) => key === by)),
    );
  if (!isStored) checkGroupKey(by, options.keepAttributes ?? []);
  return { ...loaded, report: buildReport(loaded.ledger, { ...loaded, by }) };
}

export function checkGroupKey(by: string | undefined, keptAttributes: string[]): void {
  if (by === undefined || [...GROUP_KEYS, ...keptAttributes].includes(by)) return;
  throw new UserError(
    `--by ${by} is not a key. Use ${GROUP_KEYS.join(", ")}, or an event attribute that --keep-attribute names.`,
  );
}
