import type { ReportOptions } from "../analysis/cost/report.js";
import { summedReport } from "../analysis/summed-report.js";
import type { PriceTable } from "../claude/prices.js";
import type { Sums } from "../facts/sums.js";
import type { Scope } from "../report/report.js";
import { type Analysis, analysisOf } from "./analysis.js";
import { type Redaction, redactorOf } from "./ledger.js";

export function summedAnalysis(
  sums: Sums,
  prices: PriceTable,
  inputs: Scope["inputs"],
  options: ReportOptions & Redaction & { files: string[] },
): Analysis {
  const shown = redactorOf(options)?.sums(sums, options.by) ?? sums;
  const { report, ledger, requests } = summedReport(shown, prices, inputs, options);
  return analysisOf(report, { ...options, ledger }, requests);
}
