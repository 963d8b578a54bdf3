import { mcpServerOf } from "../../claude/tool-names.js";
import type { StartupPart, StepDetail } from "../../facts/detail.js";
import { asName, asObject, asObjects, type Json } from "../../facts/values.js";
import { sum } from "../../util/collections.js";
import { contentChars, jsonChars } from "./content.js";

const ATTACHMENT_PARTS = new Map([
  ["skill_listing", "skills"],
  ["agent_listing_delta", "agent list"],
  ["deferred_tools_delta", "deferred tool names"],
  ["mcp_instructions_delta", "MCP instructions"],
]);

/** Sessions with the same tools and system prompt share a shape, which is 40 KB to parse. */
const shapesByHash = new Map<string, StartupPart[]>();
const MOST_SHAPES = 1000;

export function renderedChars(record: Json): number {
  return sum(asObjects(record.rendered), (block) => jsonChars(block.content));
}

/** Sizes the parts of a thread's first prompt from the records that come before its first response. */
export class StartupCollector {
  private shape: StartupPart[] = [];
  private attached: StartupPart[] = [];
  private blobChars = 0;
  private otherChars = 0;
  private startsLate = false;

  add(record: Json): void {
    if (record.type === "api-request-shape") this.addShape(asName(record.shapeHash), asObject(record.shape) ?? {});
    else if (record.type === "api-request-blob") this.blobChars += jsonChars(record.message);
    else if (record.type === "user") this.addMessage(asObject(record.message)?.content);
    else this.addAttachment(asObject(record.attachment) ?? {}, renderedChars(record));
  }

  /** From the head of a line; false if its shape has not been seen. */
  addKnownShape(head: string): boolean {
    const known = shapesByHash.get(/^\{(?:"\w+":"[\w-]*",)*?"shapeHash":"(\w+)"/.exec(head)?.[1] ?? "");
    if (known) this.shape = known;
    return known !== undefined;
  }

  private addShape(hash: string | null, shape: Json): void {
    this.shape = shapeParts(shape);
    if (hash?.length === 64 && shapesByHash.size < MOST_SHAPES) shapesByHash.set(hash, this.shape);
  }

  private addMessage(content: unknown): void {
    this.otherChars += contentChars(content);
    this.startsLate ||= asObjects(content).some((block) => block.type === "tool_result");
  }

  take(): Pick<StepDetail, "startup" | "startsLate"> {
    const { startsLate } = this;
    const startup = this.takeParts();
    this.startsLate = false;
    return startsLate ? { startup: null, startsLate } : { startup };
  }

  /** Null where the transcript records neither the request's shape nor any rendered attachment. */
  private takeParts(): StartupPart[] | null {
    const named = [...this.shape, ...this.attached];
    const rest = this.blobChars > 0 ? this.blobChars - sum(this.attached, (part) => part.chars) : this.otherChars;
    this.shape = [];
    this.attached = [];
    this.blobChars = 0;
    this.otherChars = 0;
    if (named.length === 0) return null;
    return [...named, { name: "first prompt and environment", target: null, chars: rest }].filter(
      (part) => part.chars > 0,
    );
  }

  private addAttachment(attachment: Json, chars: number): void {
    if (chars === 0) return;
    const name = ATTACHMENT_PARTS.get(asName(attachment.type) ?? "");
    const files = attachment.type === "instructions" ? asObjects(attachment.files) : [];
    const fileChars = sum(files, (file) => contentChars(file.content)) || 1;
    for (const file of files) {
      this.attached.push({
        name: "memory file",
        target: asName(file.path),
        chars: (chars * contentChars(file.content)) / fileChars,
      });
    }
    if (name) this.attached.push({ name, target: null, chars });
    else if (files.length === 0) this.otherChars += chars;
  }
}

function shapeParts(shape: Json): StartupPart[] {
  const byServer = new Map<string | null, number>();
  // A deferred tool is listed here, but only its name is in the prompt.
  for (const tool of asObjects(shape.tools).filter((each) => each.defer_loading !== true)) {
    const server = mcpServerOf(asName(tool.name) ?? "");
    byServer.set(server, (byServer.get(server) ?? 0) + jsonChars(tool) + 1);
  }
  const tools = [...byServer].map(([server, chars]) => ({
    name: server === null ? "tool definitions" : `MCP server ${server}`,
    target: null,
    chars,
  }));
  return [...tools, { name: "system prompt", target: null, chars: jsonChars(shape.system) }];
}
