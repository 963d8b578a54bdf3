/** Checked reads of values that come from parsed input. Anything out of range is unknown, never 0. */
import { withoutAccountId } from "../claude/model-id.js";
import { detached } from "../util/strings.js";

export type Json = Record<string, unknown>;

/** A hundred times the largest context window. */
export const MAX_REQUEST_TOKENS = 1e8;
export const MAX_TOTAL_TOKENS = 1e13;
export const MAX_USD = 1e6;
export const MAX_NAME_LENGTH = 512;
const YEAR_2000 = Date.UTC(2000, 0);
const YEAR_2200 = Date.UTC(2200, 0);
const DECIMAL = /^\s*\+?(\d+(\.\d*)?|\.\d+)(e[+-]?\d+)?\s*$/i;

export function asObject(value: unknown): Json | null {
  return typeof value === "object" && value !== null && !Array.isArray(value) ? (value as Json) : null;
}

export function asObjects(value: unknown): Json[] {
  return Array.isArray(value) ? value.filter((item): item is Json => asObject(item) !== null) : [];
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
  const time =
    typeof value === "string" ? ((value.length === 24 ? isoTimeAt(value, 0) : null) ?? Date.parse(value)) : value;
  return typeof time === "number" && time >= YEAR_2000 && time < YEAR_2200 ? time : null;
}

/** The same, from seconds since 1970. */
export function asTimeInSeconds(value: unknown): number | null {
  return asTime((asAmount(value, YEAR_2200 / 1000) ?? 0) * 1000);
}

const lastMinute = { text: "?", time: Number.NaN };

/** A time of the form `2026-12-25T09:00:19.881Z`. Neighbouring lines share their minute, so that is parsed once. */
export function isoTimeAt(text: string, at: number): number | null {
  const minute = text.slice(at, at + 17);
  if (minute !== lastMinute.text) {
    if (!/^2[01]\d\d-\d\d-\d\dT[012]\d:\d\d:$/.test(minute) || minute.includes("T24")) return null;
    lastMinute.text = detached(minute);
    lastMinute.time = Date.parse(`${minute}00Z`);
  }
  const ms =
    digitAt(text, at + 17) * 1e4 +
    digitAt(text, at + 18) * 1e3 +
    digitAt(text, at + 20) * 100 +
    digitAt(text, at + 21) * 10 +
    digitAt(text, at + 22);
  const isWhole = ms < 60_000 && text[at + 19] === "." && text[at + 23] === "Z" && !Number.isNaN(lastMinute.time);
  return isWhole ? lastMinute.time + ms : null;
}

function digitAt(text: string, at: number): number {
  const digit = text.charCodeAt(at) - 48;
  return digit >= 0 && digit <= 9 ? digit : Number.NaN;
}
