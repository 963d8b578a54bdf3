import type { PriceTable } from "../claude/prices.js";
import { type Warning, type WarningKey, warning } from "../facts/warnings.js";
import { type Entry, isUncosted } from "../ledger/ledger.js";
import { formatShare } from "../report/format.js";
import type { Account } from "../report/report.js";
import { groupBy, sum } from "../util/collections.js";

export function caveatsOfPrices(entries: readonly Entry[], prices: PriceTable): Warning[] {
  const estimated = new Set<string | null>();
  for (const { basis, model } of entries) if (basis === "estimated") estimated.add(model);
  const guessed = [...estimated].flatMap((model) =>
    model !== null && prices.isGuess(model)
      ? warning("guessed-model", { detail: `${model} is taken for ${prices.identify(model).label}` })
      : [],
  );
  const unpriced = groupBy(
    entries.filter((entry) => entry.usage && isUncosted(entry)),
    (entry) => entry.model,
  );
  const lacking = [...unpriced].map(([model, ofModel]) =>
    warning("unpriced-model", {
      detail: model ?? "requests that name no model",
      count: sum(ofModel, (entry) => entry.requests),
    }),
  );
  return [...lacking, ...guessed];
}

/** What a reader must know about the totals of these entries. */
export function caveatsOf(entries: readonly Entry[], totals: Account, prices: PriceTable): Warning[] {
  const uncosted = entries.filter(isUncosted);
  const warnings = caveatsOfPrices(entries, prices);
  if (totals.costIsFloor) {
    const count = sum(uncosted, (entry) => (entry.coverage.total === null ? entry.requests : 0));
    warnings.push(count > 0 ? warning("cost-is-floor:uncosted", { count }) : warning("cost-is-floor:no-total"));
  }
  const partly = (key: WarningKey, fraction: number): void => {
    if (fraction > 0 && fraction < 1) warnings.push(warning(key, { detail: formatShare(Math.min(fraction, 0.999)) }));
  };
  partly("partial-coverage:summaries", totals.coverage.summaries);
  partly("partial-coverage:unseen", totals.coverage.hidden);
  return warnings;
}
