/** Lists that are searched many times by a number, such as a time. Ties go by the list's own order. */

import { firstPlaceWhere, getOrAdd } from "./collections.js";

interface Keyed<T> {
  item: T;
  key: number;
  place: number;
}

export class SortedIndex<T> {
  private readonly sorted: Keyed<T>[];

  constructor(items: readonly T[], keyOf: (item: T) => number) {
    this.sorted = items.map((item, place) => ({ item, key: keyOf(item), place })).sort((a, b) => a.key - b.key);
  }

  /** With both ends, and in the list's own order. */
  between(from: number, to: number): T[] {
    const end = firstPlaceWhere(this.sorted, ({ key }) => key > to);
    const found = this.sorted.slice(this.placeOf(from), end);
    return found.sort((a, b) => a.place - b.place).map(({ item }) => item);
  }

  nearest(key: number): T | undefined {
    const place = this.placeOf(key);
    const [lower, above] = [this.sorted[place - 1], this.sorted[place]];
    const below = lower && this.sorted[this.placeOf(lower.key)];
    if (!below || !above) return (below ?? above)?.item;
    return (key - below.key - (above.key - key) || below.place - above.place) < 0 ? below.item : above.item;
  }

  private placeOf(from: number): number {
    return firstPlaceWhere(this.sorted, ({ key }) => key >= from);
  }
}

/** A search for the list's first item with a key above a bound. The list need not be in order. */
export function firstAbove<T>(items: readonly T[], keyOf: (item: T) => number): (bound: number) => T | undefined {
  // Only an item above all before it can be the first.
  const rising: T[] = [];
  for (const item of items) if (rising.length === 0 || keyOf(item) > keyOf(rising.at(-1) as T)) rising.push(item);
  return (bound) => rising[firstPlaceWhere(rising, (item) => keyOf(item) > bound)];
}

/** A search for the list's last item with a key up to a bound. The list need not be in order. */
export function lastUpTo<T>(items: readonly T[], keyOf: (item: T) => number): (bound: number) => T | undefined {
  // Only an item below all after it can be the last.
  const rising: T[] = [];
  for (const item of items) {
    while (rising.length > 0 && keyOf(rising.at(-1) as T) >= keyOf(item)) rising.pop();
    rising.push(item);
  }
  return (bound) => rising[firstPlaceWhere(rising, (item) => keyOf(item) > bound) - 1];
}

/** A search for the list's first item from a place on that `fits`. It passes over whole runs whose key is above a bound. */
export function firstUpTo<T>(
  items: readonly T[],
  keyOf: (item: T) => number,
): (from: number, bound: number, fits: (item: T) => boolean) => T | undefined {
  const keys = items.map(keyOf);
  const nextLower = keys.map(() => 0);
  for (let place = keys.length - 1; place >= 0; place--) {
    let next = place + 1;
    while (next < keys.length && (keys[next] as number) >= (keys[place] as number)) next = nextLower[next] as number;
    nextLower[place] = next;
  }
  return (from, bound, fits) => {
    for (let place = from; place < keys.length; ) {
      if ((keys[place] as number) > bound) place = nextLower[place] as number;
      else if (fits(items[place] as T)) return items[place];
      else place++;
    }
    return undefined;
  };
}

/** `findLast` among the first `end` items, without a copy of them. */
export function lastBefore<T>(items: readonly T[], end: number, fits: (item: T) => boolean): T | undefined {
  for (let place = end - 1; place >= 0; place--) if (fits(items[place] as T)) return items[place];
  return undefined;
}

/** Of a list that is in order of its keys. With both ends. */
export function sliceBetween<T>(sorted: readonly T[], keyOf: (item: T) => number, from: number, to: number): T[] {
  return sorted.slice(
    firstPlaceWhere(sorted, (item) => keyOf(item) >= from),
    firstPlaceWhere(sorted, (item) => keyOf(item) > to),
  );
}

/** Works out each key's value once, when it is first asked for. */
export function onceEach<K, V extends object>(create: (key: K) => V): (key: K) => V {
  const known = new Map<K, V>();
  return (key) => getOrAdd(known, key, create);
}

/** The same for the latest key alone, where several callers ask for it in a row. */
export function withLatest<K, V>(create: (key: K) => V): (key: K) => V {
  let latest: { key: K; value: V } | undefined;
  return (key) => {
    if (!latest || latest.key !== key) latest = { key, value: create(key) };
    return latest.value;
  };
}
