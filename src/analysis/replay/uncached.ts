import { SHORT_LIFETIME } from "../../claude/cache.js";
import type { Request } from "../../profile/profile.js";

/** Every model caches a prompt of this size. */
const LEAST_TOKENS = 4096;

/** The requests of threads that went on without the cache, each with what it could have read from there. */
export function uncachedSteps(requests: readonly Request[]): Map<Request, number> {
  const readable = new Map<Request, number>();
  const uncached = new Map<number | null, Request>();
  const latestOfSource = new Map<string, Request>();
  for (const [index, request] of requests.entries()) {
    const { usage, parts, source } = request;
    const prompt = request.promptTokens ?? 0;
    if (!usage || !parts || usage.cacheRead + usage.cacheWrite > 0 || prompt < LEAST_TOKENS) continue;
    // Where events do not name the thread, the cache counts would have shown it.
    const before = uncached.get(request.previous) ?? (parts.isGuess ? latestOfSource.get(source) : undefined);
    uncached.set(index, request);
    latestOfSource.set(source, request);
    if (!before) continue;
    const earlier = before.promptTokens ?? 0;
    const isKept =
      earlier <= prompt && !parts.compaction && !parts.missReason && (parts.pauseMs ?? 0) <= SHORT_LIFETIME;
    readable.set(before, readable.get(before) ?? 0).set(request, isKept ? earlier : 0);
  }
  return readable;
}
