/** Keeps the strings that outlive their line from holding on to memory. */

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
