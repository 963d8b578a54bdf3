/** Splits a client total by model, and fits our prices to the dollars of each share. */

import {
  costOf,
  highestCostOf,
  type PriceTable,
  type Rates,
  usualRatios,
  WEB_SEARCH_USD,
} from "../../claude/prices.js";
import { addUsage, noUsage, promptTokens, subtractUsage, type Usage, usageOf } from "../../claude/usage.js";
import { concat, groupBy, sum } from "../../util/collections.js";
import type { NewEntry } from "../ledger.js";
import { holdsTokens, mergeModels } from "./client-total.js";
import { type ModelShare, type PriceFit, placeRest, type SpanToFit, scale, unpricedRest } from "./remainders.js";

interface Fitted {
  remainders: NewEntry[];
  fit: PriceFit;
}

const PRICE_TOLERANCE = 0.001;

export function fitToTotal(span: SpanToFit): Fitted {
  const fitted = modelSharesOf(span).map((share) => fitShare(share, span));
  const fits = fitted.map(({ fit }) => fit);
  return {
    remainders: fitted.flatMap(({ remainders }) => remainders),
    fit: fits.includes("unknown") ? "unknown" : fits.includes("scaled") ? "scaled" : "same",
  };
}

function modelSharesOf({ total, entries, prices }: SpanToFit): ModelShare[] {
  const keyOf = (model: string | null): string => (model === null ? "" : prices.identify(model).canonical);
  const totals = mergeModels(total.models, keyOf);
  const byModel = groupBy(entries, (entry) =>
    totals.length === 1 && entry.model === null ? keyOf(totals[0]?.model ?? null) : keyOf(entry.model),
  );
  const shares = totals.map((each) => ({ ...each, entries: byModel.get(keyOf(each.model)) ?? [] }));
  for (const { model } of totals) byModel.delete(keyOf(model));
  if (
    shares.length > 0 &&
    shares.every((share) => holdsTokens(share.usage, share.entries)) &&
    [...byModel.values()].every((unnamed) => unnamed.every((entry) => !entry.usage && entry.costUsd === null))
  )
    return shares;
  // Behind a gateway, the total and the responses can name one model differently.
  const usage = totals.length > 0 ? usageOf(totals) : null;
  return [
    { model: null, costUsd: total.costUsd, usage, webSearches: sum(totals, (each) => each.webSearches), entries },
  ];
}

function fitShare(share: ModelShare, span: SpanToFit): Fitted {
  const estimates = share.entries.filter((entry) => entry.fromNotes);
  const known = share.entries.filter((entry) => !entry.fromNotes);
  const ours = known.filter((entry) => entry.usage && entry.basis !== "reported");
  const left = (): number => share.costUsd - sum(known, (entry) => entry.costUsd);
  let restUsage = share.usage && subtractUsage(share.usage, usageOf(known));
  let fit: PriceFit = "same";
  if (restUsage) {
    // The client counts a model that it has no price for as free.
    if (share.costUsd <= 0) return { remainders: unpricedRest(share, restUsage, span), fit: "unknown" };
    if (
      ours.length > 0 &&
      (ours.some((entry) => entry.costUsd === null) || !explains(restUsage, left(), share, span))
    ) {
      shareOut(ours, restUsage, share, span.prices);
      fit = "scaled";
    }
  } else if (left() < -span.total.tolerance) {
    scale(ours, left() + sum(ours, (entry) => entry.costUsd));
    fit = "unknown";
  } else {
    const { uncached } = span.total;
    const counted = usageOf(known);
    const candidate = uncached && {
      ...noUsage(),
      input: uncached.input - counted.input,
      output: uncached.output - counted.output,
    };
    if (
      candidate &&
      known.some((entry) => entry.usage) &&
      ours.every((entry) => entry.costUsd !== null) &&
      explains(candidate, left(), share, span)
    )
      restUsage = candidate;
    else if (ours.length > 0) fit = "unknown";
  }
  return { remainders: placeRest(left(), restUsage, estimates, fit, share, span), fit };
}

/** Whether the tokens that no entry has cost what is left of the total, at any of the prices they can have had. */
function explains(usage: Usage, costUsd: number, share: ModelShare, { prices, total, entries }: SpanToFit): boolean {
  const open = share.entries.filter((entry) => entry.costUsd === null || entry.partial || entry.fromNotes);
  const ofEntries = (open.length > 0 ? open : share.entries).map((entry) => entry.model);
  const named = share.model ? [share.model] : share.usage ? total.models.map((each) => each.model) : ofEntries;
  const [fast, usOnly] = [share.entries.some((entry) => entry.fast), share.entries.some((entry) => entry.usOnly)];
  const times = [entries[0]?.endedAt ?? null, entries.at(-1)?.endedAt ?? null];
  const ratesAt = (high: boolean): Rates[] => {
    const promptTokens = high ? Number.POSITIVE_INFINITY : 0;
    const atTimes = [...new Set(named)].map((model) =>
      times.map((endedAt) =>
        prices.ratesFor({ model, endedAt, promptTokens, fast: high && fast, usOnly: high && usOnly }),
      ),
    );
    return concat(atTimes).filter((rates) => rates !== null);
  };
  const slack = total.tolerance + share.costUsd * PRICE_TOLERANCE;
  const mayBeLong =
    promptTokens(usage) > 100_000 || share.entries.some((entry) => entry.partial || entry.fast || entry.usOnly);
  const lowest = Math.min(...ratesAt(false).map((rates) => costOf(usage, rates)));
  const highest =
    Math.max(...ratesAt(mayBeLong).map((rates) => highestCostOf(usage, rates))) + share.webSearches * WEB_SEARCH_USD;
  return costUsd >= lowest - slack && costUsd <= highest + slack;
}

/** The client's dollars outrank our prices, which then serve only as weights. */
function shareOut(entries: NewEntry[], restUsage: Usage, share: ModelShare, prices: PriceTable): void {
  const available = share.costUsd - sum(share.entries, (entry) => (entry.basis === "reported" ? entry.costUsd : 0));
  const all = addUsage(usageOf(entries), restUsage);
  const listRates = prices.ratesFor({ model: share.model, endedAt: entries[0]?.endedAt ?? null });
  // List prices are round numbers, which shows how the client weighs a cache read.
  const roundRatios = [0.05, 0.1, 0.025].map(usualRatios).find((ratios) => {
    const twentieths = (available / costOf(all, ratios)) * 20;
    return Math.abs(twentieths - Math.round(twentieths)) < 1e-6;
  });
  const rates = roundRatios ?? listRates ?? usualRatios();
  const keepsOwn = !roundRatios && entries.every((entry) => entry.costUsd !== null);
  if (!keepsOwn) for (const entry of entries) entry.costUsd = costOf(entry.usage as Usage, rates);
  const weight = sum(entries, (entry) => entry.costUsd);
  const restWeight =
    keepsOwn && !listRates
      ? (weight * costOf(restUsage, rates)) / costOf(usageOf(entries), rates)
      : costOf(restUsage, rates);
  scale(entries, weight > 0 ? (available * weight) / (weight + restWeight) : 0);
}
