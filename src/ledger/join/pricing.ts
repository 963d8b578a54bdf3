import { costOf, highestCostOf, type PriceTable, WEB_SEARCH_USD } from "../../claude/prices.js";
import { sum } from "../../util/collections.js";
import type { NewRequest } from "../ledger.js";

/** An unknown cache lifetime makes a price an estimate once it could move the price by more than this. */
const NEGLIGIBLE = 0.05;

/** Prices by the table a request that has no dollars yet. An unknown model stays unpriced. */
export function priceRequest(request: NewRequest, prices: PriceTable): void {
  const { usage, model } = request;
  const rates = request.costUsd === null && usage && !request.pooled ? prices.ratesFor(request) : null;
  if (!usage || !rates || model === null) return;
  request.costUsd = costOf(usage, rates);
  const isExact =
    !request.partial &&
    !request.fromNotes &&
    !prices.isGuess(model) &&
    highestCostOf(usage, rates) <= request.costUsd * (1 + NEGLIGIBLE) &&
    (!request.fast || prices.hasFastPrice(model));
  request.basis = isExact ? "priced" : "estimated";
}

/** What a response costs beyond its own tokens: web searches, and the work of other models, which `others` stand for. */
export function priceExtras(request: NewRequest, webSearches: number, others: NewRequest[], prices: PriceTable): void {
  if (request.costUsd === null) return;
  if (request.basis !== "reported") {
    request.costUsd += webSearches * WEB_SEARCH_USD;
    return;
  }
  // Whether an event's dollars include the other models' is not documented; the amount shows it.
  const rates = prices.ratesFor(request);
  const othersUsd = sum(others, (other) => other.costUsd);
  if (rates && request.usage && request.costUsd > Math.max(othersUsd, costOf(request.usage, rates) + othersUsd / 2))
    request.costUsd -= othersUsd;
}
