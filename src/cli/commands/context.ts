import { contextToShow, runContext } from "../../api/context.js";
import { inputsOf } from "../../api/profiles.js";
import { renderJson } from "../../render/json.js";
import { reasonsOfRules, rulesBlock } from "../../render/rules.js";
import { JsonText } from "../../util/json-text.js";
import { type ReadingFlags, reading } from "../flags.js";
import { EXIT, type Host, say } from "../host.js";
import { deliver, fileOf, formatOf, present } from "../output/present.js";

export interface ContextFlags extends ReadingFlags {
  overview?: boolean;
  rules?: boolean;
  withText?: boolean;
}

export async function contextCommand(host: Host, paths: string[], flags: ContextFlags): Promise<number> {
  const format = formatOf(flags);
  if (format === "json") return contextAsJson(host, paths, flags);
  const isShort = !flags.all && (format === "table" || format === "markdown");
  // Files get shared.
  const text = format === "table" && fileOf(flags) === undefined && !flags.rules ? "prompts" : "none";
  const { report, files } = await reading(host, flags, (options) =>
    contextToShow(paths, { ...options, text }, isShort),
  );
  const { warnings } = report;
  if (flags.rules) {
    const rules = rulesBlock(report.instructions);
    await deliver(host, rules === "" ? {} : flags, [rules], { warnings, files });
    // On stderr, so that stdout has the block alone.
    for (const line of reasonsOfRules(report)) say(host, line);
    return EXIT.done;
  }
  await present(host, flags, {
    json: report,
    view: async (options) => (await import("../../render/views/context.js")).contextView(report, options),
    sheet: (sheets) => sheets.contextSheet(report),
    inputs: inputsOf(paths, flags),
    warnings,
    files,
  });
  return EXIT.done;
}

/** Each session is held as its text, which takes far less memory. */
async function contextAsJson(host: Host, paths: string[], flags: ContextFlags): Promise<number> {
  const { report, files } = await reading(host, flags, (options) =>
    runContext(paths, options, { of: (subject) => new JsonText(JSON.stringify(subject.report)) }),
  );
  const json = flags.rules ? { ...report, rules: rulesBlock(report.instructions) } : report;
  await deliver(host, flags, renderJson(json), { warnings: report.warnings, files });
  return EXIT.done;
}
