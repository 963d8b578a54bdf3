import { runWhy } from "../../api/why.js";
import { whyView } from "../../render/views/why.js";
import { type ReadingFlags, reading } from "../flags.js";
import { EXIT, type Host } from "../host.js";
import { formatOf, present } from "../output/present.js";

export interface WhyFlags extends ReadingFlags {
  withText?: boolean;
}

export async function whyCommand(host: Host, target: string, paths: string[], flags: WhyFlags): Promise<number> {
  // Other formats get shared.
  const text = formatOf(flags) === "table" ? "prompts" : "none";
  const report = await reading(host, flags, (options) => runWhy(target, paths, { ...options, text }));
  await present(host, flags, {
    json: report,
    view: async (options) => whyView(report, options),
    warnings: report.warnings,
    files: [],
  });
  return EXIT.done;
}
