import { promptTokens, samePrompt, type Usage } from "../claude/usage.js";
import { HOUR } from "../util/calendar.js";
import { earliest, latest } from "../util/collections.js";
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

  /** The item that holds the same response; if there is none, `item` is remembered. */
  findOrAdd(item: T): T | null {
    const response = this.responseOf(item);
    const id = response.messageId ?? response.requestId;
    if (id === null) return null;
    const previous = this.byId.get(id);
    if (previous !== undefined) {
      if (isSame(this.responseOf(previous), response)) return previous;
      this.byIdAndPrompt.set(promptKey(id, this.responseOf(previous)), previous);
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
  // Early blocks can report a prompt of zero, and a last block the sum of several iterations.
  return [a, b].some(
    (each) => each.promptTokens === 0 || (each.usage && each.promptTokens !== promptTokens(each.usage)),
  );
}

/** Usage grows while a response streams, and its entries come in either order: keep the largest. */
export function mergeUsage(into: ApiResponse, from: ApiResponse): void {
  into.firstBlockAt = earliest(into.firstBlockAt, from.firstBlockAt);
  into.endedAt = latest(into.endedAt, from.endedAt);
  into.requestId ??= from.requestId;
  into.missReason ??= from.missReason;
  into.stopped ||= from.stopped;
  into.fast ||= from.fast;
  into.usOnly ||= from.usOnly;
  into.webSearches = Math.max(into.webSearches, from.webSearches);
  if ((from.advisors?.length ?? 0) > (into.advisors?.length ?? 0)) into.advisors = from.advisors;
  if (!from.usage || (from.restored && into.promptTokens)) return;
  const output = Math.max(into.usage?.output ?? 0, from.usage.output);
  if (!into.usage || promptTokens(from.usage) > (into.restored ? 0 : promptTokens(into.usage))) {
    into.restored = from.restored;
    into.usage = from.usage;
    into.promptTokens = from.promptTokens;
  }
  if (into.usage.output !== output) into.usage = { ...into.usage, output };
}
