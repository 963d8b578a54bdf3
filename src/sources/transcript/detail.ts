import { type Addition, detailOf, newAddition } from "../../facts/detail.js";
import type { ApiResponse } from "../../facts/transcript.js";
import { asCount, asName, asObject, asObjects, type Json, MAX_TOTAL_TOKENS } from "../../facts/values.js";
import { detached, type Interner } from "../../util/strings.js";
import { contentChars, textOf } from "./content.js";
import { type Call, describeCall, fileAccess } from "./file-access.js";
import { toolUses } from "./messages.js";
import { renderedChars, StartupCollector } from "./startup.js";

const MCP_SPILL = /^Error: result \(([\d,]+) characters/;
const SPILL_NOTICE = /^<persisted-output>\s*[^(\n]*\(([\d.]+)\s?([KM]?)B\)/;
const AGENT_REPORT = /^\s*<task-notification>\s*<task-id>([^<]{1,64})</;
/** Smaller attachments are reminders, which count with the result that they came with. */
const LARGE_ATTACHMENT_CHARS = 2000;

/** Measures what each line added to its thread's context. It keeps sizes, names and paths, never content. */
export class DetailCollector {
  private readonly calls = new Map<string, Call & { response: ApiResponse }>();
  private readonly seenEntries = new Set<unknown>();
  private readonly startup = new StartupCollector();
  /** False until a thread's first response, and again when another thread begins in the same file. */
  private hasStarted = false;

  constructor(private readonly intern: Interner) {}

  /** True if a line of this type need not be parsed. */
  takeHead(type: string, bytes: Buffer, start: number, end: number): boolean {
    if (type === "api-request-shape")
      return this.hasStarted || this.startup.addKnownShape(bytes.toString("latin1", start, Math.min(end, start + 256)));
    if (type === "api-request-blob") return this.hasStarted;
    return type !== "user" && (!type.startsWith("attachment:") || type === "attachment:prompt_snapshot");
  }

  takeReply(response: ApiResponse, record: Json, message: Json, isFirstOfThread: boolean): void {
    this.hasStarted = true;
    if (this.isRepeat(record)) return;
    const detail = detailOf(response);
    if (isFirstOfThread) Object.assign(detail, this.startup.take());
    detail.replyChars += contentChars(message.content);
    for (const block of toolUses(message)) {
      const id = asName(block.id);
      const call = describeCall(
        this.intern(asName(block.name) ?? "unknown"),
        asObject(block.input),
        asName(record.cwd),
      );
      if (id) this.calls.set(id, { ...call, response });
    }
  }

  /** `previous` is the latest response of the line's thread. */
  take(record: Json, previous: ApiResponse | null): void {
    if (record.type === "api-request-shape" || record.type === "api-request-blob") {
      if (!this.hasStarted) this.startup.add(record);
    } else if (
      record.type !== "user" &&
      (record.type !== "attachment" || asObject(record.attachment)?.type === "prompt_snapshot")
    )
      return;
    else if (!previous) {
      this.hasStarted = false;
      this.startup.add(record);
    } else if (this.isRepeat(record)) return;
    else if (record.type === "user") this.takeUser(record, previous);
    else this.takeAttachment(record, previous);
  }

  private isRepeat({ uuid }: Json): boolean {
    if (typeof uuid !== "string") return false;
    return this.seenEntries.size === this.seenEntries.add(uuid).size;
  }

  private takeUser(record: Json, previous: ApiResponse): void {
    const content = asObject(record.message)?.content;
    const results = asObjects(content).filter((block) => block.type === "tool_result");
    if (results.length === 0) detailOf(previous).additions.push(message(textOf(content), contentChars(content)));
    for (const block of results)
      this.takeResult(block, results.length === 1 ? asObject(record.toolUseResult) : null, previous);
  }

  private takeAttachment(record: Json, previous: ApiResponse): void {
    const attachment = asObject(record.attachment);
    const queued = attachment?.type === "queued_command" ? textOf(attachment.prompt) : "";
    const chars = queued.length || renderedChars(record);
    if (queued || chars > LARGE_ATTACHMENT_CHARS) detailOf(previous).additions.push(message(queued, chars));
  }

  private takeResult(block: Json, outcome: Json | null, previous: ApiResponse): void {
    const id = asName(block.tool_use_id) ?? "";
    const call = this.calls.get(id);
    this.calls.delete(id);
    const text = textOf(block.content);
    const spilledChars = asCount(outcome?.persistedOutputSize, MAX_TOTAL_TOKENS) ?? spilledSize(text);
    detailOf(call?.response ?? previous).additions.push({
      kind: "result",
      // What the model saw: for a spilled output that is the preview, however much `toolUseResult` holds.
      chars: contentChars(block.content),
      tool: call?.tool ?? "unknown",
      target: this.intern(call?.target ?? null),
      agentId: asName(outcome?.agentId),
      spilledChars,
      onlyRead: call?.onlyRead ?? false,
      file: call && block.is_error !== true && spilledChars === null ? fileAccess(call, text, outcome) : null,
    });
  }
}

function message(text: string, chars: number): Addition {
  const reporter = AGENT_REPORT.exec(text.slice(0, 200))?.[1];
  const agentId = reporter ? detached(reporter) : null;
  return { ...newAddition(agentId ? "report" : "prompt", chars), agentId };
}

function spilledSize(text: string): number | null {
  const head = text.slice(0, 200);
  const exact = MCP_SPILL.exec(head)?.[1];
  if (exact) return asCount(exact.replaceAll(",", ""), MAX_TOTAL_TOKENS);
  const [, size, unit] = SPILL_NOTICE.exec(head) ?? [];
  return size
    ? asCount(Math.round(Number(size) * (unit === "M" ? 1024 ** 2 : unit === "K" ? 1024 : 1)), MAX_TOTAL_TOKENS)
    : null;
}
