import { costOf, type PriceTable, type Rates, scaleRates, usualRatios } from "../claude/prices.js";
import type { Basis } from "../claude/usage.js";
import type { Entry } from "../ledger/ledger.js";

export interface PaidRates extends Rates {
  /** For the cache lifetime that the request wrote with. */
  cacheWrite: number;
  basis: Basis;
}

/** The rates that a request paid: the table's, scaled to its dollars where the client's prices differ. */
export function paidRates(entry: Entry, prices: PriceTable): PaidRates | null {
  const { usage, costUsd } = entry;
  const listed = prices.ratesFor(entry);
  if (!usage || (!listed && !costUsd)) return null;
  let hourShare = usage.cacheWrite > 0 ? (usage.cacheWrite1h ?? 0) / usage.cacheWrite : 0;
  let rates = listed ?? usualRatios();
  let basis: Basis = "priced";
  const matches = (usd: number): boolean =>
    costUsd === null || entry.basis === "priced" || Math.abs(usd - costUsd) <= costUsd * 0.001;
  if (
    listed &&
    usage.cacheWrite1h === null &&
    !matches(costOf(usage, listed)) &&
    matches(costOf({ ...usage, cacheWrite1h: usage.cacheWrite }, listed))
  )
    hourShare = 1;
  else if (!listed || !matches(costOf(usage, listed))) {
    rates = scaleRates(rates, (costUsd ?? 0) / (costOf(usage, rates) || 1));
    basis = "estimated";
  }
  const { input, output, cacheRead, cacheWrite5m, cacheWrite1h } = rates;
  return {
    input,
    output,
    cacheRead,
    cacheWrite5m,
    cacheWrite1h,
    cacheWrite: cacheWrite5m + (cacheWrite1h - cacheWrite5m) * hourShare,
    basis,
  };
}
