/** Divides billed tokens among the things that they paid for. Lengths only ever apportion. */

import { CHARS_PER_TOKEN } from "../../claude/usage.js";
import { type RequestDetail, type SeenItem, seenItem } from "../../facts/detail.js";
import type { SizedRequest, TreeNode } from "../../profile/tree.js";
import { apportion, getOrAdd, groupBy, sum } from "../../util/collections.js";

/** A request with what the inputs show of its reply. */
interface Replied {
  request: SizedRequest;
  detail: RequestDetail | null;
}

export interface SeenNode {
  node: TreeNode;
  detail: RequestDetail | null;
  previous: Replied | null;
  /** What the inputs show between the previous reply and this request. */
  seen: SeenItem[];
}

/** An item's part of some billed tokens. */
export interface Share {
  item: SeenItem;
  tokens: number;
  /** It shares its billed tokens with others. */
  isEstimate: boolean;
}

/** Bytes to a token. */
export interface Density {
  incoming: number;
  replies: number;
}

/** The most that the client and the API wrap around one item. */
const FRAMING_TOKENS = 150;
/** What the API wraps around a tool call's input. */
const CALL_TOKENS = 50;
/** Shorter text says more about its framing than about the tokenizer. */
const LEAST_SAMPLE_BYTES = 1000;
/** No text has this many bytes to a token: an output count so low is a placeholder. */
const IMPOSSIBLE_DENSITY = 10;
/** With this much of the billed tokens, the others cannot change its size by much. */
const NEARLY_ALL = 0.95;

export const isUnsized = ({ usualTokens, mostTokens }: SeenItem): boolean => mostTokens > usualTokens;
const bytesOf = (items: SeenItem[]): number => sum(items, ({ bytes }) => bytes);
const callTokens = (reply: SeenItem[]): number => sum(reply, ({ kind }) => (kind === "tool-input" ? CALL_TOKENS : 0));

/** Models and languages differ by a factor of three, so this is the median of the session's own requests, by model. */
export function densitiesOf(nodes: SeenNode[]): (request: SizedRequest) => Density {
  const byModel = groupBy(nodes, ({ node }) => node.request.model);
  const known = new Map<string | null, Density>();
  return ({ model }) =>
    getOrAdd(known, model, () => {
      const own = byModel.get(model) ?? [];
      const [incoming, replies] = [median(own.map(incomingDensity)), median(own.map(replyDensity))];
      return { incoming: incoming ?? replies ?? CHARS_PER_TOKEN, replies: replies ?? incoming ?? CHARS_PER_TOKEN };
    });
}

function incomingDensity({ node: { request, isCompacted }, previous, seen }: SeenNode): number {
  if (!previous || isCompacted || request.parts.missReason || isPlaceholder(previous)) return 0;
  const tokens = request.promptTokens - previous.request.promptTokens - (previous.request.usage?.output ?? 0);
  return densityOf(seen, tokens - sum(seen, ({ usualTokens }) => usualTokens));
}

function replyDensity({ node: { request }, detail }: SeenNode): number {
  const reply = detail?.reply ?? [];
  if (request.partial || reply.some(({ kind }) => kind === "thinking")) return 0;
  return densityOf(reply, (request.usage?.output ?? 0) - callTokens(reply));
}

function densityOf(items: SeenItem[], tokens: number): number {
  const bytes = bytesOf(items);
  return bytes < LEAST_SAMPLE_BYTES || items.some(isUnsized) ? 0 : bytes / tokens;
}

function median(densities: number[]): number | undefined {
  const possible = densities.filter((density) => density >= 1 && density < IMPOSSIBLE_DENSITY).sort((a, b) => a - b);
  return possible[possible.length >> 1];
}

export function usualTokensOf({ bytes, usualTokens }: SeenItem, density: number): number {
  return bytes / density + usualTokens;
}

/**
 * Each item gets its usual size first. What is left goes to those whose size no length shows, and then to the text,
 * up to a token for each byte. If it is still more, the text keeps its usual size and the rest is unexplained.
 */
export function shareOut(tokens: number, items: SeenItem[], density: number, hint: string | null = null): Share[] {
  const usual = items.map((item) => usualTokensOf(item, density));
  const spare = Math.max(0, tokens - sum(usual, Number));
  const room = sum(items, ({ usualTokens, mostTokens }) => mostTokens - usualTokens);
  const filled = Math.min(1, spare / (room || 1));
  const weights = items.map(
    ({ usualTokens, mostTokens }, index) => (usual[index] as number) + (mostTokens - usualTokens) * filled,
  );
  const most = sum(items, ({ bytes, mostTokens }) => bytes + mostTokens + FRAMING_TOKENS);
  if (tokens > most) return sized(tokens, [...items, seenItem("unexplained", hint, 0)], [...weights, spare - room]);
  const parts = sized(tokens, items, weights);
  // Text so dense is possible, but so is something unseen beside it.
  if (tokens > 2 * sum(weights, Number) + FRAMING_TOKENS) for (const part of parts) part.isEstimate = true;
  return parts;
}

function sized(tokens: number, items: SeenItem[], weights: number[]): Share[] {
  return apportion(tokens, weights).map((part, index) => ({
    item: items[index] as SeenItem,
    tokens: part,
    isEstimate: part < tokens * NEARLY_ALL,
  }));
}

function isPlaceholder({ request: { partial, usage }, detail }: Replied): boolean {
  const shown = sum(detail?.reply ?? [], ({ kind, bytes }) => (kind === "thinking" ? 0 : bytes));
  return partial || shown > (usage?.output ?? 0) * IMPOSSIBLE_DENSITY;
}

/** Where the output count is a placeholder, the next request's growth also holds the rest of the reply. */
export function uncountedReply(replied: Replied, density: Density): SeenItem | null {
  if (!replied.detail || !isPlaceholder(replied)) return null;
  const { reply } = replied.detail;
  const tokens = bytesOf(reply) / density.replies + callTokens(reply) - (replied.request.usage?.output ?? 0);
  const item = seenItem("reply", null, Math.max(0, tokens) * density.incoming);
  item.mostTokens = sum(reply, ({ mostTokens }) => mostTokens);
  return tokens > 0 || isUnsized(item) ? item : null;
}

/** Divides what the next request holds of a reply. Thinking is what its text and tool input leave, and is dropped first. */
export function shareOutReply(tokens: number, replied: Replied | null, density: number): Share[] {
  const { reply = [], thinkingTokens = null } = replied?.detail ?? {};
  const text = seenItem("reply", null, bytesOf(reply.filter(({ kind }) => kind === "reply")));
  const thinks = thinkingTokens !== null || reply.some(({ kind }) => kind === "thinking");
  const calls = reply.filter(({ kind }) => kind === "tool-input");
  const shown = text.bytes > 0 || (calls.length === 0 && !thinks) ? [text, ...calls] : calls;
  const weights = shown.map((part) => part.bytes / density + callTokens([part]));
  if (!thinks) return sized(tokens, shown, weights);
  const isCounted = thinkingTokens !== null && replied?.request.partial === false;
  const usual = sum(weights, Number);
  const shownTokens = Math.min(
    tokens,
    isCounted ? Math.max(0, (replied.request.usage?.output ?? 0) - thinkingTokens) : usual,
  );
  const parts = sized(
    tokens,
    [seenItem("thinking", null, 0), ...shown],
    shown.length === 0 ? [1] : [tokens - shownTokens, ...weights.map((weight) => (weight * shownTokens) / usual)],
  );
  if (isCounted && parts[0]) parts[0].isEstimate = false;
  return parts;
}
