/** What entered a thread's context with each request. Read only for `context` and the HTML report. */

import { STARTUP_PARTS } from "../claude/attachments.js";

export const ITEM_KINDS = [
  "startup",
  "earlier-conversation",
  "tool-definitions",
  "skill",
  "hook",
  "compaction-summary",
  "prompt",
  "attachment",
  "result",
  "tool-input",
  "reply",
  "thinking",
  "unexplained",
] as const;
export type ItemKind = (typeof ITEM_KINDS)[number];

/** As `mostTokens`, for what can be of any size. Facts travel as JSON, which has no infinity. */
export const ANY_SIZE = 1e7;

/** One thing that the inputs show entering a context. The ledger makes an `Item` of it, with a size from the billed tokens. */
export interface SeenItem {
  kind: ItemKind;
  /** Set where several requests list it: on sibling branches, or on both sides of a compaction. */
  sharedId: string | null;
  /** The client's word for it: the tool, the attachment's type, the hook's event. */
  type: string | null;
  /** The user's text: a file, a command, a skill's name. A prompt's first words only if they are asked for. */
  target: string | null;
  /** Of a prompt: the id of its line, by which a report can look up its first words. */
  line: string | null;
  /** Of its text, in UTF-8. */
  bytes: number;
  /** What it usually holds beyond that text, such as an image. */
  usualTokens: number;
  /** The most that this can be. */
  mostTokens: number;
  /** The subagent that it launched or that it comes from. */
  agentId: string | null;
  /** For a prompt that the user gave the main thread. */
  asked: { time: number | null } | null;
  spilledChars: number | null;
  onlyRead: boolean;
  /** The call asked for a part only: a range of a file, or some lines of a command's output. */
  isLimited: boolean;
  /** It ran several commands, so its first is not to blame for its output. */
  isCompound: boolean;
  file: FileAccess | null;
}

export type FileAccess =
  | { action: "read"; path: string; lines: number; totalLines: number | null; whole: boolean; fingerprint: string }
  | { action: "edit"; path: string; lines: number; fileLines: number | null; lineBytes: number | null }
  | { action: "write"; path: string };

/** A response's place in its thread's context. */
export interface RequestDetail {
  /** What came between the response that it continues and its own request. Null without a transcript. */
  incoming: SeenItem[] | null;
  /** Its own thinking, text and tool input. */
  reply: SeenItem[];
  thinkingTokens: number | null;
  /** The results of its calls that are in no other response's `incoming`. */
  leftOver: SeenItem[];
}

export function detailOf(step: { detail: RequestDetail | null }): RequestDetail {
  step.detail ??= { incoming: null, reply: [], thinkingTokens: null, leftOver: [] };
  return step.detail;
}

export function seenItem(kind: ItemKind, type: string | null, bytes: number, target: string | null = null): SeenItem {
  return {
    kind,
    sharedId: null,
    type,
    target,
    line: null,
    bytes,
    usualTokens: 0,
    mostTokens: 0,
    agentId: null,
    asked: null,
    spilledChars: null,
    onlyRead: false,
    isLimited: false,
    isCompound: false,
    file: null,
  };
}

/** Something whose size no length shows. It takes the growth that the text around it leaves. */
export function unsizedItem(kind: ItemKind, type: string | null, target: string | null = null): SeenItem {
  const item = seenItem(kind, type, 0, target);
  item.mostTokens = ANY_SIZE;
  return item;
}

export function nameOf({ type, target }: Pick<SeenItem, "type" | "target">): string | null {
  return type !== null && target !== null ? `${type} ${target}` : (type ?? target);
}

/** Before a thread's first response, this shows that the thread began earlier than its file does. */
export function isOfEarlierConversation({ kind, type }: Pick<SeenItem, "kind" | "type">): boolean {
  return kind === "result" || kind === "compaction-summary" || type === STARTUP_PARTS.earlier;
}
