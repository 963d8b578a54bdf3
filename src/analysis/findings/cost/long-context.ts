import { isAtLeast, RELEASE } from "../../../claude/client-version.js";
import { costOf, type PriceTable, usualRatios } from "../../../claude/prices.js";
import { isMain } from "../../../claude/query-source.js";
import { noUsage, promptTokens, type Usage } from "../../../claude/usage.js";
import { hourShareOf } from "../../../profile/paid-rates.js";
import type { Profile, PromptParts, Request } from "../../../profile/profile.js";
import { formatTokens, formatUsd, plural } from "../../../report/format.js";
import { usualModel } from "../../sums/spend.js";
import { type CostRule, LEAST_SHARE, type Measure } from "../rule.js";

const WINDOW = 200_000;
/** What a compaction writes, and what it leaves beside the start-up. */
const SUMMARY_TOKENS = 10_000;
/** With a larger start-up, a thread would compact again every few steps. */
const MOST_STARTUP = 150_000;
const LOSS = "Claude then keeps only a summary of older turns, and may read files again.";

export const longContext: CostRule<Measure> = {
  code: "long-context",
  headline: "A context past 200k tokens was costly",
  isFollowedIn: compactsInTime,
  // A model with a smaller window compacts early without any setting.
  followedFor: ({ requests }) => usualModel(requests.filter(({ source }) => isMain(source))),
  check({ profile, account, prices }) {
    if ((account.peakTokens ?? 0) <= WINDOW || !account.costUsd) return [];
    const { savingUsd, tokens, compactions, compactionUsd } = replay(profile.requests, prices);
    if (savingUsd < account.costUsd * LEAST_SHARE) return [];
    return [
      {
        tokens,
        savingUsd,
        basis: "estimated",
        message: `The context reached ${formatTokens(account.peakTokens)} tokens. The saving is net of ${plural(compactions, "compaction")} (${formatUsd(compactionUsd, "estimated")}).`,
      },
    ];
  },
  advise(cases, { version }) {
    const setting =
      isAtLeast(version, RELEASE.compactWindowSetting) === false
        ? `Set CLAUDE_CODE_AUTO_COMPACT_WINDOW=${WINDOW}.`
        : `Put "autoCompactWindow": ${WINDOW} in ~/.claude/settings.json.`;
    return cases.map((measure) => ({ ...measure, advice: `${setting} ${LOSS}` }));
  },
};

/** The client compacted the main thread by itself, and never let it pass the window. */
function compactsInTime({ requests }: Profile): boolean {
  const main = requests.filter(({ source }) => isMain(source));
  return (
    main.some(({ parts }) => parts?.compaction === "auto") &&
    main.every((request) => (request.promptTokens ?? 0) <= WINDOW)
  );
}

/** The same requests, had each thread been compacted whenever it passed the window. */
function replay(
  requests: readonly Request[],
  prices: PriceTable,
): { savingUsd: number; tokens: number; compactions: number; compactionUsd: number } {
  const total = { savingUsd: 0, tokens: 0, compactions: 0, compactionUsd: 0 };
  const droppedAt = new Map<number | null, number>();
  for (const [index, request] of requests.entries()) {
    const { parts, usage, costUsd, promptTokens: size } = request;
    if (!parts || !usage || size === null || parts.startup > MOST_STARTUP) continue;
    const compacted = Math.min(size, parts.startup + SUMMARY_TOKENS);
    const dropped = parts.compaction ? 0 : Math.min(droppedAt.get(request.previous) ?? 0, size - compacted);
    const isFull = size - dropped > WINDOW;
    droppedAt.set(index, isFull ? size - compacted : dropped);
    if (!costUsd || (dropped === 0 && !isFull)) continue;

    const cost = pricer(request, usage, prices);
    const shorter = without(usage, dropped, parts);
    const fresh = { ...noUsage(), cacheWrite: compacted, output: usage.output };
    const compactionUsd = isFull ? cost({ ...shorter, output: SUMMARY_TOKENS }) : 0;
    total.savingUsd += costUsd - cost(isFull ? fresh : shorter) - compactionUsd;
    total.tokens += isFull ? size - compacted : dropped;
    total.compactions += Number(isFull);
    total.compactionUsd += compactionUsd;
  }
  return total;
}

/** The dropped tokens are the latest of the old ones, so a rebuild wrote them first. */
function without(usage: Usage, dropped: number, { rebuilt }: PromptParts): Usage {
  const unwritten = Math.min(dropped, rebuilt?.tokens ?? 0, usage.cacheWrite);
  const unread = Math.min(dropped - unwritten, usage.cacheRead);
  const input = Math.max(0, usage.input - (dropped - unwritten - unread));
  return { ...usage, input, cacheRead: usage.cacheRead - unread, cacheWrite: usage.cacheWrite - unwritten };
}

/** Prices other token counts as this request was priced. A shorter prompt can have a lower tier. */
function pricer(request: Request, paid: Usage, prices: PriceTable): (usage: Usage) => number {
  const hourShare = hourShareOf(request, prices);
  const { model, fast, usOnly, endedAt } = request;
  const listed = (usage: Usage): number =>
    costOf(
      { ...usage, cacheWrite1h: usage.cacheWrite * hourShare },
      prices.ratesFor({ model, fast, usOnly, endedAt, promptTokens: promptTokens(usage) }) ?? usualRatios(),
    );
  const scale = (request.costUsd ?? 0) / (listed(paid) || 1);
  return (usage) => listed(usage) * scale;
}
