/** The rules that keep what `ccunseen export` sent from being counted beside what it repeats. */
import { isConversation } from "../../claude/query-source.js";
import type { RequestEvent, TelemetryEvent } from "../../facts/events.js";
import type { LogSegment } from "../../facts/log.js";
import { firstPlaceWhere, groupBy } from "../../util/collections.js";
import { COMPLETE_WORD } from "../coverage-words.js";
import { isStandIn, sessionKeyOf, standInFor } from "../session-keys.js";
import type { SeenResponse } from "./responses.js";
import type { RecordedSession } from "./sessions.js";

/** Two inputs time the end of one request up to this far apart. */
export const SEAM_MS = 1000;

/** What one sender said about a session: the client itself, or one export. */
interface Batch {
  events: RequestEvent[];
  from: number;
  to: number;
  /** Compared item by item; the higher is the fuller batch. */
  rank: (number | string)[];
  /** The request ids of the client's own events, if they all have one. */
  ids: Set<string | null> | null;
}

/**
 * Where two batches of a session overlap, only the fuller one counts: the one with more priced requests, then the
 * client's own, then the longer, then the later. The store's `requests` view and the ClickHouse query do the same.
 * The two are not merged, so if each lacks a different request, the result is too low.
 */
export function withoutOverlaps(events: TelemetryEvent[]): TelemetryEvent[] {
  const requests = events.filter((event) => event.name === "api_request");
  if (!requests.some((event) => event.exported)) return events;
  const isUnnamed = (event: RequestEvent): boolean => isStandIn(event.sessionId ?? "");
  const namedAnchors = new Set(
    events.map((event) =>
      event.name === "tool_result"
        ? event.toolUseId
        : event.name === "api_request" && !isUnnamed(event) && event.exported?.anchor,
    ),
  );
  const overlapped = new Set<TelemetryEvent>(
    requests.filter((event) => isUnnamed(event) && event.exported?.anchor && namedAnchors.has(event.exported.anchor)),
  );
  for (const ofSession of groupBy(requests, (event) => event.sessionId).values()) {
    const batches = [...groupBy(ofSession, (event) => event.exported?.batch ?? "")]
      .map(([name, alike]) => batchOf(name, alike))
      .sort(fullerFirst);
    for (const event of coveredIn(batches)) overlapped.add(event);
  }
  return events.filter((event) => !overlapped.has(event));
}

function batchOf(name: string, events: RequestEvent[]): Batch {
  const most = (valueFor: (event: RequestEvent) => number): number =>
    events.reduce((value, event) => Math.max(value, valueFor(event)), Number.NEGATIVE_INFINITY);
  const priced = events.filter(
    ({ exported, costUsd }) => !exported || (exported.requests === 1 && costUsd !== null),
  ).length;
  const ids = new Set(events.map((event) => event.requestId));
  return {
    events,
    from: -most(({ exported, time, durationMs }) => -(exported?.from ?? time - (durationMs ?? 0))),
    // An export that was cut short covers only as far as it came.
    to: Math.min(
      most(({ exported }) => exported?.to ?? Number.POSITIVE_INFINITY),
      most(({ time }) => time) + SEAM_MS,
    ),
    rank: [priced, Number(name === ""), events.length, most(({ exported }) => exported?.exportedAt ?? 0), name],
    ids: name === "" && !ids.has(null) ? ids : null,
  };
}

function fullerFirst(a: Batch, b: Batch): number {
  const at = a.rank.findIndex((item, index) => item !== b.rank[index]);
  return (a.rank[at] ?? 0) > (b.rank[at] ?? 0) ? -1 : 1;
}

/** The events that a fuller batch covers. The fullest batch comes first. */
function coveredIn(batches: Batch[]): RequestEvent[] {
  /** By time. None lies within another, so the last to begin by some time reaches the farthest. */
  const spans: Batch[] = [];
  let own: Batch | undefined;
  const isCovered = (event: RequestEvent): boolean =>
    [own, spans[firstPlaceWhere(spans, ({ from }) => from > event.time) - 1]].some(
      (batch) => batch && covers(batch, event),
    );
  return batches.flatMap((batch) => {
    const covered = batch.events.filter(isCovered);
    if (batch.ids) own = batch;
    else addSpan(spans, batch);
    return covered;
  });
}

function addSpan(spans: Batch[], batch: Batch): void {
  const before = spans[firstPlaceWhere(spans, ({ from }) => from > batch.from) - 1];
  if (before && before.to >= batch.to) return;
  const start = firstPlaceWhere(spans, ({ from }) => from >= batch.from);
  spans.splice(start, firstPlaceWhere(spans, ({ to }) => to > batch.to) - start, batch);
}

function covers({ from, to, ids }: Batch, { requestId, time, exported }: RequestEvent): boolean {
  return ids && requestId !== null ? ids.has(requestId) : from <= time && to >= (exported?.spanStart ?? time);
}

/**
 * Where an exported session's own files are read too, their totals and coverage are worked out afresh. The export then
 * gives only the requests that it had from events or a log, and that can be joined.
 */
export function withoutExportsOf(
  files: { sessions: ReadonlyMap<string, RecordedSession>; responses: SeenResponse[]; segments: LogSegment[] },
  events: TelemetryEvent[],
): TelemetryEvent[] {
  if (!events.some((event) => event.name === "api_request" && event.exported)) return events;
  const toolIds = new Set([
    ...files.responses.flatMap(({ response }) => response.tools?.map((call) => call.id) ?? []),
    ...files.segments.flatMap((segment) => segment.toolUseIds),
  ]);
  const keys = new Set([...files.sessions.keys(), ...files.segments.map((each) => each.sessionId ?? standInFor(each))]);
  return events.flatMap((event): TelemetryEvent[] => {
    if (event.name !== "api_request" || !event.exported) return [event];
    const [mark, key] = [event.exported, sessionKeyOf(event)];
    if (!keys.has(key) && (mark.anchor === null || !toolIds.has(mark.anchor))) return [event];
    const canJoin = !isStandIn(key) && (event.usage !== null || !isConversation(event.source));
    return mark.requests === 1 && mark.coverageWords.includes(COMPLETE_WORD) && canJoin
      ? [{ ...event, exported: { ...mark, coverageWords: COMPLETE_WORD } }]
      : [];
  });
}
