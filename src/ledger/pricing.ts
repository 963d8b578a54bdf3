import { costOf, highestCostOf, type PriceTable, WEB_SEARCH_USD } from "../claude/prices.js";
import type { Draft } from "./draft.js";
import type { Entry } from "./ledger.js";

/** An unknown cache lifetime makes a price an estimate once it could move the price by more than this. */
const NEGLIGIBLE = 0.05;

/** Prices by the table an entry that has no dollars yet. An unknown model stays unpriced. */
export function priceEntry(entry: Entry, prices: PriceTable): void {
  const { usage, model } = entry;
  const rates = entry.costUsd === null && usage && !entry.pooled ? prices.ratesFor(entry) : null;
  if (!usage || !rates || model === null) return;
  entry.costUsd = costOf(usage, rates);
  const isExact =
    !entry.partial &&
    highestCostOf(usage, rates) <= entry.costUsd * (1 + NEGLIGIBLE) &&
    (!entry.fast || prices.hasFastPrice(model));
  entry.basis = isExact ? "priced" : "estimated";
}

export function priceSession(draft: Draft, prices: PriceTable): void {
  for (const entry of draft.entries) priceEntry(entry, prices);
  for (const entry of draft.guessed) if (entry.basis) entry.basis = "estimated";
  for (const { entry, response, advisors } of draft.sightings) {
    if (entry.costUsd === null) continue;
    if (entry.basis !== "reported") entry.costUsd += response.webSearches * WEB_SEARCH_USD;
    else if (advisors.length > 0) takeOutAdvisors(entry, advisors, prices);
  }
}

/** Whether an event's dollars include its advisors' is not documented; the amount shows it. */
function takeOutAdvisors(entry: Entry, advisors: Entry[], prices: PriceTable): void {
  const rates = prices.ratesFor(entry);
  const advice = advisors.reduce((total, advisor) => total + (advisor.costUsd ?? 0), 0);
  if (!rates || !entry.usage || entry.costUsd === null) return;
  if (entry.costUsd > Math.max(advice, costOf(entry.usage, rates) + advice / 2)) entry.costUsd -= advice;
}
