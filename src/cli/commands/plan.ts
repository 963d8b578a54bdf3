import type { PlanOptions } from "../../api/options.js";
import { runPlan } from "../../api/plan.js";
import { inputsOf } from "../../api/profiles.js";
import { type ReadingFlags, reading } from "../flags.js";
import { EXIT, type Host } from "../host.js";
import { present } from "../output/present.js";

export type PlanFlags = ReadingFlags & Pick<PlanOptions, "try" | "assume">;

export async function planCommand(host: Host, paths: string[], flags: PlanFlags): Promise<number> {
  const { report, titles, files, settingsFile } = await reading(host, flags, (options) => runPlan(paths, options));
  await present(host, flags, {
    json: report,
    view: async (options) => (await import("../../render/views/plan.js")).planView(report, titles, options),
    sheet: (sheets) => sheets.planSheet(report),
    inputs: inputsOf(paths, flags),
    warnings: report.warnings,
    files: settingsFile ? [...files, settingsFile] : files,
  });
  return EXIT.done;
}
