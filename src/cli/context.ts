import { rulesFor } from "../analysis/findings/context-rules.js";
import { runContext } from "../api/context.js";
import { type ReadingFlags, reading } from "./flags.js";
import { EXIT, type Host } from "./host.js";
import { deliver, formatOf, present, say } from "./present.js";

export interface ContextFlags extends ReadingFlags {
  rules?: boolean;
}

export async function contextCommand(host: Host, paths: string[], flags: ContextFlags): Promise<number> {
  const { report, files } = await reading(host, flags, (options) => runContext(paths, options));
  const { warnings } = report;
  const rules = flags.rules ? rulesFor(report.findings) : undefined;
  if (rules !== undefined && formatOf(flags) !== "json") {
    if (rules === "") say(host, "No findings, so there are no rules to add.");
    await deliver(host, rules === "" ? {} : flags, [rules], { warnings, files });
    return EXIT.done;
  }
  await present(host, flags, {
    json: rules === undefined ? report : { ...report, rules },
    view: async (options) => (await import("../render/views/context.js")).contextView(report, options),
    sheet: (sheets) => sheets.contextSheet(report),
    warnings,
    files,
  });
  return EXIT.done;
}
