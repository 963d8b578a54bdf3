import type { TelemetryEvent } from "../../facts/events.js";
import type { LimitHit } from "../../profile/profiles.js";
import { compareText, groupBy } from "../../util/collections.js";
import { onceEach, SortedIndex } from "../../util/searches.js";
import type { InputPart, RecordedSession } from "./sessions.js";

const TOO_MANY_REQUESTS = 429;
/** The client writes the notice and logs the event at nearly the same time. */
const SAME_REFUSAL_MS = 5000;

/** Each refusal once, by time. A fork's copy of a notice is its parent's, which was closed first. */
export function limitHitsOf(
  parts: readonly InputPart[],
  sessions: ReadonlyMap<string, RecordedSession>,
  events: readonly TelemetryEvent[],
): LimitHit[] {
  const closedAt = ({ sessionId }: LimitHit): number => sessions.get(sessionId ?? "")?.firstClosedAt ?? 0;
  const copies = parts
    .flatMap(({ part: { limitNotices, sessionId } }) => limitNotices.map((each) => ({ ...each, sessionId })))
    .sort((a, b) => closedAt(b) - closedAt(a) || compareText(b.sessionId, a.sessionId));
  const notices = [...new Map(copies.map((each) => [`${each.time} ${each.agentId}`, each])).values()];
  const bySession = groupBy<LimitHit, string | null>(notices, ({ sessionId }) => sessionId);
  const noticesOf = onceEach((id: string | null) => new SortedIndex(bySession.get(id) ?? [], ({ time }) => time));
  const refusals = events.flatMap((event): LimitHit[] => {
    const { sessionId, time, agentId } = event;
    if (event.name !== "api_error" || event.statusCode !== TOO_MANY_REQUESTS || !time) return [];
    const notice = noticesOf(sessionId).nearest(time);
    if (notice && Math.abs(notice.time - time) <= SAME_REFUSAL_MS) return [];
    return [{ time, agentId, sessionId, kind: "other", resetsAt: null }];
  });
  return [...notices, ...refusals].sort(byTime);
}

export function byTime(a: LimitHit, b: LimitHit): number {
  return a.time - b.time || compareText(a.sessionId, b.sessionId);
}
