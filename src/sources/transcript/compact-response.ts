/**
 * A fast path for assistant lines as the client writes them. Two regular expressions check all of the line but its
 * content and pick out the fields that we use, in a third of the time that building its sixty keys would take.
 */
import type { Json } from "../../facts/values.js";
import { detached } from "../../util/strings.js";
import { parseObject } from "../io/json-records.js";

const TEXT = "[ !#-[\\]-~]*";
const PLAIN = `(?:"${TEXT}"|null|true|false|0|[1-9]\\d*)`;
const COUNT = "(0|[1-9]\\d{0,8})";
const optional = (key: string): string => `(?:,"${key}":"(${TEXT})")?`;
const READ_KEYS =
  "type|message|isSidechain|agentId|requestId|request_id|requestRef|attributionAgent|timestamp|entrypoint|cwd|sessionId|version|gitBranch|forkedFrom|isApiErrorMessage|uuid";
/** Plain values, or an object with at most a list of them, under keys that we do not read. */
const UNUSED = `(?:,"(?!(?:${READ_KEYS})")\\w+":(?:${PLAIN}|\\{(?:"\\w+":\\[${PLAIN}(?:,${PLAIN})*\\])?\\}))*`;
/** Each run of unused keys belongs to the field before it. Two runs side by side would make a failing match quadratic. */
const field = (key: string): string => `(?:,"${key}":"(${TEXT})"${UNUSED})`;

const HEAD = new RegExp(
  `^\\{"parentUuid":${PLAIN},"isSidechain":(true|false)${optional("agentId")},"message":\\{` +
    `(?:"model":"(${TEXT})",)?"id":"(${TEXT})","type":"message","role":"assistant"${optional("model")},"content":\\[`,
);
const TAIL_START = '],"stop_reason":';
const TAIL = new RegExp(
  `\\],"stop_reason":(?:null|"(\\w+)"),"stop_sequence":null(?:,"stop_details":null)?,"usage":\\{"input_tokens":${COUNT},` +
    `"cache_creation_input_tokens":${COUNT},"cache_read_input_tokens":${COUNT},"output_tokens":${COUNT},` +
    `(?:"output_tokens_details":\\{"thinking_tokens":${PLAIN}\\},)?"server_tool_use":\\{"web_search_requests":0,"web_fetch_requests":0\\},` +
    `"service_tier":${PLAIN},"cache_creation":\\{"ephemeral_1h_input_tokens":${COUNT},"ephemeral_5m_input_tokens":${PLAIN}\\},` +
    `"inference_geo":"(\\w*)","iterations":\\[\\],"speed":"(\\w+)"(?:,"fallback_credit":null)?\\}(?:,"stop_details":null)?\\}` +
    `${UNUSED}${field("requestId")}?${field("requestRef")}?${field("attributionAgent")}?,"type":"assistant"${UNUSED}` +
    `${field("uuid")}?${field("timestamp")}${field("entrypoint")}?${field("cwd")}${field("sessionId")}` +
    `${field("version")}?${field("gitBranch")}?\\}$`,
  "y",
);
/** One block: plain text, or a call with plain arguments of any tool but Bash, whose command we look at. */
const PLAIN_BLOCK = new RegExp(
  `\\{"type":"(?:text","text":"${TEXT}"|tool_use","id":"(\\w+)","name":"(?!Bash")(\\w+)","input":\\{"\\w+":${PLAIN}(?:,"\\w+":${PLAIN})*\\})\\}\\]`,
  "y",
);
const LONGEST_LINE = 64 * 1024;

/** The record with only the fields that we read, and of its content only the calls unless `whole`; null if it must be parsed. */
export function compactResponse(bytes: Buffer, start: number, end: number, whole = false): Json | null {
  if (end - start > LONGEST_LINE) return null;
  const line = bytes.toString("latin1", start, end);
  const head = HEAD.exec(line);
  const contentEnd = head ? line.indexOf(TAIL_START, head[0].length) : -1;
  TAIL.lastIndex = contentEnd;
  const tail = head?.[4] && contentEnd >= 0 ? TAIL.exec(line) : null;
  if (!head || !tail) return null;
  PLAIN_BLOCK.lastIndex = head[0].length;
  const block = whole ? null : PLAIN_BLOCK.exec(line);
  const parsed =
    block && PLAIN_BLOCK.lastIndex === contentEnd + 1
      ? { content: block[1] ? [{ type: "tool_use", id: detached(block[1]), name: block[2] }] : [] }
      : parseObject(`{"content":[${bytes.toString("utf8", start + head[0].length, start + contentEnd)}]}`);
  if (!parsed) return null;
  const usage = {
    input_tokens: Number(tail[2]),
    cache_creation_input_tokens: Number(tail[3]),
    cache_read_input_tokens: Number(tail[4]),
    output_tokens: Number(tail[5]),
    cache_creation: { ephemeral_1h_input_tokens: Number(tail[6]) },
    inference_geo: tail[7],
    speed: tail[8],
  };
  return {
    type: "assistant",
    isSidechain: head[1] === "true",
    agentId: head[2],
    message: {
      id: detached(head[4] as string),
      model: head[5] ?? head[3],
      content: parsed.content,
      stop_reason: tail[1],
      usage,
    },
    requestId: tail[9] && detached(tail[9]),
    requestRef: tail[10],
    attributionAgent: tail[11],
    uuid: tail[12],
    timestamp: tail[13],
    entrypoint: tail[14],
    cwd: tail[15],
    sessionId: tail[16],
    version: tail[17],
    gitBranch: tail[18],
  };
}
