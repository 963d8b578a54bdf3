import type { PriceTable } from "../../claude/prices.js";
import { formatDuration, formatTokens, plural } from "../../report/format.js";
import { HOUR, MINUTE } from "../../util/calendar.js";
import { sumIfKnown } from "../../util/collections.js";
import { paidRates } from "../rates.js";
import { type Step, threadsOf } from "../threads.js";
import type { CostSubject, Rule } from "./rule.js";

const LEAST_TOKENS = 20_000;
const SHORT_LIFETIME = 5 * MINUTE;

interface Rewrite {
  tokens: number;
  pauseMs: number;
  extraUsd: number | null;
}

export const cacheRewrite: Rule<CostSubject> = {
  code: "cache-rewrite",
  check({ session, prices }) {
    if (!session.entries.some(({ usage }) => (usage?.cacheWrite ?? 0) >= LEAST_TOKENS)) return [];
    const rewrites = [...threadsOf(session).values()].flatMap((steps) => rewritesIn(steps, prices));
    if (rewrites.length === 0) return [];
    const tokens = rewrites.reduce((total, rewrite) => total + rewrite.tokens, 0);
    const shortest = rewrites.reduce((least, rewrite) => Math.min(least, rewrite.pauseMs), Number.POSITIVE_INFINITY);
    const pauses =
      rewrites.length === 1
        ? `a pause of ${formatDuration(shortest)}`
        : `${plural(rewrites.length, "pause")} of ${formatDuration(shortest)} or more`;
    const longerLifetime =
      " For pauses under an hour, ENABLE_PROMPT_CACHING_1H=1 keeps the cache, but each write then costs 60% more.";
    return [
      {
        tokens,
        savingUsd: sumIfKnown(rewrites, (rewrite) => rewrite.extraUsd),
        basis: "estimated",
        message: `The cache expired in ${pauses}, and ${formatTokens(tokens)} tokens were written to it again.`,
        advice: `Run /compact or /clear before a break.${shortest < HOUR ? longerLifetime : ""}`,
      },
    ];
  },
};

function rewritesIn(steps: Step[], prices: PriceTable): Rewrite[] {
  let lifetime = SHORT_LIFETIME;
  return steps.flatMap((step, index) => {
    const previous = steps[index - 1];
    if (!previous?.usage || !step.usage) return [];
    if (previous.usage.cacheWrite > 0) lifetime = previous.usage.cacheWrite1h ? HOUR : SHORT_LIFETIME;
    const pauseMs =
      (step.sentAt ?? step.endedAt ?? 0) - (previous.sentAt ?? previous.endedAt ?? Number.POSITIVE_INFINITY);
    const tokens = Math.min(step.usage.cacheWrite, previous.promptTokens - step.usage.cacheRead);
    if (pauseMs <= lifetime || tokens < LEAST_TOKENS || previous.compactedAfter || previous.model !== step.model)
      return [];
    const rates = paidRates(step, prices);
    return [{ tokens, pauseMs, extraUsd: rates && (tokens * (rates.cacheWrite - rates.cacheRead)) / 1e6 }];
  });
}
