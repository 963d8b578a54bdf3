import { appendFileSync } from "node:fs";
import { resolve } from "node:path";
import { runGate } from "../api/ci.js";
import type { CiOptions } from "../api/options.js";
import { annotation, annotationsOf } from "../render/github.js";
import { renderJunit, renderJunitError } from "../render/junit.js";
import { ciView } from "../render/views/ci.js";
import { firstChunk } from "../sources/io/bytes.js";
import { fileProblem, UserError } from "../util/errors.js";
import { type ReadingFlags, reading } from "./flags.js";
import { EXIT, type Host, say } from "./host.js";
import { refuseToOverwrite, writeWholeFile } from "./output.js";
import { formatOf, type Presentation, present, render } from "./present.js";

export interface CiFlags extends ReadingFlags, Omit<CiOptions, "prices"> {
  junit?: string;
}

const STATUSES = { within: EXIT.done, over: EXIT.overBudget, unknown: EXIT.failed };

export async function ciCommand(host: Host, paths: string[], flags: CiFlags): Promise<number> {
  if (flags.junit && flags.output && resolve(host.cwd(), flags.junit) === resolve(host.cwd(), flags.output)) {
    throw new UserError(`--junit and --output both name ${flags.junit}. Give each its own file.`);
  }
  const onGithub = host.env.GITHUB_ACTIONS === "true";
  // The runner reads commands on both streams; only a table can share stdout with them.
  const commands = formatOf(flags) === "table" || flags.output ? host.stdout : host.stderr;
  const detail = formatOf(flags) === "html";
  const gate = await reading(host, flags, (options) =>
    runGate(paths, { ...options, detail, needsRequests: detail }),
  ).catch((error: unknown) => {
    if (!(error instanceof UserError)) throw error;
    const message = flags.redact ? "The budgets could not be judged. The job's log says why." : error.message;
    if (onGithub) commands.write(annotation("error", "ccunseen cannot judge the budgets", message));
    // Which files are inputs is not known here, so only an earlier JUnit file is replaced.
    if (flags.junit && (firstChunk(resolve(host.cwd(), flags.junit))?.toString("latin1", 0, 5) ?? "<?xml") === "<?xml")
      writeWholeFile(flags.junit, host.cwd(), [renderJunitError(message)]);
    throw error;
  });
  const { verdict, report, files } = gate;
  const presentation: Presentation = {
    json: verdict,
    view: async (options) => ciView(verdict, options, options.charts ? await gate.charts?.() : undefined),
    sheet: (sheets) => sheets.verdictSheet(verdict),
    warnings: report.warnings,
    files,
  };
  if (flags.junit) refuseToOverwrite(flags.junit, host.cwd(), files);
  await present(host, flags, presentation);
  if (flags.junit) writeWholeFile(flags.junit, host.cwd(), [renderJunit(verdict)]);
  if (onGithub) commands.write(annotationsOf(verdict));
  if (host.env.GITHUB_STEP_SUMMARY) await appendSummary(host, host.env.GITHUB_STEP_SUMMARY, presentation);
  return STATUSES[verdict.status];
}

/** The summary is a courtesy: failing to write it does not change the verdict. */
async function appendSummary(host: Host, path: string, presentation: Presentation): Promise<void> {
  const markdown = [...(await render("markdown", presentation, false)).chunks].join("");
  try {
    appendFileSync(path, `\n${markdown}`);
  } catch (error) {
    say(host, `warning: cannot append to the step summary ${path}: ${fileProblem(error)}`);
  }
}
