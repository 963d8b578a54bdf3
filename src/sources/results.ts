import { type Warning, warning } from "../facts/warnings.js";
import { UserError } from "../util/errors.js";
import { counts, type FileOutline, type OutlinedFile, type Source } from "./source.js";
import type { StrayFile } from "./stray-files.js";

export const STDIN = { path: "/dev/stdin", shownAs: "standard input", named: true };
const NO_INPUT =
  "not a Claude Code debug log, transcript, OTLP file, store or headless output. To get a debug log, run `claude --debug-file claude-debug.log`.";
const REFUSALS = {
  empty: "it is empty. If Claude Code is still starting, try again in a moment.",
  report: "it is a saved report. Give it to `ccunseen compare` or to `ci --baseline`.",
  "other-json": NO_INPUT,
  unrecognised: NO_INPUT,
};

/** A fault in a named file is an error, and one in any other file a warning. */
export function reportFault({ shownAs, named }: Source, problem: string, warnings: Warning[]): void {
  if (named) throw new UserError(`${shownAs}: ${problem}`);
  warnings.push(warning("unreadable-file", { detail: problem, file: shownAs }));
}

/** What the files turned out to be. */
export class Results {
  readonly inputs: OutlinedFile[] = [];
  readonly discovered = new Set<string>();
  readonly strays: StrayFile[] = [];
  readonly histories: Source[] = [];
  readonly stores = new Set<Source>();

  constructor(private readonly warnings: Warning[]) {}

  add(source: Source, result: FileOutline): void {
    if (source.use === "discovered") this.discovered.add(source.path);
    const { path, shownAs, named, use } = source;
    const fail = (problem: string): void => reportFault(source, problem, this.warnings);
    if (use === "history") return;
    if (result.kind === "facts") {
      if (counts(source, result.outline.kind)) this.inputs.push({ ...result.outline, path });
    } else if (result.kind === "failed") {
      fail(result.vanished && !named ? "it vanished while being read." : result.problem);
    } else if (result.kind === "store" || result.kind === "history") {
      if (shownAs === STDIN.shownAs && path === STDIN.path) fail(`a ${result.kind} cannot be piped. Name its file.`);
      if (use === "discovered") return;
      if (result.kind === "store") this.stores.add(source);
      else this.histories.push(source);
    } else if (named) {
      const [fault] = result.warnings;
      fail(fault ? `nothing in it could be read. ${fault.message}` : REFUSALS[result.kind]);
    } else if (use === "given") {
      if (result.kind !== "report" && result.warnings.length === 0)
        this.strays.push({ path, shownAs, content: result.kind });
      // It looked like an input, or could not be unpacked far enough to tell.
      for (const fault of result.warnings) this.warnings.push({ ...fault, file: shownAs });
    }
  }
}
