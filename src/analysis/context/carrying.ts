/** What it costs to keep one token in a context, from a given request on. */

import type { PriceTable } from "../../claude/prices.js";
import { type Basis, weakest } from "../../claude/usage.js";
import { type PaidRates, paidRates } from "../../ledger/paid-rates.js";
import { sum } from "../../util/collections.js";
import { carryingCharge } from "../sums/causes.js";
import type { Contents, Pair } from "./contents.js";
import type { TreeNode } from "./requests.js";

/** At the cache's prices, with the read by the compaction that ends it. Savings are reckoned so. */
export interface WarmCost {
  timesReread: number;
  writeUsd: number | null;
  rereadUsd: number | null;
  basis: Basis | null;
}

/** Its part of what the requests really paid for carrying, so that all items add up to `analyze`'s causes. */
export interface PaidCost {
  /** In this request, if it is new there and if it is not. */
  newUsd: number;
  oldUsd: number;
  laterUsd: Pair;
  /** Null if none of these requests has a cost. */
  basis: Basis | null;
  lacksCost: boolean;
}

export interface Carrying {
  rates: PaidRates | null;
  warm: WarmCost;
  paid: PaidCost;
}

/** A context that loses half its size was compacted or cleared, whether or not an input says so. */
export function isEmptied({ isCompacted, step, previous }: TreeNode): boolean {
  return isCompacted || step.promptTokens < (previous?.step.promptTokens ?? 0) / 2;
}

/** By each request's place. */
export function carryingsOf(requests: TreeNode[], contents: Contents[], prices: PriceTable): Carrying[] {
  const all = new Array<Carrying>(requests.length);
  for (const request of requests.toReversed()) {
    const rates = paidRates(request.step, prices);
    const warm = warmCostOf(request, rates);
    const paid = paidCostOf(request, contents[request.place] as Contents, rates);
    for (const next of request.next) {
      const later = all[next.place] as Carrying;
      if (!isEmptied(next)) addWarm(warm, later);
      addPaid(paid, later.paid, (contents[next.place] as Contents).kept);
    }
    all[request.place] = { rates, warm, paid };
  }
  return all;
}

function warmCostOf({ step, next }: TreeNode, rates: PaidRates | null): WarmCost {
  const compactions = next.length === 0 ? Number(step.compactedAfter) : sum(next, (each) => Number(each.isCompacted));
  return {
    timesReread: compactions,
    writeUsd: rates && rates.cacheWrite / 1e6,
    rereadUsd: compactions === 0 ? 0 : rates && (compactions * rates.cacheRead) / 1e6,
    basis: rates?.basis ?? null,
  };
}

function addWarm(warm: WarmCost, { rates, warm: later }: Carrying): void {
  warm.timesReread += later.timesReread + 1;
  warm.rereadUsd =
    warm.rereadUsd === null || later.rereadUsd === null || !rates
      ? null
      : warm.rereadUsd + later.rereadUsd + rates.cacheRead / 1e6;
  warm.basis = weakest(warm.basis, later.basis);
}

function paidCostOf({ step }: TreeNode, { reply, incoming }: Contents, rates: PaidRates | null): PaidCost {
  const charge = carryingCharge(step, rates);
  const { usd = 0, perOld = 0, basis = null } = charge ?? {};
  const added = sum(reply, ({ tokens }) => tokens) + sum(incoming, ({ tokens }) => tokens);
  const old = step.promptTokens - added;
  const oldUsd = added === 0 ? usd / (old || 1) : perOld;
  const newUsd = (usd - old * oldUsd) / (added || 1);
  return { newUsd, oldUsd, laterUsd: { lasting: 0, rest: 0 }, basis, lacksCost: charge === null };
}

function addPaid(paid: PaidCost, later: PaidCost, kept: Pair): void {
  paid.laterUsd.lasting += kept.lasting * (later.oldUsd + later.laterUsd.lasting);
  paid.laterUsd.rest += kept.rest * (later.oldUsd + later.laterUsd.rest);
  paid.basis = weakest(paid.basis, later.basis);
  paid.lacksCost ||= later.lacksCost;
}
