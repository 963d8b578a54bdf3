/** Ranks findings, and adds up those of each rule. */

import { weakestOf } from "../../claude/usage.js";
import type { Advice, Finding, Report } from "../../report/report.js";
import { compareText, groupBy, sum } from "../../util/collections.js";
import { tidy } from "../spend.js";
import type { Rule } from "./rule.js";

/** Where the cases of a rule need different advice, a row gives that of the few which hold this much of its saving. */
const LEAST_PART = 0.2;
const MOST_PARTS = 2;

type Saving = Pick<Finding, "code" | "savingUsd">;

function largestFirst(a: Saving, b: Saving): number {
  return (b.savingUsd ?? -1) - (a.savingUsd ?? -1);
}

export function rankedAdvice(
  findings: Finding[],
  rules: Pick<Rule<never>, "code" | "headline">[],
): Pick<Report, "findings" | "advice"> {
  for (const finding of findings) finding.savingUsd &&= tidy(finding.savingUsd);
  findings.sort((a, b) => largestFirst(a, b) || (b.tokens ?? 0) - (a.tokens ?? 0) || compareText(a.code, b.code));
  const byCode = groupBy(findings, ({ code }) => code);
  const advice = rules.flatMap(({ code, headline }): Advice[] => {
    const cases = byCode.get(code);
    if (!cases) return [];
    const open = cases.filter(({ done }) => !done);
    return [
      {
        code,
        cases: cases.length,
        sessions: cases[0]?.sessions ?? new Set(cases.map(({ sessionId }) => sessionId)).size,
        savingUsd: cases.every(({ savingUsd }) => savingUsd === null) ? null : tidy(savingOf(cases)),
        basis: cases.some(({ savingUsd }) => savingUsd === null) ? "estimated" : (weakestOf(cases) ?? "estimated"),
        message: headline,
        advice: mainAdvice(open.length > 0 ? open : cases),
        done: open.length === 0,
      },
    ];
  });
  return { findings, advice: advice.sort((a, b) => largestFirst(a, b) || compareText(a.code, b.code)) };
}

function savingOf(cases: Finding[]): number {
  return sum(cases, ({ savingUsd }) => savingUsd);
}

function mainAdvice(cases: Finding[]): string {
  const least = savingOf(cases) * LEAST_PART;
  return (
    [...groupBy(cases, ({ advice }) => advice)]
      .map(([advice, alike]) => ({ advice, usd: savingOf(alike), target: alike[0]?.target }))
      .sort((a, b) => b.usd - a.usd)
      // Advice that differs without a target of its own is one piece in several wordings.
      .filter(({ usd, target }, rank) => rank === 0 || (rank < MOST_PARTS && usd > least && target !== undefined))
      .map(({ advice }) => advice)
      .join(" ")
  );
}
