import type { Input } from "../facts/input.js";
import type { Warning } from "../facts/warnings.js";
import type { Period } from "../util/calendar.js";
import { fileProblem, UserError } from "../util/errors.js";
import { FactCache } from "./cache.js";
import { type InputFile, unreadable } from "./find-files.js";
import type { Chunks } from "./io/bytes.js";
import { type ParallelOptions, readFiles } from "./parallel.js";
import type { FileReading } from "./read-file.js";
import { readInput } from "./read-input.js";

export interface LoadOptions extends ParallelOptions {
  cacheFolder: string | null;
  stdin?: Chunks;
}

type Origin = Pick<InputFile, "path" | "shownAs" | "named">;

const REFUSALS = {
  empty: "it is empty. If Claude Code is still starting, try again in a moment.",
  report: "it is a saved report. Give it to `ccunseen compare` or to `ci --baseline`.",
  unrecognised:
    "not a Claude Code debug log, transcript, OTLP file, store or headless output. To get a debug log, run `claude --debug-file claude-debug.log`.",
};

/** Turns files into inputs, through the cache and worker threads, and decides what each failure means. */
export class InputLoader {
  readonly inputs: (Input & { path: string })[] = [];
  readonly warnings: Warning[] = [];
  private readonly cache: FactCache | null;
  private readonly stores = new Map<Origin, { input: Input & { path: string }; period: Period } | null>();

  constructor(private readonly options: LoadOptions) {
    // What `context` reads includes commands, which are the user's text.
    this.cache = options.cacheFolder !== null && !options.detail ? new FactCache(options.cacheFolder) : null;
  }

  async load(files: InputFile[], discovered: boolean): Promise<void> {
    const { detail, keepAttributes, threads, onProgress } = this.options;
    const cached = files.map((file) => this.cache?.get(file) ?? null);
    const unread = files.filter((_, index) => cached[index] === null);
    const readings = await readFiles(unread, { detail, keepAttributes, threads, onProgress });
    let next = 0;
    for (const [index, file] of files.entries()) {
      const reading = cached[index] ?? (readings[next++] as FileReading);
      if (cached[index] === null && reading.kind === "facts" && file.size > 0) this.cache?.set(file, reading);
      this.accept(file, reading, discovered);
    }
  }

  async loadStdin(): Promise<void> {
    const origin = { path: "-", shownAs: "standard input", named: true };
    let reading: FileReading;
    try {
      reading = await readInput(this.options.stdin ?? [], "stdin", this.options);
    } catch (error) {
      reading = { kind: "failed", problem: fileProblem(error), vanished: false };
    }
    if (reading.kind === "store") throw new UserError("standard input: a store cannot be piped. Name its file.");
    this.accept(origin, reading, false);
  }

  /** Queries the stores met so far, again if the period has changed. */
  async loadStores(period: Period): Promise<void> {
    for (const [origin, loaded] of this.stores) {
      if (loaded?.period.since === period.since && loaded.period.until === period.until) continue;
      const { readStore, ForeignDatabase } = await import("../store/read.js");
      try {
        const facts = { kind: "store" as const, events: readStore(origin.path, period) };
        const input = loaded?.input ?? {
          name: origin.shownAs,
          path: origin.path,
          facts,
          warnings: [],
          discovered: false,
        };
        input.facts = facts;
        if (!loaded) this.inputs.push(input);
        this.stores.set(origin, { input, period });
      } catch (error) {
        this.stores.delete(origin);
        if (origin.named) throw new UserError(`${origin.shownAs}: ${fileProblem(error)}`);
        if (!(error instanceof ForeignDatabase)) this.warnings.push(unreadable(origin.shownAs, error));
      }
    }
  }

  saveCache(exists: (path: string) => boolean, sweep: boolean): void {
    this.cache?.save(exists, sweep);
  }

  private accept(origin: Origin, reading: FileReading, discovered: boolean): void {
    const { path, shownAs, named } = origin;
    if (reading.kind === "facts") {
      const isWanted = !discovered || reading.facts.kind === "transcript" || reading.facts.kind === "agent-meta";
      if (isWanted)
        this.inputs.push({ name: shownAs, path, facts: reading.facts, warnings: reading.warnings, discovered });
    } else if (reading.kind === "store") {
      if (!discovered) this.stores.set(origin, null);
    } else if (reading.kind === "failed") {
      if (named) throw new UserError(`${shownAs}: ${reading.problem}`);
      this.warnings.push(
        unreadable(shownAs, new UserError(reading.vanished ? "it vanished while being read." : reading.problem)),
      );
    } else if (named) {
      throw new UserError(
        `${shownAs}: ${reading.warnings[0] ? `nothing in it could be read. ${reading.warnings[0].message}` : REFUSALS[reading.kind]}`,
      );
    } else if (!discovered) {
      // It looked like an input, or could not be unpacked far enough to tell.
      for (const warning of reading.warnings) this.warnings.push({ ...warning, file: shownAs });
    }
  }
}
