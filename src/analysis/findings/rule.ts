import type { PriceTable } from "../../claude/prices.js";
import type { Profile } from "../../profile/profile.js";
import type { Account, Finding } from "../../report/report.js";
import type { Setup } from "./cost/setup.js";

/** A finding, less what its rule and its session supply. */
export type Evidence = Omit<Finding, "code" | "sessionId">;

export type Measure = Omit<Evidence, "advice">;

/** Each code has a section in docs/findings.md. */
export interface Rule<Subject, Found extends Evidence = Evidence> {
  code: string;
  /** What its cases have in common. "in 3 sessions" can follow. */
  headline: string;
  check(subject: Subject): Found[];
}

/**
 * `check` sees one session, and gives plain data. What to do about it can depend on later sessions, so `advise` makes
 * the findings once all are known.
 */
export interface CostRule<Case = Evidence> extends Pick<Rule<never>, "code" | "headline"> {
  check(subject: CostSubject): Case[];
  advise(cases: Case[], setup: Setup): Evidence[];
  /** Whether a session shows the advice at work, so that earlier cases need none. */
  isFollowedIn?(profile: Profile): boolean;
  /** If so, that counts only for sessions with the same value of this. */
  followedFor?(profile: Profile): string | null;
}

/** For a rule whose advice is the same for everyone. */
export const asFound = (cases: Evidence[]): Evidence[] => cases;

/** A finding must be worth this much of the cost that it is about. */
export const LEAST_SHARE = 0.05;

export interface CostSubject {
  profile: Profile;
  account: Account;
  prices: PriceTable;
}

export function applyRules<Subject, Found extends Evidence>(
  rules: Rule<Subject, Found>[],
  subject: Subject,
  sessionId: string | null,
): (Found & Finding)[] {
  return rules.flatMap(({ code, check }) => check(subject).map((evidence) => ({ code, sessionId, ...evidence })));
}
