/** The API's prompt cache. */
import { HOUR, MINUTE } from "../util/calendar.js";

export const SHORT_LIFETIME = 5 * MINUTE;
export const LONG_LIFETIME = HOUR;

/**
 * `expired`: the pause outlasted the thread's last cache write. Only transcripts record the API's own reasons, which
 * are `tools-changed`, `system-changed` and `messages-changed`. `tool-search` and `effort-changed` are only likely.
 */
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
