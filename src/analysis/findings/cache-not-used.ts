import { SHORT_LIFETIME } from "../../claude/cache.js";
import type { Entry, PromptParts } from "../../ledger/ledger.js";
import { paidRates } from "../../ledger/paid-rates.js";
import { formatTokens, plural } from "../../report/format.js";
import { asFound, type CostRule, LEAST_SHARE } from "./rule.js";

/** Every model caches a prompt of this size. */
const LEAST_TOKENS = 4096;

export const cacheNotUsed: CostRule = {
  code: "cache-not-used",
  headline: "Requests did not use the prompt cache",
  advise: asFound,
  check({ session, account, prices }) {
    let [savingUsd, tokens, requests] = [0, 0, 0];
    for (const [entry, read] of readableTokens(session.entries)) {
      const rates = entry.costUsd === null ? null : paidRates(entry, prices);
      if (!rates) continue;
      const prompt = entry.promptTokens ?? 0;
      savingUsd += (prompt * rates.input - read * rates.cacheRead - (prompt - read) * rates.cacheWrite5m) / 1e6;
      tokens += read;
      requests++;
    }
    if (savingUsd <= (account.costUsd ?? 0) * LEAST_SHARE) return [];
    return [
      {
        ...{ tokens, savingUsd, basis: "estimated" },
        message: `${plural(requests, "request")} neither read nor wrote the cache, and paid in full for ${formatTokens(tokens)} repeated tokens.`,
        advice: "Let your gateway pass cache_control on, and unset any DISABLE_PROMPT_CACHING variable.",
      },
    ];
  },
};

/** The requests of threads that went on without the cache, each with what it could have read from there. */
function readableTokens(entries: readonly Entry[]): Map<Entry, number> {
  const readable = new Map<Entry, number>();
  const uncached = new Map<PromptParts | null, Entry>();
  const latestOfSource = new Map<string, Entry>();
  for (const entry of entries) {
    const { usage, parts, source } = entry;
    const prompt = entry.promptTokens ?? 0;
    if (!usage || !parts || usage.cacheRead + usage.cacheWrite > 0 || prompt < LEAST_TOKENS) continue;
    // Where events do not name the thread, the cache counts would have shown it.
    const before = uncached.get(parts.previous) ?? (parts.isGuess ? latestOfSource.get(source) : undefined);
    uncached.set(parts, entry);
    latestOfSource.set(source, entry);
    if (!before) continue;
    const earlier = before.promptTokens ?? 0;
    const isKept =
      earlier <= prompt && !parts.compaction && !parts.missReason && (parts.pauseMs ?? 0) <= SHORT_LIFETIME;
    readable.set(before, readable.get(before) ?? 0).set(entry, isKept ? earlier : 0);
  }
  return readable;
}
