import { asObject, asObjects, type Json } from "../../facts/values.js";
import { hasToolResult, textOf } from "./content.js";

/** A subagent's work can end with a call of one of these. */
const CLOSING_TOOLS = new Set<unknown>(["StructuredOutput", "SendMessage", "SubagentHandback"]);

/** Whether a subagent's lines stop in the middle of its work. */
export class AgentEnding {
  isOpen = false;
  /** The session and the time of the line that gave it its task. */
  task: Json | null = null;
  private hasClosed = false;
  private replyId: unknown;

  take(record: Json): void {
    const message = asObject(record.message);
    if (record.isSidechain !== true || !message) return;
    if (record.type === "user") {
      if (hasToolResult(message.content)) return;
      if (textOf(message.content).startsWith("[Request interrupted")) this.isOpen = false;
      else if (!record.parentUuid)
        [this.isOpen, this.task] = [true, { sessionId: record.sessionId, timestamp: record.timestamp }];
      return;
    }
    const calls = asObjects(message.content).filter(({ type }) => type === "tool_use");
    if (message.id !== this.replyId) [this.replyId, this.hasClosed] = [message.id, false];
    this.hasClosed ||= calls.some(({ name }) => CLOSING_TOOLS.has(name));
    this.isOpen = !this.hasClosed && (calls.length > 0 || message.stop_reason === "tool_use");
  }
}
