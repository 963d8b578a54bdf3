/** Each item with what carrying it cost. Every other figure about an item is a sum of these. */

import { type Basis, weakest } from "../../claude/usage.js";
import { seenItem } from "../../facts/detail.js";
import { INCOMING, LASTING_STARTUP, layerOf, outlivesCompaction, REPLIES } from "../../profile/layers.js";
import type { Item } from "../../profile/profile.js";
import type { CarryingCost, ItemKind, ItemReport, KindReport } from "../../report/context-report.js";
import { addKnown, compareText, groupBy, sum } from "../../util/collections.js";
import { costliestFirst, knownSum, tidy } from "../sums/spend.js";
import type { Carrying } from "./carrying.js";

export interface CostedItem {
  readonly item: Item;
  /** Of the first request that held it. */
  readonly first: Carrying;
  timesReread: number;
  costUsd: number | null;
  basis: Basis | null;
}

/** Those that have tokens, each once. */
export function costedItemsOf(carryings: readonly Carrying[]): CostedItem[] {
  const all: CostedItem[] = [];
  const shared = new Map<string | null, CostedItem>();
  const add = (item: Item, first: Carrying, isNew: boolean): void => {
    if (item.tokens === 0) return;
    const [costed, known] = [costOf(item, first, isNew), shared.get(item.sharedId)];
    if (known) addBranch(known, costed);
    else all.push(costed);
    if (!known && item.sharedId !== null) shared.set(item.sharedId, costed);
  };
  for (const each of carryings) {
    for (const item of inheritedBy(each)) add(item, each, false);
    for (const item of each.items) add(item, each, true);
  }
  return all;
}

/** What a request of another session or period held before it. */
export function inheritedBy({ node, previous, old }: Carrying): Item[] {
  if (previous) return [];
  const itemOf = (kind: ItemKind, tokens: number, replyTokens: number): Item => ({
    ...seenItem(kind, null, 0),
    ...{ request: node.index, role: "incoming", tokens, replyTokens, isEstimate: false, isUnsized: false },
  });
  return [
    itemOf("startup", old[LASTING_STARTUP], 0),
    itemOf("earlier-conversation", old[REPLIES] + old[INCOMING], old[REPLIES]),
  ];
}

function costOf(item: Item, first: Carrying, isNew: boolean): CostedItem {
  const { node, basis, lacksCost } = first;
  const layer = layerOf(item);
  const usdAt = (prices: Carrying["newUsd"]): number =>
    item.replyTokens * prices[REPLIES] + (item.tokens - item.replyTokens) * prices[layer];
  return {
    item,
    first,
    timesReread: outlivesCompaction(item) ? node.lastPlace - node.place : first.timesReread,
    costUsd: basis && usdAt(isNew ? first.newUsd : first.oldUsd) + usdAt(first.laterUsd),
    basis: basis && (item.isEstimate || lacksCost ? "estimated" : basis),
  };
}

/** It was added once. Another branch only carries it further. */
function addBranch(known: CostedItem, again: CostedItem): void {
  known.timesReread += again.timesReread + 1;
  known.basis = (known.basis === null) === (again.basis === null) ? weakest(known.basis, again.basis) : "estimated";
  known.costUsd = addKnown(known.costUsd, again.costUsd);
}

export function totalOf(parts: readonly CarryingCost[]): CarryingCost {
  const { usd, basis } = knownSum(parts, ({ costUsd }) => costUsd);
  return {
    addedTokens: sum(parts, ({ addedTokens }) => addedTokens),
    rereadTokens: sum(parts, ({ rereadTokens }) => rereadTokens),
    costUsd: usd,
    basis: usd === null ? null : basis,
  };
}

/** From items, or from the rows of several sessions. */
export function byKindOf(parts: (ItemReport | KindReport)[]): KindReport[] {
  const totalUsd = sum(parts, ({ costUsd }) => costUsd);
  const rows = [...groupBy(parts, ({ kind }) => kind)].map(([kind, alike]): KindReport => {
    const total = totalOf(alike);
    return { kind, ...total, share: total.costUsd === null || totalUsd === 0 ? null : tidy(total.costUsd / totalUsd) };
  });
  return rows.sort((a, b) => costliestFirst(a, b) || b.addedTokens - a.addedTokens || compareText(a.kind, b.kind));
}
