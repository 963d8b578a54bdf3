import { AGENT, jsonl, logsRequest, requestAttributes } from "./builders.js";
import { bash, conversation, edit, read } from "./conversation.js";

export const HOSTILE =
  '=1+1 <img src=x onerror=alert(1)></svg><script>alert(1)</script> \x1b[2J\x9b\u202e\n::error::x ##[group]y | [a](http://e.example) @me "&';

/** Files with that text in every name that reaches a report. */
export function hostileFiles(name = HOSTILE) {
  const common = { cwd: `/p/${name}`, gitBranch: name, attributionSkill: name, sessionId: name };
  const steps = [
    read(`/p/${name}`, 9000, { lines: 900 }),
    edit(`/p/${name}`),
    bash(name, 6000),
    { tool: `mcp__${name}__x`, tokens: 7000 },
  ];
  const agent = conversation([read("/p/a", 900)], {
    ...common,
    name: "agent",
    isSidechain: true,
    agentId: AGENT,
    attributionAgent: name,
    model: "claude-opus-5-5",
  });
  const event = requestAttributes(1, { "session.id": name, query_source: name, model: name });
  return {
    main: jsonl(conversation(steps, common), { type: "custom-title", customTitle: name, sessionId: name }),
    agent: jsonl(agent),
    events: jsonl(logsRequest([event], { "service.version": name })),
  };
}
