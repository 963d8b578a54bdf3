/** Tells a line's type from its first bytes, so that the many long lines without usage are never decoded. */
import { COMMA, closingQuote, OPEN_BRACE, QUOTE } from "../../util/json-shape.js";

const HEAD_BYTES = 1024;
const TAIL_BYTES = 640;
/** No response is shorter, so no shorter line can end in one. */
const SHORTEST_RESPONSE = 300;
const COLON = 0x3a;
const BACKSLASH = 0x5c;
const TYPE_KEY = Buffer.from('"type":"');
const ATTACHMENT_KEY = Buffer.from('"attachment":{"type":"');
const ASSISTANT = Buffer.from('"type":"assistant"');
/** Horspool's table: how far the search may move on, by the last byte of its window. */
const SHIFTS = Uint8Array.from(
  { length: 256 },
  (_, byte) => ASSISTANT.length - 1 - ASSISTANT.lastIndexOf(byte, ASSISTANT.length - 2),
);
const PLAIN_VALUES = ["null,", "true,", "false,"].map((text) => Buffer.from(text));

function startsWith(bytes: Buffer, at: number, text: Buffer): boolean {
  for (let index = 0; index < text.length; index++) if (bytes[at + index] !== text[index]) return false;
  return true;
}

/** Types by a hash of their bytes, since making a string for each line would cost more than the rest of the check. */
const knownTypes = new Map<number, { bytes: Buffer; name: string }>();

function typeAt(bytes: Buffer, start: number, end: number, prefix: string): string | null {
  let hash = prefix.length;
  let at = start;
  for (; at < end && bytes[at] !== QUOTE; at++) hash = (hash * 31 + (bytes[at] as number)) & 0x3fffffff;
  const known = knownTypes.get(hash);
  if (known && known.bytes.length === at - start && startsWith(bytes, start, known.bytes)) return known.name;
  const type = bytes.toString("latin1", start, at);
  if (at === end || !/^[\w-]+$/.test(type)) return null;
  if (knownTypes.size < 1000) knownTypes.set(hash, { bytes: Buffer.from(type), name: prefix + type });
  return prefix + type;
}

/**
 * The type that the line's first keys prove, as `user` or `attachment:date`. Null if anything but a key with a plain
 * value comes before it, or the line is not compact JSON.
 */
export function provenType(bytes: Buffer, start: number, lineEnd: number): string | null {
  const end = Math.min(lineEnd, start + HEAD_BYTES);
  for (let at = bytes[start] === OPEN_BRACE ? start + 1 : end; at < end && bytes[at] === QUOTE; ) {
    if (startsWith(bytes, at, TYPE_KEY)) return typeAt(bytes, at + TYPE_KEY.length, end, "");
    if (startsWith(bytes, at, ATTACHMENT_KEY)) return typeAt(bytes, at + ATTACHMENT_KEY.length, end, "attachment:");
    at = closingQuote(bytes, at, end) + 2;
    if (bytes[at - 1] !== COLON) return null;
    if (bytes[at] === QUOTE) at = closingQuote(bytes, at, end) + 2;
    else at += plainValueLength(bytes, at);
    if (bytes[at - 1] !== COMMA) return null;
  }
  return null;
}

function plainValueLength(bytes: Buffer, at: number): number {
  for (const value of PLAIN_VALUES) if (startsWith(bytes, at, value)) return value.length;
  return 0;
}

/** After a crash, the next response can be appended to a cut line. Such a line must be counted as damaged. */
export function endsLikeResponse(bytes: Buffer, start: number, end: number): boolean {
  if (end - start < SHORTEST_RESPONSE) return false;
  const last = ASSISTANT.length - 1;
  for (
    let at = Math.max(start, end - TAIL_BYTES);
    at + last < end;
    at += SHIFTS[bytes[at + last] as number] as number
  ) {
    if (bytes[at + 1] === ASSISTANT[1] && startsWith(bytes, at, ASSISTANT)) return true;
  }
  return false;
}

const RESULT_KEY = Buffer.from('"tool_use_id":');

/** Of a user's line. Inside a JSON string every quote is escaped, so this matches only the key. */
export function holdsToolResult(bytes: Buffer, start: number, end: number): boolean {
  return bytes.subarray(start, end).includes(RESULT_KEY);
}

const PARENT_KEY = Buffer.from('{"parentUuid":');
const UUID_KEY = Buffer.from('"uuid":"');
const LONGEST_ID = 64;

/** Whether the line starts as those of the conversation's tree do. */
export function startsWithParent(bytes: Buffer, start: number): boolean {
  return startsWith(bytes, start, PARENT_KEY);
}

/**
 * The ids of a line that starts with its parent's; null if it must be parsed. Nested objects can have a `uuid` too. In a
 * user's line those come after its own, and in the others before it.
 */
export function idsOf(
  type: string,
  bytes: Buffer,
  start: number,
  end: number,
): { uuid: string; parent: string | null } | null {
  const line = bytes.subarray(start, end);
  const at = type === "user" ? line.indexOf(UUID_KEY) : line.lastIndexOf(UUID_KEY);
  const uuid = at < 0 ? null : idAt(line, at + UUID_KEY.length);
  const hasParent = line[PARENT_KEY.length] === QUOTE;
  const parent = hasParent ? idAt(line, PARENT_KEY.length + 1) : null;
  return uuid === null || (hasParent && parent === null) ? null : { uuid, parent };
}

function idAt(line: Buffer, start: number): string | null {
  for (let at = start; at < start + LONGEST_ID; at++) {
    const byte = line[at] ?? BACKSLASH;
    if (byte === QUOTE && at > start) return line.toString("latin1", start, at);
    if (byte === QUOTE || byte === BACKSLASH || byte > 0x7e) return null;
  }
  return null;
}

const SENT_REQUEST =
  /^\{"type":"api-request","sessionId":"([\w-]+)",(?:"agentId":"[\w-]+",)?"id":"([\w-]+)","timestamp":"([\w:.-]+)","version":"([\w.-]+)","querySource":"([\w:-]+)",/;

/** The fields that we use of an `api-request` line, if they come first and in the client's usual order. */
export function sentRequestOf(bytes: Buffer, start: number, end: number): Record<string, string | undefined> | null {
  const match = SENT_REQUEST.exec(bytes.toString("latin1", start, Math.min(end, start + 320)));
  return (
    match && {
      type: "api-request",
      sessionId: match[1],
      id: match[2],
      timestamp: match[3],
      version: match[4],
      querySource: match[5],
    }
  );
}
