import { LONG_LIFETIME } from "../../../claude/cache.js";
import { HEADLESS_MAIN, isMain } from "../../../claude/query-source.js";
import type { PromptParts } from "../../../profile/profile.js";
import { formatDuration, formatTokens, plural } from "../../../report/format.js";
import { groupBy } from "../../../util/collections.js";
import type { CostRule } from "../rule.js";
import { costOfRebuilds, largeRebuilds, type Rebuild } from "./rebuilds.js";
import { lifetimeFor, type Setup } from "./setup.js";

const OUTLASTED = "Your cache now lasts an hour, which covers such pauses.";
/** A context that has grown by less than this since a compaction has little to lose in another. */
const LEAST_GROWTH = 20_000;

export const cacheRewrite: CostRule<Rebuild> = {
  code: "cache-rewrite",
  headline: "The cache expired in pauses and was written again",
  check: ({ profile, prices }) =>
    largeRebuilds(profile.requests, prices, (reason, parts) => reason === "expired" && !wasJustCompacted(parts)),
  advise(expired, setup) {
    return [...groupBy(expired, (rebuild) => adviceFor(rebuild, setup))].map(([advice, rebuilds]) => {
      const cost = costOfRebuilds(rebuilds);
      const shortest = rebuilds.reduce((least, { pauseMs }) => Math.min(least, pauseMs ?? least), Number.MAX_VALUE);
      const pauses =
        rebuilds.length === 1
          ? `a pause of ${formatDuration(shortest)}`
          : `${plural(rebuilds.length, "pause")} of ${formatDuration(shortest)} or more`;
      return {
        ...cost,
        advice,
        ...(advice === OUTLASTED && { done: true }),
        message: `${formatTokens(cost.tokens)} tokens were written to the cache again after ${pauses}.`,
      };
    });
  },
};

function wasJustCompacted({ replies, incoming, compactedTo }: PromptParts): boolean {
  return compactedTo !== null && replies + incoming - compactedTo < LEAST_GROWTH;
}

function adviceFor({ source, pauseMs, lifetimeMs: thenMs }: Rebuild, setup: Setup): string {
  const lifetimeMs = lifetimeFor(setup, isMain(source)) ?? thenMs;
  if ((pauseMs ?? 0) <= lifetimeMs) return OUTLASTED;
  const lifetime = lifetimeMs === LONG_LIFETIME ? "an hour" : "five minutes";
  if (!isMain(source))
    return `A subagent's cache lasted ${lifetime}. Keep its commands shorter than that, and start a new agent rather than resume an old one.`;
  if (source === HEADLESS_MAIN)
    return `After a pause of over ${lifetime}, start a new session rather than resume a long one.`;
  return `Run /compact before a break of over ${lifetime}, or /clear after it if the next task is new.`;
}
