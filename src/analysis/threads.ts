import { isMain } from "../claude/query-source.js";
import type { Request, Session } from "../ledger/ledger.js";
import { groupBy } from "../util/collections.js";

export type Step = Request & { promptTokens: number };

export function isStep(request: Request): request is Step {
  return request.parts !== null && (request.agentId !== null || isMain(request.source));
}

/** The requests of each conversation, in order, by agent id; the main thread's are under null. */
export function threadsOf(session: Session): Map<string | null, Step[]> {
  return groupBy(session.itemised ? session.requests.filter(isStep) : [], (request) => request.agentId);
}
