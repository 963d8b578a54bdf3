/** Divides billed tokens among the things that they paid for. Lengths only ever apportion. */

import { CHARS_PER_TOKEN } from "../../claude/usage.js";
import { type Addition, newAddition } from "../../facts/detail.js";
import { apportion, getOrAdd, groupBy, sum } from "../../util/collections.js";
import type { Step } from "../threads.js";
import type { TreeNode } from "./requests.js";

export interface Sized {
  addition: Addition;
  tokens: number;
  /** It shares its billed tokens with others. */
  isEstimate: boolean;
}

/** Bytes to a token. */
export interface Density {
  incoming: number;
  replies: number;
}

/** The most that the client and the API wrap around one addition. */
const FRAMING_TOKENS = 150;
/** What the API wraps around a tool call's input. */
const CALL_TOKENS = 50;
/** Shorter text says more about its framing than about the tokenizer. */
const LEAST_SAMPLE_BYTES = 1000;
/** No text has this many bytes to a token: an output count so low is a placeholder. */
const IMPOSSIBLE_DENSITY = 10;
/** With this much of the billed tokens, the others cannot change its size by much. */
const NEARLY_ALL = 0.95;
export const UNCOUNTED_REPLY = "(uncounted reply)";

export const isUnsized = ({ usualTokens, mostTokens }: Addition): boolean => mostTokens > usualTokens;
const bytesOf = (additions: Addition[]): number => sum(additions, ({ bytes }) => bytes);
const callTokens = (reply: Addition[]): number => sum(reply, ({ kind }) => (kind === "tool-input" ? CALL_TOKENS : 0));

/** Models and languages differ by a factor of three, so this is the median of the session's own requests, by model. */
export function densitiesOf(requests: TreeNode[]): (step: Step) => Density {
  const byModel = groupBy(requests, ({ step }) => step.model);
  const known = new Map<string | null, Density>();
  return ({ model }) =>
    getOrAdd(known, model, () => {
      const own = byModel.get(model) ?? [];
      const [incoming, replies] = [median(own.map(incomingDensity)), median(own.map(replyDensity))];
      return { incoming: incoming ?? replies ?? CHARS_PER_TOKEN, replies: replies ?? incoming ?? CHARS_PER_TOKEN };
    });
}

function incomingDensity({ step, previous, isCompacted, additions, parts }: TreeNode): number {
  if (!previous || isCompacted || parts.missReason || isPlaceholder(previous.step)) return 0;
  const tokens = step.promptTokens - previous.step.promptTokens - (previous.step.usage?.output ?? 0);
  return densityOf(additions, tokens - sum(additions, ({ usualTokens }) => usualTokens));
}

function replyDensity({ step }: TreeNode): number {
  const reply = step.detail?.reply ?? [];
  if (step.partial || reply.some(({ kind }) => kind === "thinking")) return 0;
  return densityOf(reply, (step.usage?.output ?? 0) - callTokens(reply));
}

function densityOf(additions: Addition[], tokens: number): number {
  const bytes = bytesOf(additions);
  return bytes < LEAST_SAMPLE_BYTES || additions.some(isUnsized) ? 0 : bytes / tokens;
}

function median(densities: number[]): number | undefined {
  const possible = densities.filter((density) => density >= 1 && density < IMPOSSIBLE_DENSITY).sort((a, b) => a - b);
  return possible[possible.length >> 1];
}

export function usualTokensOf({ bytes, usualTokens }: Addition, density: number): number {
  return bytes / density + usualTokens;
}

/**
 * Each addition gets its usual size first. What is left goes to those whose size no length shows, and then to the text,
 * up to a token for each byte. If it is still more, the text keeps its usual size and the rest is unexplained.
 */
export function shareOut(tokens: number, additions: Addition[], density: number, hint: string | null = null): Sized[] {
  const usual = additions.map((addition) => usualTokensOf(addition, density));
  const spare = Math.max(0, tokens - sum(usual, Number));
  const room = sum(additions, ({ usualTokens, mostTokens }) => mostTokens - usualTokens);
  const filled = Math.min(1, spare / (room || 1));
  const weights = additions.map(
    ({ usualTokens, mostTokens }, index) => (usual[index] as number) + (mostTokens - usualTokens) * filled,
  );
  const most = sum(additions, ({ bytes, mostTokens }) => bytes + mostTokens + FRAMING_TOKENS);
  if (tokens > most)
    return sized(tokens, [...additions, newAddition("unexplained", hint, 0)], [...weights, spare - room]);
  const parts = sized(tokens, additions, weights);
  // Text so dense is possible, but so is something unseen beside it.
  if (tokens > 2 * sum(weights, Number) + FRAMING_TOKENS) for (const part of parts) part.isEstimate = true;
  return parts;
}

function sized(tokens: number, additions: Addition[], weights: number[]): Sized[] {
  return apportion(tokens, weights).map((part, index) => ({
    addition: additions[index] as Addition,
    tokens: part,
    isEstimate: part < tokens * NEARLY_ALL,
  }));
}

function isPlaceholder({ partial, usage, detail }: Step): boolean {
  const shown = sum(detail?.reply ?? [], ({ kind, bytes }) => (kind === "thinking" ? 0 : bytes));
  return partial || shown > (usage?.output ?? 0) * IMPOSSIBLE_DENSITY;
}

/** Where the output count is a placeholder, the next request's growth also holds the rest of the reply. */
export function uncountedReply(step: Step, density: Density): Addition | null {
  if (!step.detail || !isPlaceholder(step)) return null;
  const { reply } = step.detail;
  const tokens = bytesOf(reply) / density.replies + callTokens(reply) - (step.usage?.output ?? 0);
  const addition = newAddition("reply", UNCOUNTED_REPLY, Math.max(0, tokens) * density.incoming);
  addition.mostTokens = sum(reply, ({ mostTokens }) => mostTokens);
  return tokens > 0 || isUnsized(addition) ? addition : null;
}

/** Divides what the next request holds of a reply. Thinking is what its text and tool input leave, and is dropped first. */
export function shareOutReply(tokens: number, step: Step | undefined, density: number): Sized[] {
  const { reply = [], thinkingTokens = null } = step?.detail ?? {};
  const text = newAddition("reply", null, bytesOf(reply.filter(({ kind }) => kind === "reply")));
  const thinks = thinkingTokens !== null || reply.some(({ kind }) => kind === "thinking");
  const calls = reply.filter(({ kind }) => kind === "tool-input");
  const shown = text.bytes > 0 || (calls.length === 0 && !thinks) ? [text, ...calls] : calls;
  const weights = shown.map((part) => part.bytes / density + callTokens([part]));
  if (!thinks) return sized(tokens, shown, weights);
  const isCounted = thinkingTokens !== null && step?.partial === false;
  const usual = sum(weights, Number);
  const shownTokens = Math.min(tokens, isCounted ? Math.max(0, (step.usage?.output ?? 0) - thinkingTokens) : usual);
  const parts = sized(
    tokens,
    [newAddition("thinking", null, 0), ...shown],
    shown.length === 0 ? [1] : [tokens - shownTokens, ...weights.map((weight) => (weight * shownTokens) / usual)],
  );
  if (isCounted && parts[0]) parts[0].isEstimate = false;
  return parts;
}
