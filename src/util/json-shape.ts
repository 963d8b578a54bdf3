import { MAX_JSON_DEPTH, MAX_JSON_VALUES } from "./limits.js";

export const QUOTE = 0x22;
export const COMMA = 0x2c;
export const OPEN_BRACKET = 0x5b;
export const CLOSE_BRACKET = 0x5d;
export const OPEN_BRACE = 0x7b;
export const CLOSE_BRACE = 0x7d;
export const BACKSLASH = 0x5c;

/** The position of the quote that closes the string opened at `open`, or `end`. */
export function closingQuote(bytes: Buffer, open: number, end: number): number {
  for (let at = open + 1; at < end; at++) {
    const byte = bytes[at];
    if (byte === QUOTE) return at;
    if (byte === BACKSLASH) at++;
  }
  return end;
}

/** Whether parsing is safe: `JSON.parse` turns a megabyte of brackets into tens of megabytes of arrays. */
export function hasSafeShape(bytes: Buffer, start: number, end: number): boolean {
  let depth = 0;
  let values = 0;
  for (let at = start; at < end; at++) {
    const byte = bytes[at];
    if (byte === QUOTE) at = closingQuote(bytes, at, end);
    else if (byte === CLOSE_BRACE || byte === CLOSE_BRACKET) depth--;
    else if (byte === COMMA || byte === OPEN_BRACE || byte === OPEN_BRACKET) {
      if (byte !== COMMA) depth++;
      if (depth > MAX_JSON_DEPTH || ++values > MAX_JSON_VALUES) return false;
    }
  }
  return true;
}
