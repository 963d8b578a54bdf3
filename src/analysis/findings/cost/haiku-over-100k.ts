import { allTokens } from "../../../claude/usage.js";
import { formatTokens, plural } from "../../../report/format.js";
import { sum } from "../../../util/collections.js";
import { type CostRule, savedBy } from "./rule.js";

const MODEL = "claude-haiku-5-5";
const TIER_TOKENS = 100_000;

export const haikuOver100k: CostRule<{ count: number; peak: number }> = {
  code: "haiku-over-100k",
  headline: "Haiku 5.5 paid its higher price for long prompts",
  check({ profile, work, prices }) {
    const crossed = work.rows.filter(({ size, lane, request, scale }) => {
      const model = work.lanes[lane]?.model;
      // A client or a contract without the higher tier paid a fifth of our price.
      return size > TIER_TOKENS && request !== null && scale > 0.21 && prices.identify(model ?? "").canonical === MODEL;
    });
    if (crossed.length === 0) return null;
    return {
      count: sum(crossed, ({ request }) => profile.requests[request as number]?.count),
      peak: crossed.reduce((most, { size }) => Math.max(most, size), 0),
    };
  },
  habit: () => ({ splitsLongJobs: true }),
  advise({ count, peak }, { rows }) {
    const listed = rows().filter(({ before }) => before.row.request !== null);
    return [
      {
        ...{
          tokens: sum(listed, ({ before }) => allTokens(before)),
          savingUsd: sum(listed, savedBy),
          basis: "estimated",
        },
        message: `${plural(count, "Haiku 5.5 request")} had a prompt of over 100k tokens (up to ${formatTokens(peak)}) and paid five times the price.`,
        advice: "Split the job among several agents, or have it read less, so that each stays within 100k tokens.",
      },
    ];
  },
};
