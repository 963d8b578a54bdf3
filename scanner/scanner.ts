/**
 * AssemblyScript, built to WebAssembly with SIMD. It checks whole lines of JSON, and notes where the wanted values are.
 * It knows no key by name: src/sources/scanner.ts says what is wanted, and makes objects of the notes.
 */

import {
  byteAt,
  CLOSE_BRACE,
  CLOSE_BRACKET,
  COLON,
  COMMA,
  clearEscape,
  GIVE_UP,
  hasEscape,
  lineEnd,
  NEWLINE,
  OPEN_BRACE,
  OPEN_BRACKET,
  QUOTE,
  skipSpace,
  skipString,
  skipWord,
  ZERO,
} from "./syntax";
import { areSame, entryOfKey, entryOfText, isPlain, LONGEST_TEXT, placeOfText } from "./texts";

const MOST_DEPTH = 64;
const MOST_VALUES = 100_000;

/** In place of a shape: a value is only checked, or is wanted whole. */
const DROP = -1;
const WHOLE = -2;

/** A note is one number. Its last three bits are its kind, and the rest is a value or the place of more numbers. */
const SMALL_NUMBER = 1;
/** The first letter of `true`, `false` or `null`. */
const WORD = 2;
/** Its start, its end, its place among the texts, and how many texts that place has held. */
const SHORT_TEXT = 3;
/** The same, of a text with only ASCII and no escape. */
const PLAIN_TEXT = 7;
/** Its start and its end. */
const OTHER_JSON = 4;
/** Its shape, and a note for each key of that, which is 0 if the key is missing. */
const OBJECT = 5;
/** The place of its first item. Each item has the place of the next, and a note. */
const ARRAY = 6;

const NOTES_BYTES = 256 * 1024;
/** Far more than one object's notes. */
const SPARE_BYTES = 4096;
const MOST_SHAPES = 64;
const MOST_ROWS = 512;
const notes = u32(memory.data(NOTES_BYTES + SPARE_BYTES, 16));
const rows = u32(memory.data(MOST_ROWS * 8, 16));
const keyCounts = u32(memory.data(MOST_SHAPES, 1));

/** For each shape, the latest object of this scan: its start, its length and its note. */
const latest = u32(memory.data(MOST_SHAPES * 16, 16));

let nextNote: u32 = 0;
/** Of the value that was read last. */
let note: u32 = 0;
let values = 0;

export function firstRow(): u32 {
  return rows;
}

export function firstFreeByte(): u32 {
  return u32(__heap_base);
}

/** A shape's keys have their places in the order of adding. */
export function addKey(shape: i32, key: u32, length: u32, shapeOfValue: i32): void {
  const entry = entryOfKey(shape, key, length);
  const place = load<u8>(keyCounts + shape);
  store<u8>(keyCounts + shape, place + 1);
  store<u32>(entry, key);
  store<u32>(entry, length, 4);
  store<i32>(entry, shape, 8);
  store<i32>(entry, place, 12);
  store<i32>(entry, shapeOfValue, 16);
}

/**
 * Takes some lines from `start`, as objects of shape 0, and returns how many. The text must end with a newline, and 64
 * more bytes must be readable. Each line gets a row: where it ends, and its note, which is 0 if the scanner gave up.
 */
export function scan(start: u32, end: u32): i32 {
  let count = 0;
  nextNote = notes;
  memory.fill(latest, 0, MOST_SHAPES * 16);
  for (let at = start; at < end && count < MOST_ROWS && nextNote < notes + NOTES_BYTES / 2; count++) {
    values = 0;
    let stop = byteAt(at) === OPEN_BRACE ? readList(at, 0, 0) : GIVE_UP;
    if (stop !== GIVE_UP) stop = skipSpace(stop);
    if (stop === GIVE_UP || byteAt(stop) !== NEWLINE) {
      stop = lineEnd(at);
      note = 0;
    }
    store<u32>(rows + count * 8, stop);
    store<u32>(rows + count * 8, note, 4);
    at = stop + 1;
  }
  return count;
}

/** Room for so many numbers, all 0. */
function reserve(count: u32): u32 {
  const start = nextNote;
  nextNote += count * 4;
  for (let at = start; at < start + count * 4; at += 16) v128.store(at, i8x16.splat(0));
  return start;
}

/** Places count numbers, not bytes. */
function noteOf(kind: u32, address: u32): u32 {
  return (address << 1) | kind;
}

function noteOfScalar(start: u32, end: u32): u32 {
  const first = byteAt(start);
  // Only words start with a small letter, and no object or array does.
  if (first - 0x61 < 26) return (first << 3) | WORD;
  if (first - ZERO <= 9 && end - start <= 8) {
    let number: u32 = 0;
    let at = start;
    for (; byteAt(at) - ZERO <= 9; at++) number = number * 10 + byteAt(at) - ZERO;
    if (at === end) return (number << 3) | SMALL_NUMBER;
  }
  const numbers = inline.always(reserve(4));
  store<u32>(numbers, start);
  store<u32>(numbers, end, 4);
  if (first !== QUOTE || end - start > LONGEST_TEXT) return noteOf(OTHER_JSON, numbers);
  const entry = inline.always(entryOfText(start, end - start));
  store<u32>(numbers, placeOfText(entry), 8);
  store<u32>(numbers, load<u32>(entry, 4), 12);
  return noteOf(isPlain(entry) ? PLAIN_TEXT : SHORT_TEXT, numbers);
}

function readValue(start: u32, shape: i32, depth: i32): u32 {
  const byte = byteAt(start);
  const isList = byte === OPEN_BRACE || byte === OPEN_BRACKET;
  if (byte === OPEN_BRACE && shape >= 0) return readObject(start, shape, depth);
  if (isList && shape !== WHOLE) return readList(start, shape, depth);
  const end =
    byte === QUOTE ? inline.always(skipString(start)) : isList ? readList(start, DROP, depth) : skipWord(start);
  if (shape !== DROP && end !== GIVE_UP) note = inline.always(noteOfScalar(start, end));
  return end;
}

/** Neighbouring lines repeat many of their objects, which then share a note. */
function readObject(start: u32, shape: i32, depth: i32): u32 {
  const known = latest + shape * 16;
  const length = load<u32>(known, 4);
  if (length > 0 && inline.always(areSame(load<u32>(known), start, length))) {
    note = load<u32>(known, 8);
    return start + length;
  }
  const end = readList(start, shape, depth);
  if (end === GIVE_UP) return GIVE_UP;
  store<u32>(known, start);
  store<u32>(known, end - start, 4);
  store<u32>(known, note, 8);
  return end;
}

/** An object or an array. An array's items have the array's shape. */
function readList(start: u32, shape: i32, depth: i32): u32 {
  if (depth > MOST_DEPTH) return GIVE_UP;
  const isObject = byteAt(start) === OPEN_BRACE;
  const close = isObject ? CLOSE_BRACE : CLOSE_BRACKET;
  const own = shape === DROP ? 0 : inline.always(reserve(isObject ? 1 + load<u8>(keyCounts + shape) : 1));
  if (own !== 0 && isObject) store<i32>(own, shape);
  let lastItem = own;
  let at = inline.always(skipSpace(start + 1));
  for (let hasMore = byteAt(at) !== close; hasMore; ) {
    if (++values > MOST_VALUES || nextNote > notes + NOTES_BYTES - SPARE_BYTES) return GIVE_UP;
    let target: u32 = 0;
    let shapeOfValue = DROP;
    if (isObject) {
      clearEscape();
      const keyEnd = byteAt(at) === QUOTE ? inline.always(skipString(at)) : GIVE_UP;
      // An escape can spell a wanted key.
      if (keyEnd === GIVE_UP || (hasEscape && own !== 0)) return GIVE_UP;
      const entry = own === 0 ? 0 : inline.always(entryOfKey(shape, at + 1, keyEnd - at - 2));
      if (entry !== 0 && load<u32>(entry) !== 0) {
        target = own + 4 + load<u32>(entry, 12) * 4;
        shapeOfValue = load<i32>(entry, 16);
      }
      at = inline.always(skipSpace(keyEnd));
      if (byteAt(at) !== COLON) return GIVE_UP;
      at = inline.always(skipSpace(at + 1));
    } else if (own !== 0) {
      const item = reserve(2);
      store<u32>(lastItem, item >> 2);
      lastItem = item;
      target = item + 4;
      shapeOfValue = shape;
    }
    at = inline.always(readValue(at, shapeOfValue, depth + 1));
    if (at === GIVE_UP) return GIVE_UP;
    if (target !== 0) store<u32>(target, note);
    at = inline.always(skipSpace(at));
    hasMore = byteAt(at) === COMMA;
    if (hasMore) at = inline.always(skipSpace(at + 1));
  }
  note = noteOf(isObject ? OBJECT : ARRAY, own);
  return byteAt(at) === close ? at + 1 : GIVE_UP;
}
