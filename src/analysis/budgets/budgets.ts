/** Holds a report against budgets. A budget that the inputs cannot judge is never passed. */

import type { Basis } from "../../claude/usage.js";
import { listOf, shortId } from "../../report/format.js";
import type { Account, Report, SessionReport } from "../../report/report.js";
import { maxBy } from "../../util/collections.js";
import { type Comparison, compareReports } from "../compare/comparison.js";
import { doubtAbout } from "./harmless-warnings.js";

/** Shares are fractions. */
export interface Limits {
  maxSummaryShare?: number;
  maxHiddenShare?: number;
  maxCost?: number;
  maxContext?: number;
}

export interface Budgets {
  total?: Limits;
  perSession?: Limits;
  baseline?: { report: Report; maxIncrease: number };
  /** A figure that is only a floor is judged as if it were whole. */
  acceptFloors?: boolean | undefined;
}

export type BudgetName = keyof Limits | "maxIncrease";
export type Status = "within" | "over" | "unknown";

export interface Check {
  budget: BudgetName;
  scope: "total" | "session";
  /** Of a per-session budget: the session furthest over it, or the one that cannot be judged. */
  sessionId: string | null;
  limit: number;
  value: number | null;
  /** The true figure may be higher. */
  valueIsFloor?: true;
  /** The sessions that make it one. */
  floorSessions?: (string | null)[];
  basis: Basis | null;
  status: Status;
  /** Why it cannot be judged, which floors were accepted, or how many sessions are over. */
  note: string | null;
}

export interface Verdict {
  schemaVersion: 1;
  /** A budget that is certainly over outweighs one that cannot be judged. */
  status: Status;
  /** A budget is within its limit only because floors are accepted. */
  acceptedFloors: boolean;
  checks: Check[];
  comparison: Comparison | null;
  report: Report;
}

/** A figure, and the range that the true one lies in. */
interface Measure {
  value: number | null;
  basis: Basis | null;
  least: number;
  most: number;
  why: string;
}

const ROUNDING = 1e-9;
const UNBOUNDED = Number.POSITIVE_INFINITY;
const NO_DATA = "the inputs hold no requests";
const FLOOR_NOTE = "the cost is only a floor";
const FLOOR_REMEDY = "Add a debug log or events, let the client exit normally, or use --accept-floors";
const SESSIONS_NAMED = 10;
const MEASURES: Record<keyof Limits, (account: Account) => Measure> = {
  maxSummaryShare: (account) =>
    shareMeasure(
      account.summaryShare,
      account.summaryShareBasis,
      account.coverage.summaries,
      "the summary share needs a debug log or events, with dollars, for every session",
    ),
  maxHiddenShare: ({ hidden, coverage }) =>
    shareMeasure(
      hidden.share,
      hidden.basis,
      coverage.hidden,
      "the unseen share needs transcripts, with events or the client's own total, for every session",
    ),
  maxCost: ({ costUsd, basis, costIsFloor }) => ({
    value: costUsd,
    basis,
    least: costUsd ?? 0,
    most: costUsd === null || costIsFloor ? UNBOUNDED : costUsd,
    why:
      costUsd === null
        ? "these inputs give no dollars. Add transcripts or events, or a price with --prices"
        : FLOOR_NOTE,
  }),
  maxContext: ({ peakTokens }) => ({
    value: peakTokens,
    basis: null,
    least: peakTokens ?? 0,
    most: peakTokens ?? UNBOUNDED,
    why: "the context's size needs transcripts, events or stream-json output for every session",
  }),
};

/** The dollars that are not covered could be all of that kind, or none. */
function shareMeasure(share: number | null, basis: Basis | null, covered: number, why: string): Measure {
  return {
    value: share,
    basis,
    least: (share ?? 0) * covered,
    most: share === null ? UNBOUNDED : share * covered + (1 - covered),
    why,
  };
}

type Judged = Pick<Check, "value" | "valueIsFloor" | "basis" | "status" | "note">;

function judge({ value, basis, least, most, why }: Measure, limit: number): Judged {
  const status = least > limit + ROUNDING ? "over" : most <= limit + ROUNDING ? "within" : "unknown";
  const isFloor = value !== null && most === UNBOUNDED && (value === least || value <= limit);
  return { value, ...(isFloor && { valueIsFloor: true }), basis, status, note: status === "unknown" ? why : null };
}

export function checkBudgets(report: Report, budgets: Budgets): Verdict {
  const { total = {}, perSession = {}, baseline, acceptFloors = false } = budgets;
  const limitsOf = (limits: Limits): [keyof Limits, number][] =>
    (Object.keys(MEASURES) as (keyof Limits)[]).flatMap((name) =>
      limits[name] === undefined ? [] : [[name, limits[name]]],
    );
  const comparison = baseline ? compareReports(baseline.report, report) : null;
  const checks = [
    ...limitsOf(total).map(([name, limit]) => totalCheck(report, name, limit)),
    ...limitsOf(perSession).map(([name, limit]) => sessionCheck(report, name, limit)),
    ...(baseline && comparison ? [increaseCheck(comparison, baseline.maxIncrease)] : []),
  ].map((judged): Check => {
    if (report.scope.sessions === 0) return { ...judged, status: "unknown", note: NO_DATA };
    const check = judged.status === "unknown" && judged.valueIsFloor ? onFloors(judged, report, acceptFloors) : judged;
    const doubt = check.status === "within" && doubtAbout(check.budget, report.warnings);
    return doubt ? { ...check, status: "unknown", note: doubt } : check;
  });
  const status =
    (["over", "unknown"] as const).find((each) => checks.some((check) => check.status === each)) ?? "within";
  const acceptedFloors = checks.some((check) => check.status === "within" && check.valueIsFloor);
  return { schemaVersion: 1, status, acceptedFloors, checks, comparison, report };
}

/** For a check whose figure is a floor below its limit. */
function onFloors(check: Check, { sessions }: Report, accept: boolean): Check {
  const isFloor = ({ peakTokens, costUsd, costIsFloor }: SessionReport): boolean =>
    check.budget === "maxContext" ? peakTokens === null : costIsFloor || costUsd === null;
  const floorSessions = sessions.filter(isFloor).map(({ id }) => id);
  const names = floorSessions.slice(0, SESSIONS_NAMED).map(shortId);
  if (floorSessions.length > names.length) names.push(`${floorSessions.length - names.length} more`);
  const where = names.length === 0 ? "" : ` in ${names.length > 1 ? "sessions" : "session"} ${listOf(names)}`;
  if (accept)
    return { ...check, floorSessions, status: "within", note: `it is only a floor${where}, which was accepted` };
  const note =
    check.note === FLOOR_NOTE ? `${FLOOR_NOTE}${where}. ${FLOOR_REMEDY}` : `${check.note}, and lacks them${where}`;
  return { ...check, floorSessions, note };
}

function totalCheck({ totals, sessions }: Report, budget: keyof Limits, limit: number): Check {
  const measure = MEASURES[budget](totals);
  if (budget === "maxContext" && sessions.some((session) => session.peakTokens === null)) measure.most = UNBOUNDED;
  return { budget, scope: "total", sessionId: null, limit, ...judge(measure, limit) };
}

function sessionCheck(report: Report, budget: keyof Limits, limit: number): Check {
  const { sessions, scope, totals } = report;
  const judged = sessions.map((session) => ({ sessionId: session.id, ...judge(MEASURES[budget](session), limit) }));
  const over = judged.filter(({ status }) => status === "over");
  const highest = (list: typeof judged): (typeof judged)[number] | undefined => maxBy(list, ({ value }) => value ?? 0);
  const unknown = judged.filter(({ status }) => status === "unknown");
  const worst =
    highest(over) ?? unknown.find(({ valueIsFloor }) => !valueIsFloor) ?? highest(unknown) ?? highest(judged);
  const check: Check = {
    budget,
    scope: "session",
    limit,
    ...(worst ?? { sessionId: null, value: null, basis: null, status: "unknown", note: NO_DATA }),
  };
  if (over.length > 1) return { ...check, note: `${over.length} sessions are over` };
  if (check.valueIsFloor && check.status === "unknown" && sessions.length === scope.sessions) {
    // Whether or not floors are accepted, no session is known to cost more than this.
    const { sessionId, value } = highest(judged) ?? check;
    return { ...check, sessionId: value === check.value ? sessionId : null, value };
  }
  if (check.status !== "within" || sessions.length === scope.sessions) return check;
  // Only the costliest sessions are listed, which settles the cost; the largest context of all settles the context.
  if (budget === "maxContext") return { ...totalCheck(report, budget, limit), scope: "session" };
  return budget === "maxCost" && !totals.costIsFloor
    ? check
    : { ...check, status: "unknown", note: "only the costliest sessions are listed" };
}

function increaseCheck({ before, after, changes: { costUsd } }: Comparison, limit: number): Check {
  const value = costUsd.relative;
  const why = !before.costUsd
    ? "the baseline has no cost"
    : after.costUsd === null
      ? "these inputs give no dollars"
      : after.costIsFloor
        ? FLOOR_NOTE
        : "the baseline's cost is only a floor";
  const measure: Measure = {
    value,
    basis: before.basis === "estimated" || after.basis === "estimated" ? "estimated" : after.basis,
    least: value === null || before.costIsFloor ? -1 : value,
    most: value === null || after.costIsFloor ? UNBOUNDED : value,
    why,
  };
  return { budget: "maxIncrease", scope: "total", sessionId: null, limit, ...judge(measure, limit) };
}
