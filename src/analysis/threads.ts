import { isMain } from "../claude/query-source.js";
import type { Entry, Session } from "../ledger/ledger.js";
import { groupBy } from "../util/collections.js";

export type Step = Entry & { promptTokens: number };

export function isStep(entry: Entry): entry is Step {
  return entry.parts !== null && (entry.agentId !== null || isMain(entry.source));
}

/** The requests of each conversation, in order, by agent id; the main thread's are under null. */
export function threadsOf(session: Session): Map<string | null, Step[]> {
  return groupBy(session.itemised ? session.entries.filter(isStep) : [], (entry) => entry.agentId);
}
