import { COMMAND_OUTPUT, NOTE, STARTUP_PARTS } from "../../claude/attachments.js";
import { nameInAgentId } from "../../claude/query-source.js";
import { detailOf, type SeenItem, seenItem, unsizedItem } from "../../facts/detail.js";
import type { ApiResponse } from "../../facts/transcript.js";
import { asCount, asName, asObject, asObjects, type Json } from "../../facts/values.js";
import type { Interner } from "../../util/strings.js";
import type { KeptText } from "../reader.js";
import { itemsOfAttachment } from "./attachments.js";
import { contentBytes, isMeasuredWhole, jsonBytes } from "./content.js";
import { type Call, describeCall } from "./file-access.js";
import { IncomingLines, type SentLine } from "./incoming.js";
import { knownShape, shapeOf } from "./request-shape.js";
import { itemsOfResult } from "./tool-results.js";
import type { ConversationTree, Place } from "./tree.js";
import { commandIn, itemsOfMessage } from "./user-messages.js";

interface Result {
  line: SentLine;
  block: Json;
  outcome: Json | null;
}

type Identity = Pick<SeenItem, "kind" | "type" | "target" | "line">;

export const FORK_MARK = "fork-context-ref";
const SHAPE = "api-request-shape";
const REPLY_BLOCKS = new Set<unknown>(["thinking", "redacted_thinking", "tool_use"]);
const USERS_BLOCKS = new Set<unknown>(["tool_result"]);
const EARLIER_CONVERSATION = seenItem("startup", STARTUP_PARTS.earlier, 0);
const MORE_OUTPUT: Identity = { kind: "attachment", type: COMMAND_OUTPUT, target: null, line: null };
const bodyOf = (skill: string | null): Identity | null =>
  skill === null ? null : { kind: "skill", type: null, target: skill, line: null };

/** Measures what each line added to its thread's context. It keeps sizes, names and paths, and the text that is asked for. */
export class DetailCollector {
  private readonly lines: IncomingLines;
  private readonly calls = new Map<string, Call & { response: ApiResponse }>();
  /** By their call's id. A result can be written before its call. */
  private readonly early = new Map<string, Result>();
  /** What a thread's first request holds beside its lines. */
  private readonly openings = new Map<ApiResponse, SeenItem[]>();
  /** By name, which is all that a teammate's messages give. */
  private readonly agentIds = new Map<string | null, string>();
  private shape: SeenItem[] = [];
  /** False until a thread's first response, and again when another thread begins in the same file. */
  private hasStarted = false;
  /** The thread goes on from lines that are not in this file. */
  private startsLate = false;
  /** What a line in the user's name is if it comes next: the body of a skill or command, or more of its output. */
  private expected: Identity | null = null;

  constructor(
    private readonly tree: ConversationTree,
    private readonly intern: Interner,
    private readonly text: KeptText,
  ) {
    this.lines = new IncomingLines(tree);
  }

  needsWholeLine(record: Json): boolean {
    if (record.type === SHAPE) return !this.hasStarted && !knownShape(record);
    const known = record.type === "assistant" ? REPLY_BLOCKS : USERS_BLOCKS;
    const isOfUnknownKind = (block: Json): boolean => !known.has(block.type) && isMeasuredWhole(block);
    return asObjects(asObject(record.message)?.content).some(isOfUnknownKind);
  }

  takeReply(response: ApiResponse, record: Json, message: Json, thread: string): void {
    if (!this.hasStarted) this.openings.set(response, this.startsLate ? [EARLIER_CONVERSATION] : this.shape);
    this.startsLate = false;
    this.hasStarted = true;
    this.shape = [];
    this.expected = null;
    const detail = detailOf(response);
    const counted = asCount(asObject(asObject(message.usage)?.output_tokens_details)?.thinking_tokens);
    if (counted) detail.thinkingTokens = Math.max(counted, detail.thinkingTokens ?? 0);
    const blocks = typeof message.content === "string" ? [{ text: message.content }] : asObjects(message.content);
    const items = blocks.map((block) => this.takeBlock(block, response, asName(record.cwd)));
    for (const item of items) detail.reply.push(item);
    this.lines.addReply(response, { uuid: asName(record.uuid), items, owner: null }, thread);
  }

  /** Any other line that is not a repeat. */
  take(record: Json, thread: string, threadHasResponse: boolean): void {
    const uuid = asName(record.uuid);
    const add = (items: SeenItem[]): void => this.lines.add({ uuid, items, owner: undefined }, thread);
    if (record.type === "user") {
      this.hasStarted &&= threadHasResponse;
      this.startsLate ||=
        !this.hasStarted && typeof record.parentUuid === "string" && !this.tree.has(record.parentUuid);
      this.takeUser(record, thread);
    } else if (record.type === "attachment") add(this.kept(itemsOfAttachment(record)));
    else if (record.type === FORK_MARK) this.startsLate = true;
    else if (record.type === SHAPE && !this.hasStarted) this.shape = knownShape(record) ?? shapeOf(record);
    else if (record.subtype === "local_command" && record.isDisplayOnly !== true) {
      // The client runs such a command itself, so it starts no request.
      const [text] = this.kept(itemsOfMessage(record.content, record)) as [SeenItem];
      add([{ ...text, asked: null, ...(commandIn(record.content) === null && MORE_OUTPUT) }]);
      this.expected = MORE_OUTPUT;
    } else if (record.subtype === "compact_boundary") {
      const kept = asObject(asObject(record.compactMetadata)?.preservedMessages)?.uuids;
      const preserved = Array.isArray(kept) ? kept.flatMap((id) => asName(id) ?? []) : [];
      this.lines.add({ uuid, items: [], owner: uuid, preserved }, thread);
    }
  }

  /** Once the file is read, this links its responses. */
  finish(responseLists: ApiResponse[][]): void {
    for (const result of this.early.values()) this.resolve(result, undefined);
    const place = (response: ApiResponse, at: Place): void => {
      detailOf(response).incoming = [...(this.openings.get(response) ?? []), ...this.lines.before(response, at)];
    };
    for (const responses of responseLists) this.tree.link(responses, place);
    this.lines.keepLeftOvers();
  }

  private kept(items: SeenItem[]): SeenItem[] {
    if (this.text === "none") for (const each of items) if (each.kind === "prompt") each.target = null;
    return items;
  }

  private takeBlock(block: Json, response: ApiResponse, cwd: string | null): SeenItem {
    if (block.type === "thinking" || block.type === "redacted_thinking")
      return block.thinking ? seenItem("thinking", null, contentBytes(block.thinking)) : unsizedItem("thinking", null);
    if (block.type !== "tool_use") return seenItem("reply", null, contentBytes([block]));
    const tool = this.intern(asName(block.name) ?? "unknown");
    // A spread that adds a field would give each call a layout of its own, and slow all that read them.
    const call = Object.assign(describeCall(tool, asObject(block.input), cwd, this.text === "all"), { response });
    const id = asName(block.id) ?? "";
    const early = this.early.get(id);
    this.calls.set(id, call);
    if (early) this.resolve(early, call);
    this.early.delete(id);
    return seenItem("tool-input", call.tool, jsonBytes(block.input), call.target);
  }

  private takeUser(record: Json, thread: string): void {
    const content = asObject(record.message)?.content;
    const blocks = asObjects(content);
    const results = blocks.filter(({ type }) => type === "tool_result");
    const line: SentLine = { uuid: asName(record.uuid), items: [], owner: undefined };
    this.lines.add(line, thread);
    for (const block of results) {
      const result = { line, block, outcome: results.length === 1 ? asObject(record.toolUseResult) : null };
      const id = asName(block.tool_use_id) ?? "";
      const call = this.calls.get(id);
      if (call || this.early.has(id)) this.resolve(result, call);
      else this.early.set(id, result);
    }
    if (results.length === 0) this.takeMessage(line, content, record);
    else if (results.length < blocks.length) {
      const rest = blocks.filter(({ type }) => type !== "tool_result");
      line.items = line.items.concat(itemsOfMessage(rest, { ...record, isMeta: true }));
    }
  }

  private takeMessage(line: SentLine, content: unknown, record: Json): void {
    line.items = this.kept(itemsOfMessage(content, record));
    const text = line.items[0] as SeenItem;
    const source = this.calls.get(asName(record.sourceToolUseID) ?? "");
    const expected = source ? bodyOf(source.tool === "Skill" ? source.target : null) : this.expected;
    this.expected = text.type === COMMAND_OUTPUT ? MORE_OUTPUT : bodyOf(commandIn(content));
    if (record.isMeta === true && text.type === NOTE && text.bytes > 0) Object.assign(text, expected);
    if (text.kind === "prompt") line.owner = null;
    text.agentId = this.agentIds.get(text.agentId) ?? text.agentId;
  }

  private resolve({ line, block, outcome }: Result, call: (Call & { response: ApiResponse }) | undefined): void {
    for (const item of itemsOfResult(block, outcome, call)) line.items.push(item);
    line.owner ??= call?.response;
    const agentId = asName(outcome?.agentId);
    if (agentId) this.agentIds.set(nameInAgentId(agentId) ?? agentId, agentId);
    this.expected = bodyOf(call?.tool === "Skill" && block.is_error !== true ? call.target : null);
  }
}
