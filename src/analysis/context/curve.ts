/** Each request's prompt by kind of item, for the stacked curve. */

import { ITEM_KINDS, type ItemKind } from "../../facts/detail.js";
import { LAYERS, layerOf, REPLIES } from "../../profile/layers.js";
import { apportion } from "../../util/collections.js";
import { type Carrying, keptOf } from "./carrying.js";
import { inheritedBy } from "./items.js";

const KINDS = ITEM_KINDS.length;
const CELLS = LAYERS.length * KINDS;

/** By each request's place in the tree: its tokens, in the order of `ITEM_KINDS`. */
export function kindsHeld(carryings: readonly Carrying[]): number[][] {
  // For each request, a cell for each layer and kind.
  const held = new Float64Array(carryings.length * CELLS);
  return carryings.map((each) => {
    const { place, previous, request } = each.node;
    const byKind = new Array<number>(KINDS).fill(0);
    const add = (layer: number, kind: number, tokens: number): void => {
      (held[place * CELLS + layer * KINDS + kind] as number) += tokens;
      (byKind[kind] as number) += tokens;
    };
    for (const layer of LAYERS) {
      const kept = keptOf(each, layer);
      for (let kind = 0; previous && kept > 0 && kind < KINDS; kind++) {
        const tokens = held[previous.place * CELLS + layer * KINDS + kind] as number;
        if (tokens > 0) add(layer, kind, tokens * kept);
      }
    }
    for (const item of [...inheritedBy(each), ...each.items]) {
      add(REPLIES, ITEM_KINDS.indexOf(item.kind), item.replyTokens);
      add(layerOf(item), ITEM_KINDS.indexOf(item.kind), item.tokens - item.replyTokens);
    }
    return apportion(request.promptTokens, byKind);
  });
}

/** A series for each kind that any of the requests holds. */
export function seriesByKind(held: number[][]): Partial<Record<ItemKind, number[]>> {
  const series: Partial<Record<ItemKind, number[]>> = {};
  for (const [index, kind] of ITEM_KINDS.entries())
    if (held.some((tokens) => tokens[index])) series[kind] = held.map((tokens) => tokens[index] as number);
  return series;
}
