/** Lines for CLAUDE.md, made of this user's findings. */

import type { Instruction } from "../../../report/context-report.js";
import type { Finding } from "../../../report/report.js";
import { groupBy, sum, sumIfKnown } from "../../../util/collections.js";
import type { ContextSubject } from "../../context/session.js";
import { knownSum, tidy } from "../../sums/spend.js";
import type { Evidence, Rule } from "../rule.js";
import { type Lesson, wordsOf } from "./lessons.js";
import type { Sparing } from "./sparing.js";

export type ContextFinding = Finding & { teaches?: Lesson | undefined };
export type ContextRule = Rule<ContextSubject & { sparing: Sparing }, Evidence & Pick<ContextFinding, "teaches">>;
type Reason = Instruction["reasons"][number];

export const RULES_HEADING = "## Keep the context small";
/** The file is sent with every request, so it must stay short. */
const MOST_NAMES = 4;
/** Of what the best rule's first name saves. Less is not worth its words. */
const LEAST_PART = 0.02;
/** Less than in prose, since file names take many tokens. */
const BYTES_PER_TOKEN = 3;

/** `tokenUsd` is what one more token in CLAUDE.md would have cost. A line must save more than its own words cost. */
export function instructionsOf(findings: ContextFinding[], tokenUsd: number | null): Instruction[] {
  const lessons = [...groupBy(findings, ({ teaches }) => teaches?.code)].flatMap(([code, cases]) => {
    const byName = groupBy(cases, ({ teaches }) => teaches?.name ?? null);
    const reasons = [...byName].map(([name, alike]) => reasonOf(name, alike));
    reasons.sort((a, b) => (b.savingUsd ?? 0) - (a.savingUsd ?? 0) || b.tokens - a.tokens);
    return code === undefined ? [] : { code, reasons: reasons.slice(0, MOST_NAMES) };
  });
  const leastUsd = LEAST_PART * Math.max(...lessons.map(({ reasons }) => reasons[0]?.savingUsd ?? 0));
  const instructions = lessons.flatMap(({ code, reasons: all }): Instruction | [] => {
    const reasons = all.filter(({ savingUsd }) => (savingUsd ?? leastUsd) >= leastUsd);
    const text = wordsOf(
      code,
      "line",
      reasons.map(({ name }) => name),
    );
    const costUsd = tokenUsd && tidy(tokenUsd * tokensOfText(text));
    const savingUsd = sumIfKnown(reasons, (reason) => reason.savingUsd);
    if (reasons.length === 0 || (savingUsd !== null && savingUsd < (costUsd ?? 0))) return [];
    return { code, text, costUsd, reasons };
  });
  const savingOf = ({ reasons }: Instruction): number => sum(reasons, ({ savingUsd }) => savingUsd);
  return instructions.sort((a, b) => savingOf(b) - savingOf(a));
}

/** For CLAUDE.md. Empty if there is nothing to say. */
export function rulesText(instructions: Instruction[]): string {
  return instructions.length > 0
    ? [`${RULES_HEADING}\n`, ...instructions.map(({ text }) => `- ${text}`)].join("\n")
    : "";
}

export function tokensOfText(text: string): number {
  return Math.ceil(Buffer.byteLength(text) / BYTES_PER_TOKEN);
}

function reasonOf(name: string | null, cases: ContextFinding[]): Reason {
  const { usd, basis } = knownSum(cases, ({ savingUsd }) => savingUsd);
  return {
    name,
    cases: sum(cases, ({ teaches }) => teaches?.times ?? 1),
    tokens: sum(cases, ({ tokens }) => tokens),
    savingUsd: usd,
    basis,
  };
}
