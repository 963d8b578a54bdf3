/** Inferred summaries must fit into what a client total holds beyond the transcripts. */

import { costOf, type PriceTable } from "../../claude/prices.js";
import { UNATTRIBUTED } from "../../claude/query-source.js";
import { TITLE_INPUT_TOKENS } from "../../claude/summary-usage.js";
import { noUsage, usageOf } from "../../claude/usage.js";
import { sum } from "../../util/collections.js";
import type { NewRequest } from "../ledger.js";

/** A remainder with less of their tokens than this shows that summaries were off, not that we guessed too high. */
const LEAST_FIT = 0.25;

/** `requests` are those of one client total, with its remainders. */
export function boundSummaries(requests: readonly NewRequest[], hasTitleRequest: boolean, prices: PriceTable): void {
  if (!requests.some((request) => request.inferred)) return;
  const remainders = requests.filter((request) => request.source === UNATTRIBUTED);
  const title = { ...noUsage(), input: hasTitleRequest ? TITLE_INPUT_TOKENS : 0 };
  const wanted = (kind: "input" | "cacheRead"): number =>
    sum(requests, ({ inferred }) => inferred && inferred.sent * inferred.usage[kind]);
  const { input, cacheRead, cacheWrite } = usageOf(remainders);
  // A fork that finds the cache cold writes what it would have read.
  const tokenFit =
    wanted("cacheRead") > 0
      ? (cacheRead + cacheWrite + input - title.input) / (wanted("cacheRead") + wanted("input"))
      : (input - title.input) / wanted("input");
  const wereOff = remainders.every((rest) => rest.usage) && tokenFit < LEAST_FIT;
  const titleCosts = remainders.flatMap((rest) => prices.ratesFor(rest) ?? []).map((rates) => costOf(title, rates));
  const roomUsd = sum(remainders, (rest) => rest.costUsd) - (titleCosts.length > 0 ? Math.min(...titleCosts) : 0);
  const fit = Math.min(1, Math.max(0, roomUsd) / sum(requests, ({ inferred }) => inferred?.costUsd));
  for (const request of requests) {
    const { inferred } = request;
    if (inferred)
      request.inferred = wereOff ? null : { ...inferred, costUsd: inferred.costUsd && inferred.costUsd * fit };
  }
}
