/** Every key that the transcript readers look at. The scanner drops the others, and a test holds that none is missing. */

import { DIMENSIONS } from "../../claude/dimensions.js";
import { type Keys, LONGEST_TEXT } from "../scanner.js";
import { LIMIT_KEYS } from "./tools.js";

const all = (...lists: (string | string[])[]): Keys =>
  Object.fromEntries(lists.flat().flatMap((names) => names.split(" ").map((name) => [name, true as const])));

const COUNTS = {
  ...all("input_tokens output_tokens cache_read_input_tokens cache_creation_input_tokens"),
  cache_creation: all("ephemeral_1h_input_tokens ephemeral_5m_input_tokens"),
};
const USAGE = {
  ...COUNTS,
  ...all("speed inference_geo"),
  server_tool_use: all("web_search_requests"),
  iterations: { ...COUNTS, ...all("type model") },
};
const MESSAGE = {
  ...all("id model stop_reason diagnostics"),
  usage: USAGE,
  content: { ...all("type id name tool_use_id is_error"), input: all("command", LIMIT_KEYS), text: "later" },
} as const;

const COMMON_KEYS: Keys = {
  ...all(
    "type subtype uuid parentUuid logicalParentUuid leafUuid timestamp sessionId agentId isSidechain cwd version",
    "entrypoint forkedFrom requestId request_id requestRef id querySource attributionAgent costUSD isApiErrorMessage",
    "isMeta isCompactSummary origin compactMetadata messageId aiTitle customTitle error quotaLimits",
    "totalCostUSD modelUsage hasUnknownModelCost startTime totalDuration totalAPIDuration",
    [...DIMENSIONS.values()].map(({ transcriptKey }) => transcriptKey),
  ),
  message: MESSAGE,
  content: "later",
  attachment: {
    ...all("type source came isMeta isCompactSummary isSidechain agentId origin timestamp"),
    sent: all("model"),
    prompt: "later",
  },
  toolUseResult: all("agentId"),
};

/**
 * For costs. Texts are read only of prompts and notices. No rule needs more than 2,000 characters of one, and a character
 * can take six bytes.
 */
export const COST_KEYS: Keys = { ...COMMON_KEYS, [LONGEST_TEXT]: 16_384 };

/** For `context`, which measures what each line added. */
export const DETAIL_KEYS: Keys = {
  ...COMMON_KEYS,
  ...all("attachment rendered content isDisplayOnly sourceToolUseID shapeHash"),
  message: {
    ...MESSAGE,
    usage: { ...USAGE, output_tokens_details: all("thinking_tokens") },
    content: { ...MESSAGE.content, ...all("input text thinking content") },
  },
  toolUseResult: {
    ...all("agentId type persistedOutputSize originalFile"),
    file: all("content numLines totalLines"),
    structuredPatch: all("lines"),
  },
};
