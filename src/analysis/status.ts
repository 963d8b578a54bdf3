import { LONG_LIFETIME } from "../claude/cache.js";
import type { PriceTable } from "../claude/prices.js";
import { promptTokens } from "../claude/usage.js";
import type { LiveUnseen, MainRequest, StatusInput } from "../facts/status.js";
import type { StatusReport } from "../report/status.js";
import type { Calendar } from "../util/calendar.js";
import { tidy } from "./sums/spend.js";

/** What the transcripts add to the client's input. */
export type Live = { main: MainRequest | null; unseen: LiveUnseen | null };

export function statusOf(
  input: StatusInput,
  live: Live,
  { prices, calendar, now }: { prices: PriceTable; calendar: Calendar; now: number },
): StatusReport {
  const { model, fast, usage } = input;
  const contextTokens = usage && promptTokens(usage);
  const rates = prices.ratesFor({ model, fast, endedAt: now, promptTokens: contextTokens });
  const usd = (tokens: number | null, rate: number | undefined): number | null =>
    tokens === null || rate === undefined ? null : tidy((tokens * rate) / 1e6);
  // Some gateways cache nothing.
  const isCached = usage !== null && usage.cacheRead + usage.cacheWrite > 0;
  const cache = isCached ? (input.cache ?? cacheOf(live.main)) : null;
  const writeRate = cache?.lifetimeMs === LONG_LIFETIME ? rates?.cacheWrite1h : rates?.cacheWrite5m;
  const { unseen } = live;
  return {
    schemaVersion: 1,
    costUsd: input.totalUsd,
    hidden: unseen && { ...unseen, costUsd: tidy(unseen.costUsd), share: tidy(unseen.share) },
    contextTokens,
    stepUsd: usd(contextTokens, isCached ? rates?.cacheRead : rates?.input),
    cache: cache && {
      isWarm: cache.isWarm && now < (cache.expiresAt ?? Number.POSITIVE_INFINITY),
      expiresAt: calendar.stamp(cache.expiresAt),
      isEstimate: input.cache === null,
      rebuildUsd: usd(cache.rebuildTokens ?? contextTokens, writeRate),
    },
    isPriceGuessed: model !== null && prices.isGuess(model),
  };
}

function cacheOf(main: MainRequest | null): StatusInput["cache"] {
  if (!main?.sentAt || !main.lifetimeMs) return null;
  return { isWarm: true, lifetimeMs: main.lifetimeMs, expiresAt: main.sentAt + main.lifetimeMs, rebuildTokens: null };
}
