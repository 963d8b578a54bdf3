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
import type { NewRequest } from "../ledger.js";
import { holdsTokens, mergeModels } from "./client-total.js";
import { type ModelShare, type PriceFit, placeRest, type SpanToFit, scale, unpricedRest } from "./remainders.js";

interface Fitted {
  remainders: NewRequest[];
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

function modelSharesOf({ total, requests, prices }: SpanToFit): ModelShare[] {
  const keyOf = (model: string | null): string => (model === null ? "" : prices.identify(model).canonical);
  const totals = mergeModels(total.models, keyOf);
  const byModel = groupBy(requests, (request) =>
    totals.length === 1 && request.model === null ? keyOf(totals[0]?.model ?? null) : keyOf(request.model),
  );
  const shares = totals.map((each) => ({ ...each, requests: byModel.get(keyOf(each.model)) ?? [] }));
  for (const { model } of totals) byModel.delete(keyOf(model));
  if (
    shares.length > 0 &&
    shares.every((share) => holdsTokens(share.usage, share.requests)) &&
    [...byModel.values()].every((unnamed) => unnamed.every((request) => !request.usage && request.costUsd === null))
  )
    return shares;
  // Behind a gateway, the total and the responses can name one model differently.
  const usage = totals.length > 0 ? usageOf(totals) : null;
  return [
    { model: null, costUsd: total.costUsd, usage, webSearches: sum(totals, (each) => each.webSearches), requests },
  ];
}

function fitShare(share: ModelShare, span: SpanToFit): Fitted {
  const estimates = share.requests.filter((request) => request.fromNotes);
  const known = share.requests.filter((request) => !request.fromNotes);
  const ours = known.filter((request) => request.usage && request.basis !== "reported");
  const left = (): number => share.costUsd - sum(known, (request) => request.costUsd);
  let restUsage = share.usage && subtractUsage(share.usage, usageOf(known));
  let fit: PriceFit = "same";
  if (restUsage) {
    // The client counts a model that it has no price for as free.
    if (share.costUsd <= 0) return { remainders: unpricedRest(share, restUsage, span), fit: "unknown" };
    if (
      ours.length > 0 &&
      (ours.some((request) => request.costUsd === null) || !explains(restUsage, left(), share, span))
    ) {
      shareOut(ours, restUsage, share, span.prices);
      fit = "scaled";
    }
  } else if (left() < -span.total.tolerance) {
    scale(ours, left() + sum(ours, (request) => request.costUsd));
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
      known.some((request) => request.usage) &&
      ours.every((request) => request.costUsd !== null) &&
      explains(candidate, left(), share, span)
    )
      restUsage = candidate;
    else if (ours.length > 0) fit = "unknown";
  }
  return { remainders: placeRest(left(), restUsage, estimates, fit, share, span), fit };
}

/** Whether the total's leftover tokens cost its leftover dollars, at any of the prices they can have had. */
function explains(usage: Usage, costUsd: number, share: ModelShare, { prices, total, requests }: SpanToFit): boolean {
  const open = share.requests.filter((request) => request.costUsd === null || request.partial || request.fromNotes);
  const ofRequests = (open.length > 0 ? open : share.requests).map((request) => request.model);
  const named = share.model ? [share.model] : share.usage ? total.models.map((each) => each.model) : ofRequests;
  const [fast, usOnly] = [
    share.requests.some((request) => request.fast),
    share.requests.some((request) => request.usOnly),
  ];
  const times = [requests[0]?.endedAt ?? null, requests.at(-1)?.endedAt ?? null];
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
    promptTokens(usage) > 100_000 ||
    share.requests.some((request) => request.partial || request.fast || request.usOnly);
  const lowest = Math.min(...ratesAt(false).map((rates) => costOf(usage, rates)));
  const highest =
    Math.max(...ratesAt(mayBeLong).map((rates) => highestCostOf(usage, rates))) + share.webSearches * WEB_SEARCH_USD;
  return costUsd >= lowest - slack && costUsd <= highest + slack;
}

/** The client's dollars outrank our prices, which then serve only as weights. */
function shareOut(requests: NewRequest[], restUsage: Usage, share: ModelShare, prices: PriceTable): void {
  const available =
    share.costUsd - sum(share.requests, (request) => (request.basis === "reported" ? request.costUsd : 0));
  const all = addUsage(usageOf(requests), restUsage);
  const listRates = prices.ratesFor({ model: share.model, endedAt: requests[0]?.endedAt ?? null });
  // List prices are round numbers, which shows how the client weighs a cache read.
  const roundRatios = [0.05, 0.1, 0.025].map(usualRatios).find((ratios) => {
    const twentieths = (available / costOf(all, ratios)) * 20;
    return Math.abs(twentieths - Math.round(twentieths)) < 1e-6;
  });
  const rates = roundRatios ?? listRates ?? usualRatios();
  const keepsOwn = !roundRatios && requests.every((request) => request.costUsd !== null);
  if (!keepsOwn) for (const request of requests) request.costUsd = costOf(request.usage as Usage, rates);
  const weight = sum(requests, (request) => request.costUsd);
  const restWeight =
    keepsOwn && !listRates
      ? (weight * costOf(restUsage, rates)) / costOf(usageOf(requests), rates)
      : costOf(restUsage, rates);
  scale(requests, weight > 0 ? (available * weight) / (weight + restWeight) : 0);
}
