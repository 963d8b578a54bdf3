/** Sorts the engine lines of several clients into running totals, and adds up what each grew by. */

import { API_CLOCK_LEAD_MS, canFollow, type EngineTotal, type LogRequest, type SharedTotal } from "../../facts/log.js";
import { firstPlaceWhere, maxBy, sum } from "../../util/collections.js";
import { lastBefore } from "../../util/searches.js";

/** More than any rounding of a total. */
const CENT = 0.01;

/**
 * The sum for `lines`, as one total of `requests`. `known` are the other totals that a client can have gone on from.
 * In doubt it is taken to have done so, so that nothing counts twice.
 */
export function sumOfClients(lines: SharedTotal[], known: EngineTotal[], requests: LogRequest[]): EngineTotal | null {
  const chains = chainsOf(lines);
  const ends = [...known, ...chains.map((chain) => chain.at(-1) as EngineTotal)];
  const firsts = chains.map((chain) => chain[0] as SharedTotal);
  const [resumedBy, longestUntil] = [resumedTotals(firsts, ends), longestWaits(requests)];
  const grown = chains.map((chain) => {
    const first = chain[0] as SharedTotal;
    const [resumed, longestMs] = [resumedBy.get(first), longestUntil(first.time ?? 0)];
    const hasStart = (first.turn === 1 || first.followsReset) && first.apiMs - (resumed?.apiMs ?? 0) <= longestMs;
    return { base: hasStart ? resumed : first, last: chain.at(-1) as SharedTotal };
  });
  const growth = (key: "input" | "output" | "costUsd"): number =>
    sum(grown, ({ base, last }) => Math.max(0, last[key] - (base?.[key] ?? 0)));
  const time = lines.at(-1)?.time ?? 0;
  if (growth("costUsd") === 0) return null;
  return {
    ...{ turn: 1, time, apiMs: 0, input: growth("input"), output: growth("output"), costUsd: growth("costUsd") },
    requestsBefore: requests.filter(({ sentAt }) => (sentAt ?? 0) <= time).length,
  };
}

/** For each first line: the highest of the totals before its client began that it can have grown from. */
function resumedTotals(firsts: SharedTotal[], ends: EngineTotal[]): Map<SharedTotal, EngineTotal | undefined> {
  const beganAt = ({ followsReset, time, since }: SharedTotal): number => (followsReset ? (time ?? 0) : since);
  const waiting = ends.toSorted((a, b) => (b.time ?? 0) - (a.time ?? 0));
  /** The ends so far, the lowest first. */
  const earlier: EngineTotal[] = [];
  const placeOf = (usd: number): number => firstPlaceWhere(earlier, ({ costUsd }) => costUsd >= usd);
  return new Map(
    firsts
      .toSorted((a, b) => beganAt(a) - beganAt(b))
      .map((first) => {
        for (let end = waiting.at(-1); end && (end.time ?? 0) < beganAt(first); end = waiting.at(-1))
          earlier.splice(placeOf(end.costUsd), 0, waiting.pop() as EngineTotal);
        return [first, lastBefore(earlier, placeOf(first.costUsd + CENT), (end) => canFollow(end, first))];
      }),
  );
}

/** The most API time that the requests can have taken up to a moment. */
function longestWaits(requests: LogRequest[]): (time: number) => number {
  const times = requests.map(({ sentAt }) => sentAt ?? 0).sort((a, b) => a - b);
  // From the first on, so that the sums stay exact.
  const [start, sums] = [times[0] ?? 0, [0]];
  for (const time of times) sums.push((sums.at(-1) as number) + time - start);
  return (time) => {
    const count = firstPlaceWhere(times, (sentAt) => sentAt > time);
    return count * (time - start + API_CLOCK_LEAD_MS) - (sums[count] as number);
  };
}

/** Each line goes on from the latest turn, and then the highest total, that it can have grown from. */
function chainsOf(lines: SharedTotal[]): SharedTotal[][] {
  const chains: SharedTotal[][] = [];
  for (const line of lines) {
    const lastOf = (chain: SharedTotal[]): SharedTotal => chain.at(-1) as SharedTotal;
    const open = line.followsReset ? [] : chains.slice(-200);
    const fitting = open.filter((chain) => lastOf(chain).turn < line.turn && canFollow(lastOf(chain), line));
    const chain = maxBy(fitting, (each) => lastOf(each).turn * 1e6 + lastOf(each).costUsd);
    if (chain) chain.push(line);
    else chains.push([line]);
  }
  return chains;
}
