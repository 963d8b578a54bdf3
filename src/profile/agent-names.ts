/** Users name teammates and forks. The client puts that name in the agent's id, and for a teammate in its type. */

import { createHash } from "node:crypto";
import { agentTypeOf, isBuiltInAgent, nameInAgentId } from "../claude/query-source.js";
import type { Agent, Request, Session } from "./profile.js";

/** Ids that the client made up. Any other can hold a name. */
export function isMadeUpAgentId(id: string): boolean {
  return /^[0-9a-f]+$/.test(id);
}

/** The agent types that are really names. */
export function namesAmong(agents: readonly Pick<Agent, "id" | "type">[]): string[] {
  return agents
    .flatMap(({ id, type }) => {
      const name = nameInAgentId(id) ?? /^(.+)@/s.exec(id)?.[1];
      return name ? [name, type ?? name] : [];
    })
    .filter((name) => !isBuiltInAgent(name));
}

/** Gives a request's source and agent id without such a name. The id is the same in every run. */
export function withoutAgentNames(session: Session): (request: Request) => Pick<Request, "source" | "agentId"> {
  const names = new Set<string | null>(namesAmong(session.agents));
  const standIn = (id: string): string => createHash("sha256").update(`${session.key} ${id}`).digest("hex");
  return ({ source, agentId }) => ({
    source: names.has(agentTypeOf(source)) ? "agent:custom" : source,
    agentId: agentId === null || isMadeUpAgentId(agentId) ? agentId : `a${standIn(agentId).slice(0, 16)}`,
  });
}
