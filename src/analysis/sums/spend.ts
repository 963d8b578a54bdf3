import { addTokens, type Basis, noTokens, type Tokens, weakest, weakestOf } from "../../claude/usage.js";
import type { Request } from "../../profile/profile.js";
import type { Spend } from "../../report/report.js";
import { addKnown, groupBy, maxBy, sum } from "../../util/collections.js";
import type { Plain } from "../../util/plain-data.js";

/** Sums of many small prices carry binary noise; a billionth of a dollar is far below any price. */
export function tidy(amount: number): number {
  return Math.round(amount * 1e10) / 1e10;
}

/**
 * Adds up requests. `whole` says that they include the remainders of their running totals, as a session's or a day's
 * do: then a request without dollars of its own is not missing, and the sum is as good as the client's total.
 */
export class Sum {
  costUsd: number | null = null;
  /** Some dollars are unknown, and nothing in this sum holds them. */
  hasGap = false;
  /** The requests of that gap, where their tokens are unknown too. */
  gapRequests = 0;
  requests: number | null = null;
  tokens: Tokens | null = null;
  basis: Basis | null = null;
  lacksTokens = false;
  countable = true;

  constructor(private readonly whole: boolean) {}

  add(request: Request): void {
    const { usage, costUsd, coverage } = request;
    const isHeld = request.pooled || (this.whole && coverage.total !== null && request.count !== null);
    if (request.count !== null) this.requests = (this.requests ?? 0) + request.count;
    this.countable &&= coverage.countable;
    if (costUsd !== null) {
      this.costUsd = (this.costUsd ?? 0) + costUsd;
      this.basis = weakest(this.basis, (this.whole ? coverage.total : null) ?? request.basis);
    } else if (!isHeld) {
      this.hasGap = true;
      if (!usage) this.gapRequests += request.count ?? 0;
    }
    // A remainder that has token counts holds those which its requests lack. One without is a gap itself.
    this.lacksTokens ||= (usage ? request.partial : true) && (!isHeld || (!usage && costUsd !== null));
    if (usage) this.tokens = addTokens(this.tokens ?? noTokens(), usage);
  }

  merge(other: Plain<Sum>): void {
    this.requests = addKnown(this.requests, other.requests);
    this.costUsd = addKnown(this.costUsd, other.costUsd);
    this.basis = weakest(this.basis, other.basis);
    this.hasGap ||= other.hasGap;
    this.gapRequests += other.gapRequests;
    this.lacksTokens ||= other.lacksTokens;
    this.countable &&= other.countable;
    if (other.tokens) this.tokens = addTokens(this.tokens ?? noTokens(), other.tokens);
  }

  spend(): Spend {
    const { costUsd } = this;
    return {
      requests: this.countable || !this.whole ? this.requests : null,
      tokens: this.tokens,
      tokensIsFloor: this.tokens !== null && this.lacksTokens,
      costUsd: costUsd === null ? null : tidy(costUsd),
      basis: costUsd === null ? null : this.hasGap ? "estimated" : this.basis,
    };
  }
}

export function spendOf(requests: readonly Request[]): Spend {
  const total = new Sum(false);
  for (const request of requests) total.add(request);
  return total.spend();
}

/** The dollars that are known: null if none are, and an estimate if only some are. */
export function knownSum<Part extends { basis: Basis | null }>(
  parts: readonly Part[],
  usdOf: (part: Part) => number | null,
): { usd: number | null; basis: Basis } {
  const known = parts.filter((part) => usdOf(part) !== null);
  return {
    usd: known.length === 0 ? null : tidy(sum(known, usdOf)),
    basis: (known.length === parts.length && weakestOf(parts)) || "estimated",
  };
}

export function costliestFirst(a: { costUsd: number | null }, b: { costUsd: number | null }): number {
  return Math.sign((b.costUsd ?? -1) - (a.costUsd ?? -1));
}

/** The model of most of the requests. */
export function usualModel(requests: readonly Request[]): string | null {
  const model = requests[0]?.model ?? null;
  if (requests.every((request) => request.model === model)) return model;
  return (
    maxBy(
      groupBy(requests, (request) => request.model),
      ([, ofModel]) => sum(ofModel, (request) => request.count),
    )?.[0] ?? null
  );
}
