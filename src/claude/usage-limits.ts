/** The limits of a subscription, and how the client's notices name them. */
import { HOUR, MINUTE } from "../util/calendar.js";

export const WINDOW_MS = 5 * HOUR;
/** A window starts at the account's first request, rounded down to this. */
export const WINDOW_STEP_MS = 10 * MINUTE;

/** `other`: a refusal with status 429 that names none of these. */
export type LimitKind = "five-hour" | "weekly" | "spend" | "other";

/** The first that fits decides. They match both a notice's words and its `rateLimitType`. */
const NAMES: [LimitKind, RegExp][] = [
  ["five-hour", /five_hour|5-hour|session limit/i],
  ["weekly", /seven_day|weekly|(?:opus|sonnet|fable) limit/i],
  ["spend", /overage|spend limit|monthly/i],
];

export function limitNamed(words: string): LimitKind | null {
  return NAMES.find(([, pattern]) => pattern.test(words))?.[0] ?? null;
}
