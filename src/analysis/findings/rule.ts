import type { PriceTable } from "../../claude/prices.js";
import type { Session } from "../../ledger/ledger.js";
import type { Finding, SessionReport } from "../../report/report.js";
import type { Setup } from "./setup.js";

/** A finding, less what its rule and its session supply. */
export type Evidence = Omit<Finding, "code" | "sessionId">;

/** Each code has a section in docs/findings.md. */
export interface Rule<Subject, Found extends Evidence = Evidence> {
  code: string;
  /** What its cases have in common. "in 3 sessions" can follow. */
  headline: string;
  check(subject: Subject): Found[];
}

export interface CostRule extends Rule<CostSubject> {
  /** Whether a session shows the advice at work, so that earlier cases need none. */
  isFollowedIn?(session: Session): boolean;
  /** If so, that counts only for sessions with the same value of this. */
  followedFor?(session: Session): string | null;
}

/** A finding must be worth this much of the cost that it is about. */
export const LEAST_SHARE = 0.05;

export interface CostSubject {
  session: Session;
  report: SessionReport;
  prices: PriceTable;
  setup: Setup;
}

export function applyRules<Subject, Found extends Evidence>(
  rules: Rule<Subject, Found>[],
  subject: Subject,
  sessionId: string | null,
): (Found & Finding)[] {
  return rules.flatMap(({ code, check }) => check(subject).map((evidence) => ({ code, sessionId, ...evidence })));
}
