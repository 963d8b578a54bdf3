/** Most debug logs never name their session. This finds it in what the other inputs have. */

import { canonicalModel } from "../claude/model-id.js";
import { isConversation, isMain, kindOfSource } from "../claude/query-source.js";
import type { TelemetryEvent } from "../facts/events.js";
import type { Input } from "../facts/input.js";
import type { LogRequest, LogSegment } from "../facts/log.js";
import { MINUTE } from "../util/calendar.js";
import { groupBy, maxBy } from "../util/collections.js";
import type { Draft, Drafts } from "./draft.js";
import { sessionKeyOf } from "./events.js";
import type { Entry } from "./ledger.js";

const SAME_MOMENT_MS = 250;
const TURN_END_MS = 3000;
const LONGEST_FIRST_BLOCK_MS = 10 * MINUTE;

export function nameSegments(segments: LogSegment[], inputs: Input[], events: TelemetryEvent[], drafts: Drafts): void {
  const unnamed = segments.filter((segment) => segment.sessionId === null);
  const known = drafts.all();
  if (unnamed.length === 0 || known.length === 0) return;
  const owners = ownersOfIds(known, events, drafts);
  const snapshots = groupBy(
    inputs.flatMap(({ facts }) =>
      facts.kind === "transcript"
        ? facts.parts.flatMap(({ snapshotIds, sessionId }) => snapshotIds.map((id) => ({ id, sessionId })))
        : [],
    ),
    (snapshot) => snapshot.id,
  );
  const timeline = known
    .flatMap((draft) => draft.entries.map((entry) => ({ draft, entry, at: entry.sentAt ?? entry.time ?? 0 })))
    .sort((a, b) => a.at - b.at);
  for (const segment of unnamed) {
    const byId = [...segment.agents.map((agent) => agent.id), ...segment.toolUseIds]
      .map((id) => owners.get(id))
      .findLast(Boolean);
    // A fork copies its parent's snapshots, so only a session that made requests at the time counts.
    const bySnapshot = (): Draft | undefined =>
      segment.snapshotIds
        .flatMap((id) => snapshots.get(id) ?? [])
        .map(({ sessionId }) => drafts.get(sessionId))
        .findLast((draft) => wasActive(draft, segment));
    segment.sessionId =
      (byId ?? bySnapshot() ?? byTotal(segment, known) ?? byTimes(segment, timeline))?.session.key ?? null;
  }
}

function ownersOfIds(known: Draft[], events: TelemetryEvent[], drafts: Drafts): Map<string | null, Draft> {
  const owners = new Map<string | null, Draft>();
  for (const draft of known) {
    owners.set(draft.session.anchor, draft);
    for (const id of draft.agents.keys()) owners.set(id, draft);
    for (const { response } of draft.sightings) for (const call of response.tools ?? []) owners.set(call.id, draft);
  }
  for (const event of events) {
    if (event.name === "tool_result" && (event.sessionId !== null || !owners.has(event.toolUseId)))
      owners.set(event.toolUseId, drafts.get(sessionKeyOf(event)));
  }
  return owners;
}

function wasActive({ entries }: Draft, { start, end }: LogSegment): boolean {
  return (
    entries.length === 0 ||
    entries.some(({ time }) => time !== null && time >= (start ?? 0) && time <= (end ?? 0) + MINUTE)
  );
}

/** A headless result holds no ids at all, but it holds the total of the log's last engine line. */
function byTotal({ lastTotal }: LogSegment, known: Draft[]): Draft | undefined {
  if (!lastTotal) return undefined;
  return known.find(({ results }) =>
    results.some(
      ({ costUsd, apiMs }) =>
        Math.abs(costUsd - lastTotal.costUsd) <= 0.00005 &&
        (apiMs === null || Math.abs(apiMs - lastTotal.apiMs) <= SAME_MOMENT_MS),
    ),
  );
}

type Moment = { draft: Draft; entry: Entry; at: number };

/** With no id in common: the session that made most of the segment's requests at the same moments. */
function byTimes(segment: LogSegment, timeline: Moment[]): Draft | undefined {
  const requests = segment.requests
    .filter((request) => request.time !== null && isConversation(request.source))
    .slice(0, 50);
  const endedAt = segment.lastTotal?.time;
  // A tail may hold nothing but an engine line, which follows the end of a main request.
  if (requests.length === 0 && endedAt && segment.opening === "unknown") {
    const ended = timeline.filter(
      ({ entry: { source, time } }) =>
        isMain(source) && time !== null && time <= endedAt && endedAt - time < TURN_END_MS,
    );
    return maxBy(ended, ({ entry }) => entry.time ?? 0)?.draft;
  }
  const votes = requests.flatMap((request) => [
    ...new Set(answersTo(request, segment, timeline).map(({ draft }) => draft)),
  ]);
  const candidates = [...groupBy(votes, (draft) => draft)].filter(([draft, ballots]) => {
    const versionsDiffer =
      segment.version !== null && draft.session.version !== null && segment.version !== draft.session.version;
    const toolIdsDiffer = segment.toolUseIds.length > 0 && draft.hasToolIds;
    return ballots.length * 2 > requests.length && !versionsDiffer && !toolIdsDiffer;
  });
  return maxBy(candidates, ([, ballots]) => ballots.length)?.[0];
}

function answersTo(request: LogRequest, segment: LogSegment, timeline: Moment[]): Moment[] {
  const sent = request.time ?? 0;
  const firstTry = request.firstTryAt ?? sent;
  const last = Math.max(
    sent + SAME_MOMENT_MS,
    Math.min(sent + LONGEST_FIRST_BLOCK_MS, segment.lastTotal?.time ?? sent + MINUTE),
  );
  return timeline
    .slice(firstFrom(timeline, firstTry - SAME_MOMENT_MS), firstFrom(timeline, last + 1))
    .filter(({ entry, at }) => {
      if (entry.sentAt !== null ? at > sent + SAME_MOMENT_MS : at < sent) return false;
      return (
        kindOfSource(entry.source) === kindOfSource(request.source) &&
        (request.model === null || canonicalModel(request.model) === canonicalModel(entry.model))
      );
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
