import { costOf, highestCostOf, type PriceTable, WEB_SEARCH_USD } from "../../claude/prices.js";
import { sum } from "../../util/collections.js";
import type { NewEntry } from "../ledger.js";

/** An unknown cache lifetime makes a price an estimate once it could move the price by more than this. */
const NEGLIGIBLE = 0.05;

/** Prices by the table an entry that has no dollars yet. An unknown model stays unpriced. */
export function priceEntry(entry: NewEntry, prices: PriceTable): void {
  const { usage, model } = entry;
  const rates = entry.costUsd === null && usage && !entry.pooled ? prices.ratesFor(entry) : null;
  if (!usage || !rates || model === null) return;
  entry.costUsd = costOf(usage, rates);
  const isExact =
    !entry.partial &&
    !entry.fromNotes &&
    !prices.isGuess(model) &&
    highestCostOf(usage, rates) <= entry.costUsd * (1 + NEGLIGIBLE) &&
    (!entry.fast || prices.hasFastPrice(model));
  entry.basis = isExact ? "priced" : "estimated";
}

/** What a response costs beyond its own tokens: web searches, and the work of other models, which has entries of its own. */
export function priceExtras(entry: NewEntry, webSearches: number, others: NewEntry[], prices: PriceTable): void {
  if (entry.costUsd === null) return;
  if (entry.basis !== "reported") {
    entry.costUsd += webSearches * WEB_SEARCH_USD;
    return;
  }
  // Whether an event's dollars include the other models' is not documented; the amount shows it.
  const rates = prices.ratesFor(entry);
  const othersUsd = sum(others, (other) => other.costUsd);
  if (rates && entry.usage && entry.costUsd > Math.max(othersUsd, costOf(entry.usage, rates) + othersUsd / 2))
    entry.costUsd -= othersUsd;
}
