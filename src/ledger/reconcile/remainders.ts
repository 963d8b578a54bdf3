/** What a client total holds beyond the requests with known dollars, and whose that is. */
import { costOf, type PriceTable, usualRatios } from "../../claude/prices.js";
import { UNATTRIBUTED } from "../../claude/query-source.js";
import { allTokens, subtractUsage, TOKEN_KINDS, type Usage, usageOf, weakestOf } from "../../claude/usage.js";
import { apportion, latest, sum } from "../../util/collections.js";
import { type NewRequest, newRequest } from "../ledger.js";
import { basisOf, type ClientTotal } from "./client-total.js";

/** Whether our prices are the client's: yes; no, and ours were scaled to fit; or there is no telling. */
export type PriceFit = "same" | "scaled" | "unknown";

export interface SpanToFit {
  /** Their dollars are changed in place. */
  requests: NewRequest[];
  total: ClientTotal;
  prices: PriceTable;
  /** `requests` lacks none that the client sent, so the rest of the total can only belong to the uncosted ones. */
  complete: boolean;
}

/** The requests of one model, or of all where the total is not split, with what the client says they cost. */
export interface ModelShare {
  model: string | null;
  costUsd: number;
  usage: Usage | null;
  webSearches: number;
  requests: NewRequest[];
}

export function scale(requests: NewRequest[], toUsd: number): void {
  const now = sum(requests, (request) => request.costUsd);
  for (const request of requests) {
    if (request.costUsd === null) continue;
    request.costUsd = now > 0 ? (request.costUsd * Math.max(0, toUsd)) / now : request.costUsd;
    request.basis = "estimated";
  }
}

export function unpricedRest(share: ModelShare, usage: Usage, span: SpanToFit): NewRequest[] {
  return allTokens(usage) > 0 ? [remainder(share, usage, span)] : [];
}

/** Gives what is left of the total to the requests that it must belong to, or else to `unattributed`. */
export function placeRest(
  leftUsd: number,
  leftUsage: Usage | null,
  estimates: NewRequest[],
  fit: PriceFit,
  share: ModelShare,
  span: SpanToFit,
): NewRequest[] {
  const uncosted = share.requests.filter((request) => request.costUsd === null && !request.fromNotes);
  const isAccountedFor = span.complete && fit !== "unknown" && !share.requests.some((request) => request.partial);
  fitEstimates(estimates, leftUsd, leftUsage, isAccountedFor && uncosted.length === 0);
  const costUsd = leftUsd - sum(estimates, (request) => request.costUsd);
  const usage = leftUsage && subtractUsage(leftUsage, usageOf(estimates));
  const owners = [...uncosted, ...estimates.filter((request) => request.costUsd === null)];
  if (costUsd <= span.total.tolerance && (!share.usage || !usage || allTokens(usage) === 0)) return [];

  const basis = weakestOf(share.requests, basisOf(span.total));
  const rest = { ...remainder(share, usage, span), costUsd: Math.max(0, costUsd), basis };
  const [first] = owners;
  if (!isAccountedFor || !first || owners.some((request) => request.source !== first.source || request.usage))
    return [rest];
  if (owners.length === 1) {
    Object.assign(first, { usage, costUsd: rest.costUsd, basis });
    return [];
  }
  for (const request of owners) request.pooled = true;
  const model = share.model ?? (owners.every((request) => request.model === first.model) ? first.model : null);
  const inTranscript = owners.every((request) => request.inTranscript);
  return [{ ...rest, source: first.source, model, count: 0, inTranscript, among: owners }];
}

/** Summaries from notes may not exceed what is left of the total. If nothing else is open, they take all of it. */
function fitEstimates(estimates: NewRequest[], leftUsd: number, leftUsage: Usage | null, takeAll: boolean): void {
  if (takeAll && estimates.some((request) => request.costUsd === null))
    for (const request of estimates) request.costUsd = costOf(request.usage as Usage, usualRatios());
  if (leftUsd > 0 && (takeAll || sum(estimates, (request) => request.costUsd) > leftUsd)) scale(estimates, leftUsd);
  const estimated = usageOf(estimates);
  for (const kind of TOKEN_KINDS) {
    if (!leftUsage || (!takeAll && estimated[kind] <= leftUsage[kind])) continue;
    const parts = apportion(
      leftUsage[kind],
      estimates.map((request) => request.usage?.[kind] ?? 0),
    );
    for (const [index, request] of estimates.entries())
      request.usage = { ...(request.usage as Usage), [kind]: parts[index] };
  }
  // The total holds none of them: they were cut short, and their cost is unknown.
  if (leftUsd <= 0) for (const request of estimates) Object.assign(request, { costUsd: null, basis: null });
}

function remainder({ model }: ModelShare, usage: Usage | null, { requests }: SpanToFit): NewRequest {
  const endedAt = requests.reduce<number | null>((last, request) => latest(last, request.endedAt), null);
  return { ...newRequest(UNATTRIBUTED, endedAt), model, usage, count: null, among: requests };
}
