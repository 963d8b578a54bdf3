/** How the user works now, as far as their latest sessions show. Advice must fit that. */

import type { PriceTable } from "../../claude/prices.js";
import { isMain } from "../../claude/query-source.js";
import type { Entry, Session } from "../../ledger/ledger.js";
import { lifetimeOf } from "../../ledger/paid-rates.js";

export interface Setup {
  version: string | null;
  /** The cache's lifetime for this kind of thread; null if unknown. */
  lifetimeFor(source: string): number | null;
}

/** Its transcript or its log was read. Events alone can be of a whole team, where one session says nothing of another. */
export function isLocal({ project, ticks }: Session): boolean {
  return project !== null || ticks !== null;
}

/** Of one person's sessions, the latest last. */
export function setupOf(sessions: readonly Session[], prices: PriceTable): Setup {
  const [ofMain = null, ofSubagents = null] = [true, false].map((main) => {
    const writes = ({ source, parts, usage }: Entry): boolean =>
      isMain(source) === main && Boolean(parts && usage?.cacheWrite);
    const last = sessions.findLast(({ entries }) => entries.some(writes))?.entries.findLast(writes);
    return last && lifetimeOf(last, prices);
  });
  return {
    version: sessions.findLast(({ version }) => version !== null)?.version ?? null,
    lifetimeFor: (source) => (isMain(source) ? ofMain : ofSubagents),
  };
}
