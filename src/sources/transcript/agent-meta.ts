import { basename } from "node:path";
import type { Facts } from "../../facts/input.js";
import type { AgentMeta } from "../../facts/transcript.js";
import { asName, type Json } from "../../facts/values.js";
import type { RecordHandler } from "../io/json-records.js";
import type { ReadContext } from "../reader.js";

/** Reads `agent-<id>.meta.json`. Only its name says which agent it describes. */
export class AgentMetaHandler implements RecordHandler {
  private meta: AgentMeta | null = null;
  private recognised = false;

  constructor(private readonly context: ReadContext) {}

  take(record: Json): void {
    const type = asName(record.agentType);
    const agentId = /^agent-([^.]+)\.meta\b/.exec(basename(this.context.path))?.[1];
    this.recognised ||= type !== null;
    if (type && agentId)
      this.meta = {
        agentId,
        type,
        toolUseId: asName(record.toolUseId),
        foreground: record.requestShape === "foreground",
        builtIn: typeof record.isBuiltIn === "boolean" ? record.isBuiltIn : null,
      };
  }

  finish(): Facts | null {
    return this.recognised ? { kind: "agent-meta", meta: this.meta } : null;
  }
}
