/** Any warning keeps a budget from passing, unless this table says that it cannot hide an excess. */

import type { Warning } from "../../facts/warnings.js";
import { listOf } from "../../report/format.js";

const COST = ["maxCost", "maxIncrease"] as const;
const DOLLARS = [...COST, "maxSummaryShare", "maxHiddenShare"] as const;
const ALL = [...DOLLARS, "maxContext"] as const;
type Budget = (typeof ALL)[number];

/** By a warning's code: the budgets that it is harmless for. docs/warnings.md lists the others. */
export const HARMLESS: ReadonlyMap<string, readonly Budget[]> = new Map<string, readonly Budget[]>([
  // No figure that a budget holds is touched.
  ["thread-failed", ALL],
  ["history-unsaved", ALL],
  ["settings-not-used", ALL],
  ["journal-unread", ALL],
  ["journal-unsaved", ALL],
  ["foreign-lines", ALL],
  ["other-sessions", ALL],
  ["causes-from-sums", ALL],
  ["summary-lines-hidden", ALL],
  ["unknown-summary-wording", ALL],
  ["price-gap", ALL],
  // The figure is marked as a floor or as partly known, and is judged as such.
  ["cost-is-floor", ALL],
  ["partial-coverage", ALL],
  ["unfinished-usage", ALL],
  ["missing-counts", DOLLARS],
  ["transcripts-missing", DOLLARS],
  ["unpriced-model", [...COST, "maxContext"]],
  ["lost-events", COST],
  ["sources-unknown", [...COST, "maxHiddenShare"]],
  // The cost is too high, or marked as a floor.
  ["inherited-total", [...COST, "maxContext"]],
  // Only dollars are in doubt.
  ["guessed-model", ["maxContext"]],
  ["guessed-price", ["maxContext"]],
  ["total-too-low", ["maxContext"]],
  ["carried-total", ["maxContext"]],
]);

/** Why a budget that looks met may not be; null if nothing says so. */
export function doubtAbout(budget: Budget, warnings: readonly Warning[]): string | null {
  const codes = new Set(warnings.flatMap(({ code }) => (HARMLESS.get(code)?.includes(budget) ? [] : code)));
  if (codes.size === 0) return null;
  return `the figure may be too low, by the ${codes.size === 1 ? "warning" : "warnings"} ${listOf([...codes])}`;
}
