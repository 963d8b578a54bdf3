/** Gives each dollar a cause. docs/methods.md has the method. */

import type { RebuildReason } from "../../claude/cache.js";
import type { PriceTable } from "../../claude/prices.js";
import { isConversation, UNATTRIBUTED, UNKNOWN_SOURCE } from "../../claude/query-source.js";
import {
  addTokens,
  type Basis,
  noTokens,
  promptTokens,
  TOKEN_KINDS,
  type Tokens,
  type Usage,
  weakest,
} from "../../claude/usage.js";
import { type PaidRates, paidRates } from "../../profile/paid-rates.js";
import { CARRIED, type PromptParts, type PromptSizes, type Request } from "../../profile/profile.js";
import type { Account, CacheRebuilds, CostCause } from "../../report/report.js";
import { addKnown, compareText, getOrAdd } from "../../util/collections.js";
import { type Plain, PlainMap } from "../../util/plain-data.js";
import { costliestFirst, tidy } from "./spend.js";

/** Dollars per token that was not read from the cache. */
function uncachedPrice({ input, cacheWrite }: Usage, rates: PaidRates): number {
  return (input * rates.input + cacheWrite * rates.cacheWrite) / (input + cacheWrite || 1) / 1e6;
}

/** What the request's rebuild cost beyond reading the same tokens. */
function rebuildCost({ parts, usage, costUsd }: Request, rates: PaidRates | null): number | null {
  if (!parts?.rebuilt || !usage || !rates || costUsd === null) return null;
  return parts.rebuilt.tokens * Math.max(0, uncachedPrice(usage, rates) - rates.cacheRead / 1e6);
}

/** Null for a step of a thread, whose dollars have several causes. */
export function wholeCauseOf({ source, coverage, count, among, inTranscript }: Request): CostCause | null {
  // Unless transcripts list every thread, a remainder can hold their requests too.
  if (source === UNATTRIBUTED) return coverage.unseen === null ? "unexplained" : "side-requests";
  if (source === UNKNOWN_SOURCE) return "unexplained";
  const isOfOtherModel = count === 0 && among === null && inTranscript;
  return isConversation(source) && !isOfOtherModel ? null : "side-requests";
}

function usdByTokenKind(usage: Usage, rates: PaidRates): Tokens {
  return {
    input: (usage.input * rates.input) / 1e6,
    output: (usage.output * rates.output) / 1e6,
    cacheRead: (usage.cacheRead * rates.cacheRead) / 1e6,
    cacheWrite: (usage.cacheWrite * rates.cacheWrite) / 1e6,
  };
}

/** A step's dollars, less those of its output and of a rebuild. */
function divide(
  { costUsd, parts, basis, partial }: Request,
  rates: PaidRates,
  usd: Tokens,
  rebuildUsd: number | null,
): { carryingUsd: number; beyondTokens: number; promptBasis: Basis | null } {
  const restUsd = (costUsd ?? 0) - usd.output;
  // Beyond the rounding of the client's dollars, this is what web searches cost.
  const beyondTokens = basis === "priced" ? tidy(restUsd - usd.input - usd.cacheRead - usd.cacheWrite) : 0;
  // A placeholder for the output count leaves the prompt's cost exact.
  const promptBasis = parts?.isGuess ? "estimated" : partial ? rates.basis : weakest(basis, rates.basis);
  return { carryingUsd: restUsd - beyondTokens - (rebuildUsd ?? 0), beyondTokens, promptBasis };
}

export interface CarryingCharge {
  /** The tokens that the request before it held too. */
  old: PromptSizes;
  /** Dollars for each of those, and for each other token. */
  perOld: number;
  perNew: number;
  basis: Basis | null;
}

const NOTHING_OLD: PromptSizes = { startup: 0, replies: 0, incoming: 0 };

/** What was in the prompt before pays the read price, as far as it was cached. What is new shares the rest of `usd`. */
function chargeOf(
  parts: PromptParts,
  usage: Usage,
  rates: PaidRates,
  usd: number,
  basis: Basis | null,
): CarryingCharge {
  const { startup, replies, incoming, before, compaction, rebuilt } = parts;
  const kept = (!compaction && before) || NOTHING_OLD;
  const old = {
    startup: before ? startup : 0,
    replies: Math.min(replies, kept.replies),
    incoming: Math.min(incoming, kept.incoming),
  };
  const [size, oldSize] = [startup + replies + incoming, old.startup + old.replies + old.incoming];
  // A request of several iterations sends its prompt several times.
  const oldSent = (oldSize * promptTokens(usage)) / (size || 1);
  const cached = Math.min(oldSent, usage.cacheRead + (rebuilt?.tokens ?? 0));
  const oldUsd =
    oldSize === size
      ? usd
      : Math.min(usd, (cached * rates.cacheRead) / 1e6 + (oldSent - cached) * uncachedPrice(usage, rates));
  return { old, perOld: oldUsd / (oldSize || 1), perNew: (usd - oldUsd) / (size - oldSize || 1), basis };
}

/** What a request paid for the causes `startup`, `replies` and `incoming`. Null where its cost is unknown. */
export function carryingCharge(request: Request, rates: PaidRates | null): CarryingCharge | null {
  const { parts, usage, costUsd } = request;
  if (!parts || !usage || !rates || costUsd === null) return null;
  if (costUsd === 0) return { old: NOTHING_OLD, perOld: 0, perNew: 0, basis: request.basis };
  const { carryingUsd, promptBasis } = divide(
    request,
    rates,
    usdByTokenKind(usage, rates),
    rebuildCost(request, rates),
  );
  return chargeOf(parts, usage, rates, carryingUsd, promptBasis);
}

export interface CauseTaker {
  addTo(cause: CostCause, usd: number, basis: Basis | null): void;
}

/** Hands out all of a request's dollars. Returns them by token kind, if that is known. */
export function giveCauses(request: Request, rates: PaidRates | null, taker: CauseTaker): Tokens | null {
  const { costUsd, usage, parts, basis } = request;
  if (!costUsd) return null;
  const whole = wholeCauseOf(request);
  const usd = usage && rates && usdByTokenKind(usage, rates);
  if (whole || !usd) {
    taker.addTo(whole ?? "unexplained", costUsd, basis);
    return usd;
  }
  const rebuildUsd = rebuildCost(request, rates);
  const { carryingUsd, beyondTokens, promptBasis } = divide(request, rates, usd, rebuildUsd);
  const isCarried = parts !== null && parts.startup + parts.replies + parts.incoming > 0;
  taker.addTo("output", usd.output, weakest(basis, rates.basis));
  taker.addTo("cache-rebuild", rebuildUsd ?? 0, promptBasis);
  taker.addTo("unexplained", beyondTokens + (isCarried ? 0 : carryingUsd), promptBasis);
  if (!isCarried) return usd;
  const { old, perOld, perNew } = chargeOf(parts, usage, rates, carryingUsd, promptBasis);
  for (const cause of CARRIED)
    taker.addTo(cause, old[cause] * perOld + (parts[cause] - old[cause]) * perNew, promptBasis);
  return usd;
}

export class CauseSum implements CauseTaker {
  readonly causes = new PlainMap<CostCause, { usd: number; basis: Basis | null }>();
  readonly rebuilds = new PlainMap<RebuildReason, CacheRebuilds>();
  byKind: Tokens | null = noTokens();
  hasParts = false;

  add(request: Request, prices: PriceTable): void {
    const { costUsd, parts } = request;
    const rates = costUsd === null ? null : paidRates(request, prices);
    this.hasParts ||= parts !== null;
    if (parts?.rebuilt) this.addRebuilds({ ...parts.rebuilt, count: 1, costUsd: rebuildCost(request, rates) });
    if (!costUsd) return;
    const usd = giveCauses(request, rates, this);
    this.byKind = this.byKind && usd && addTokens(this.byKind, usd);
  }

  merge(other: Plain<CauseSum>): void {
    for (const [cause, { usd, basis }] of other.causes) this.addTo(cause, usd, basis);
    for (const [, rebuilds] of other.rebuilds) this.addRebuilds(rebuilds);
    this.byKind = this.byKind && other.byKind && addTokens(this.byKind, other.byKind);
    this.hasParts ||= other.hasParts;
  }

  /** `totalUsd` is the sum of the same requests. */
  result(totalUsd: number | null): Pick<Account, "byCause" | "costByTokenKind" | "cacheRebuilds"> {
    const byCause = [...this.causes].map(([cause, { usd, basis }]) => ({
      cause,
      costUsd: tidy(usd),
      share: Math.min(1, tidy(usd / (totalUsd || 1))),
      basis: basis ?? "estimated",
    }));
    const rebuilds = [...this.rebuilds.values()].map((row) => ({ ...row, costUsd: row.costUsd && tidy(row.costUsd) }));
    const byKind = totalUsd === null ? null : this.byKind && { ...this.byKind };
    if (byKind) for (const kind of TOKEN_KINDS) byKind[kind] = tidy(byKind[kind]);
    return {
      byCause: byCause
        .filter(({ costUsd }) => costUsd !== 0)
        .sort((a, b) => costliestFirst(a, b) || compareText(a.cause, b.cause)),
      costByTokenKind: byKind,
      cacheRebuilds: this.hasParts
        ? rebuilds.sort((a, b) => costliestFirst(a, b) || compareText(a.reason, b.reason))
        : null,
    };
  }

  addTo(cause: CostCause, usd: number, basis: Basis | null): void {
    if (usd === 0) return;
    const row = this.causes.get(cause);
    if (!row) this.causes.set(cause, { usd, basis });
    else {
      row.usd += usd;
      row.basis = weakest(row.basis, basis);
    }
  }

  private addRebuilds({ reason, count, tokens, costUsd }: CacheRebuilds): void {
    const row = getOrAdd(this.rebuilds, reason, () => ({ reason, count: 0, tokens: 0, costUsd: null }));
    row.count += count;
    row.tokens += tokens;
    row.costUsd = addKnown(row.costUsd, costUsd);
  }
}
