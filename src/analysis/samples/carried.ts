/** What some of a session's requests paid to carry each item. Over all requests, that is the item's cost in `context`. */

import { promptTokens } from "../../claude/usage.js";
import { CAUSE_OF_LAYER, LAYERS, type Layer, layerOf, REPLIES } from "../../profile/layers.js";
import type { Item } from "../../profile/profile.js";
import { type Carrying, keptOf } from "../context/carrying.js";
import { inheritedBy } from "../context/items.js";
import { type Amount, MARK, type Stack } from "./sample.js";
import type { Stacks } from "./stacks.js";

/** An item's tokens of one layer. */
interface Share {
  stack: Stack;
  layer: Layer;
  tokens: number;
  /** Its request paid the price of new tokens for it. */
  isNew: boolean;
  addedTokens: number;
  count: number;
  marks: number;
}

const WIDTH = LAYERS.length;

export class CarriedItems {
  /** By the place of the first request that held them. */
  private readonly shares: Share[][];

  constructor(
    private readonly carryings: readonly Carrying[],
    stacks: Stacks,
  ) {
    const shared = new Set<string | null>();
    const sharesOf = (item: Item, isNew: boolean): Share[] => {
      const isAdded = isNew && !shared.has(item.sharedId);
      if (item.sharedId !== null && item.tokens > 0) shared.add(item.sharedId);
      const parts = [
        [layerOf(item), item.tokens - item.replyTokens],
        [REPLIES, item.replyTokens],
      ] as const;
      return parts
        .filter(([, tokens]) => tokens > 0)
        .map(([layer, tokens], place) => ({
          stack: stacks.ofItem(CAUSE_OF_LAYER[layer], item),
          layer,
          tokens,
          isNew,
          addedTokens: isAdded ? tokens : 0,
          // A call counts once, by its result.
          count: Number(isAdded && place === 0 && item.kind !== "tool-input"),
          marks: item.isEstimate ? MARK.itemIsEstimate : 0,
        }));
    };
    this.shares = carryings.map((each) => [
      ...inheritedBy(each).flatMap((item) => sharesOf(item, false)),
      ...each.items.flatMap((item) => sharesOf(item, true)),
    ]);
  }

  /** `payers` are places in the tree. One pass backwards gives what a token of each layer cost them from there on. */
  charge(payers: ReadonlySet<number>, take: (stack: Stack, amount: Amount) => void): void {
    const later = new Map<number, { usd: Float64Array; times: Float64Array; marks: number }>();
    const unpaid = (): { usd: Float64Array; times: Float64Array; marks: number } => ({
      usd: new Float64Array(WIDTH),
      times: new Float64Array(WIDTH),
      marks: 0,
    });
    for (let place = this.carryings.length - 1; place >= 0; place--) {
      const pays = Number(payers.has(place));
      const from = later.get(place) ?? (pays ? unpaid() : null);
      if (!from) continue;
      later.delete(place);
      const each = this.carryings[place] as Carrying;
      const times = pays * timesSent(each);
      const marks = from.marks | (pays && marksOf(each));
      for (const { stack, layer, tokens, isNew, addedTokens, count, marks: own } of this.shares[place] as Share[]) {
        const held = times + (from.times[layer] as number);
        const usd = pays * (isNew ? each.newUsd : each.oldUsd)[layer] + (from.usd[layer] as number);
        if (held > 0)
          take(stack, {
            usd: tokens * usd,
            tokens: tokens * held,
            addedTokens: pays * addedTokens,
            count: pays * count,
            marks: marks | own,
          });
      }
      if (!each.previous) continue;
      const before = later.get(each.previous.node.place) ?? unpaid();
      later.set(each.previous.node.place, before);
      before.marks |= marks;
      for (const layer of LAYERS) {
        const kept = keptOf(each, layer);
        (before.usd[layer] as number) += kept * (pays * each.oldUsd[layer] + (from.usd[layer] as number));
        (before.times[layer] as number) += kept * (times + (from.times[layer] as number));
      }
    }
  }
}

/** A request of several iterations sends its prompt several times. */
function timesSent({ node: { request } }: Carrying): number {
  return request.usage ? promptTokens(request.usage) / (request.promptTokens || 1) : 1;
}

function marksOf({ ownBasis }: Carrying): number {
  return ownBasis === null ? MARK.lacksCost : ownBasis === "estimated" ? MARK.causeIsEstimate : 0;
}
