/** Sorts the engine lines of several clients into running totals, and adds up what each grew by. */

import { API_CLOCK_LEAD_MS, canFollow, type EngineTotal, type LogRequest, type SharedTotal } from "../../facts/log.js";
import { maxBy, sum } from "../../util/collections.js";

/**
 * The sum for `lines`, as one total of `requests`. `known` are the other totals that a client can have gone on from.
 * In doubt it is taken to have done so, so that nothing counts twice.
 */
export function sumOfClients(lines: SharedTotal[], known: EngineTotal[], requests: LogRequest[]): EngineTotal | null {
  const chains = chainsOf(lines);
  const ends = [...known, ...chains.map((chain) => chain.at(-1) as EngineTotal)];
  const grown = chains.map((chain) => {
    const first = chain[0] as SharedTotal;
    const time = first.time ?? 0;
    const earlier = ends.filter(
      (end) => (end.time ?? 0) < (first.followsReset ? time : first.since) && canFollow(end, first),
    );
    const resumed = maxBy(earlier, ({ costUsd }) => costUsd);
    const longestMs = sum(requests, ({ sentAt }) =>
      (sentAt ?? 0) <= time ? time - (sentAt ?? 0) + API_CLOCK_LEAD_MS : 0,
    );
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
