import { runContext, unpackContextReport } from "../../api/context.js";
import { reasonsOfRules, rulesBlock } from "../../render/rules.js";
import { type ReadingFlags, reading } from "../flags.js";
import { EXIT, type Host, say } from "../host.js";
import { deliver, fileOf, formatOf, present } from "../output/present.js";

export interface ContextFlags extends ReadingFlags {
  overview?: boolean;
  rules?: boolean;
  withText?: boolean;
}

export async function contextCommand(host: Host, paths: string[], flags: ContextFlags): Promise<number> {
  const isShort = !flags.all && ["table", "markdown"].includes(formatOf(flags));
  // Files get shared.
  const text = formatOf(flags) === "table" && fileOf(flags) === undefined ? "prompts" : "none";
  const { report, files } = await reading(host, flags, (options) => runContext(paths, { ...options, text }, isShort));
  const { warnings, instructions } = report;
  const rules = flags.rules ? rulesBlock(instructions) : undefined;
  if (rules !== undefined && formatOf(flags) !== "json") {
    await deliver(host, rules === "" ? {} : flags, [rules], { warnings, files });
    // On stderr, so that `>> CLAUDE.md` gets the block alone.
    for (const line of reasonsOfRules(report)) say(host, line);
    return EXIT.done;
  }
  await present(host, flags, {
    json: rules === undefined ? report : { ...report, rules },
    view: async (options) =>
      (await import("../../render/views/context.js")).contextView(unpackContextReport(report), options),
    sheet: (sheets) => sheets.contextSheet(unpackContextReport(report)),
    warnings,
    files,
  });
  return EXIT.done;
}
