import { agentTypeOf } from "../../claude/query-source.js";
import { isWebTool, LOCAL_READING_TOOLS } from "../../claude/tool-names.js";
import type { TelemetryEvent } from "../../facts/events.js";
import type { LogAgent } from "../../facts/log.js";
import type { ApiResponse } from "../../facts/transcript.js";
import type { Agent } from "../../profile/profile.js";
import { compareText, earliest, getOrAdd, groupBy, latest, type Writable } from "../../util/collections.js";
import type { JoinedRequest } from "../ledger.js";

/** A session's subagents, from every input that shows one at work. */
export class AgentList {
  readonly byId = new Map<string, Writable<Agent>>();

  /** Adds the agent if it is new, and widens its time. */
  add(id: string, from: number | null, to: number | null): Writable<Agent> {
    const agent = getOrAdd(this.byId, id, () => ({
      id,
      type: null,
      start: null,
      end: null,
      requests: null,
      toolCalls: 0,
      readingCalls: 0,
    }));
    agent.start = earliest(agent.start, earliest(from, to));
    agent.end = latest(agent.end, latest(from, to));
    return agent;
  }

  addRequest({ agentId, sentAt, endedAt, source }: JoinedRequest): void {
    if (agentId !== null) this.add(agentId, sentAt, endedAt).type ??= agentTypeOf(source);
  }

  addResponse(id: string, response: ApiResponse, type: string | null): void {
    const agent = this.add(id, response.sentAt ?? response.firstBlockAt, response.endedAt);
    agent.type ??= type;
    agent.toolCalls += response.tools?.length ?? 0;
    for (const call of response.tools ?? []) if (call.onlyRead && !isWebTool(call.name)) agent.readingCalls++;
  }

  /** Types and tools, where no transcript has given them. */
  addEvents(events: readonly TelemetryEvent[]): void {
    for (const [id, own] of groupBy(events, (event) => event.agentId)) {
      const agent = this.byId.get(id ?? "");
      if (!agent) continue;
      for (const event of own) if (event.name === "subagent_completed") agent.type ??= event.agentType;
      if (agent.toolCalls > 0) continue;
      const results = own.filter((event) => event.name === "tool_result");
      agent.toolCalls = results.length;
      agent.readingCalls = results.filter(({ tool }) => LOCAL_READING_TOOLS.includes(tool)).length;
    }
  }

  addLogged({ id, start, end, type, requests }: LogAgent): void {
    const agent = this.add(id, start, end);
    if (agent.type === null || agent.type === "custom") agent.type = type ?? agent.type;
    if (requests !== null) agent.requests = (agent.requests ?? 0) + requests;
  }

  inOrder(): Agent[] {
    return [...this.byId.values()].sort((a, b) => (a.start ?? 0) - (b.start ?? 0) || compareText(a.id, b.id));
  }
}
