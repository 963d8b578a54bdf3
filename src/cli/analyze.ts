import type { Analysis } from "../api/analysis.js";
import { runAnalysis } from "../api/analyze.js";
import { type ReadingFlags, reading } from "./flags.js";
import { EXIT, type Host } from "./host.js";
import { formatOf, type Presentation, present } from "./present.js";

export async function analyzeCommand(host: Host, paths: string[], flags: ReadingFlags): Promise<number> {
  // The page labels the context's jumps with the results that caused them.
  const detail = formatOf(flags) === "html";
  const analysis = await reading(host, flags, (options) => runAnalysis(paths, { ...options, detail }));
  await present(host, flags, analysisPresentation(analysis));
  return EXIT.done;
}

export function analysisPresentation(analysis: Analysis): Presentation {
  const { report, files } = analysis;
  return {
    json: report,
    view: async (options) =>
      (await import("../render/views/analyze.js")).analyzeView(
        report,
        options,
        options.charts ? await analysis.charts() : undefined,
      ),
    sheet: (sheets) => sheets.reportSheet(report, analysis.sources),
    warnings: report.warnings,
    files,
  };
}
