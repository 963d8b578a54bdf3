import type { Profiles } from "../../profile/profiles.js";
import type { Report } from "../../report/report.js";
import { groupBy } from "../../util/collections.js";
import { costAdvice } from "../findings/cost/index.js";
import { groupsOf } from "../sums/groups.js";
import { overviewOf, type ScopeOptions, scopeOf } from "../sums/overview.js";
import { Totals } from "../sums/totals.js";
import { sessionReport } from "./sessions.js";
import { rankedSessions, summaryOf } from "./summary.js";

export interface ReportOptions extends ScopeOptions {
  /** The profiles before a session or a period was selected. */
  whole?: Profiles | undefined;
  /** Lists only so many sessions, and those with a rule's worst case. Default: all. */
  mostSessions?: number | undefined;
}

/** The report of `analyze`. */
export function buildReport(profiles: Profiles, options: ReportOptions): Report {
  const { calendar, by, whole, mostSessions = Number.POSITIVE_INFINITY } = options;
  const { prices, summed } = profiles;
  const added = new Totals();
  const ranked = rankedSessions(profiles, added);
  const totals = summed ? Totals.of(summed.all, prices) : added;
  const { findings, advice } = costAdvice(ranked.map(({ cases }) => cases));
  const worst = new Set([...groupBy(findings, ({ code }) => code).values()].map(([first]) => first?.sessionId));
  const overview = overviewOf(profiles, totals);
  return {
    schemaVersion: 1,
    scope: scopeOf(profiles, totals, options),
    totals: overview.totals,
    sessions: ranked
      .filter(({ closed }, rank) => rank < mostSessions || worst.has(closed.session.key))
      .map(({ closed }) => {
        const summary = summaryOf(closed, prices);
        return sessionReport(closed.session, summary.details, new Totals().merge(summary.totals), calendar);
      }),
    ...(by !== undefined && { by, groups: groupsOf(profiles, by, calendar, whole) }),
    models: [...totals.models].sort(),
    findings,
    advice,
    limitHits: profiles.limitHits.map(({ time, sessionId, resetsAt, kind }) => ({
      time: calendar.stamp(time),
      sessionId,
      resetsAt: calendar.stamp(resetsAt),
      kind,
    })),
    warnings: overview.warnings,
  };
}
