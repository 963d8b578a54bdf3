import { RECAP } from "../../../claude/query-source.js";
import { allTokens } from "../../../claude/usage.js";
import { formatShare, listOf, plural } from "../../../report/format.js";
import { spendOf } from "../../sums/spend.js";
import { asFound, type CostRule, LEAST_SHARE } from "../rule.js";

/** Conveniences that the work does not need. Titles are one small request a session, and are left out. */
const CONVENIENCES = new Map([
  [
    "prompt_suggestion",
    { name: "prompt suggestions", remedy: "Set CLAUDE_CODE_ENABLE_PROMPT_SUGGESTION=false to stop suggestions." },
  ],
  [RECAP, { name: "recaps", remedy: "Set CLAUDE_CODE_ENABLE_AWAY_SUMMARY=0 to stop recaps." }],
  ["extract_memories", { name: "memory extraction", remedy: "Turn auto memory off in /memory if you do not use it." }],
]);

export const costlySuggestions: CostRule = {
  code: "costly-suggestions",
  headline: "Suggestions, recaps or memory extraction were costly",
  advise: asFound,
  check({ profile, account }) {
    const kinds = account.bySource.flatMap(({ source }) => CONVENIENCES.get(source) ?? []);
    if (kinds.length === 0 || !account.costUsd) return [];
    // Without the dollars of the work itself, any convenience would look like all of the cost.
    if (
      profile.requests.filter((request) => request.costUsd === null && request.coverage.total === null).length >
      profile.requests.length / 10
    )
      return [];
    const { requests, tokens, costUsd, basis } = spendOf(
      profile.requests.filter((request) => CONVENIENCES.has(request.source)),
    );
    if (costUsd === null || basis === null || costUsd / account.costUsd < LEAST_SHARE) return [];
    return [
      {
        tokens: tokens && allTokens(tokens),
        savingUsd: costUsd,
        basis,
        message: `${plural(requests ?? 0, "request")} for ${listOf(kinds.map(({ name }) => name))} took ${formatShare(costUsd / account.costUsd, basis)} of the session's cost.`,
        advice: kinds.map(({ remedy }) => remedy).join(" "),
      },
    ];
  },
};
