/** Each request's prompt by kind of item, for the stacked curve. */

import { ITEM_KINDS, type ItemKind } from "../../facts/detail.js";
import { apportion } from "../../util/collections.js";
import { sideOf } from "./contents.js";
import type { Followed } from "./items.js";

const KINDS = ITEM_KINDS.length;

/** By each request's place: its tokens, in the order of `ITEM_KINDS`. */
export function kindsHeld(followed: Followed[]): number[][] {
  // Two figures for each kind: what outlives a compaction, then the rest.
  const held: number[][] = [];
  return followed.map(({ request, kept, inherited, reply, incoming }) => {
    const before = held[request.previous?.place ?? -1] ?? new Array<number>(2 * KINDS).fill(0);
    const own = before.map((tokens, index) => tokens * (index < KINDS ? kept.lasting : kept.rest));
    for (const { addition, tokens } of [...inherited, ...reply, ...incoming]) {
      const index = ITEM_KINDS.indexOf(addition.kind) + (sideOf(addition) === "lasting" ? 0 : KINDS);
      own[index] = (own[index] as number) + tokens;
    }
    held.push(own);
    return apportion(
      request.step.promptTokens,
      ITEM_KINDS.map((_, index) => (own[index] as number) + (own[index + KINDS] as number)),
    );
  });
}

/** A series for each kind that any of the requests holds. */
export function seriesByKind(held: number[][]): Partial<Record<ItemKind, number[]>> {
  const series = ITEM_KINDS.map((kind, index) => [kind, held.map((tokens) => tokens[index] as number)] as const);
  return Object.fromEntries(series.filter(([, tokens]) => tokens.some(Boolean)));
}
