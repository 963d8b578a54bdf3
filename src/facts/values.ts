/** Checked reads of values that come from parsed input. Anything out of range is unknown, never 0. */
import { withoutAccountId } from "../claude/model-id.js";
import { detached } from "../util/strings.js";

export type Json = Record<string, unknown>;

/** A hundred times the largest context window. */
export const MAX_REQUEST_TOKENS = 1e8;
export const MAX_TOTAL_TOKENS = 1e13;
export const MAX_USD = 1e6;
const MAX_NAME_LENGTH = 512;
const YEAR_2000 = Date.UTC(2000, 0);
const YEAR_2200 = Date.UTC(2200, 0);
const DECIMAL = /^\s*\+?(\d+(\.\d*)?|\.\d+)(e[+-]?\d+)?\s*$/i;

export function asObject(value: unknown): Json | null {
  return typeof value === "object" && value !== null && !Array.isArray(value) ? (value as Json) : null;
}

export function parseObject(text: string): Json | null {
  try {
    return asObject(JSON.parse(text));
  } catch {
    return null;
  }
}

export function asObjects(value: unknown): readonly Json[] {
  if (!Array.isArray(value)) return [];
  // Mostly all are, and then no copy is needed.
  for (let place = 0; place < value.length; place++) if (!asObject(value[place])) return value.filter(asObject);
  return value;
}

export function asName(value: unknown): string | null {
  if (typeof value !== "string" || value === "") return null;
  return value.length > MAX_NAME_LENGTH ? detached(value.slice(0, MAX_NAME_LENGTH)) : value;
}

/** `canonical` is the client's name for the model, which serves where the id is an ARN. */
export function asModel(value: unknown, canonical?: unknown): string | null {
  const id = asName(value);
  return id && withoutAccountId((id.startsWith("arn:") && asName(canonical)) || id);
}

export function asAmount(value: unknown, limit: number = MAX_USD): number | null {
  const number = typeof value === "string" && DECIMAL.test(value) ? Number(value) : value;
  return typeof number === "number" && number >= 0 && number <= limit ? number || 0 : null;
}

export function asCount(value: unknown, limit: number = MAX_REQUEST_TOKENS): number | null {
  const number = asAmount(value, limit);
  return Number.isInteger(number) ? number : null;
}

/** Milliseconds since 1970, from those or from an ISO 8601 text. */
export function asTime(value: unknown): number | null {
  if (typeof value !== "string") return inRange(value);
  if (value !== lastTime.text) {
    lastTime.text = value;
    lastTime.time = inRange((value.length === 24 ? isoTimeAt(value, 0) : null) ?? Date.parse(value));
  }
  return lastTime.time;
}

/** Several readers ask for the time of one line. */
const lastTime: { text: string; time: number | null } = { text: "", time: null };

function inRange(time: unknown): number | null {
  return typeof time === "number" && time >= YEAR_2000 && time < YEAR_2200 ? time : null;
}

/** The same, from seconds since 1970. */
export function asTimeInSeconds(value: unknown): number | null {
  return asTime((asAmount(value, YEAR_2200 / 1000) ?? 0) * 1000);
}

const ZERO = 0x30;
const ISO_TIME = /2[01]\d\d-\d\d-\d\dT(?:[01]\d|2[0-3]):[0-5]\d:[0-5]\d\.\d\d\dZ/y;
const lastDay = { digits: Number.NaN, time: Number.NaN };

/** A time of the form `2026-12-25T09:00:19.881Z`. Neighbouring lines share their day, so that is parsed once. */
export function isoTimeAt(text: string, at: number): number | null {
  ISO_TIME.lastIndex = at;
  if (!ISO_TIME.test(text)) return null;
  const digits =
    pairAt(text, at) * 1e6 + pairAt(text, at + 2) * 1e4 + pairAt(text, at + 5) * 100 + pairAt(text, at + 8);
  if (digits !== lastDay.digits) {
    lastDay.digits = digits;
    lastDay.time = Date.parse(text.slice(at, at + 10));
  }
  const minutes = pairAt(text, at + 11) * 60 + pairAt(text, at + 14);
  const ms = pairAt(text, at + 17) * 1e3 + pairAt(text, at + 20) * 10 + text.charCodeAt(at + 22) - ZERO;
  return Number.isNaN(lastDay.time) ? null : lastDay.time + minutes * 60_000 + ms;
}

function pairAt(text: string, at: number): number {
  return text.charCodeAt(at) * 10 + text.charCodeAt(at + 1) - 11 * ZERO;
}
