import { RECAP, SUGGESTION } from "../../../claude/query-source.js";
import { allTokens } from "../../../claude/usage.js";
import { formatShare, plural } from "../../../report/format.js";
import type { Role } from "../../replay/work.js";
import { spendOf } from "../../sums/spend.js";
import type { Evidence } from "../rule.js";
import { type CostRule, type CostSubject, LEAST_SHARE } from "./rule.js";

interface Extra {
  source: string;
  role: Role;
  name: string;
  advice: string;
}

/** What the work does not need. Titles are one small request a session, and are left out. */
const EXTRAS: Extra[] = [
  {
    source: SUGGESTION,
    role: "suggestion",
    name: "prompt suggestions",
    advice: 'Put "promptSuggestionEnabled": false in settings.json.',
  },
  {
    source: RECAP,
    role: "away-note",
    name: "notes on what happened while you were away",
    advice: 'Put "awaySummaryEnabled": false in settings.json.',
  },
  {
    source: "extract_memories",
    role: "memory",
    name: "memory extraction",
    advice: "Turn auto memory off in /memory if you do not use it.",
  },
];

type Case = Pick<Evidence, "tokens" | "basis" | "message">;

/** Of one extra, if all of them together were costly. */
function caseOf({ source, name }: Extra, { profile: { requests }, account }: CostSubject): Case | null {
  const own = account.bySource.find((row) => row.source === source);
  if (!own?.costUsd || !own.basis || !account.costUsd) return null;
  // Without the dollars of the work itself, any extra would look like all of the cost.
  const unknown = requests.filter((request) => request.costUsd === null && request.coverage.total === null);
  const all = spendOf(requests.filter((request) => EXTRAS.some((extra) => extra.source === request.source)));
  if (unknown.length > requests.length / 10 || (all.costUsd ?? 0) / account.costUsd < LEAST_SHARE) return null;
  return {
    tokens: own.tokens && allTokens(own.tokens),
    basis: own.basis,
    message: `${plural(own.requests ?? 0, "request")} for ${name} took ${formatShare(own.costUsd / account.costUsd, own.basis)} of the session's cost.`,
  };
}

export const costlySuggestions = EXTRAS.map(
  (extra): CostRule<Case> => ({
    code: "costly-suggestions",
    headline: "Suggestions, away notes or memory extraction were costly",
    check: (subject) => caseOf(extra, subject),
    levers: extra.role === "suggestion" ? ["suggestions"] : [],
    habit: (_, { extrasOff = [] }) =>
      extra.role === "suggestion" ? { suggestions: "off" } : { extrasOff: [...extrasOff, extra.role] },
    advise(found, { savingUsd, isOfBill, isDone }, { settings }) {
      const isOff = isDone || (extra.role === "away-note" && settings?.awayNotes === "off");
      const advice = isOff ? { advice: "You have since turned them off.", done: true } : { advice: extra.advice };
      return [{ ...found, savingUsd, basis: isOfBill ? found.basis : "estimated", ...advice }];
    },
  }),
);
