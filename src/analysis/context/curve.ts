/** Each request's prompt by kind of item, for the stacked curve. */

import { ITEM_KINDS, type ItemKind } from "../../facts/detail.js";
import { apportion } from "../../util/collections.js";
import { sideOf } from "./contents.js";
import type { Followed } from "./items.js";
import type { Sized } from "./sizes.js";

const KINDS = ITEM_KINDS.length;

/** By each request's place: its tokens, in the order of `ITEM_KINDS`. */
export function kindsHeld(followed: Followed[]): number[][] {
  // For each request, two figures for each kind: what outlives a compaction, then the rest.
  const held = new Float64Array(followed.length * 2 * KINDS);
  const add = (start: number, parts: Sized[]): void => {
    for (const { addition, tokens } of parts) {
      const index = start + ITEM_KINDS.indexOf(addition.kind) + (sideOf(addition) === "lasting" ? 0 : KINDS);
      held[index] = (held[index] as number) + tokens;
    }
  };
  const weights = new Array<number>(KINDS).fill(0);
  return followed.map(({ request: { place, previous, step }, kept, inherited, reply, incoming }) => {
    const start = place * 2 * KINDS;
    for (let index = 0; previous && index < 2 * KINDS; index++)
      held[start + index] =
        (held[previous.place * 2 * KINDS + index] as number) * (index < KINDS ? kept.lasting : kept.rest);
    add(start, inherited);
    add(start, reply);
    add(start, incoming);
    for (let index = 0; index < KINDS; index++)
      weights[index] = (held[start + index] as number) + (held[start + KINDS + index] as number);
    return apportion(step.promptTokens, weights);
  });
}

/** A series for each kind that any of the requests holds. */
export function seriesByKind(held: number[][]): Partial<Record<ItemKind, number[]>> {
  const series: Partial<Record<ItemKind, number[]>> = {};
  for (const [index, kind] of ITEM_KINDS.entries())
    if (held.some((tokens) => tokens[index])) series[kind] = held.map((tokens) => tokens[index] as number);
  return series;
}
