import { costOf } from "../../../claude/prices.js";
import { allTokens } from "../../../claude/usage.js";
import { formatTokens, plural } from "../../../report/format.js";
import { sum } from "../../../util/collections.js";
import { asFound, type CostRule } from "../rule.js";

const MODEL = "claude-haiku-5-5";
const TIER_TOKENS = 100_000;

export const haikuOver100k: CostRule = {
  code: "haiku-over-100k",
  headline: "Haiku 5.5 paid its higher price for long prompts",
  advise: asFound,
  check({ profile, prices }) {
    const crossed = profile.requests.filter(
      ({ model, promptTokens }) =>
        (promptTokens ?? 0) > TIER_TOKENS && model !== null && prices.identify(model).canonical === MODEL,
    );
    const savingUsd = sum(crossed, (request) => {
      const { model, endedAt, fast, usOnly } = request;
      const low = prices.ratesFor({ model, endedAt, fast, usOnly, promptTokens: TIER_TOKENS });
      return low && request.usage && request.costUsd ? Math.max(0, request.costUsd - costOf(request.usage, low)) : 0;
    });
    // A client or a contract without the higher tier paid nothing for it.
    if (savingUsd <= sum(crossed, (request) => request.costUsd) * 0.01) return [];
    const peak = crossed.reduce((most, request) => Math.max(most, request.promptTokens ?? 0), 0);
    return [
      {
        tokens: sum(crossed, ({ usage }) => usage && allTokens(usage)),
        savingUsd,
        basis: crossed.some((request) => request.basis === "estimated") ? "estimated" : "priced",
        message: `${plural(
          sum(crossed, (request) => request.count),
          "Haiku 5.5 request",
        )} had a prompt of over 100k tokens (up to ${formatTokens(peak)}) and paid five times the price.`,
        advice: "Split the job among several agents, or have it read less, so that each stays within 100k tokens.",
      },
    ];
  },
};
