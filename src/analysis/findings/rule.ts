import type { Finding } from "../../report/report.js";

/** A finding, less what its rule and its session supply. */
export type Evidence = Omit<Finding, "code" | "sessionId">;

/** Each code has a row in docs/findings.md. */
export interface Rule<Subject, Found extends Evidence = Evidence> {
  code: string;
  /** What its cases have in common. "in 3 sessions" can follow. */
  headline: string;
  check(subject: Subject): Found[];
}

export function applyRules<Subject, Found extends Evidence>(
  rules: Rule<Subject, Found>[],
  subject: Subject,
  sessionId: string | null,
): (Found & Finding)[] {
  return rules.flatMap(({ code, check }) => check(subject).map((evidence) => ({ code, sessionId, ...evidence })));
}
