export function getOrAdd<K, V>(map: Map<K, V>, key: K, create: (key: K) => V): V {
  let value = map.get(key);
  if (value === undefined) {
    value = create(key);
    map.set(key, value);
  }
  return value;
}

export function groupBy<T, K>(items: Iterable<T>, keyOf: (item: T) => K): Map<K, T[]> {
  const groups = new Map<K, T[]>();
  for (const item of items) {
    const key = keyOf(item);
    const group = groups.get(key);
    if (group) group.push(item);
    else groups.set(key, [item]);
  }
  return groups;
}

export function sum<T>(items: readonly T[], amountOf: (item: T) => number | null | undefined): number {
  let total = 0;
  for (let index = 0; index < items.length; index++) total += amountOf(items[index] as T) ?? 0;
  return total;
}

/** `lists.flat()`, which V8 runs some ten times slower. */
export function concat<T>(lists: readonly (readonly T[])[]): T[] {
  const all: T[] = [];
  for (const list of lists) for (const item of list) all.push(item);
  return all;
}

/** Null only if both are unknown. */
export function addKnown(a: number | null, b: number | null): number | null {
  return a === null ? b : a + (b ?? 0);
}

/** The sum, or null if any part is unknown. */
export function sumIfKnown<T>(items: Iterable<T>, amountOf: (item: T) => number | null): number | null {
  let total = 0;
  for (const item of items) {
    const amount = amountOf(item);
    if (amount === null) return null;
    total += amount;
  }
  return total;
}

/** The first item with the highest score. */
export function maxBy<T>(items: Iterable<T>, scoreOf: (item: T) => number): T | undefined {
  let best: T | undefined;
  let bestScore = Number.NEGATIVE_INFINITY;
  for (const item of items) {
    const score = scoreOf(item);
    if (best !== undefined && score <= bestScore) continue;
    best = item;
    bestScore = score;
  }
  return best;
}

/** Of a list in which `holds` is false up to some place, and true from there on. The list's length if it never is. */
export function firstPlaceWhere<T>(items: ArrayLike<T>, holds: (item: T) => boolean): number {
  let [low, high] = [0, items.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (holds(items[middle] as T)) high = middle;
    else low = middle + 1;
  }
  return low;
}

export function earliest(a: number | null, b: number | null): number | null {
  return a === null || (b !== null && b < a) ? b : a;
}

export function latest(a: number | null, b: number | null): number | null {
  return a === null || (b !== null && b > a) ? b : a;
}

/** Orders by code unit, so that the result does not depend on the locale. */
export function compareText(a: string | null, b: string | null): number {
  return a === b ? 0 : (a ?? "") < (b ?? "") ? -1 : 1;
}

/** Splits a whole number in proportion to weights; the parts are whole and add up to it. */
export function apportion(total: number, weights: number[]): number[] {
  const whole = sum(weights, (weight) => weight);
  let reached = 0;
  let given = 0;
  return weights.map((weight, index) => {
    reached += weight;
    const part = Math.round(total * (whole > 0 ? reached / whole : (index + 1) / weights.length)) - given;
    given += part;
    return part;
  });
}

/** Rounds each amount that it is given, so that the rounded ones add up to the rounded sum. */
export function wholeParts(): (amount: number) => number {
  let total = 0;
  return (amount) => {
    const before = Math.round(total);
    total += amount;
    return Math.round(total) - before;
  };
}

/** Both are known, and they are not the same. */
export function differ<T>(a: T | null | undefined, b: T | null | undefined): boolean {
  return a !== null && a !== undefined && b !== null && b !== undefined && a !== b;
}

export type Writable<T> = { -readonly [Key in keyof T]: T[Key] };
