/** Most debug logs never name their session. This finds it in what the other inputs have. */

import { areOtherModels } from "../../claude/model-id.js";
import { isConversation, isMain, kindOfSource } from "../../claude/query-source.js";
import type { TelemetryEvent } from "../../facts/events.js";
import type { LogRequest, LogSegment } from "../../facts/log.js";
import { MINUTE } from "../../util/calendar.js";
import { differ, groupBy, maxBy } from "../../util/collections.js";
import type { JoinedEntry } from "../ledger.js";
import { sessionKeyOf, standInFor } from "../session-keys.js";
import { continuedBy, type Opening } from "./opening-balances.js";
import type { SessionBuilder } from "./session-builder.js";

const SAME_MOMENT_MS = 250;
const TURN_END_MS = 3000;
const LONGEST_FIRST_BLOCK_MS = 10 * MINUTE;

/** The segments, each with the id that it has or that the other inputs show. */
export function nameSegments(
  segments: readonly LogSegment[],
  known: SessionBuilder[],
  events: readonly TelemetryEvent[],
): readonly LogSegment[] {
  if (segments.every((segment) => segment.sessionId !== null)) return segments;
  const { owners, withToolIds } = ownersOfIds(known, events);
  const snapshots = groupBy(
    known.flatMap((session) => session.recorded.snapshotIds.map((id) => ({ id, session }))),
    (snapshot) => snapshot.id,
  );
  const timeline = known
    .flatMap((session) => session.entries.map((entry) => ({ session, entry, at: entry.sentAt ?? entry.endedAt ?? 0 })))
    .sort((a, b) => a.at - b.at);
  const byId = ({ agents, toolUseIds }: LogSegment): string | undefined =>
    [...agents.map((agent) => agent.id), ...toolUseIds].map((id) => owners.get(id)).findLast(Boolean);
  const bySnapshot = (segment: LogSegment): SessionBuilder | undefined =>
    segment.snapshotIds.map((id) => firstActive(snapshots.get(id) ?? [], segment)).findLast(Boolean);
  return segments.map((segment) => {
    const sessionId =
      segment.sessionId ??
      byId(segment) ??
      (bySnapshot(segment) ?? byTotal(segment, known) ?? byTimes(segment, timeline, withToolIds))?.key;
    return sessionId === undefined ? segment : { ...segment, sessionId };
  });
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
function ownersOfIds(
  known: SessionBuilder[],
  events: readonly TelemetryEvent[],
): { owners: Map<string | null, string>; withToolIds: Set<string> } {
  const owners = new Map<string | null, string>();
  const withToolIds = new Set<string>();
  for (const { key, anchor, agents, responses } of known) {
    const calls = responses.flatMap(({ tools }) => tools ?? []);
    for (const id of [anchor, ...agents.byId.keys(), ...calls.map((call) => call.id)]) owners.set(id, key);
    if (calls.length > 0) withToolIds.add(key);
  }
  for (const event of events) {
    if (event.name !== "tool_result" || event.toolUseId === null) continue;
    withToolIds.add(sessionKeyOf(event));
    if (event.sessionId !== null || !owners.has(event.toolUseId)) owners.set(event.toolUseId, sessionKeyOf(event));
  }
  return { owners, withToolIds };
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

/** A headless result holds no ids at all, but it holds the total of the log's last engine line. */
function byTotal({ lastTotal }: LogSegment, known: SessionBuilder[]): SessionBuilder | undefined {
  if (!lastTotal) return undefined;
  return known.find(({ recorded: { results } }) =>
    results.some(
      ({ costUsd, apiMs }) =>
        Math.abs(costUsd - lastTotal.costUsd) <= 0.00005 &&
        (apiMs === null || Math.abs(apiMs - lastTotal.apiMs) <= SAME_MOMENT_MS),
    ),
  );
}

type Moment = { session: SessionBuilder; entry: JoinedEntry; at: number };

/** With no id in common: the session that made most of the segment's requests at the same moments. */
function byTimes(segment: LogSegment, timeline: Moment[], withToolIds: Set<string>): SessionBuilder | undefined {
  const requests = segment.requests
    .filter((request) => request.sentAt !== null && isConversation(request.source))
    .slice(0, 50);
  const lineAt = segment.lastTotal?.time;
  // A tail may hold nothing but an engine line, which follows the end of a main request.
  if (requests.length === 0 && lineAt && segment.beginning === "unknown") {
    const ended = timeline.filter(
      ({ entry: { source, endedAt } }) =>
        isMain(source) && endedAt !== null && endedAt <= lineAt && lineAt - endedAt < TURN_END_MS,
    );
    return maxBy(ended, ({ entry }) => entry.endedAt ?? 0)?.session;
  }
  const votes = requests.flatMap((request) => [
    ...new Set(answersTo(request, segment, timeline).map(({ session }) => session)),
  ]);
  const candidates = [...groupBy(votes, (session) => session)].filter(([session, ballots]) => {
    const toolIdsDiffer = segment.toolUseIds.length > 0 && withToolIds.has(session.key);
    return ballots.length * 2 > requests.length && !differ(segment.version, session.version) && !toolIdsDiffer;
  });
  return maxBy(candidates, ([, ballots]) => ballots.length)?.[0];
}

function answersTo(request: LogRequest, segment: LogSegment, timeline: Moment[]): Moment[] {
  const sent = request.sentAt ?? 0;
  const firstTry = request.firstTryAt ?? sent;
  const last = Math.max(
    sent + SAME_MOMENT_MS,
    Math.min(sent + LONGEST_FIRST_BLOCK_MS, segment.lastTotal?.time ?? sent + MINUTE),
  );
  return timeline
    .slice(firstFrom(timeline, firstTry - SAME_MOMENT_MS), firstFrom(timeline, last + 1))
    .filter(({ entry, at }) => {
      if (entry.sentAt !== null ? at > sent + SAME_MOMENT_MS : at < sent) return false;
      return kindOfSource(entry.source) === kindOfSource(request.source) && !areOtherModels(request.model, entry.model);
    });
}

function firstFrom(timeline: Moment[], time: number): number {
  let [low, high] = [0, timeline.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if ((timeline[middle] as Moment).at < time) low = middle + 1;
    else high = middle;
  }
  return low;
}
