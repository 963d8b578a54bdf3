/** Users name teammates and forks. The client puts that name in the agent's id, and for a teammate in its type. */

import { isBuiltInAgent, nameInAgentId } from "../claude/query-source.js";
import type { Agent } from "./profile.js";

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
