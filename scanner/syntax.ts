/** Checks JSON's syntax as `JSON.parse` does. Each `skip` returns the position after its part, or `GIVE_UP`. */

const TAB: u32 = 0x09;
export const NEWLINE: u32 = 0x0a;
const RETURN: u32 = 0x0d;
const SPACE: u32 = 0x20;
export const QUOTE: u32 = 0x22;
const PLUS: u32 = 0x2b;
export const COMMA: u32 = 0x2c;
const MINUS: u32 = 0x2d;
const DOT: u32 = 0x2e;
export const ZERO: u32 = 0x30;
export const COLON: u32 = 0x3a;
export const OPEN_BRACKET: u32 = 0x5b;
export const BACKSLASH: u32 = 0x5c;
export const CLOSE_BRACKET: u32 = 0x5d;
export const OPEN_BRACE: u32 = 0x7b;
export const CLOSE_BRACE: u32 = 0x7d;
/** Four letters, as one little-endian number. */
const TRUE: u32 = 0x65757274;
const NULL: u32 = 0x6c6c756e;
const ALSE: u32 = 0x65736c61;

/** In place of a position: the line is left to the caller. */
export const GIVE_UP: u32 = 0;

/** Set when a string has an escape, for whoever cleared it. */
export let hasEscape = false;

export function clearEscape(): void {
  hasEscape = false;
}

export function byteAt(at: u32): u32 {
  return inline.always(load<u8>(at));
}

export function lineEnd(start: u32): u32 {
  let at = start;
  while (!v128.any_true(i8x16.eq(v128.load(at), i8x16.splat(i8(NEWLINE))))) at += 16;
  while (byteAt(at) !== NEWLINE) at++;
  return at;
}

export function skipSpace(start: u32): u32 {
  let at = start;
  for (let byte = byteAt(at); byte <= SPACE && (byte === SPACE || byte === TAB || byte === RETURN); )
    byte = byteAt(++at);
  return at;
}

/** One bit for each quote, backslash and control character in 16 bytes. */
function stopsAt(at: u32): u32 {
  const bytes = v128.load(at);
  // Flipping one bit puts the quote just above the control characters, and the space above that.
  const isLow = i8x16.le_u(v128.xor(bytes, i8x16.splat(2)), i8x16.splat(i8(SPACE)));
  return i8x16.bitmask(v128.or(isLow, i8x16.eq(bytes, i8x16.splat(i8(BACKSLASH)))));
}

export function skipString(start: u32): u32 {
  let at = start + 1;
  let stops = inline.always(stopsAt(at));
  for (; stops === 0; stops = inline.always(stopsAt(at))) at += 16;
  at += ctz(stops);
  return byteAt(at) === QUOTE ? at + 1 : skipEscapes(at);
}

function isByte(bytes: v128, byte: u32): v128 {
  return i8x16.eq(bytes, i8x16.splat(i8(byte)));
}

/** One bit for each of 16 pairs of bytes that is neither ordinary text nor `\n`, `\r`, `\t` or `\"`. */
function oddPairsAt(at: u32): u32 {
  const isEscape = inline.always(isByte(v128.load(at), BACKSLASH));
  const next = v128.load(at, 1);
  const isLow = i8x16.le_u(v128.xor(next, i8x16.splat(2)), i8x16.splat(i8(SPACE)));
  const isLineEnd = v128.or(inline.always(isByte(next, 0x6e)), inline.always(isByte(next, 0x72)));
  const isUsual = v128.or(isLineEnd, v128.or(inline.always(isByte(next, 0x74)), inline.always(isByte(next, QUOTE))));
  return i8x16.bitmask(v128.bitselect(v128.not(isUsual), isLow, isEscape));
}

/** The rest of a string. Long texts have an escape in every line, so the usual ones are passed without a stop. */
function skipEscapes(start: u32): u32 {
  hasEscape = true;
  let at = start;
  while (at !== GIVE_UP) {
    if (byteAt(at) === QUOTE) return at + 1;
    if (byteAt(at) < SPACE) break;
    let odd = inline.always(oddPairsAt(at));
    for (; odd === 0; odd = inline.always(oddPairsAt(at))) at += 16;
    at += ctz(odd);
    at = byteAt(at) === BACKSLASH ? inline.always(skipRareEscape(at + 1)) : at + 1;
  }
  return GIVE_UP;
}

/** `at` is after the backslash: a backslash, `/`, `b`, `f`, or `u` with four hexadecimal digits. */
function skipRareEscape(at: u32): u32 {
  const letter = byteAt(at);
  if (letter === BACKSLASH || letter === 0x2f || letter === 0x62 || letter === 0x66) return at + 1;
  if (letter !== 0x75) return GIVE_UP;
  for (let digit = at + 1; digit < at + 5; digit++)
    if (byteAt(digit) - ZERO > 9 && (byteAt(digit) | 0x20) - 0x61 > 5) return GIVE_UP;
  return at + 5;
}

/** At least one. */
function skipDigits(start: u32): u32 {
  let at = start;
  while (byteAt(at) - ZERO <= 9) at++;
  return at === start ? GIVE_UP : at;
}

function skipNumber(start: u32): u32 {
  let at = byteAt(start) === MINUS ? start + 1 : start;
  at = byteAt(at) === ZERO ? at + 1 : skipDigits(at);
  if (at !== GIVE_UP && byteAt(at) === DOT) at = skipDigits(at + 1);
  if (at === GIVE_UP || (byteAt(at) | 0x20) !== 0x65) return at;
  return skipDigits(byteAt(at + 1) === PLUS || byteAt(at + 1) === MINUS ? at + 2 : at + 1);
}

/** A number, `true`, `false` or `null`. */
export function skipWord(at: u32): u32 {
  if (load<u32>(at) === TRUE || load<u32>(at) === NULL) return at + 4;
  return byteAt(at) === 0x66 && load<u32>(at, 1) === ALSE ? at + 5 : skipNumber(at);
}
