import { type Difference, FEWEST_SESSIONS } from "../../report/difference.js";
import { type Cluster, intervalOfDifference, type Ratio, ratioOf } from "../../util/resampling.js";
import { tidy } from "../sums/spend.js";

/** Each cluster is a session. Null if a side has none. No difference can be larger than `most`. */
export function differenceOf(clusters: readonly Cluster[], most = Number.POSITIVE_INFINITY): Difference | null {
  const sideOf = (side: 0 | 1): Ratio[] => clusters.map((cluster) => cluster[side]).filter(({ whole }) => whole > 0);
  const [was, is] = [sideOf(0), sideOf(1)];
  const fewest = Math.min(was.length, is.length);
  if (fewest === 0) return null;
  const interval = fewest < FEWEST_SESSIONS ? null : intervalOfDifference(clusters);
  // The sum turns -0 into 0.
  const possible = (bound: number): number => tidy(Math.max(-most, Math.min(most, bound))) + 0;
  const [low, high] = interval ? [possible(interval.low), possible(interval.high)] : [null, null];
  return {
    before: tidy(ratioOf(was)),
    after: tidy(ratioOf(is)),
    low,
    high,
    verdict: (high ?? 0) < 0 ? "lower" : (low ?? 0) > 0 ? "higher" : "unclear",
    sessions: { before: was.length, after: is.length },
  };
}

/** For sides that share no session. */
export function differenceBetween(before: readonly Ratio[], after: readonly Ratio[]): Difference | null {
  const none = { part: 0, whole: 0 };
  return differenceOf([...before.map((each): Cluster => [each, none]), ...after.map((each): Cluster => [none, each])]);
}
