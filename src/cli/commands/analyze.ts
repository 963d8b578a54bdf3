import type { Analysis } from "../../api/analyze.js";
import { type AnalysisOptions, runAnalysis } from "../../api/analyze.js";
import { type ReadingFlags, reading } from "../flags.js";
import { EXIT, type Host } from "../host.js";
import { formatOf, type Presentation, present } from "../output/present.js";

/** More than any screen lists. */
const SESSIONS_ON_A_SCREEN = 50;

export async function analyzeCommand(host: Host, paths: string[], flags: ReadingFlags): Promise<number> {
  const analysis = await reading(host, flags, (options) => runAnalysis(paths, { ...options, ...needsOf(flags) }));
  await present(host, flags, analysisPresentation(analysis));
  return EXIT.done;
}

/** What the format needs of the analysis. */
export function needsOf(flags: ReadingFlags): AnalysisOptions {
  const format = formatOf(flags);
  return {
    // The page labels the context's jumps with the items that caused them.
    depth: format === "html" ? "items" : format === "csv" ? "requests" : undefined,
    isShort: format !== "json" && format !== "html",
    mostSessions: format === "json" || flags.all ? undefined : SESSIONS_ON_A_SCREEN,
  };
}

export function analysisPresentation(analysis: Analysis): Presentation {
  const { report, files } = analysis;
  return {
    json: report,
    view: async (options) =>
      (await import("../../render/views/analyze.js")).analyzeView(
        report,
        options,
        options.charts ? await analysis.charts() : undefined,
      ),
    sheet: (sheets) => sheets.reportSheet(report, () => analysis.sources()),
    warnings: report.warnings,
    files,
  };
}
