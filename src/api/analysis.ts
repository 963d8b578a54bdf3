import type { ReportCharts } from "../analysis/cost/charts.js";
import { GroupSums, sumsOfSlices } from "../analysis/sums/groups.js";
import type { Request } from "../ledger/ledger.js";
import type { Group, Report } from "../report/report.js";
import { concat, groupBy } from "../util/collections.js";
import type { SelectedLedger } from "./ledger.js";

/** All that the views of `analyze`, `ci`, `run` and `receive` are given. */
export interface Analysis {
  report: Report;
  /** These two need single requests, so they are worked out only for the formats that show them. */
  charts?(): Promise<ReportCharts>;
  /** Whole accounts, for the CSV format. */
  sources?(): Group[];
  /** The files that were read, which no output may replace. */
  files: string[];
}

/** `summed` stands in for the sessions' requests where the ledger lists only some sessions. */
export function analysisOf(
  report: Report,
  { ledger, calendar, files }: Omit<SelectedLedger, "whole">,
  summed?: Request[],
): Analysis {
  return {
    report,
    files,
    charts: async () => (await import("../analysis/cost/charts.js")).chartsOf(report, ledger, calendar),
    sources(): Group[] {
      const bySource = groupBy(
        summed ?? concat(ledger.sessions.map(({ requests }) => requests)),
        ({ source }) => source,
      );
      const slices = [...bySource].map(
        ([source, requests]) => [source, { requests, ticks: null, agents: null }] as const,
      );
      return new GroupSums({ by: "source", calendar }).merge(sumsOfSlices(slices, "source", ledger.prices)).groups();
    },
  };
}
