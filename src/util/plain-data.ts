/** Sums travel between threads and through the cache as JSON, and are merged from that form. */

/** What is left of a value after JSON. The value itself is one too. */
export type Plain<T> =
  T extends Map<infer Key, infer Value>
    ? Iterable<readonly [Key, Plain<Value>]>
    : T extends Set<infer Item>
      ? Iterable<Item>
      : T extends readonly unknown[]
        ? { readonly [Place in keyof T]: Plain<T[Place]> }
        : T extends object
          ? { readonly [Key in keyof T as T[Key] extends (...all: never[]) => unknown ? never : Key]: Plain<T[Key]> }
          : T;

/** Becomes a list of pairs in JSON, where an ordinary map would be lost. */
export class PlainMap<Key, Value> extends Map<Key, Value> {
  toJSON(): [Key, Value][] {
    return [...this];
  }
}

export class PlainSet<Item> extends Set<Item> {
  toJSON(): Item[] {
    return [...this];
  }
}
