/** A `user` line without a tool result: a prompt, or one of the many things that the client sends in the user's name. */

import { AGENT_MESSAGE, COMMAND_OUTPUT, IMAGE, NOTE, PDF, TASK, TASK_NOTIFICATION } from "../../claude/attachments.js";
import { type SeenItem, seenItem } from "../../facts/detail.js";
import { asName, asObject, asObjects, asTime, type Json } from "../../facts/values.js";
import { detached } from "../../util/strings.js";
import { contentBytes, hasToolResult, textOf, UNSIZED_BLOCKS } from "./content.js";

const HEAD_CHARS = 1000;
const FIRST_WORDS = /^.{1,80}(?= |$)|^.{80}/u;
const TASK_REPORT = /^\s*<task-notification>(?:\s*<task-id>([^<]{1,64})<)?/;
const TEAMMATE_MESSAGE = /^(?:[^\n]{0,80}:\n)?<teammate-message (?:teammate_id="([^"]{1,64})")?/;
const COMMAND = /^\s*(?:<command-message>[^<]*<\/command-message>\s*)?<command-name>\/?([^<]{1,200})</;
const COMMAND_ARGUMENTS = /<command-args>([^<]*)/;
const PRINTED = /^\s*<(?:local-command-std|bash-)/;
const NOTICE = /^\s*(?:<local-command-caveat>|\[Request interrupted)/;
/** Editors and the client put these before what the user typed. */
const PREFACE = /^\s*(?:<(system-reminder|ide_\w+)>[\s\S]*?<\/\1>\s*)+/;

/** The name of the slash command that this text calls. */
export function commandIn(content: unknown): string | null {
  const name = COMMAND.exec(textOf(content).slice(0, HEAD_CHARS))?.[1];
  return name === undefined ? null : detached(name);
}

/** The line holds a message that came while the thread worked. */
export function isQueued(record: Json): boolean {
  return asObject(record.attachment)?.type === "queued_command";
}

/** Whether a line gives the main thread a prompt of the user's, also one that was typed while it worked. */
export function isUsersPrompt(record: Json): boolean {
  const queued = isQueued(record) ? (record.attachment as Json) : null;
  if (!queued && record.type !== "user") return false;
  const content = queued ? queued.prompt : asObject(record.message)?.content;
  if (hasToolResult(content)) return false;
  return notTyped(textOf(content), 0, queued ? withQueued(record, queued) : record) === null;
}

/** The text comes first, and then each image or PDF. */
export function itemsOfMessage(content: unknown, record: Json, line = lineIdOf(record)): SeenItem[] {
  const files = asObjects(content).flatMap(({ type }): SeenItem[] => {
    const size = UNSIZED_BLOCKS.get(type);
    return size ? [{ ...seenItem("attachment", type === "image" ? IMAGE : PDF, 0), ...size }] : [];
  });
  const [text, bytes] = [textOf(content), contentBytes(content)];
  const typed = (): SeenItem => ({
    ...seenItem("prompt", null, bytes, firstWords(text)),
    line,
    asked: { time: asTime(record.timestamp) },
  });
  return [notTyped(text, bytes, record) ?? typed(), ...files];
}

/** A line without an id of its own goes by its time. */
export function lineIdOf({ uuid, timestamp }: Json): string | null {
  return asName(uuid) ?? asName(timestamp);
}

/** Of a line that the user typed. Undefined for any other. */
export function firstWordsOf(record: Json): string | null | undefined {
  if (record.subtype === "local_command") return firstWords(textOf(record.content));
  if (!isUsersPrompt(record)) return undefined;
  return firstWords(textOf(isQueued(record) ? (record.attachment as Json).prompt : asObject(record.message)?.content));
}

/** What a queued message says of itself outranks its line. */
export function withQueued(record: Json, queued: Json): Json {
  return { ...record, ...Object.fromEntries(Object.entries(queued).filter(([, value]) => value !== undefined)) };
}

/** Null for a prompt that the user gave the main thread. */
function notTyped(text: string, bytes: number, record: Json): SeenItem | null {
  const head = text.slice(0, HEAD_CHARS);
  const origin = asName(asObject(record.origin)?.kind) ?? "human";
  const [report, message] = [TASK_REPORT.exec(head), TEAMMATE_MESSAGE.exec(head)];
  const sender = report?.[1] ?? message?.[1];
  const agentId = sender ? detached(sender) : null;
  if (record.isCompactSummary === true) return seenItem("compaction-summary", null, bytes);
  if (report || origin === "task-notification") return { ...seenItem("prompt", TASK_NOTIFICATION, bytes), agentId };
  if (message || origin !== "human") return { ...seenItem("prompt", AGENT_MESSAGE, bytes), agentId };
  if (PRINTED.test(head)) return seenItem("attachment", COMMAND_OUTPUT, bytes);
  if (record.isMeta === true || NOTICE.test(head)) return seenItem("attachment", NOTE, bytes);
  if (record.isSidechain === true || record.agentId !== undefined) return seenItem("prompt", TASK, bytes);
  return null;
}

function firstWords(text: string): string | null {
  const head = text.replace(PREFACE, "").trimStart().slice(0, HEAD_CHARS);
  const command = commandIn(head);
  const typed = command === null ? head : `/${command} ${COMMAND_ARGUMENTS.exec(head)?.[1] ?? ""}`;
  const line = typed.replace(/\s+/g, " ").trim();
  const words = FIRST_WORDS.exec(line)?.[0];
  return words === undefined ? null : detached(words.length < line.length ? `${words}…` : words);
}
