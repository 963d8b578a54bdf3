/** The API's prompt cache. */
import { HOUR, MINUTE } from "../util/calendar.js";

export const SHORT_LIFETIME = 5 * MINUTE;
export const LONG_LIFETIME = HOUR;

export const REBUILD_REASONS = [
  "expired",
  "model-changed",
  "tools-changed",
  "system-changed",
  "messages-changed",
  "tool-search",
  "effort-changed",
  "unknown",
] as const;
export type RebuildReason = (typeof REBUILD_REASONS)[number];

/** From the API's `cache_miss_reason.type`. Its other values say only that it could not tell. */
export function reasonOfMiss(type: unknown): RebuildReason | null {
  return REBUILD_REASONS.find((reason) => reason.endsWith("-changed") && reason.replace("-", "_") === type) ?? null;
}
