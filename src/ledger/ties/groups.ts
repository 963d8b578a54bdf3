/** Puts together what is tied, directly or through others. */

import { firstPlaceWhere, groupBy, sum } from "../../util/collections.js";
import { DisjointSets } from "../../util/disjoint-sets.js";
import { isWithinBounds, MOST_CANDIDATES } from "../join/opening-balances.js";
import type { Ties } from "./ties.js";

type Tied = { readonly ties: Ties };

const NOBODY = -1;
const HASHES = 2 ** 53;
const IDS_AT_A_TIME = 300_000;

/** For some of the inputs. The ties that depend on which other inputs there are must wait for `allGroups`. */
export function firstGroups<T extends Tied>(items: readonly T[]): T[][] {
  const sets = new DisjointSets<T>();
  tieByIds(items, sets);
  tieByTime(items, sets);
  return sets.groups(items);
}

export function allGroups<T extends Tied>(items: readonly T[]): T[][] {
  const sets = new DisjointSets<T>();
  if (items.length > 1)
    for (const tie of [tieByIds, tieByTime, tieByBalances, tieByWants, tieToEarliest]) tie(items, sets);
  return sets.groups(items);
}

function tieByIds<T extends Tied>(items: readonly T[], sets: DisjointSets<T>): void {
  // The ids are sorted hashes, so each pass takes an equal part of them. That keeps the table small.
  const passes = Math.ceil(sum(items, ({ ties }) => ties.ids.length) / IDS_AT_A_TIME);
  for (let pass = 0; pass < passes; pass++) {
    const partOf = (ids: Float64Array): Float64Array =>
      passes === 1
        ? ids
        : ids.subarray(...[pass, pass + 1].map((each) => firstPlaceWhere(ids, (id) => id >= (HASHES * each) / passes)));
    tieByPart(
      items.map(({ ties }) => [partOf(ties.ids), partOf(ties.eventIds)]),
      (a, b) => sets.join(items[a] as T, items[b] as T),
    );
  }
}

function tieByPart(
  parts: [ids: Float64Array, eventIds: Float64Array][],
  join: (holder: number, other: number) => void,
): void {
  // A hash table of typed arrays, since a Map is too slow for every id of every run.
  const size = 2 * sum(parts, ([own]) => own.length) + 1;
  const [ids, holders] = [new Float64Array(size), new Int32Array(size).fill(NOBODY)];
  const tie = (own: Float64Array, item: number, isHolder: boolean): void => {
    for (let place = 0; place < own.length; place++) {
      const id = own[place] as number;
      let slot = (id >>> 1) % size;
      while (holders[slot] !== NOBODY && ids[slot] !== id) slot = (slot + 1) % size;
      if (holders[slot] !== NOBODY) join(holders[slot] as number, item);
      if (!isHolder) continue;
      ids[slot] = id;
      holders[slot] = item;
    }
  };
  for (const [item, [own]] of parts.entries()) tie(own, item, true);
  for (const [item, [, own]] of parts.entries()) tie(own, item, false);
}

function tieByTime<T extends Tied>(items: readonly T[], sets: DisjointSets<T>): void {
  const spans = items.flatMap((item) => item.ties.spans.map(([of, role, from, to]) => ({ item, of, role, from, to })));
  for (const alike of groupBy(spans, ({ of }) => of).values()) {
    const open = { has: [] as typeof spans, seeks: [] as typeof spans };
    for (const span of alike.sort((a, b) => a.from - b.from)) {
      const other = span.role === "has" ? "seeks" : "has";
      const met = open[other].filter(({ to }) => to >= span.from);
      for (const { item } of met) sets.join(item, span.item);
      // They are one group now, so the longest can stand for all.
      open[other] = met.sort((a, b) => b.to - a.to).slice(0, 1);
      open[span.role].push(span);
    }
  }
}

function tieByBalances<T extends Tied>(items: readonly T[], sets: DisjointSets<T>): void {
  const segments = items.flatMap((item) => item.ties.segments.map((segment) => ({ item, ...segment })));
  for (const [place, { item, candidates }] of segments.sort((a, b) => a.start - b.start).entries())
    for (const earlier of candidates === "none" ? [] : segments.slice(Math.max(0, place - MOST_CANDIDATES), place))
      if (typeof candidates === "string" || (earlier.closing && isWithinBounds(earlier.closing, candidates)))
        sets.join(earlier.item, item);
}

function tieByWants<T extends Tied>(items: readonly T[], sets: DisjointSets<T>): void {
  const holders = new Map<number, T>();
  for (const item of items.toSorted(byStart))
    for (const id of item.ties.has) if (!holders.has(id)) holders.set(id, item);
  for (const group of holders.size > 0 ? sets.groups(items) : []) {
    const own = new Set(group.flatMap(({ ties }) => ties.has));
    for (const item of group)
      for (const id of item.ties.wants) if (!own.has(id)) sets.join(holders.get(id) ?? item, item);
  }
}

function tieToEarliest<T extends Tied>(items: readonly T[], sets: DisjointSets<T>): void {
  const needy = items.filter(({ ties }) => ties.needsEarliest);
  if (needy.length === 0) return;
  const counted = sets.groups(items).filter((group) => group.some(({ ties }) => ties.isGiven));
  const [earliest] = counted.flat().sort(byStart);
  for (const item of needy) sets.join(earliest ?? item, item);
}

function byStart(a: Tied, b: Tied): number {
  const startOf = ({ ties }: Tied): number => ties.start ?? Number.MAX_SAFE_INTEGER;
  return startOf(a) - startOf(b);
}
