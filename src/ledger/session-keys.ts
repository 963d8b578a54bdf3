/** A session's key is its id or, where no input gives one, a stand-in that is the same in every run. */

import { STAND_IN } from "../facts/input.js";
import type { LogSegment } from "../facts/log.js";

export function isStandIn(key: string): boolean {
  return key.startsWith(STAND_IN);
}

export function sessionKeyOf(event: { sessionId: string | null }): string {
  return event.sessionId ?? `${STAND_IN}events`;
}

export function standInFor(segment: LogSegment): string {
  return `${STAND_IN}${segment.start ?? 0}`;
}
