import { sum } from "../../util/collections.js";
import type { Replayed } from "./replay.js";
import type { Lane } from "./work.js";

/** What one more token at the start of these threads would have cost, over all their requests. */
export function startupTokenUsd(rows: readonly Replayed[], isSent: (lane: Lane) => boolean): number {
  return sum(rows, ({ row, terms, scale, compaction, perNew, perOld }) => {
    if (!isSent(terms.lane)) return 0;
    if (row.role !== "step") return row.times * terms.rates.cacheRead * scale;
    return row.step === null || compaction ? perNew : perOld * row.times;
  });
}

/** Explore and Plan get no CLAUDE.md. */
export function getsMemory({ thread, agentType }: Lane): boolean {
  return thread !== "none" && agentType !== "Explore" && agentType !== "Plan";
}
