import { assistant, entry, jsonl } from "./builders.js";
import { json, scratch } from "./cli.js";

/** Text of that many tokens, at four bytes each. */
export const words = (tokens) => "abc ".repeat(tokens);
export const call = (id, name, input = {}) => ({ type: "tool_use", id, name, input });

/**
 * Writes a transcript line by line. Each line's parent is the one before, unless `from` names another, and each
 * request reads from the cache what its predecessor held.
 */
export class Chat {
  records = [];
  /** The prompt and the output of the latest reply on the way to each line. */
  #sizes = new Map([[null, { prompt: 0, output: 0 }]]);
  #last = null;
  #second;

  constructor({ name = "main", second = 0, ...common } = {}) {
    Object.assign(this, { name, common });
    this.#second = second;
  }

  get last() {
    return this.#last;
  }

  from(uuid) {
    this.#last = uuid;
    return this;
  }

  line(type, more) {
    return this.#add(entry(type, ++this.#second, { ...this.common, ...more }), this.#sizes.get(this.#last));
  }

  user(content, more = {}) {
    return this.line("user", { message: { role: "user", content }, ...more });
  }

  result(id, content, more = {}) {
    return this.user([{ type: "tool_result", tool_use_id: id, content }], more);
  }

  attach(attachment) {
    return this.line("attachment", { attachment });
  }

  compact(metadata = {}) {
    const boundary = { subtype: "compact_boundary", parentUuid: null, logicalParentUuid: this.#last };
    this.line("system", { ...boundary, compactMetadata: { trigger: "manual", ...metadata } });
    this.#sizes.set(this.#last, { prompt: 0, output: 0 });
    return this;
  }

  /** `added` is what its prompt holds beyond the previous prompt and reply. */
  reply(added, content = [{ type: "text", text: "ok" }], { output = 100, usage = {}, miss, ...more } = {}) {
    const before = this.#sizes.get(this.#last);
    const prompt = before.prompt + before.output + added;
    const read = Math.min(before.prompt, prompt);
    const tokens = { read, write: prompt - read, output, ...usage };
    const options = { second: ++this.#second, content, ...this.common, ...more };
    const record = assistant(`${this.name}_${this.records.length}`, tokens, options);
    if (miss) record.message.diagnostics = { cache_miss_reason: { type: miss } };
    return this.#add(record, { prompt, output });
  }

  /** A prompt and the first reply: a start-up of 20,000 tokens. */
  start(content = undefined, options = {}) {
    return this.user("go").reply(20_000, content, options);
  }

  #add(record, size) {
    const uuid = `${this.name}-${this.records.length}`;
    this.records.push({ ...record, uuid, parentUuid: record.logicalParentUuid ? null : this.#last });
    this.#sizes.set(uuid, size);
    this.#last = uuid;
    return this;
  }
}

export const folderOf = (...chats) =>
  scratch(Object.fromEntries(chats.map((chat, index) => [`${index}.jsonl`, jsonl(chat.records ?? chat)])));

export const contextOf = (...chats) => json(["context", folderOf(...chats)]);
export const sessionOf = async (...chats) => (await contextOf(...chats)).sessions[0];
export const total = (rows, field = "costUsd") => rows.reduce((sum, row) => sum + (row[field] ?? 0), 0);
export const ofKind = ({ items }, kind) => items.filter((item) => item.kind === kind);
export const tokensOf = (session, kind) => total(ofKind(session, kind), "addedTokens");
