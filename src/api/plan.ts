import { planReportOf } from "../analysis/plan/report.js";
import type { PlanReport } from "../report/plan.js";
import type { PlanOptions } from "./options.js";
import { parseAssumed, parseTried } from "./plan-flags.js";
import { loadPrices } from "./prices.js";
import { readProfiles, type Selection } from "./profiles.js";

export interface Planning extends Pick<Selection, "files" | "settingsFile"> {
  report: PlanReport;
  /** By a session's id. */
  titles: Map<string | null, string | null>;
}

/** Only the habits need the items, which take most of the time. */
export async function runPlan(paths: string[], options: PlanOptions, wantsHabits = true): Promise<Planning> {
  const { clickhouse } = options;
  const [tried, assumed] = [parseTried(options.try, await loadPrices(options)), parseAssumed(options.assume)];
  const withHabits = wantsHabits && !tried;
  const selection: Selection =
    clickhouse === undefined
      ? await readProfiles(paths, withHabits ? "items" : "summary", options)
      : await (await import("./clickhouse.js")).readClickHouseProfiles(clickhouse, paths, options);
  const { profiles, files, settingsFile } = selection;
  return {
    report: planReportOf(profiles, { ...selection, tried, assumed }, withHabits),
    ...{ files, settingsFile },
    titles: new Map(profiles.sessions.map(({ session }) => [session.id, session.title])),
  };
}
