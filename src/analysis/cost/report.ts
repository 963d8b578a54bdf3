import type { PriceTable } from "../../claude/prices.js";
import type { Ledger } from "../../ledger/ledger.js";
import { listWarnings } from "../../ledger/warnings.js";
import type { Report, Scope } from "../../report/report.js";
import type { Calendar, Period } from "../../util/calendar.js";
import { compareText, groupBy } from "../../util/collections.js";
import { type Digest, type Digester, digestOf, type Parts, type SessionDigest } from "../digest.js";
import { type Cases, casesOf, costAdvice } from "../findings/cost/index.js";
import type { AccountSums } from "../sums/account.js";
import { type Grouping, GroupSums, groupingOf, sumsByGroup } from "../sums/groups.js";
import { costliestFirst } from "../sums/spend.js";
import { Totals } from "../sums/totals.js";
import { isStep } from "../threads.js";
import { detailsOf, type SessionDetails, sessionReport } from "./sessions.js";

export interface ReportOptions {
  calendar: Calendar;
  period: Period;
  by?: string | undefined;
  /** The ledger before a session or a period was selected. */
  whole?: Ledger | undefined;
  /** Lists only so many sessions, and those with a rule's worst case. Default: all. */
  mostSessions?: number | undefined;
}

/** What the report of `analyze` needs of a session. */
export interface CostParts {
  sums: {
    totals: Totals;
    groups: [string, AccountSums][];
    cases: Cases;
    /** It has a request of known size. */
    hasThread: boolean;
    isDated: boolean;
  };
  details: SessionDetails;
}

export function costDigester(prices: PriceTable, grouping: Grouping | undefined): Digester<CostParts> {
  return (session) => {
    const totals = Totals.of(session, prices);
    const account = totals.sums.account();
    const sums = {
      totals,
      groups: grouping ? sumsByGroup(session, grouping, prices) : [],
      cases: casesOf({ session, account, prices }),
      hasThread: session.requests.some(isStep),
      isDated: session.requests.every(({ endedAt }) => endedAt !== null),
    };
    return { costUsd: account.costUsd, sums, details: detailsOf(session) };
  };
}

export function buildReport(ledger: Ledger, options: ReportOptions): Report {
  const { by, calendar, whole = ledger } = options;
  const grouping = by === undefined ? undefined : groupingOf(by, calendar, whole);
  return reportOf(digestOf(ledger, costDigester(ledger.prices, grouping)), options, grouping);
}

/** `summed` stands in for the sums of the sessions where the digest has only some of them. */
export function reportOf(
  digest: Digest<CostParts>,
  options: ReportOptions,
  grouping: Grouping | undefined,
  summed?: { totals: Totals; groups: GroupSums | undefined },
): Report {
  const { calendar, by, mostSessions = Number.POSITIVE_INFINITY } = options;
  const ranked = digest.sessions.toSorted((a, b) => costliestFirst(a, b) || compareText(a.key, b.key));
  const costliest = new Set(ranked.slice(0, mostSessions));
  const added = { totals: new Totals(), groups: grouping && new GroupSums(grouping) };
  const cases = new Map<SessionDigest<CostParts>, Cases>();
  const totalsOfListed = new Map<SessionDigest<CostParts>, Totals>();
  for (const session of digest.sessions) {
    const sums = session.sums();
    added.totals.merge(sums.totals);
    added.groups?.merge(sums.groups);
    cases.set(session, sums.cases as Cases);
    if (costliest.has(session)) totalsOfListed.set(session, new Totals().merge(sums.totals));
  }
  const { totals, groups } = summed ?? added;
  const { findings, advice } = costAdvice(ranked.map((session) => cases.get(session) as Cases));
  const worst = new Set([...groupBy(findings, ({ code }) => code).values()].map(([first]) => first?.sessionId));
  const overview = overviewOf(digest, totals);
  return {
    schemaVersion: 1,
    scope: scopeOf(digest, totals, options),
    totals: overview.totals,
    sessions: ranked
      .filter((session) => costliest.has(session) || worst.has(session.key))
      .map((session) => {
        const own = totalsOfListed.get(session) ?? new Totals().merge(session.sums().totals);
        return sessionReport(session.details(), own, calendar);
      }),
    ...(by !== undefined && { by, groups: groups?.groups() }),
    models: [...totals.models].sort(),
    findings,
    advice,
    limitHits: digest.limitHits.map(({ time, sessionId, resetsAt, kind }) => ({
      time: calendar.stamp(time),
      sessionId,
      resetsAt: resetsAt === null ? null : calendar.stamp(resetsAt),
      kind,
    })),
    warnings: overview.warnings,
  };
}

export function totalsOf({ sessions, prices }: Ledger): Totals {
  return sessions.reduce((all, session) => all.merge(Totals.of(session, prices)), new Totals());
}

export function overviewOf(
  { warnings, prices }: Pick<Ledger, "warnings" | "prices">,
  { sums, caveats }: Totals,
): Pick<Report, "totals" | "warnings"> {
  const totals = sums.account();
  return { totals, warnings: [...listWarnings(warnings), ...caveats.ofTotals(totals, prices)] };
}

export function scopeOf(
  { inputs, sessions }: Ledger | Digest<Parts>,
  { start, end }: Totals,
  { calendar, period, by }: ReportOptions,
): Scope {
  const stamp = (time: number | null): string | null => (time === null ? null : calendar.stamp(time));
  const dependsOnZone = by !== undefined || period.since !== null || period.until !== null;
  return {
    from: stamp(start),
    to: stamp(end),
    since: stamp(period.since),
    until: stamp(period.until),
    timezone: dependsOnZone ? calendar.zoneLabel() : calendar.offsetLabel(end ?? Date.now()),
    inputs,
    sessions: sessions.length,
  };
}
