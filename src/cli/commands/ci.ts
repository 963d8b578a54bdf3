import { resolve } from "node:path";
import type { Status, Verdict } from "../../analysis/budgets/budgets.js";
import type { Analysis } from "../../api/analyze.js";
import { runGate } from "../../api/ci.js";
import type { CiOptions } from "../../api/options.js";
import { renderJunit, renderJunitError } from "../../render/junit.js";
import { ciView } from "../../render/views/ci.js";
import { firstChunk } from "../../sources/io/bytes.js";
import { writeWholeFile } from "../../sources/io/whole-file.js";
import { UserError } from "../../util/errors.js";
import { type ReadingFlags, reading } from "../flags.js";
import { EXIT, type Host } from "../host.js";
import { announceFailure, announceVerdict, isOnGithub } from "../output/github.js";
import { formatOf, type Presentation, present } from "../output/present.js";
import { refuseToOverwrite } from "../output/write.js";

export interface CiFlags extends ReadingFlags, Omit<CiOptions, "prices"> {
  junit?: string;
}

export const EXIT_BY_STATUS: Record<Status, number> = {
  within: EXIT.done,
  over: EXIT.overBudget,
  unknown: EXIT.failed,
};
/** Stands for an error under `--redact`, since that can name a file. */
export const REDACTED_FAILURE = "The budgets could not be judged. The job's log says why.";

export function ciPresentation(gate: Analysis & { verdict: Verdict }): Presentation {
  const { verdict, report, files } = gate;
  return {
    json: verdict,
    view: async (options) => ciView(verdict, options, options.charts ? await gate.charts() : undefined),
    sheet: (sheets) => sheets.verdictSheet(verdict),
    warnings: report.warnings,
    files,
  };
}

export async function ciCommand(host: Host, paths: string[], flags: CiFlags): Promise<number> {
  if (flags.junit && flags.output && resolve(host.cwd(), flags.junit) === resolve(host.cwd(), flags.output)) {
    throw new UserError(`--junit and --output both name ${flags.junit}. Give each its own file.`);
  }
  // The runner reads commands on both streams; only a table can share stdout with them.
  const commands = formatOf(flags) === "table" || flags.output ? host.stdout : host.stderr;
  const depth = formatOf(flags) === "html" ? "items" : undefined;
  const gate = await reading(host, flags, (options) => runGate(paths, { ...options, depth })).catch(
    (error: unknown) => {
      if (!(error instanceof UserError)) throw error;
      const message = flags.redact ? REDACTED_FAILURE : error.message;
      announceFailure(host, commands, message);
      // Which files are inputs is not known here, so only an earlier JUnit file is replaced.
      if (
        flags.junit &&
        (firstChunk(resolve(host.cwd(), flags.junit))?.toString("latin1", 0, 5) ?? "<?xml") === "<?xml"
      )
        writeWholeFile(flags.junit, host.cwd(), [renderJunitError(message)]);
      throw error;
    },
  );
  const { verdict, files } = gate;
  const presentation = ciPresentation(gate);
  if (flags.junit) refuseToOverwrite(flags.junit, host.cwd(), files);
  await present(host, flags, presentation);
  if (flags.junit) writeWholeFile(flags.junit, host.cwd(), [renderJunit(verdict)]);
  if (isOnGithub(host)) await announceVerdict(host, commands, verdict, presentation);
  return EXIT_BY_STATUS[verdict.status];
}
