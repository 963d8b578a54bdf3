/** Notes on each call that launches a subagent what came of it, so that a missing transcript shows. */

import { runsAgents } from "../../claude/tool-names.js";
import type { ApiResponse, ToolCall } from "../../facts/transcript.js";
import { asName, asObject, asObjects, type Json } from "../../facts/values.js";

export class Launches {
  private readonly open = new Map<unknown, ToolCall>();

  takeReply({ tools }: ApiResponse, isNew: boolean): void {
    if (isNew && this.open.size > 0) this.open.clear();
    // A skill can run in a subagent too.
    for (const call of tools ?? []) if (runsAgents(call.name) || call.name === "Skill") this.open.set(call.id, call);
  }

  takeUser({ message, toolUseResult }: Json): void {
    if (this.open.size === 0) return;
    for (const block of asObjects(asObject(message)?.content)) {
      const call = this.open.get(block.tool_use_id);
      const launched = block.is_error !== true && asName(asObject(toolUseResult)?.agentId);
      if (call && launched !== null) call.launched = launched;
      this.open.delete(block.tool_use_id);
    }
  }
}
