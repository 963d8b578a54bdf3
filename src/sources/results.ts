import type { TelemetryEvent } from "../facts/events.js";
import type { Input } from "../facts/input.js";
import { type Warning, warning } from "../facts/warnings.js";
import type { Period } from "../util/calendar.js";
import { fileProblem, UserError } from "../util/errors.js";
import type { FileFacts } from "./file-facts.js";
import type { InputFile } from "./find-files.js";
import type { StrayFile } from "./stray-files.js";

type Origin = Pick<InputFile, "path" | "shownAs" | "named">;

export const STDIN: Origin = { path: "/dev/stdin", shownAs: "standard input", named: true };
const NO_INPUT =
  "not a Claude Code debug log, transcript, OTLP file, store or headless output. To get a debug log, run `claude --debug-file claude-debug.log`.";
const REFUSALS = {
  empty: "it is empty. If Claude Code is still starting, try again in a moment.",
  report: "it is a saved report. Give it to `ccunseen compare` or to `ci --baseline`.",
  "other-json": NO_INPUT,
  unrecognised: NO_INPUT,
};

/** What the files gave. A fault in a named file is an error, and one in any other file a warning. */
export class Results {
  inputs: Input[] = [];
  readonly warnings: Warning[] = [];
  readonly strays: StrayFile[] = [];
  readonly histories: Origin[] = [];
  private readonly stores = new Map<Origin, TelemetryEvent[]>();

  add(origin: Origin, result: FileFacts, discovered: boolean): void {
    const { path, shownAs, named } = origin;
    if (result.kind === "facts") {
      const { facts, warnings } = result;
      if (!discovered || facts.kind === "transcript" || facts.kind === "agent-meta")
        this.inputs.push({ name: shownAs, path, facts, warnings, discovered, fromHistory: "record" in origin });
    } else if (result.kind === "failed") {
      this.fail(origin, result.vanished && !named ? "it vanished while being read." : result.problem);
    } else if (result.kind === "store" || result.kind === "history") {
      if (origin === STDIN) this.fail(origin, `a ${result.kind} cannot be piped. Name its file.`);
      if (discovered) return;
      if (result.kind === "store") this.stores.set(origin, []);
      else this.histories.push(origin);
    } else if (named) {
      const [fault] = result.warnings;
      this.fail(origin, fault ? `nothing in it could be read. ${fault.message}` : REFUSALS[result.kind]);
    } else if (!discovered) {
      if (result.kind !== "report" && result.warnings.length === 0)
        this.strays.push({ path, shownAs, content: result.kind });
      // It looked like an input, or could not be unpacked far enough to tell.
      for (const fault of result.warnings) this.warnings.push({ ...fault, file: shownAs });
    }
  }

  async readHistories(): Promise<void> {
    for (const origin of this.histories) {
      try {
        const { inputs, warnings } = await (await import("./history/named.js")).readHistory(origin.path);
        this.inputs = this.inputs.concat(inputs);
        for (const each of warnings) this.warnings.push(each);
      } catch (error) {
        this.fail(origin, fileProblem(error));
      }
    }
  }

  async joinLogParts(): Promise<void> {
    if (this.inputs.some(({ facts }) => facts.kind === "debug-log"))
      this.inputs = (await import("./debug-log/parts.js")).joinLogParts(this.inputs);
  }

  async queryStores(period: Period): Promise<void> {
    for (const origin of this.stores.keys()) {
      const { readStore, readEarlierRequests, ForeignDatabase } = await import("../store/read.js");
      try {
        const events = readStore(origin.path, period);
        // What a request paid for depends on those before it.
        const earlier = period.since && events.length > 0 ? readEarlierRequests(origin.path, events, period.since) : [];
        this.stores.set(origin, earlier.concat(events));
      } catch (error) {
        this.stores.delete(origin);
        if (origin.named || !(error instanceof ForeignDatabase)) this.fail(origin, fileProblem(error));
      }
    }
  }

  all(): Input[] {
    const stores = [...this.stores].map(
      ([{ path, shownAs }, events]): Input => ({
        name: shownAs,
        path,
        facts: { kind: "store", events },
        warnings: [],
        discovered: false,
      }),
    );
    return [...this.inputs, ...stores];
  }

  private fail({ shownAs, named }: Origin, problem: string): void {
    if (named) throw new UserError(`${shownAs}: ${problem}`);
    this.warnings.push(warning("unreadable-file", { detail: problem, file: shownAs }));
  }
}
