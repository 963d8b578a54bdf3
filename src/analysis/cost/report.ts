import type { Profiles } from "../../profile/profiles.js";
import { TOOL } from "../../report/group-keys.js";
import type { Report } from "../../report/report.js";
import { groupBy } from "../../util/collections.js";
import { rankedAdvice } from "../findings/advice.js";
import { COST_RULES } from "../findings/cost/index.js";
import { toolGroupsOf } from "../samples/tool-groups.js";
import { outcomesOf, savedSoFar } from "../savings/saved.js";
import { groupsOf } from "../sums/groups.js";
import { overviewOf, type ScopeOptions, scopeOf } from "../sums/overview.js";
import { Totals } from "../sums/totals.js";
import { ownByStart } from "./replayable.js";
import { type Review, type ReviewOptions, reviewOf } from "./review.js";
import { sessionReport } from "./sessions.js";
import { summaryOf } from "./summary.js";
import { weeksOf } from "./weeks.js";

export interface ReportOptions extends ScopeOptions, ReviewOptions {
  /** Lists only so many sessions, and those with a rule's worst case. Default: all. */
  mostSessions?: number | undefined;
}

/** The report of `analyze`. */
export function buildReport(profiles: Profiles, options: ReportOptions): Report {
  const { calendar, by, whole, mostSessions = Number.POSITIVE_INFINITY } = options;
  const { prices } = profiles;
  const review = reviewOf(profiles, options);
  const { ranked, totals, plan, findings: found } = review;
  const { findings, advice } = rankedAdvice(found, COST_RULES);
  const worst = new Set([...groupBy(findings, ({ code }) => code).values()].map(([first]) => first?.sessionId));
  const overview = overviewOf(profiles, totals);
  const { groups, warnings } =
    by === TOOL
      ? toolGroupsOf(profiles, calendar)
      : { groups: by === undefined ? undefined : groupsOf(profiles, by, calendar, whole), warnings: [] };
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
    ...(by !== undefined && { by, groups }),
    weeks: profiles.summed ? null : weeksOf(ranked, calendar),
    models: [...totals.models].sort(),
    plan: plan.saving && plan,
    saved: savedOf(review, options),
    findings,
    advice,
    limitHits: profiles.limitHits.map(({ time, sessionId, resetsAt, kind }) => ({
      time: calendar.stamp(time),
      sessionId,
      resetsAt: calendar.stamp(resetsAt),
      kind,
    })),
    warnings: [...overview.warnings, ...warnings],
  };
}

function savedOf({ ranked, situation }: Review, { past, isPart, calendar }: ReportOptions): Report["saved"] {
  if (!past?.made.length || isPart) return null;
  const [sessions, { today, prices }] = [ownByStart(ranked), situation];
  const { made } = outcomesOf({ sessions, whole: sessions, past, settings: today.settings, assumed: {}, prices });
  return savedSoFar(made, calendar);
}
