/** Lines for CLAUDE.md, made of this user's findings. */

import type { Instruction } from "../../../report/context-report.js";
import { inProject, lastPathPart, listOf } from "../../../report/format.js";
import type { Finding } from "../../../report/report.js";
import { groupBy, sum } from "../../../util/collections.js";
import type { ContextSubject } from "../../context/session.js";
import { knownSum } from "../../sums/spend.js";
import type { Evidence, Rule } from "../rule.js";
import type { Sparing } from "./sparing.js";

/** What Claude could be told about a case. `{}` in the line stands for the names of all its cases. */
export interface Lesson {
  line: string;
  name: string | null;
  /** What stands there for cases without a name. */
  unnamed?: string;
}

export type ContextFinding = Finding & { teaches?: Lesson | undefined };
export type ContextRule = Rule<ContextSubject & { sparing: Sparing }, Evidence & Pick<ContextFinding, "teaches">>;
type Reason = Instruction["reasons"][number];

/** Findings share a line by its text, so one that several rules teach stands here. */
export const SHORT_REPORTS_LINE = "Ask each subagent for a short report.";

/** The file is sent with every request, so it must stay short. */
const MOST_NAMES = 4;
/** Of what the best rule's first name saves. Less is not worth its words. */
const LEAST_PART = 0.02;
const TEMPORARY = /(?:^\/tmp|^\/var\/folders|[/\\]Temp|[/\\]tool-results)[/\\]/;

/** Nothing for a file that will not be read again. */
export function lessonOfFile(line: string, path: string | null, project: string | null): Lesson | undefined {
  if (path === null) return undefined;
  const inside = inProject(path, project);
  if (inside !== path) return { line, name: inside.replaceAll("\\", "/") };
  return TEMPORARY.test(path) ? undefined : { line, name: lastPathPart(path) };
}

export function instructionsOf(findings: ContextFinding[]): Instruction[] {
  const lessons = [...groupBy(findings, ({ teaches }) => teaches?.line)].flatMap(([line, cases]) => {
    const byName = groupBy(cases, ({ teaches }) => teaches?.name ?? null);
    const reasons = [...byName].map(([name, alike]) => reasonOf(name, alike));
    reasons.sort((a, b) => (b.savingUsd ?? 0) - (a.savingUsd ?? 0) || b.tokens - a.tokens);
    return line === undefined
      ? []
      : { line, unnamed: cases[0]?.teaches?.unnamed, reasons: reasons.slice(0, MOST_NAMES) };
  });
  const leastUsd = LEAST_PART * Math.max(...lessons.map(({ reasons }) => reasons[0]?.savingUsd ?? 0));
  const instructions = lessons.flatMap(({ line, unnamed, reasons: all }) => {
    const reasons = all.filter(({ savingUsd }) => (savingUsd ?? leastUsd) >= leastUsd);
    const names = reasons.flatMap(({ name }) => (name === null ? [] : asCode(name)));
    if (unnamed && names.length < reasons.length) names.push(names.length > 0 ? `other ${unnamed}` : unnamed);
    return reasons.length === 0 ? [] : { text: line.replace("{}", () => listOf(names)), reasons };
  });
  const savingOf = ({ reasons }: Instruction): number => sum(reasons, ({ savingUsd }) => savingUsd);
  return instructions.sort((a, b) => savingOf(b) - savingOf(a));
}

function reasonOf(name: string | null, cases: Finding[]): Reason {
  const { usd, basis } = knownSum(cases, ({ savingUsd }) => savingUsd);
  return { name, cases: cases.length, tokens: sum(cases, ({ tokens }) => tokens), savingUsd: usd, basis };
}

/** Inside a code span, a name is neither Markdown nor one of CLAUDE.md's `@` imports. */
function asCode(name: string): string {
  return `\`${name.replace(/[`\p{C}\p{Zl}\p{Zp}]/gu, "?")}\``;
}
