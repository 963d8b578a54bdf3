import type { Analysis } from "../../api/analyze.js";
import { type AnalysisOptions, runAnalysis } from "../../api/analyze.js";
import { inputsOf } from "../../api/profiles.js";
import { UserError } from "../../util/errors.js";
import { type Format, type ReadingFlags, reading } from "../flags.js";
import { EXIT, type Host } from "../host.js";
import { deliver, fileOf, formatOf, type Presentation, present } from "../output/present.js";

/** More than any screen lists. */
const SESSIONS_ON_A_SCREEN = 50;

export interface AnalyzeFlags extends ReadingFlags {
  open?: boolean;
  brief?: boolean;
}

export async function analyzeCommand(host: Host, paths: string[], given: AnalyzeFlags): Promise<number> {
  const flags = { ...given, format: formatFor(given, host) };
  const analysis = await reading(host, flags, (options) => runAnalysis(paths, { ...options, ...needsOf(flags) }));
  const presentation = {
    ...analysisPresentation(analysis),
    inputs: flags.clickhouse ? null : inputsOf(paths, flags),
  };
  if (flags.brief) {
    const { briefJson } = await import("../../render/brief.js");
    await deliver(host, flags, [briefJson(analysis.report)], presentation);
  } else if (flags.open) await (await import("../output/open.js")).presentAndOpen(host, flags, presentation);
  else await present(host, flags, presentation);
  return EXIT.done;
}

/** Flags that do not go together are refused before anything is read. */
function formatFor(flags: AnalyzeFlags, { stdout }: Host): Format {
  const { open, brief, format: asked } = flags;
  const byEnding = formatOf(flags);
  const format = asked ?? (byEnding !== "table" ? byEnding : open ? "html" : brief ? "json" : byEnding);
  if (open && format !== "html")
    throw new UserError(`--open shows the html format, and not ${format}. Leave out one of them.`);
  if (brief && format !== "json")
    throw new UserError(`--brief shortens the json format, and not ${format}. Leave out one of them.`);
  if (format === "pprof" && fileOf(flags) === undefined && stdout.isTTY)
    throw new UserError("pprof is a binary format. Name a file for it, such as --output cost.pb.gz.");
  return format;
}

/** What the format needs of the analysis. */
export function needsOf(flags: ReadingFlags): AnalysisOptions {
  const format = formatOf(flags);
  return {
    depth: format === "html" || format === "pprof" ? "items" : format === "csv" ? "requests" : undefined,
    isShort: format !== "json" && format !== "html",
    mostSessions: format === "json" || format === "html" || flags.all ? undefined : SESSIONS_ON_A_SCREEN,
  };
}

export function analysisPresentation(analysis: Analysis): Presentation {
  const { report, files } = analysis;
  return {
    json: report,
    view: async (options) =>
      options.charts
        ? (await import("../../render/views/page.js")).pageView(
            report,
            options,
            await analysis.charts(),
            await analysis.sampled(),
          )
        : (await import("../../render/views/analyze.js")).analyzeView(report, options),
    sheet: (sheets) => sheets.reportSheet(report, () => analysis.sources()),
    async pprof(): Promise<Uint8Array> {
      const { renderPprof } = await import("../../render/pprof.js");
      return renderPprof(await analysis.sampled(), () => report.warnings.map(({ message }) => message));
    },
    warnings: report.warnings,
    files,
  };
}
