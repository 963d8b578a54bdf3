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

export const UNKNOWN_CONTENTS = "Contents unknown";

const WIDTH = LAYERS.length;
/** Beside the marks: a payer goes on from this request. */
const REACHED = 1 << 15;

export class CarriedItems {
  /** By the place of the first request that held them. */
  private readonly shares: Share[][];
  /** For each place and layer: what the later payers paid for a token, and how often they sent it. */
  private readonly laterUsd: Float64Array;
  private readonly laterTimes: Float64Array;
  private readonly laterMarks: Uint16Array;

  constructor(
    private readonly carryings: readonly Carrying[],
    stacks: Stacks,
  ) {
    this.laterUsd = new Float64Array(carryings.length * WIDTH);
    this.laterTimes = new Float64Array(carryings.length * WIDTH);
    this.laterMarks = new Uint16Array(carryings.length);
    const shared = new Set<string | null>();
    const sharesOf = (item: Item, isNew: boolean, { node }: Carrying): Share[] => {
      // Without lines, a whole reply is one item, and a result stands for all that came in with it.
      const { hasLines } = ((item.role === "reply" && node.previous) || node).request;
      const isKnown =
        hasLines || item.kind === "result" || item.kind === "startup" || item.kind === "earlier-conversation";
      const isAdded = isNew && !shared.has(item.sharedId);
      if (item.sharedId !== null && item.tokens > 0) shared.add(item.sharedId);
      const parts = [
        [layerOf(item), item.tokens - item.replyTokens],
        [REPLIES, item.replyTokens],
      ] as const;
      return parts
        .filter(([, tokens]) => tokens > 0)
        .map(([layer, tokens], place) => ({
          stack: isKnown
            ? stacks.ofItem(CAUSE_OF_LAYER[layer], item)
            : stacks.ofPart(CAUSE_OF_LAYER[layer], UNKNOWN_CONTENTS),
          layer,
          tokens,
          isNew,
          addedTokens: isAdded ? tokens : 0,
          // A call counts once, by its result.
          count: Number(isAdded && isKnown && place === 0 && item.kind !== "tool-input"),
          marks: MARK.isCarried | (item.isEstimate || (!hasLines && item.kind === "result") ? MARK.itemIsEstimate : 0),
        }));
    };
    this.shares = carryings.map((each) => [
      ...inheritedBy(each).flatMap((item) => sharesOf(item, false, each)),
      ...each.items.flatMap((item) => sharesOf(item, true, each)),
    ]);
  }

  /** `payers` are places in the tree. One pass backwards gives what a token of each layer cost them from there on. */
  charge(payers: ReadonlySet<number>, take: (stack: Stack, amount: Amount) => void): void {
    const { laterUsd, laterTimes, laterMarks } = this;
    for (const cells of [laterUsd, laterTimes, laterMarks]) cells.fill(0);
    for (let place = this.carryings.length - 1; place >= 0; place--) {
      const pays = Number(payers.has(place));
      if (!pays && laterMarks[place] === 0) continue;
      const each = this.carryings[place] as Carrying;
      const [cell, times] = [place * WIDTH, pays * timesSent(each)];
      const marks = ((laterMarks[place] as number) | (pays && marksOf(each))) & ~REACHED;
      for (const share of this.shares[place] as Share[]) {
        const { layer, tokens } = share;
        const held = times + (laterTimes[cell + layer] as number);
        if (held === 0) continue;
        take(share.stack, {
          usd: tokens * (pays * (share.isNew ? each.newUsd : each.oldUsd)[layer] + (laterUsd[cell + layer] as number)),
          tokens: tokens * held,
          addedTokens: pays * share.addedTokens,
          count: pays * share.count,
          marks: marks | share.marks,
        });
      }
      if (!each.previous) continue;
      const before = each.previous.node.place;
      (laterMarks[before] as number) |= marks | REACHED;
      for (const layer of LAYERS) {
        const [kept, from, to] = [keptOf(each, layer), cell + layer, before * WIDTH + layer];
        (laterUsd[to] as number) += kept * (pays * each.oldUsd[layer] + (laterUsd[from] as number));
        (laterTimes[to] as number) += kept * (times + (laterTimes[from] as number));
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
