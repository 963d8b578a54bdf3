import { isConversation } from "../claude/query-source.js";
import type { RequestEvent } from "../facts/events.js";
import type { LogSegment } from "../facts/log.js";
import type { Drafts, Sighting } from "./draft.js";
import { sessionKeyOf } from "./events.js";
import { UNNAMED_SESSION } from "./ledger.js";
import { standInKey } from "./log-carry.js";

/**
 * Where an exported session's own files are read too, their totals and coverage are worked out afresh. The export then
 * gives only the requests that it had from events or a log, and that can be joined.
 */
export function withoutSecondHand(
  requests: RequestEvent[],
  sightings: Sighting[],
  segments: LogSegment[],
  drafts: Drafts,
): RequestEvent[] {
  if (!requests.some((event) => event.exported)) return requests;
  const toolIds = new Set([
    ...sightings.flatMap(({ response }) => response.tools?.map((call) => call.id) ?? []),
    ...segments.flatMap((segment) => segment.toolUseIds),
  ]);
  const logged = new Set(segments.map((segment) => segment.sessionId ?? standInKey(segment)));
  const hasFiles = (key: string, anchor: string | null): boolean =>
    drafts.find(key) !== undefined || logged.has(key) || (anchor !== null && toolIds.has(anchor));
  return requests.flatMap((event) => {
    const [mark, key] = [event.exported, sessionKeyOf(event)];
    if (!mark || !hasFiles(key, mark.anchor)) return [event];
    const canJoin = !key.startsWith(UNNAMED_SESSION) && (event.usage !== null || !isConversation(event.source));
    return mark.requests === 1 && mark.coverage.includes("watched") && canJoin
      ? [{ ...event, exported: { ...mark, coverage: "watched" } }]
      : [];
  });
}
