import { groupBy } from "../util/collections.js";
import type { JoinedSession } from "./join/joined.js";
import { marksBefore, marksOf } from "./join/result-marks.js";

/** A session with its forks and resumes. Nothing in one family depends on another. */
export type Family = readonly JoinedSession[];

/** Groups the sessions that share a response or a running total, directly or through others. Each keeps their order. */
export function familiesOf(sessions: readonly JoinedSession[]): Family[] {
  const parents = new Map<string, string>();
  const rootOf = (tie: string): string => {
    let root = tie;
    while (parents.has(root)) root = parents.get(root) as string;
    // Pointing the whole path at its root keeps later walks short.
    for (let step = tie; step !== root; ) {
      const parent = parents.get(step) as string;
      parents.set(step, root);
      step = parent;
    }
    return root;
  };
  for (const joined of sessions) {
    for (const tie of tiesOf(joined)) {
      const [own, other] = [rootOf(joined.session.key), rootOf(tie)];
      if (own !== other) parents.set(own, other);
    }
  }
  return [...groupBy(sessions, ({ session }) => rootOf(session.key)).values()];
}

/** The keys of the sessions that it draws on, and a name for each running total that it has or goes on from. */
function tiesOf({ copies, segments, costStates, results }: JoinedSession): string[] {
  return [
    ...new Set(copies.map(({ owner }) => owner)),
    ...segments.flatMap(({ opening: { from } }) => (typeof from === "object" ? from.sessionKey : [])),
    ...costStates.flatMap(({ lineage }) => (lineage === null ? [] : `lineage ${lineage}`)),
    ...results.flatMap(marksOf),
    ...(results[0] ? marksBefore(results[0]) : []),
  ];
}
