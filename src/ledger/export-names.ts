import { createHash } from "node:crypto";
import { agentTypeOf } from "../claude/query-source.js";
import { isMadeUpAgentId, namesAmong } from "../profile/agent-names.js";
import type { Request, Session } from "../profile/profile.js";

/** Gives a request's source and agent id without the name of a teammate or a fork. The id is the same in every run. */
export function withoutAgentNames(session: Session): (request: Request) => Pick<Request, "source" | "agentId"> {
  const names = new Set<string | null>(namesAmong(session.agents));
  const standIn = (id: string): string => createHash("sha256").update(`${session.key} ${id}`).digest("hex");
  return ({ source, agentId }) => ({
    source: names.has(agentTypeOf(source)) ? "agent:custom" : source,
    agentId: agentId === null || isMadeUpAgentId(agentId) ? agentId : `a${standIn(agentId).slice(0, 16)}`,
  });
}
