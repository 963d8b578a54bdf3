/** Where a parent's transcript was cut, its fork has the only copy of some replies. Their neighbours show whose they are. */

import type { LogSegment } from "../../facts/log.js";
import { firstPlaceWhere, groupBy } from "../../util/collections.js";
import { firstAbove, firstUpTo, onceEach } from "../../util/searches.js";
import type { SeenResponse } from "./responses.js";
import type { RecordedSession } from "./sessions.js";

function isLost({ response, holders }: SeenResponse): boolean {
  return response.copied && !response.sidechain && holders.length === 1;
}

function giveTo(lost: SeenResponse, { owner, holders }: SeenResponse): void {
  Object.assign(lost, { owner, holders });
}

/** A search for the first segment that ran one of a response's tool calls. */
function searchByCalls(segments: readonly LogSegment[]): (seen: SeenResponse) => LogSegment | undefined {
  const places = new Map<string, number>();
  for (const [place, { toolUseIds }] of segments.entries())
    for (const id of toolUseIds) if (!places.has(id)) places.set(id, place);
  return ({ response: { tools } }) =>
    segments[(tools ?? []).reduce((first, { id }) => Math.min(first, places.get(id ?? "") ?? first), segments.length)];
}

/** In place. */
export function withLostOriginals(
  responses: SeenResponse[],
  sessions: ReadonlyMap<string, RecordedSession>,
  segments: readonly LogSegment[],
): SeenResponse[] {
  const segmentThatRan = searchByCalls(segments);
  // Older forks do not mark their copies. But no fork begins between a tool call and the next reply of one launch.
  for (const seen of responses) {
    const { previous, owner, response } = seen;
    if (!previous || previous.owner === owner || response.sidechain) continue;
    const ranIn = segmentThatRan(previous);
    if (ranIn && !ranIn.sharedTotals && (response.firstBlockAt ?? 0) <= (ranIn.end ?? 0)) giveTo(seen, previous);
  }
  if (!responses.some(isLost)) return responses;
  for (const next of responses.filter(({ holders }) => holders.length > 1))
    for (let lost = next.previous; lost && isLost(lost) && lost.owner !== next.owner; lost = lost.previous)
      giveTo(lost, next);
  const segmentsOf = groupBy(segments, ({ sessionId }) => sessionId);
  for (const lost of responses.filter(isLost)) {
    const { previous } = lost;
    if (!previous || previous.owner === lost.owner) continue;
    const [from, time] = [previous.response.firstBlockAt ?? 0, lost.response.firstBlockAt ?? 0];
    // If the parent was closed in between, the reply can also be of a fork between the two that is gone.
    const closings = sessions.get(previous.owner)?.costStates ?? [];
    const closing = closings[firstPlaceWhere(closings, ({ after }) => (after ?? 0) >= from)];
    const wasClosed = closing && (closing.after ?? 0) < time;
    const isLogged = ({ start, end }: LogSegment): boolean => (start ?? 0) <= time && time <= (end ?? 0);
    if (!wasClosed || segmentsOf.get(previous.owner)?.some(isLogged)) giveTo(lost, previous);
  }
  // A total of the same lineage that was written after the reply, and is below the fork's own, holds the reply.
  const states = [...sessions].flatMap(([owner, { costStates }]) => costStates.map((state) => ({ owner, state })));
  const byLineage = groupBy(states, ({ state }) => state.lineage);
  const searchesOf = onceEach((lineage: number) => {
    const own = byLineage.get(lineage) ?? [];
    const times = own.map(({ state }) => state.after ?? Number.POSITIVE_INFINITY);
    return {
      byCost: firstUpTo(own, ({ state }) => state.costUsd),
      byTime: firstAbove([...times.keys()], (place) => times[place] as number),
    };
  });
  for (const lost of responses.filter(isLost)) {
    const [own, time] = [sessions.get(lost.owner)?.costStates[0], lost.response.firstBlockAt ?? 0];
    if (!own?.lineage) continue;
    const { byCost, byTime } = searchesOf(own.lineage);
    const parent = byCost(
      byTime(time - 1) ?? Number.POSITIVE_INFINITY,
      own.costUsd,
      ({ state }) => state.costUsd < own.costUsd && (state.after ?? Number.POSITIVE_INFINITY) >= time,
    );
    if (parent && parent.owner !== lost.owner)
      giveTo(lost, { ...lost, owner: parent.owner, holders: [parent.owner, lost.owner] });
  }
  return responses;
}
