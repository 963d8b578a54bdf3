/** Two hash tables over bytes: the wanted keys, and the short texts that came lately. */

import { BACKSLASH } from "./syntax";

/** A key's entry has its position, its length, its shape, its place in that shape, and its value's shape. */
const KEYS: u32 = 1024;
const KEY_BYTES: u32 = 32;
const keys = u32(memory.data(KEYS * KEY_BYTES, 16));

/** A text's entry has its length, how many texts it has held, whether it is plain, and its bytes. A later text with the same hash takes its place. */
const TEXTS: u32 = 1024;
const TEXT_BYTES: u32 = 256;
export const LONGEST_TEXT: u32 = TEXT_BYTES - 16;
const texts = u32(memory.data(TEXTS * TEXT_BYTES, 16));

/** Up to eight bytes. */
function wordAt(at: u32, length: u32): u64 {
  return length >= 8 ? load<u64>(at) : load<u64>(at) & ((u64(1) << (u64(length) * 8)) - 1);
}

/** Of the first and the last bytes, which is where ids and times differ. */
function hashOf(at: u32, length: u32, seed: u32): u32 {
  const last = length > 8 ? rotl(load<u64>(at + length - 8), 29) : 0;
  const mixed = (inline.always(wordAt(at, length)) ^ last) + u64(length * 256 + seed);
  return u32(((mixed ^ (mixed >> 31)) * ((u64(0x9e3779b9) << 32) | 0x7f4a7c15)) >> 48);
}

export function areSame(one: u32, other: u32, length: u32): bool {
  let same: u32 = 0;
  while (same < length) {
    const equal = ctz(~i8x16.bitmask(i8x16.eq(v128.load(one + same), v128.load(other + same))));
    same += equal;
    if (equal < 16) break;
  }
  return same >= length;
}

/** The key's entry, or the empty one that it would get. */
export function entryOfKey(shape: i32, key: u32, length: u32): u32 {
  let place = inline.always(hashOf(key, length, shape));
  while (true) {
    const entry = keys + (place++ % KEYS) * KEY_BYTES;
    const known = load<u32>(entry);
    if (known === 0) return entry;
    const isAlike = load<u32>(entry, 4) === length && load<i32>(entry, 8) === shape;
    if (isAlike && inline.always(areSame(known, key, length))) return entry;
  }
}

/** The text's entry, which holds it from now on. */
export function entryOfText(at: u32, length: u32): u32 {
  const entry = texts + (inline.always(hashOf(at, length, 0)) % TEXTS) * TEXT_BYTES;
  if (load<u32>(entry) !== length || !inline.always(areSame(entry + 16, at, length))) {
    store<u32>(entry, length);
    store<u32>(entry, load<u32>(entry, 4) + 1, 4);
    let unusual = 0;
    for (let done: u32 = 0; done < length; done += 16) {
      const bytes = v128.load(at + done);
      v128.store(entry + done, bytes, 16);
      const marks = i8x16.bitmask(v128.or(bytes, i8x16.eq(bytes, i8x16.splat(i8(BACKSLASH)))));
      unusual |= length - done < 16 ? marks & ((1 << (length - done)) - 1) : marks;
    }
    store<i32>(entry, unusual, 8);
  }
  return entry;
}

export function placeOfText(entry: u32): u32 {
  return (entry - texts) / TEXT_BYTES;
}

/** It has only ASCII, and no escape. */
export function isPlain(entry: u32): bool {
  return load<i32>(entry, 8) === 0;
}
