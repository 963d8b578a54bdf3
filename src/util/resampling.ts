/** How far the difference of two ratios could be from the truth, given that their units come in unequal clusters. */

import { sum } from "./collections.js";

export interface Ratio {
  part: number;
  whole: number;
}

/** One cluster. It can be on both sides, and is then drawn for both. A side that it is not on has a `whole` of 0. */
export type Cluster = readonly [before: Ratio, after: Ratio];

const DRAWS = 2000;
/** The interval leaves this much out at each end, so it holds 95%. */
const TAIL = 0.025;
const NORMAL_QUANTILE = 1.96;
/** A series in 1 / degrees of freedom for Student's quantile at the same point. It is within 2% from one degree on. */
const STUDENT_SERIES = [NORMAL_QUANTILE, 2.372, 2.823, 2.556, 3];
const LEAST_DEGREES = 0.5;

export function ratioOf(ratios: readonly Ratio[]): number {
  return sum(ratios, ({ part }) => part) / sum(ratios, ({ whole }) => whole);
}

/** Of after less before. The same clusters always give the same interval. Each side needs at least one. */
export function intervalOfDifference(clusters: readonly Cluster[]): { low: number; high: number } {
  const [before, after] = [clusters.map(([was]) => was), clusters.map(([, is]) => is)];
  const difference = ratioOf(after) - ratioOf(before);
  const draws = drawnDifferences(clusters).sort();
  // With few clusters, or one that outweighs the rest, the draws lie too close together.
  const degrees = Math.max(LEAST_DEGREES, Math.min(effectiveCount(before), effectiveCount(after)) - 1);
  const stretch = STUDENT_SERIES.reduce((total, term, power) => total + term / degrees ** power, 0) / NORMAL_QUANTILE;
  const bound = (at: number): number =>
    difference + ((draws[Math.round(at * (DRAWS - 1))] as number) - difference) * stretch;
  return { low: bound(TAIL), high: bound(1 - TAIL) };
}

/** How many clusters of equal size would tell as much. */
function effectiveCount(ratios: readonly Ratio[]): number {
  return sum(ratios, ({ whole }) => whole) ** 2 / sum(ratios, ({ whole }) => whole ** 2);
}

function drawnDifferences(clusters: readonly Cluster[]): Float64Array {
  const random = seededRandom(1);
  const differences = new Float64Array(DRAWS);
  for (let done = 0; done < DRAWS; ) {
    const [before, after] = [
      { part: 0, whole: 0 },
      { part: 0, whole: 0 },
    ];
    for (let count = 0; count < clusters.length; count++) {
      const cluster = clusters[Math.floor(random() * clusters.length)] as Cluster;
      before.part += cluster[0].part;
      before.whole += cluster[0].whole;
      after.part += cluster[1].part;
      after.whole += cluster[1].whole;
    }
    if (before.whole > 0 && after.whole > 0)
      differences[done++] = after.part / after.whole - before.part / before.whole;
  }
  return differences;
}

/** Numbers from 0 up to 1, by the Lehmer generator. */
export function seededRandom(seed: number): () => number {
  const [multiplier, modulus] = [48_271, 2 ** 31 - 1];
  let state = seed;
  return () => {
    state = (state * multiplier) % modulus;
    return state / modulus;
  };
}
