import { LONG_LIFETIME, SHORT_LIFETIME } from "../../claude/cache.js";
import { promptTokens } from "../../claude/usage.js";
import type { StatusInput } from "../../facts/status.js";
import { asAmount, asCount, asModel, asObject, asTimeInSeconds, type Json } from "../../facts/values.js";
import { apiUsage } from "../transcript/messages.js";

export function statusInputOf(given: Json): StatusInput {
  const usage = apiUsage(asObject(given.context_window)?.current_usage);
  const cache = asObject(given.prompt_cache);
  return {
    transcriptPath: typeof given.transcript_path === "string" ? given.transcript_path : null,
    model: asModel(asObject(given.model)?.id),
    fast: given.fast_mode === true,
    totalUsd: asAmount(asObject(given.cost)?.total_cost_usd),
    usage: usage && promptTokens(usage) > 0 ? usage : null,
    cache: cache && {
      isWarm: cache.warm === true,
      lifetimeMs: cache.ttl === "1h" ? LONG_LIFETIME : SHORT_LIFETIME,
      expiresAt: asTimeInSeconds(cache.expires_at),
      rebuildTokens: asCount(cache.recache_tokens_if_cold),
    },
  };
}
