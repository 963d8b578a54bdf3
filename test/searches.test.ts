import { expect, test } from "vitest";
import type { RequestEvent } from "../src/facts/events.js";
import { EventPool } from "../src/ledger/join/event-pool.js";
import { firstGroups } from "../src/ledger/ties/groups.js";
import { maxBy } from "../src/util/collections.js";
import { seededRandom } from "../src/util/resampling.js";
import { firstAbove, firstUpTo, lastUpTo, SortedIndex, sliceBetween } from "../src/util/searches.js";

const random = seededRandom(Number(process.env.SEED) || 1);
const below = (bound: number): number => Math.floor(random() * bound);
const timeOf = ({ time }: { time: number }): number => time;
/** Few distinct times, so that ties are common. */
const LISTS = Array.from({ length: 200 }, () =>
  Array.from({ length: below(12) }, (_, id) => ({ id, time: below(8) * 2 })),
);
const TIMES = Array.from({ length: 17 }, (_, place) => place - 1);

function nearestOf<T extends { time: number }>(items: T[], time: number): T | undefined {
  return maxBy(items, (item) => -Math.abs(item.time - time));
}

test("each search finds what a scan of the list finds, ties included", () => {
  for (const items of LISTS) {
    const sorted = items.toSorted((a, b) => a.time - b.time);
    const index = new SortedIndex(items, timeOf);
    const [first, last] = [firstAbove(items, timeOf), lastUpTo(items, timeOf)];
    for (const from of TIMES) {
      const to = from + below(8) - 1;
      const isBetween = ({ time }: { time: number }): boolean => from <= time && time <= to;
      expect(index.between(from, to)).toEqual(items.filter(isBetween));
      expect(sliceBetween(sorted, timeOf, from, to)).toEqual(sorted.filter(isBetween));
      expect(index.nearest(from)).toBe(nearestOf(items, from));
      expect(first(from)).toBe(items.find(({ time }) => time > from));
      expect(last(from)).toBe(items.findLast(({ time }) => time <= from));
      const [place, fits] = [below(12), ({ id }: { id: number }): boolean => id % 3 > 0];
      expect(firstUpTo(items, timeOf)(place, from, fits)).toBe(
        items.slice(place).find((item) => item.time <= from && fits(item)),
      );
    }
  }
});

test("a pool offers the first of the nearest free events, however many are taken", () => {
  for (const items of LISTS) {
    const events = items.toSorted((a, b) => a.time - b.time) as unknown as RequestEvent[];
    const free = new Set(events);
    const pool = new EventPool(events, free);
    while (free.size > 0) {
      const time = below(17) - 1;
      const nearest = nearestOf([...free], time) as RequestEvent;
      expect(nearestOf(pool.around(time), time)).toBe(nearest);
      free.delete(nearest);
    }
    expect(pool.around(0)).toEqual([]);
  }
});

test("inputs that share one id are tied, however many ids there are in all", () => {
  const hash = (): number => below(2 ** 26) * 2 ** 27 + below(2 ** 27);
  const shared = Array.from({ length: 100 }, hash);
  const inputs = Array.from({ length: 200 }, (_, place) => {
    const [own, common] = [Array.from({ length: 4000 }, hash), shared[place >> 1]];
    const isEvent = place % 4 === 1;
    const [ids, eventIds] = isEvent ? [own, [common]] : [[...own, common], []];
    const lists = { ids: Float64Array.from(ids).sort(), eventIds: Float64Array.from(eventIds) };
    return { place, ties: { ...lists, wants: [], has: [], spans: [], segments: [] } };
  });
  expect(firstGroups(inputs).map((group) => group.map(({ place }) => place))).toEqual(
    shared.map((_, pair) => [2 * pair, 2 * pair + 1]),
  );
});
