/** Most debug logs never name their session. This finds it in what the other inputs have. */

import { isMain } from "../../claude/query-source.js";
import type { TelemetryEvent } from "../../facts/events.js";
import type { LogSegment } from "../../facts/log.js";
import { MINUTE } from "../../util/calendar.js";
import { differ, groupBy, maxBy } from "../../util/collections.js";
import { sessionKeyOf, standInFor } from "../session-keys.js";
import { continuedBy, type Opening } from "./opening-balances.js";
import type { SessionBuilder } from "./session-builder.js";
import { divideShared } from "./shared-segments.js";
import { SAME_MOMENT_MS, Timeline } from "./timeline.js";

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
  return segments.flatMap((segment, index) => {
    const ids = [...segment.agents.map((agent) => agent.id), ...segment.toolUseIds];
    const [byId, ...more] = new Set(ids.flatMap((id) => byKey.get(owners.get(id) ?? "") ?? []));
    const holders = segment.snapshotIds.map((id) => snapshots.get(id) ?? []);
    const bySnapshots = holders.flatMap((each) => firstActive(each, segment) ?? []);
    if (segment.sharedTotals || more.length > 0) {
      const sessions = [byId ?? [], more, bySnapshots, timeline.sendersIn(segment)].flat();
      const earlier = segments
        .slice(0, index)
        .flatMap(({ lastTotal, sharedTotals }) => lastTotal ?? sharedTotals ?? []);
      return divideShared(segment, [...new Set(sessions)], owners, earlier);
    }
    // Where its session's transcript is gone, a fork's copies stand for its requests.
    if (segment.sessionId !== null && (byKey.get(segment.sessionId)?.entries.length || !byId)) return segment;
    const session = byId ?? bySnapshots.at(-1) ?? byTotal(segment, known) ?? byTimes(segment, timeline);
    return session ? { ...segment, sessionId: session.key } : withoutStrayUsage(segment, known);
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
  const taken = new Set<string>();
  for (const segment of segments) {
    let key = segment.sessionId ?? successors.get(segment)?.[0]?.sessionId ?? keys.get(continued(segment));
    if (key === undefined) for (key = standInFor(segment); taken.has(key); ) key += "+";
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

/** A fork copies its parent's snapshots. Of the sessions that have one, the first to make a request then counts. */
function firstActive(holders: { session: SessionBuilder }[], { start, end }: LogSegment): SessionBuilder | undefined {
  const active = holders.flatMap(({ session }) =>
    (session.entries.length > 0 ? session.entries.map((entry) => entry.endedAt ?? -1) : [(end ?? 0) + MINUTE])
      .filter((at) => at >= (start ?? 0) && at <= (end ?? 0) + MINUTE)
      .map((at) => ({ session, at })),
  );
  return maxBy(active, ({ at }) => -at)?.session;
}

/** A headless result holds no ids at all, but like a `cost-state` it holds the total of the log's last engine line. */
function byTotal({ lastTotal }: LogSegment, known: SessionBuilder[]): SessionBuilder | undefined {
  if (!lastTotal) return undefined;
  return known.find(({ recorded: { results, costStates } }) =>
    [...results, ...costStates].some(
      ({ costUsd, apiMs }) =>
        Math.abs(costUsd - lastTotal.costUsd) <= 0.00005 &&
        (apiMs === null || Math.abs(apiMs - lastTotal.apiMs) <= SAME_MOMENT_MS),
    ),
  );
}

/** With no id in common: the session that made its requests at the same moments. */
function byTimes(segment: LogSegment, timeline: Timeline): SessionBuilder | undefined {
  const [start, end] = [segment.start ?? 0, segment.end ?? 0];
  // The log would have the id of a tool that the session called meanwhile.
  const usedOtherTools = ({ responses, events }: SessionBuilder): boolean =>
    segment.toolUseIds.length > 0 &&
    (responses.some(({ tools, endedAt }) => tools && (endedAt ?? 0) > start && (endedAt ?? 0) < end) ||
      events.some(({ name, time }) => name === "tool_result" && time > start && time < end));
  const fits = (session: SessionBuilder): boolean =>
    !differ(segment.version, session.version) && !usedOtherTools(session);
  const found = timeline.sendersIn(segment).find(fits);
  // A tail may hold nothing but an engine line, which follows the end of a main request.
  const lineAt = segment.requests.some(({ source }) => isMain(source)) ? null : segment.firstTotal?.time;
  return found ?? (lineAt ? timeline.endingTurnAt(lineAt) : undefined);
}
