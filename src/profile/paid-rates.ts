import { LONG_LIFETIME, SHORT_LIFETIME } from "../claude/cache.js";
import { costOf, type PriceTable, type Rates, scaleRates, usualRatios, writePrice } from "../claude/prices.js";
import type { Basis } from "../claude/usage.js";
import type { RequestFigures } from "./profile.js";

export interface PaidRates extends Rates {
  /** For the cache lifetime that the request wrote with. */
  cacheWrite: number;
  basis: Basis;
}

/** Neighbouring requests mostly paid the same rates, and then share one object. */
let latest: { rates: Rates; hourShare: number; paid: PaidRates } | undefined;

/** The rates that a request paid: the table's, scaled to its dollars where the client's prices differ. */
export function paidRates(request: RequestFigures, prices: PriceTable): Readonly<PaidRates> | null {
  const { usage, costUsd } = request;
  const listed = prices.ratesFor(request);
  if (!usage || (!listed && !costUsd)) return null;
  const hourShare = hourShareOf(request, prices);
  const table = listed ?? usualRatios();
  const tableUsd = costOf(usage, table, usage.cacheWrite1h ?? hourShare * usage.cacheWrite);
  const isListed = listed !== null && matches(request, tableUsd);
  const rates = isListed ? table : scaleRates(table, (costUsd ?? 0) / (tableUsd || 1));
  const basis =
    isListed && (request.basis === "reported" || !prices.isGuess(request.model ?? "")) ? "priced" : "estimated";
  if (latest?.rates !== rates || latest.hourShare !== hourShare || latest.paid.basis !== basis) {
    const { input, output, cacheRead, cacheWrite5m, cacheWrite1h } = rates;
    const cacheWrite = writePrice(rates, hourShare);
    latest = { rates, hourShare, paid: { input, output, cacheRead, cacheWrite5m, cacheWrite1h, cacheWrite, basis } };
  }
  return latest.paid;
}

/** The part of its cache write that was kept for an hour. Where the counts do not say, the dollars can. */
export function hourShareOf(request: RequestFigures, prices: PriceTable): number {
  const { usage } = request;
  if (!usage?.cacheWrite) return 0;
  if (usage.cacheWrite1h !== null) return Math.min(1, Math.max(0, usage.cacheWrite1h / usage.cacheWrite));
  const listed = prices.ratesFor(request);
  if (!listed || matches(request, costOf(usage, listed))) return 0;
  return Number(matches(request, costOf(usage, listed, usage.cacheWrite)));
}

/** Of its own cache write, or else of its thread's last one. */
export function lifetimeOf(request: RequestFigures, prices: PriceTable): number | null {
  if (!request.usage?.cacheWrite) return request.parts?.lifetimeMs ?? null;
  return hourShareOf(request, prices) > 0 ? LONG_LIFETIME : SHORT_LIFETIME;
}

function matches({ costUsd, basis }: RequestFigures, usd: number): boolean {
  return costUsd === null || basis === "priced" || Math.abs(usd - costUsd) <= costUsd * 0.001;
}
