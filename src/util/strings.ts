/** Keeps the many strings that outlive their line from costing memory. */

/** A copy of a slice. The slice itself would keep the whole of a long text in memory. */
export function detached(text: string): string {
  return ` ${text}`.slice(1);
}

export type Interner = <T extends string | null>(text: T) => T;

const MOST_INTERNED = 20_000;

/** Returns one shared copy of each distinct text, so that repeated names cost no memory. */
export function createInterner(copyOf: (text: string) => string = detached): Interner {
  const known = new Map<string, string>();
  return <T extends string | null>(text: T): T => {
    if (text === null) return text;
    let copy = known.get(text);
    if (copy === undefined) {
      if (known.size >= MOST_INTERNED) known.clear();
      copy = copyOf(text);
      known.set(copy === text ? copy : detached(text), copy);
    }
    return copy as T;
  };
}

/** A whole number of 53 bits. */
export function hashOf(text: string): number {
  let low = 0x811c9dc5;
  let high = text.length;
  for (let at = 0; at < text.length; at++) {
    const code = text.charCodeAt(at);
    low = Math.imul(low ^ code, 0x01000193);
    high = Math.imul(high + code, 0x9e3779b1) ^ (high >>> 15);
  }
  return (high >>> 11) * 2 ** 32 + (low >>> 0);
}
