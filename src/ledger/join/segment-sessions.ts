/** Most debug logs never name their session. This finds it in what the other inputs have. */

import { isMain } from "../../claude/query-source.js";
import type { TelemetryEvent } from "../../facts/events.js";
import { type EngineTotal, type LogSegment, ROUNDING_USD } from "../../facts/log.js";
import { MINUTE } from "../../util/calendar.js";
import { differ, firstPlaceWhere, groupBy, maxBy } from "../../util/collections.js";
import { onceEach, SortedIndex } from "../../util/searches.js";
import { sessionKeyOf, standInFor } from "../session-keys.js";
import { searchNear } from "./log-requests.js";
import { continuedBy, type Opening } from "./opening-balances.js";
import type { SessionBuilder } from "./session-builder.js";
import { divideShared } from "./shared-segments.js";
import { SAME_MOMENT_MS, Timeline } from "./timeline.js";

const NO_TIME = Number.NEGATIVE_INFINITY;

/** In order. */
type TimesOf = (session: SessionBuilder) => number[];

/** The segments, each with the id that it has or that the other inputs show. One of several sessions is divided. */
export function nameSegments(
  segments: readonly LogSegment[],
  known: SessionBuilder[],
  events: readonly TelemetryEvent[],
): readonly LogSegment[] {
  if (segments.length === 0) return segments;
  const owners = ownersOfIds(known, events);
  const snapshots = groupBy(
    known.flatMap((session) => session.recorded.snapshotIds.map((id) => ({ id, session }))),
    (snapshot) => snapshot.id,
  );
  const byKey = new Map(known.map((session) => [session.key, session]));
  const timeline = new Timeline(known);
  const [endsOf, toolTimesOf, byTotal] = [onceEach(requestEnds), onceEach(toolTimes), searchByTotal(known)];
  const nearIn = onceEach(({ requests }: SessionBuilder) => searchNear(requests));
  const earlier: EngineTotal[] = [];
  const name = (segment: LogSegment): LogSegment | LogSegment[] => {
    const ids = [...segment.agents.map((agent) => agent.id), ...segment.toolUseIds];
    const [byId, ...more] = new Set(ids.flatMap((id) => byKey.get(owners.get(id) ?? "") ?? []));
    const holders = segment.snapshotIds.map((id) => snapshots.get(id) ?? []);
    const bySnapshots = holders.flatMap((each) => firstActive(each, segment, endsOf) ?? []);
    if (segment.sharedTotals || more.length > 0) {
      const sessions = [byId ?? [], more, bySnapshots, timeline.sendersIn(segment)].flat();
      return divideShared(segment, [...new Set(sessions)], owners, earlier, (session) => nearIn(session)(segment));
    }
    // Where its session's transcript is gone, a fork's copies stand for its requests.
    if (segment.sessionId !== null && (byKey.get(segment.sessionId)?.requests.length || !byId)) return segment;
    const session = byId ?? bySnapshots.at(-1) ?? byTotal(segment) ?? byTimes(segment, timeline, toolTimesOf);
    return session ? { ...segment, sessionId: session.key } : withoutStrayUsage(segment, known);
  };
  return segments.flatMap((segment) => {
    const named = name(segment);
    for (const total of segment.lastTotal ? [segment.lastTotal] : (segment.sharedTotals ?? [])) earlier.push(total);
    return named;
  });
}

/** A scrap of a log, of no known session, can be of a launch whose total another input gives. */
function withoutStrayUsage(segment: LogSegment, known: SessionBuilder[]): LogSegment {
  if (segment.beginning !== "unknown" || segment.lastTotal || known.length === 0) return segment;
  return { ...segment, requests: segment.requests.map((request) => ({ ...request, usage: null, notesChars: null })) };
}

/** Without an id, a segment takes that of the launch which resumed it or which it is the rest of, or a stand-in. */
export function sessionKeysOf(
  segments: readonly LogSegment[],
  openings: Map<LogSegment, Opening>,
): Map<LogSegment, string> {
  const continued = (segment: LogSegment): LogSegment | null => continuedBy(segment, openings.get(segment) as Opening);
  const successors = groupBy(
    segments.filter((segment) => segment.sessionId !== null),
    continued,
  );
  const keys = new Map<LogSegment | null, string>();
  const [taken, tried] = [new Set<string>(), new Map<string, number>()];
  /** Launches of one millisecond get +, +2, +3 and so on. */
  const freeKey = (standIn: string): string => {
    for (let count = tried.get(standIn) ?? 0; ; count++) {
      const key = count === 0 ? standIn : `${standIn}+${count > 1 ? count : ""}`;
      tried.set(standIn, count);
      if (!taken.has(key)) return key;
    }
  };
  for (const segment of segments) {
    const key =
      segment.sessionId ??
      successors.get(segment)?.[0]?.sessionId ??
      keys.get(continued(segment)) ??
      freeKey(standInFor(segment));
    taken.add(key);
    keys.set(segment, key);
  }
  return keys as Map<LogSegment, string>;
}

/** The session key for each agent id and tool-use id. */
function ownersOfIds(known: SessionBuilder[], events: readonly TelemetryEvent[]): Map<string | null, string> {
  const owners = new Map<string | null, string>();
  for (const { key, anchor, agents, responses } of known) {
    const calls = responses.flatMap(({ tools }) => tools ?? []);
    for (const id of [anchor, ...agents.byId.keys(), ...calls.map((call) => call.id)]) owners.set(id, key);
  }
  for (const event of events) {
    if (event.name !== "tool_result" || event.toolUseId === null) continue;
    if (event.sessionId !== null || !owners.has(event.toolUseId)) owners.set(event.toolUseId, sessionKeyOf(event));
  }
  return owners;
}

function requestEnds({ requests }: SessionBuilder): number[] {
  return requests.map(({ endedAt }) => endedAt ?? -1).sort((a, b) => a - b);
}

function toolTimes({ responses, events }: SessionBuilder): number[] {
  return [
    ...responses.filter(({ tools }) => tools).map(({ endedAt }) => endedAt ?? 0),
    ...events.filter(({ name }) => name === "tool_result").map(({ time }) => time),
  ].sort((a, b) => a - b);
}

/** A fork copies its parent's snapshots. Of the sessions that have one, the first to make a request then counts. */
function firstActive(
  holders: { session: SessionBuilder }[],
  { start, end }: LogSegment,
  endsOf: TimesOf,
): SessionBuilder | undefined {
  const until = (end ?? 0) + MINUTE;
  const active = holders.flatMap(({ session }) => {
    const ends = session.requests.length > 0 ? endsOf(session) : [until];
    const at = ends[firstPlaceWhere(ends, (time) => time >= (start ?? 0))];
    return at !== undefined && at <= until ? { session, at } : [];
  });
  return maxBy(active, ({ at }) => -at)?.session;
}

/** A headless result holds no ids at all, but like a `cost-state` it holds the total of the log's last engine line. */
function searchByTotal(known: SessionBuilder[]): (segment: LogSegment) => SessionBuilder | undefined {
  const totals = known.flatMap((session) =>
    [...session.recorded.results, ...session.recorded.costStates].map(({ costUsd, apiMs }) => ({
      session,
      costUsd,
      apiMs,
    })),
  );
  const stepOf = (usd: number): number => Math.round(usd / ROUNDING_USD);
  // Of equal totals only the first can be chosen. One without an API time fits any.
  const distinct = [...groupBy(totals, ({ costUsd, apiMs }) => `${costUsd} ${apiMs}`).values()];
  const byStep = groupBy(
    distinct.flatMap(([first], place) => (first ? { ...first, place } : [])),
    ({ costUsd }) => stepOf(costUsd),
  );
  const indexOf = onceEach((step: number) => new SortedIndex(byStep.get(step) ?? [], ({ apiMs }) => apiMs ?? NO_TIME));
  return ({ lastTotal }) => {
    if (!lastTotal) return undefined;
    const { costUsd, apiMs } = lastTotal;
    // Wider than needed, since binary noise moves these bounds.
    const near = [-2, -1, 0, 1, 2]
      .map((offset) => indexOf(stepOf(costUsd) + offset))
      .flatMap((index) => [
        ...index.between(NO_TIME, NO_TIME),
        ...index.between(apiMs - SAME_MOMENT_MS, apiMs + SAME_MOMENT_MS),
      ]);
    return maxBy(
      near.filter((each) => Math.abs(each.costUsd - costUsd) <= ROUNDING_USD),
      ({ place }) => -place,
    )?.session;
  };
}

/** With no id in common: the session that made its requests at the same moments. */
function byTimes(segment: LogSegment, timeline: Timeline, toolTimesOf: TimesOf): SessionBuilder | undefined {
  const [start, end] = [segment.start ?? 0, segment.end ?? 0];
  // The log would have the id of a tool that the session called meanwhile.
  const usedOtherTools = (session: SessionBuilder): boolean => {
    const times = segment.toolUseIds.length > 0 ? toolTimesOf(session) : [];
    return (times[firstPlaceWhere(times, (time) => time > start)] ?? end) < end;
  };
  const fits = (session: SessionBuilder): boolean =>
    !differ(segment.version, session.version) && !usedOtherTools(session);
  const found = timeline.sendersIn(segment).find(fits);
  // A tail may hold nothing but an engine line, which follows the end of a main request.
  const lineAt = segment.requests.some(({ source }) => isMain(source)) ? null : segment.firstTotal?.time;
  return found ?? (lineAt ? timeline.endingTurnAt(lineAt) : undefined);
}
