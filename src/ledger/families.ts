import { groupBy } from "../util/collections.js";
import { DisjointSets } from "../util/disjoint-sets.js";
import type { JoinedSession } from "./join/joined.js";
import { marksBefore, marksOf } from "./join/result-marks.js";

/** A session with its forks and resumes. Nothing in one family depends on another. */
export type Family = readonly JoinedSession[];

/** Groups the sessions that share a response or a running total, directly or through others. Each keeps their order. */
export function familiesOf(sessions: readonly JoinedSession[]): Family[] {
  const sets = new DisjointSets<string>();
  for (const joined of sessions) for (const link of linksOf(joined)) sets.join(joined.session.key, link);
  return [...groupBy(sessions, ({ session }) => sets.rootOf(session.key)).values()];
}

/** The keys of the sessions that it draws on, and a name for each running total that it has or goes on from. */
function linksOf({ copies, segments, costStates, results }: JoinedSession): string[] {
  return [
    ...new Set(copies.map(({ owner }) => owner)),
    ...segments.flatMap(({ opening: { from } }) => (typeof from === "object" ? from.sessionKey : [])),
    ...costStates.flatMap(({ lineage }) => (lineage === null ? [] : `lineage ${lineage}`)),
    ...results.flatMap(marksOf),
    ...(results[0] ? marksBefore(results[0]) : []),
  ];
}
