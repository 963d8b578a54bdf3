import { RECAP, SUGGESTION } from "../../../claude/query-source.js";
import { allTokens, type Basis } from "../../../claude/usage.js";
import { formatShare, listOf, plural } from "../../../report/format.js";
import { spendOf } from "../../sums/spend.js";
import { type CostRule, type CostSubject, LEAST_SHARE } from "./rule.js";

/** What the work does not need. Titles are one small request a session, and are left out. */
const EXTRAS = new Map([
  [SUGGESTION, { name: "prompt suggestions", remedy: 'Put "promptSuggestionEnabled": false in settings.json.' }],
  [
    RECAP,
    { name: "notes on what happened while you were away", remedy: 'Put "awaySummaryEnabled": false in settings.json.' },
  ],
  ["extract_memories", { name: "memory extraction", remedy: "Turn auto memory off in /memory if you do not use it." }],
]);

interface Case {
  tokens: number | null;
  basis: Basis;
  message: string;
  advice: string;
}

/** Of some of the extras, if all of them together were costly. */
function caseOf({ profile: { requests }, account }: CostSubject, isWanted: (source: string) => boolean): Case | null {
  const kinds = account.bySource.flatMap(({ source }) => (isWanted(source) && EXTRAS.get(source)) || []);
  if (kinds.length === 0 || !account.costUsd) return null;
  // Without the dollars of the work itself, any extra would look like all of the cost.
  const unknown = requests.filter((request) => request.costUsd === null && request.coverage.total === null);
  const extras = requests.filter(({ source }) => EXTRAS.has(source));
  if (unknown.length > requests.length / 10 || (spendOf(extras).costUsd ?? 0) / account.costUsd < LEAST_SHARE)
    return null;
  const { requests: count, tokens, costUsd, basis } = spendOf(extras.filter(({ source }) => isWanted(source)));
  if (costUsd === null || basis === null) return null;
  return {
    tokens: tokens && allTokens(tokens),
    basis,
    message: `${plural(count ?? 0, "request")} for ${listOf(kinds.map(({ name }) => name))} took ${formatShare(costUsd / account.costUsd, basis)} of the session's cost.`,
    advice: kinds.map(({ remedy }) => remedy).join(" "),
  };
}

const BOTH: Pick<CostRule<Case>, "code" | "headline" | "advise"> = {
  code: "costly-suggestions",
  headline: "Suggestions, away notes or memory extraction were costly",
  advise: (found, { savingUsd, isOfBill }) => [{ ...found, savingUsd, basis: isOfBill ? found.basis : "estimated" }],
};

export const costlySuggestions: CostRule<Case> = {
  ...BOTH,
  check: (subject) => caseOf(subject, (source) => source === SUGGESTION),
  levers: ["suggestions"],
  habit: () => ({ suggestions: "off" }),
};

export const costlyConveniences: CostRule<Case> = {
  ...BOTH,
  check: (subject) => caseOf(subject, (source) => source !== SUGGESTION),
  habit: () => ({ conveniences: "off" }),
};
