import { formatTokens, plural } from "../../../report/format.js";
import { sum } from "../../../util/collections.js";
import { type CostRule, LEAST_SHARE } from "./rule.js";

export const cacheNotUsed: CostRule<{ costUsd: number }> = {
  code: "cache-not-used",
  headline: "Requests did not use the prompt cache",
  check: ({ work, account: { costUsd } }) => (costUsd && work.rows.some((row) => row.isUncached) ? { costUsd } : null),
  habit: () => ({ usesCache: true }),
  advise({ costUsd }, { savingUsd, rows }) {
    if (savingUsd <= costUsd * LEAST_SHARE) return [];
    const uncached = rows();
    const tokens = sum(uncached, ({ after }) => after.cacheRead);
    return [
      {
        ...{ tokens, savingUsd, basis: "estimated" },
        message: `${plural(uncached.length, "request")} neither read nor wrote the cache, and paid in full for ${formatTokens(tokens)} repeated tokens.`,
        advice: "Let your gateway pass cache_control on, and unset any DISABLE_PROMPT_CACHING variable.",
      },
    ];
  },
};
