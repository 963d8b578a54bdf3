import { reviewOf } from "../analysis/cost/review.js";
import type { Situation } from "../analysis/plan/levers.js";
import { planReportOf } from "../analysis/plan/report.js";
import type { Plan } from "../report/plan.js";
import type { PlanReport } from "../report/plan-report.js";
import type { PlanOptions } from "./options.js";
import { noteOverrides, projectsOf } from "./overrides.js";
import { parseAssumed, parseTried } from "./plan-flags.js";
import { loadPrices } from "./prices.js";
import { readProfiles, type Selection } from "./profiles.js";

export interface Planning extends Pick<Selection, "files" | "settingsFile">, Pick<PlanReport, "warnings"> {
  plan: Plan;
  report: PlanReport;
  /** By a session's id. */
  titles: Map<string | null, string | null>;
  projects: string[];
  situation: Situation;
}

export async function runPlan(paths: string[], given: PlanOptions, isForApply = false): Promise<Planning> {
  // `--try` needs the prices before any input is read, and their file is read only once.
  const prices = await loadPrices(given);
  const options = given.prices === undefined ? given : { ...given, prices: JSON.parse(prices.fingerprint) };
  const { clickhouse } = options;
  const [tried, assumed] = [parseTried(options.try, prices), parseAssumed(options.assume)];
  // Only the habits need the items, which take most of the time.
  const withHabits = !isForApply && !tried;
  const selection: Selection =
    clickhouse === undefined
      ? await readProfiles(paths, withHabits ? "items" : "summary", { ...options, isOfOwnFolder: isForApply })
      : await (await import("./clickhouse.js")).readClickHouseProfiles(clickhouse, paths, options);
  const { profiles, files, settingsFile } = selection;
  const review = reviewOf(profiles, { ...selection, tried, assumed });
  noteOverrides(review.plan, selection);
  const report = planReportOf(profiles, review, selection, withHabits);
  return {
    ...{ plan: review.plan, report, warnings: report.warnings, files, settingsFile, situation: review.situation },
    titles: new Map(profiles.sessions.map(({ session }) => [session.id, session.title])),
    projects: projectsOf(profiles),
  };
}
