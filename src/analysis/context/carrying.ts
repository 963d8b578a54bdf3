/** What each request paid for a token of each layer of its prompt, and what keeping that token cost from then on. */

import type { PriceTable } from "../../claude/prices.js";
import { isMain } from "../../claude/query-source.js";
import { type Basis, weakest } from "../../claude/usage.js";
import { CAUSE_OF_LAYER, heldBy, LAYERS, type Layer, type Layers, layersOf } from "../../profile/layers.js";
import { type PaidRates, paidRates } from "../../profile/paid-rates.js";
import { CARRIED, type Carried, type Item, type Profile, type Request } from "../../profile/profile.js";
import { type TreeNode, treeOf } from "../../profile/tree.js";
import { groupBy, sum } from "../../util/collections.js";
import { type CarryingCharge, carryingCharge } from "../sums/causes.js";

export interface Carrying {
  readonly node: TreeNode;
  readonly previous: Carrying | null;
  /** Its index in its thread. Null where events do not tell the threads apart. */
  step: number | null;
  /** The first request since the context was last emptied. */
  readonly epoch: TreeNode;
  /** All that the profile lists for it. */
  readonly items: readonly Item[];
  /** The tokens of its prompt, and those of them that are not new. */
  readonly held: Layers;
  readonly old: Layers;
  readonly rates: PaidRates | null;
  /** For each token. These three are parts of the dollars of `analyze`'s causes. */
  readonly newUsd: Layers;
  readonly oldUsd: Layers;
  readonly laterUsd: Layers;
  /** How many later requests held its conversation, with the compaction that ended that. */
  timesReread: number;
  /** Null if it has no cost. */
  readonly ownBasis: Basis | null;
  /** Of this and the later requests. Null if none of them has a cost. */
  basis: Basis | null;
  lacksCost: boolean;
}

const LAYERS_OF = Object.fromEntries(groupBy(LAYERS, (layer) => CAUSE_OF_LAYER[layer])) as Record<Carried, Layer[]>;

export function isOfThread({ parts, agentId, source }: Request): boolean {
  return parts !== null && (agentId !== null || isMain(source));
}

/** In the order of the tree. */
export function carryingsOf({ requests, items }: Profile, prices: PriceTable): Carrying[] {
  const byRequest = groupBy(items ?? [], ({ request }) => request);
  const all: Carrying[] = [];
  for (const node of treeOf(requests)) {
    const previous = node.previous && (all[node.previous.place] as Carrying);
    all.push(carryingOf(node, previous, byRequest.get(node.index) ?? [], prices));
  }
  for (const each of all.toReversed()) if (each.previous) addLater(each.previous, each);
  return all;
}

/** The fraction of one layer of the previous prompt that a request still holds. */
export function keptOf({ old, previous }: Carrying, layer: number): number {
  return (old[layer] as number) / (previous?.held[layer] || 1);
}

/** A context that loses half its size was compacted or cleared, whether or not an input says so. */
function isEmptied({ isCompacted, request, previous }: TreeNode): boolean {
  return isCompacted || request.promptTokens < (previous?.request.promptTokens ?? 0) / 2;
}

function carryingOf(node: TreeNode, previous: Carrying | null, items: readonly Item[], prices: PriceTable): Carrying {
  const { request, next } = node;
  const { all: held, old } = heldBy(request.parts, items, previous?.held ?? layersOf(request.parts.before));
  const rates = paidRates(request, prices);
  const charge = carryingCharge(request, rates);
  const [newUsd, oldUsd] = tokenPrices(node, old, charge);
  return {
    node,
    previous,
    step: null,
    epoch: !previous || isEmptied(node) ? node : previous.epoch,
    items,
    held,
    old,
    rates,
    newUsd,
    oldUsd,
    laterUsd: [0, 0, 0, 0, 0],
    timesReread: next.length === 0 ? Number(request.compactedAfter) : sum(next, (each) => Number(each.isCompacted)),
    ownBasis: charge?.basis ?? null,
    basis: charge?.basis ?? null,
    lacksCost: charge === null,
  };
}

/**
 * Each cause's dollars go to its tokens in full. Items can show more or fewer old tokens than the counts alone do, as
 * after a compaction. The new ones then make up the difference.
 */
function tokenPrices({ request }: TreeNode, old: Layers, charge: CarryingCharge | null): [Layers, Layers] {
  const [newUsd, oldUsd]: [Layers, Layers] = [
    [0, 0, 0, 0, 0],
    [0, 0, 0, 0, 0],
  ];
  if (!charge) return [newUsd, oldUsd];
  for (const cause of CARRIED) {
    const [size, cheap] = [request.parts[cause], charge.old[cause]];
    let kept = 0;
    for (const layer of LAYERS_OF[cause]) kept += old[layer];
    const keptUsd = usdOf(kept, cheap, charge);
    for (const layer of LAYERS_OF[cause]) {
      oldUsd[layer] = keptUsd / (kept || 1);
      newUsd[layer] = (usdOf(size, cheap, charge) - keptUsd) / (size - kept || 1);
    }
  }
  return [newUsd, oldUsd];
}

/** Up to `old` of the tokens have the price of old ones. */
function usdOf(tokens: number, old: number, { perOld, perNew }: CarryingCharge): number {
  return Math.min(tokens, old) * perOld + Math.max(0, tokens - old) * perNew;
}

function addLater(own: Carrying, later: Carrying): void {
  for (const layer of LAYERS)
    own.laterUsd[layer] += keptOf(later, layer) * (later.oldUsd[layer] + later.laterUsd[layer]);
  if (!isEmptied(later.node)) own.timesReread += later.timesReread + 1;
  own.basis = weakest(own.basis, later.basis);
  own.lacksCost ||= later.lacksCost;
}
