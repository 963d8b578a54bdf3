import type { PriceTable } from "../../claude/prices.js";
import type { Session } from "../../ledger/ledger.js";
import type { Finding, SessionReport } from "../../report/report.js";

/** A finding, less what its rule and its session supply. */
export type Evidence = Omit<Finding, "code" | "sessionId">;

/** Each code has a section in docs/findings.md. */
export interface Rule<Subject> {
  code: string;
  /** The line that `context --rules` prints for CLAUDE.md. */
  instruction?: string;
  check(subject: Subject): Evidence[];
}

export interface CostSubject {
  session: Session;
  report: SessionReport;
  prices: PriceTable;
}

export function applyRules<Subject>(rules: Rule<Subject>[], subject: Subject, sessionId: string | null): Finding[] {
  return rules.flatMap(({ code, check }) => check(subject).map((evidence) => ({ code, sessionId, ...evidence })));
}
