/** Ranks findings, and adds up those of each rule. */

import type { Advice, Finding, Report } from "../../report/report.js";
import { compareText, groupBy, maxBy, sum } from "../../util/collections.js";
import { knownSum, tidy } from "../sums/spend.js";
import type { Rule } from "./rule.js";

/** Other cases' advice joins that of the worst if they hold this much of the rule's saving. */
const LEAST_PART = 0.2;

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
  const advice = [...groupBy(findings, ({ code }) => code)].map(([code, cases]): Advice => {
    const headline = rules.find((rule) => rule.code === code)?.headline ?? code;
    const { usd, basis } = knownSum(cases, ({ savingUsd }) => savingUsd);
    const open = cases.filter(({ done }) => !done);
    return {
      code,
      cases: cases.length,
      sessions: cases[0]?.sessions ?? new Set(cases.map(({ sessionId }) => sessionId)).size,
      savingUsd: usd,
      basis,
      message: headline,
      advice: mainAdvice(open.length > 0 ? open : cases),
      done: open.length === 0,
      inPlan: open.length > 0 && open.every(({ inPlan }) => inPlan),
    };
  });
  return { findings, advice: advice.sort((a, b) => largestFirst(a, b) || compareText(a.code, b.code)) };
}

/** The findings that are still open once the plan is made. Their savings add to the plan's, and to each other. */
export function habitsOf({
  findings,
  advice,
}: Pick<Report, "findings" | "advice">): Pick<Report, "findings" | "advice"> {
  return rankedAdvice(
    findings.filter(({ done, inPlan, savingUsd }) => !done && !inPlan && savingUsd !== 0),
    advice.map(({ code, message }) => ({ code, headline: message })),
  );
}

function savingOf(cases: Finding[]): number {
  return sum(cases, ({ savingUsd }) => savingUsd);
}

/** The cases are in order, the worst first. */
function mainAdvice(cases: Finding[]): string {
  const [worst, ...others] = [...groupBy(cases, ({ advice }) => advice)];
  // Advice that differs without a target of its own is one piece in several wordings.
  const second = maxBy(
    others.filter(([, alike]) => alike[0]?.target !== undefined && savingOf(alike) > savingOf(cases) * LEAST_PART),
    ([, alike]) => savingOf(alike),
  );
  return [worst?.[0], second?.[0]].filter(Boolean).join(" ");
}
