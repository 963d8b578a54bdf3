/** A session's key is its id or, where no input gives one, a stand-in that is the same in every run. */

import { STAND_IN } from "../facts/input.js";
import type { LogSegment } from "../facts/log.js";

/**
 * All events without a session id, as with `OTEL_METRICS_INCLUDE_SESSION_ID=false`. Several conversations can run
 * through it at once, so only cache reads link its requests. Its total is exact, but no cache rebuild is found.
 */
export const UNNAMED_EVENTS = `${STAND_IN}events`;

export function isStandIn(key: string): boolean {
  return key.startsWith(STAND_IN);
}

export function sessionKeyOf(event: { sessionId: string | null }): string {
  return event.sessionId ?? UNNAMED_EVENTS;
}

export function standInFor(segment: LogSegment): string {
  return `${STAND_IN}${segment.start ?? 0}`;
}
