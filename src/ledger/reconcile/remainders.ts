/** What a client total holds beyond the requests with known dollars, and whose that is. */
import { costOf, type PriceTable, usualRatios } from "../../claude/prices.js";
import { UNATTRIBUTED } from "../../claude/query-source.js";
import { allTokens, subtractUsage, TOKEN_KINDS, type Usage, usageOf, weakestOf } from "../../claude/usage.js";
import { apportion, latest, sum } from "../../util/collections.js";
import { type NewEntry, newEntry } from "../ledger.js";
import { basisOf, type ClientTotal } from "./client-total.js";

/** Whether our prices are the client's: yes; no, and ours were scaled to fit; or there is no telling. */
export type PriceFit = "same" | "scaled" | "unknown";

export interface SpanToFit {
  /** Their dollars are changed in place. */
  entries: NewEntry[];
  total: ClientTotal;
  prices: PriceTable;
  /** Every request of the span has an entry, so the rest of the total can only belong to the uncosted ones. */
  complete: boolean;
}

/** The entries of one model, or of all where the total is not split, with what the client says they cost. */
export interface ModelShare {
  model: string | null;
  costUsd: number;
  usage: Usage | null;
  webSearches: number;
  entries: NewEntry[];
}

export function scale(entries: NewEntry[], toUsd: number): void {
  const now = sum(entries, (entry) => entry.costUsd);
  for (const entry of entries) {
    if (entry.costUsd === null) continue;
    entry.costUsd = now > 0 ? (entry.costUsd * Math.max(0, toUsd)) / now : entry.costUsd;
    entry.basis = "estimated";
  }
}

export function unpricedRest(share: ModelShare, usage: Usage, span: SpanToFit): NewEntry[] {
  return allTokens(usage) > 0 ? [remainder(share, usage, span)] : [];
}

/** Gives what is left of the total to the requests that it must belong to, or else to `unattributed`. */
export function placeRest(
  leftUsd: number,
  leftUsage: Usage | null,
  estimates: NewEntry[],
  fit: PriceFit,
  share: ModelShare,
  span: SpanToFit,
): NewEntry[] {
  const uncosted = share.entries.filter((entry) => entry.costUsd === null && !entry.fromNotes);
  const isAccountedFor = span.complete && fit !== "unknown" && !share.entries.some((entry) => entry.partial);
  fitEstimates(estimates, leftUsd, leftUsage, isAccountedFor && uncosted.length === 0);
  const costUsd = leftUsd - sum(estimates, (entry) => entry.costUsd);
  const usage = leftUsage && subtractUsage(leftUsage, usageOf(estimates));
  const owners = [...uncosted, ...estimates.filter((entry) => entry.costUsd === null)];
  if (costUsd <= span.total.tolerance && (!share.usage || !usage || allTokens(usage) === 0)) return [];

  const basis = weakestOf(share.entries, basisOf(span.total));
  const rest = { ...remainder(share, usage, span), costUsd: Math.max(0, costUsd), basis };
  const [first] = owners;
  if (!isAccountedFor || !first || owners.some((entry) => entry.source !== first.source || entry.usage)) return [rest];
  if (owners.length === 1) {
    Object.assign(first, { usage, costUsd: rest.costUsd, basis });
    return [];
  }
  for (const entry of owners) entry.pooled = true;
  const model = share.model ?? (owners.every((entry) => entry.model === first.model) ? first.model : null);
  const inTranscript = owners.every((entry) => entry.inTranscript);
  return [{ ...rest, source: first.source, model, requests: 0, inTranscript, among: owners }];
}

/** Summaries from notes may not exceed what is left of the total. If nothing else is open, they take all of it. */
function fitEstimates(estimates: NewEntry[], leftUsd: number, leftUsage: Usage | null, takeAll: boolean): void {
  if (takeAll && estimates.some((entry) => entry.costUsd === null))
    for (const entry of estimates) entry.costUsd = costOf(entry.usage as Usage, usualRatios());
  if (leftUsd > 0 && (takeAll || sum(estimates, (entry) => entry.costUsd) > leftUsd)) scale(estimates, leftUsd);
  const estimated = usageOf(estimates);
  for (const kind of TOKEN_KINDS) {
    if (!leftUsage || (!takeAll && estimated[kind] <= leftUsage[kind])) continue;
    const parts = apportion(
      leftUsage[kind],
      estimates.map((entry) => entry.usage?.[kind] ?? 0),
    );
    for (const [index, entry] of estimates.entries()) entry.usage = { ...(entry.usage as Usage), [kind]: parts[index] };
  }
  // The total holds none of them: they were cut short, and their cost is unknown.
  if (leftUsd <= 0) for (const entry of estimates) Object.assign(entry, { costUsd: null, basis: null });
}

function remainder({ model }: ModelShare, usage: Usage | null, { entries }: SpanToFit): NewEntry {
  const endedAt = entries.reduce<number | null>((last, entry) => latest(last, entry.endedAt), null);
  return { ...newEntry(UNATTRIBUTED, endedAt), model, usage, requests: null, among: entries };
}
