import { promptTokens, samePrompt, type Usage } from "../claude/usage.js";
import { HOUR } from "../util/calendar.js";
import { differ, earliest, latest } from "../util/collections.js";
import type { ApiResponse } from "./transcript.js";

/**
 * Finds the response where it was seen before: another of its content blocks, a fork's copy or a replay.
 * The message id identifies it, except behind relays that give every response the same id. There the prompt's token
 * counts tell responses apart.
 */
export class ResponseIndex<T> {
  private readonly byId = new Map<string, T>();
  private readonly byIdAndPrompt = new Map<string, T>();

  constructor(private readonly responseOf: (item: T) => ApiResponse) {}

  /**
   * The item that holds the same response; if there is none, `item` is remembered.
   * `above` is the response on the line right above, with no prompt or result between them.
   */
  findOrAdd(item: T, above?: ApiResponse | null): T | null {
    const response = this.responseOf(item);
    const id = response.messageId ?? response.requestId;
    if (id === null) return null;
    const previous = this.byId.get(id);
    if (previous !== undefined) {
      const known = this.responseOf(previous);
      const goesOn = known === above && !known.stopped && !differ(known.requestId, response.requestId);
      if (goesOn || isSame(known, response)) return previous;
      this.byIdAndPrompt.set(promptKey(id, known), previous);
      const older = this.byIdAndPrompt.get(promptKey(id, response));
      if (older !== undefined && isSame(this.responseOf(older), response)) return older;
    }
    this.byId.set(id, item);
    return null;
  }
}

export function promptKey(id: string | null, { usage }: { usage: Usage | null }): string {
  return `${id} ${usage?.input} ${usage?.cacheRead} ${usage?.cacheWrite}`;
}

function isSame(a: ApiResponse, b: ApiResponse): boolean {
  // Copies keep their time, and no response streams for an hour.
  if (
    a.requestId === null &&
    b.requestId === null &&
    a.firstBlockAt !== null &&
    b.firstBlockAt !== null &&
    Math.abs(a.firstBlockAt - b.firstBlockAt) > HOUR
  )
    return false;
  if (!a.usage || !b.usage || a.restored || b.restored || samePrompt(a.usage, b.usage)) return true;
  if (a.requestId !== null && a.requestId === b.requestId) return true;
  if (isEstimateOf(a, b) || isEstimateOf(b, a)) return true;
  // Early blocks can report a prompt of zero, and a last block the sum of several iterations.
  return [a, b].some(
    (each) => each.promptTokens === 0 || (each.usage && each.promptTokens !== promptTokens(each.usage)),
  );
}

/** A proxy can put its own estimate of the prompt, with no output, on a reply's first lines. */
function isEstimateOf(early: ApiResponse, final: ApiResponse): boolean {
  if (early.stopped || early.usage?.output !== 0 || differ(early.requestId, final.requestId)) return false;
  return final.stopped && (early.firstBlockAt ?? 0) <= (final.endedAt ?? 0);
}

/** Whose counts of the prompt are the billed ones: those beside a stop reason, and then the largest. */
function compareCounts(a: ApiResponse, b: ApiResponse): number {
  const sizeOfA = a.usage ? promptTokens(a.usage) : -1;
  const sizeOfB = b.usage ? promptTokens(b.usage) : -1;
  return (
    Math.sign(sizeOfA) - Math.sign(sizeOfB) ||
    Number(b.restored) - Number(a.restored) ||
    Number(a.stopped) - Number(b.stopped) ||
    sizeOfA - sizeOfB
  );
}

/** Output grows while a response streams, and its lines come in either order: keep the largest. */
export function mergeUsage(into: ApiResponse, from: ApiResponse): void {
  // After a fallback, the early lines hold the counts of the model that declined.
  const isOfOneModel = !differ(into.model, from.model);
  const output = Math.max(into.usage?.output ?? 0, from.usage?.output ?? 0);
  if (compareCounts(from, into) > 0) {
    into.restored = from.restored;
    into.usage = from.usage;
    into.promptTokens = from.promptTokens;
    into.model = from.model ?? into.model;
  }
  if (isOfOneModel && into.usage && into.usage.output !== output) into.usage = { ...into.usage, output };
  into.firstBlockAt = earliest(into.firstBlockAt, from.firstBlockAt);
  into.endedAt = latest(into.endedAt, from.endedAt);
  into.requestId ??= from.requestId;
  into.missReason ??= from.missReason;
  into.lacksCount =
    into.stopped === from.stopped ? into.lacksCount && from.lacksCount : (into.stopped ? into : from).lacksCount;
  into.stopped ||= from.stopped;
  into.fast ||= from.fast;
  into.usOnly ||= from.usOnly;
  into.webSearches = Math.max(into.webSearches, from.webSearches);
  if ((from.costUsd ?? 0) > (into.costUsd ?? 0)) into.costUsd = from.costUsd;
  if ((from.otherModels?.length ?? 0) > (into.otherModels?.length ?? 0)) into.otherModels = from.otherModels;
}
