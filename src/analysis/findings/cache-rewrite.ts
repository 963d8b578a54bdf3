import { LONG_LIFETIME } from "../../claude/cache.js";
import { HEADLESS_MAIN, isMain } from "../../claude/query-source.js";
import { formatDuration, formatTokens, plural } from "../../report/format.js";
import { groupBy } from "../../util/collections.js";
import { costOfRebuilds, largeRebuilds, type Rebuild } from "./rebuilds.js";
import type { CostRule } from "./rule.js";

export const cacheRewrite: CostRule = {
  code: "cache-rewrite",
  headline: "The cache expired in pauses and was written again",
  check({ session, prices }) {
    const expired = largeRebuilds(session).filter(({ parts }) => parts.rebuilt.reason === "expired");
    return [...groupBy(expired, adviceFor)].map(([advice, rebuilds]) => {
      const cost = costOfRebuilds(rebuilds, prices);
      const shortest = rebuilds.reduce((least, { parts }) => Math.min(least, parts.pauseMs ?? least), Number.MAX_VALUE);
      const pauses =
        rebuilds.length === 1
          ? `a pause of ${formatDuration(shortest)}`
          : `${plural(rebuilds.length, "pause")} of ${formatDuration(shortest)} or more`;
      return {
        ...cost,
        advice,
        message: `${formatTokens(cost.tokens)} tokens were written to the cache again after ${pauses}.`,
      };
    });
  },
};

function adviceFor({ source, parts }: Rebuild): string {
  const lifetime = parts.lifetimeMs === LONG_LIFETIME ? "an hour" : "five minutes";
  if (!isMain(source))
    return `A subagent's cache lasted ${lifetime}. Keep its commands shorter than that, and start a new agent rather than resume an old one.`;
  if (source === HEADLESS_MAIN)
    return `After a pause of over ${lifetime}, start a new session rather than resume a long one.`;
  return `Run /compact before a break of over ${lifetime}, or /clear after it if the next task is new.`;
}
