import { runsAgents } from "../../claude/tool-names.js";
import type { ApiResponse } from "../../facts/transcript.js";
import type { AgentFiles } from "../dedupe/index.js";

/** Whether a session's transcripts launch a subagent whose own was not read. */
export function missesAgentFile(
  responses: readonly ApiResponse[],
  workflowAgents: readonly string[],
  { read, byLaunch }: AgentFiles,
): boolean {
  const unclaimed = new Set<string>();
  let hasNameless = false;
  const launched: (string | undefined)[] = [];
  for (const { inTranscript, source, agentId, copied, tools } of responses) {
    if (!inTranscript || copied) continue;
    if (agentId !== null) unclaimed.add(agentId);
    // The oldest transcripts hold their subagents' lines, with no id.
    else hasNameless ||= source === null;
    for (const call of tools ?? []) {
      const id = call.launched ?? byLaunch.get(call.id);
      if (id !== false && (id !== undefined || runsAgents(call.name))) launched.push(id);
    }
  }
  if (workflowAgents.some((id) => !read.has(id))) return true;
  for (const id of launched) unclaimed.delete(id ?? "");
  // Where nothing names a launch's subagent, any other will do.
  const unnamed = launched.filter((id) => id === undefined).length;
  return (unnamed > unclaimed.size && !hasNameless) || launched.some((id) => id !== undefined && !read.has(id));
}
