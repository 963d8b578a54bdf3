import { SHORT_LIFETIME } from "../../../claude/cache.js";
import { paidRates } from "../../../profile/paid-rates.js";
import type { Request } from "../../../profile/profile.js";
import { formatTokens, plural } from "../../../report/format.js";
import { asFound, type CostRule, LEAST_SHARE } from "../rule.js";

/** Every model caches a prompt of this size. */
const LEAST_TOKENS = 4096;

export const cacheNotUsed: CostRule = {
  code: "cache-not-used",
  headline: "Requests did not use the prompt cache",
  advise: asFound,
  check({ profile, account, prices }) {
    let [savingUsd, tokens, count] = [0, 0, 0];
    for (const [request, read] of readableTokens(profile.requests)) {
      const rates = request.costUsd === null ? null : paidRates(request, prices);
      if (!rates) continue;
      const prompt = request.promptTokens ?? 0;
      savingUsd += (prompt * rates.input - read * rates.cacheRead - (prompt - read) * rates.cacheWrite5m) / 1e6;
      tokens += read;
      count++;
    }
    if (savingUsd <= (account.costUsd ?? 0) * LEAST_SHARE) return [];
    return [
      {
        ...{ tokens, savingUsd, basis: "estimated" },
        message: `${plural(count, "request")} neither read nor wrote the cache, and paid in full for ${formatTokens(tokens)} repeated tokens.`,
        advice: "Let your gateway pass cache_control on, and unset any DISABLE_PROMPT_CACHING variable.",
      },
    ];
  },
};

/** The requests of threads that went on without the cache, each with what it could have read from there. */
function readableTokens(requests: readonly Request[]): Map<Request, number> {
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
