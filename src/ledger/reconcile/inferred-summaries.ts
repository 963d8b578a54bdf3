/** Inferred summaries must fit into what a client total holds beyond the transcripts. */

import { costOf, type PriceTable } from "../../claude/prices.js";
import { UNATTRIBUTED } from "../../claude/query-source.js";
import { TITLE_INPUT_TOKENS } from "../../claude/summary-usage.js";
import { noUsage, usageOf } from "../../claude/usage.js";
import { sum } from "../../util/collections.js";
import type { NewEntry } from "../ledger.js";

/** A remainder with less of their tokens than this shows that summaries were off, not that we guessed too high. */
const LEAST_FIT = 0.25;

/** `entries` are those of one client total, with its remainders. */
export function boundSummaries(entries: readonly NewEntry[], hasTitleRequest: boolean, prices: PriceTable): void {
  if (!entries.some((entry) => entry.inferred)) return;
  const remainders = entries.filter((entry) => entry.source === UNATTRIBUTED);
  const title = { ...noUsage(), input: hasTitleRequest ? TITLE_INPUT_TOKENS : 0 };
  const wanted = (kind: "input" | "cacheRead"): number =>
    sum(entries, ({ inferred }) => inferred && inferred.sent * inferred.usage[kind]);
  const { input, cacheRead, cacheWrite } = usageOf(remainders);
  // A fork that finds the cache cold writes what it would have read.
  const tokenFit =
    wanted("cacheRead") > 0
      ? (cacheRead + cacheWrite + input - title.input) / (wanted("cacheRead") + wanted("input"))
      : (input - title.input) / wanted("input");
  const wereOff = remainders.every((rest) => rest.usage) && tokenFit < LEAST_FIT;
  const titleCosts = remainders.flatMap((rest) => prices.ratesFor(rest) ?? []).map((rates) => costOf(title, rates));
  const roomUsd = sum(remainders, (rest) => rest.costUsd) - (titleCosts.length > 0 ? Math.min(...titleCosts) : 0);
  const fit = Math.min(1, Math.max(0, roomUsd) / sum(entries, ({ inferred }) => inferred?.costUsd));
  for (const entry of entries) {
    const { inferred } = entry;
    if (inferred)
      entry.inferred = wereOff ? null : { ...inferred, costUsd: inferred.costUsd && inferred.costUsd * fit };
  }
}
