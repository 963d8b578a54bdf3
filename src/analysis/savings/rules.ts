/** How often Claude did what a rule in CLAUDE.md tells it not to. */

import { opened, type Profiles } from "../../profile/profiles.js";
import type { RuleCount, RuleReport } from "../../report/savings.js";
import { Calendar } from "../../util/calendar.js";
import { sum } from "../../util/collections.js";
import type { Ratio } from "../../util/resampling.js";
import { differenceBetween } from "../compare/difference.js";
import { contextOf } from "../context/session.js";
import { contextFindings } from "../findings/context/index.js";
import { isLessonCode, type Lesson, lessonOf, namesOf, wordsOf } from "../findings/context/lessons.js";
import { Totals } from "../sums/totals.js";

export interface WrittenRule {
  code: string;
  /** With a null among them, it is for all. */
  names: (string | null)[];
}

/** One count for each session in which the rule came up. */
export interface CountedRule extends WrittenRule {
  cases: number[];
  /** The calls that it is about. A rule that names none has one for each session. */
  occasions: number[];
}

/** It needs the items, and leaves out the sessions whose transcripts are gone. */
export function countRules(
  profiles: Profiles,
  rules: readonly WrittenRule[],
): { rules: CountedRule[]; sessions: number } {
  const counted = rules.map(({ code, names }): CountedRule => ({ code, names, cases: [], occasions: [] }));
  let sessions = 0;
  const calendar = new Calendar("UTC");
  for (const profile of rules.length > 0 ? opened(profiles) : []) {
    const subject = contextOf(profile, new Totals(), profiles.prices, calendar);
    if (!subject?.report.hasTranscript) continue;
    sessions++;
    const lessons = contextFindings(subject, []).map(({ teaches }) => teaches);
    const results = subject.items.filter(({ item }) => item.kind === "result");
    for (const { code, names, cases, occasions } of counted) {
      if (!isLessonCode(code)) continue;
      const isOwn = (lesson: Lesson | undefined): boolean =>
        lesson?.code === code && (names.includes(null) || names.includes(lesson.name));
      const own = sum(lessons.filter(isOwn), (lesson) => lesson?.times ?? 1);
      const calls = namesOf(code)
        ? results.filter(({ item }) => isOwn(lessonOf(code, item, profile.session.project))).length
        : 1;
      if (calls === 0) continue;
      cases.push(own);
      occasions.push(calls);
    }
  }
  return { rules: counted, sessions };
}

/** `since` has the same rules as `before`. */
export function ruleReports(before: readonly CountedRule[], since: readonly CountedRule[]): RuleReport[] {
  return before.flatMap((was, place): RuleReport | [] => {
    const { code, names } = was;
    if (!isLessonCode(code)) return [];
    const sides = [was, since[place] as CountedRule].map(({ cases, occasions }) =>
      cases.map((part, session): Ratio => ({ part, whole: occasions[session] ?? 0 })),
    ) as [Ratio[], Ratio[]];
    const countOf = (side: Ratio[]): RuleCount => ({
      cases: sum(side, ({ part }) => part),
      calls: namesOf(code) ? sum(side, ({ whole }) => whole) : null,
      sessions: side.length,
    });
    const difference = differenceBetween(...sides);
    return {
      code,
      text: wordsOf(code, "line", names),
      counts: wordsOf(code, "cases", names),
      before: countOf(sides[0]),
      since: countOf(sides[1]),
      verdict: difference?.low == null ? null : difference.verdict,
    };
  });
}
