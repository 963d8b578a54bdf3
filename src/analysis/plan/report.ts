import type { Profiles } from "../../profile/profiles.js";
import type { PlanReport } from "../../report/plan-report.js";
import { contextReportOf, KEEP_NOTHING } from "../context/report.js";
import type { Review } from "../cost/review.js";
import { habitsOf, rankedAdvice } from "../findings/advice.js";
import { COST_RULES } from "../findings/cost/index.js";
import { overviewOf, type ScopeOptions, scopeOf } from "../sums/overview.js";

/** The report of `plan`. `withHabits` needs the profiles' items. */
export function planReportOf(
  profiles: Profiles,
  review: Review,
  options: ScopeOptions,
  withHabits: boolean,
): PlanReport {
  const { totals, warnings } = overviewOf(profiles, review.totals);
  const habits = (): ReturnType<typeof habitsOf> => {
    const ofCost = rankedAdvice(review.findings, COST_RULES);
    const ofContext = contextReportOf(profiles, options, KEEP_NOTHING, review);
    return habitsOf({
      findings: [...ofCost.findings, ...ofContext.findings],
      advice: [...ofCost.advice, ...ofContext.advice],
    });
  };
  const { advice = null, findings = null } = withHabits ? habits() : {};
  return {
    schemaVersion: 1,
    scope: scopeOf(profiles, review.totals, options),
    costIsFloor: totals.costIsFloor,
    basis: totals.basis,
    ...review.plan,
    habits: advice,
    findings,
    warnings,
  };
}
