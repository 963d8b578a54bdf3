import type { ReportCharts } from "../analysis/charts.js";
import type { Report } from "../report/report.js";
import type { SelectedLedger } from "./ledger.js";
/** All that the views of `analyze`, `ci`, `run` and `receive` are given. */
export interface Analysis {
  report: Report;
  /** Worked out only for the formats that draw them. */
  charts(): Promise<ReportCharts>;
  /** The files that were read, which no output may replace. */
  files: string[];
}

export function analysisOf(report: Report, { ledger, calendar, files }: SelectedLedger): Analysis {
  return {
    report,
    files,
    charts: async () => (await import("../analysis/charts.js")).chartsOf(report, ledger, calendar),
  };
}
