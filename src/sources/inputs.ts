/** From paths to facts: find the files, read each one (`file-facts.ts`), then read what else belongs to them. */

import { existsSync } from "node:fs";
import { join } from "node:path";
import type { TelemetryEvent } from "../facts/events.js";
import type { Input } from "../facts/input.js";
import { type Warning, warning } from "../facts/warnings.js";
import { MINUTE, type Period } from "../util/calendar.js";
import { earliest, groupBy, latest } from "../util/collections.js";
import { fileProblem, UserError } from "../util/errors.js";
import { FactCache } from "./cache.js";
import { Candidates, candidatesFor, cluesIn } from "./discover.js";
import { type FileFacts, factsOf } from "./file-facts.js";
import { FileFinder, type InputFile } from "./find-files.js";
import { type Environment, locationsFor } from "./locations.js";
import { readFiles, type ThreadOptions } from "./parallel.js";
import type { ReadOptions } from "./reader.js";
import { type StrayFile, warningsOfStrays } from "./stray-files.js";

/** As in the library's `ReadingOptions`. */
export interface InputOptions extends Partial<ReadOptions>, ThreadOptions {
  discover?: boolean | undefined;
  cache?: boolean | undefined;
  cwd?: string | undefined;
  env?: Environment | undefined;
  stdin?: AsyncIterable<Uint8Array | string> | undefined;
  /** Facts that came from no file, such as the events that `run` received. */
  given?: Input[] | undefined;
}

export interface InputSet {
  inputs: Input[];
  /** About files that gave no facts. */
  warnings: Warning[];
  /** The files that were read, or left closed as too old. No output may replace them. */
  files: string[];
}

type Origin = Pick<InputFile, "path" | "shownAs" | "named">;

const STDIN: Origin = { path: "/dev/stdin", shownAs: "standard input", named: true };
const NO_SUCH_FOLDER = "CLAUDE_CONFIG_DIR lists it, but there is no such folder. Check the list.";
const NO_INPUT =
  "not a Claude Code debug log, transcript, OTLP file, store or headless output. To get a debug log, run `claude --debug-file claude-debug.log`.";
const REFUSALS = {
  empty: "it is empty. If Claude Code is still starting, try again in a moment.",
  report: "it is a saved report. Give it to `ccunseen compare` or to `ci --baseline`.",
  "other-json": NO_INPUT,
  unrecognised: NO_INPUT,
};

/** With no paths, it reads the Claude folder and the default store. */
export async function readInputs(paths: string[], period: Period, options: InputOptions): Promise<InputSet> {
  const { cwd = process.cwd(), detail = false, keepAttributes = [], given = [], env = process.env } = options;
  const { claudeFolders, defaultStore, cacheFolder } = locationsFor(env);
  // The detail includes commands, which are the user's text.
  const cache = options.cache === false || detail ? null : new FactCache(cacheFolder);
  const results = new Results();
  const read = async (files: InputFile[], discovered: boolean): Promise<void> => {
    const facts = await readFiles(files, { detail, keepAttributes }, { ...options, cache, warnings: results.warnings });
    for (const [index, file] of files.entries()) results.add(file, facts[index] as FileFacts, discovered);
  };

  const finder = new FileFinder(cwd, results.warnings);
  const usesDefaults = paths.length === 0 && given.length === 0;
  for (const path of paths) if (path !== "-") await finder.addArgument(path);
  if (usesDefaults) {
    for (const folder of claudeFolders) for (const part of ["projects", "debug"]) finder.addIfThere(join(folder, part));
    finder.addIfThere(defaultStore);
    // A slip in a list would leave out one folder's sessions.
    for (const file of env.CLAUDE_CONFIG_DIR && claudeFolders.length > 1 ? claudeFolders : [])
      if (!existsSync(file)) results.warnings.push(warning("unreadable-file", { file, detail: NO_SUCH_FOLDER }));
  }

  if (paths.includes("-"))
    results.add(STDIN, await factsOf(stdinOf(options), "stdin", { detail, keepAttributes }), false);
  const byAge = groupBy(finder.files.values(), (file) => (endsBefore(file, period.since, finder) ? "old" : "recent"));
  const old = byAge.get("old") ?? [];
  await read(byAge.get("recent") ?? [], false);
  if (old.length > 0) await read(new Candidates(old).relatedTo(results.inputs), false);
  await results.joinLogParts();
  await results.queryStores(period);
  if (results.all().length + given.length + old.length === 0)
    throw nothingFound(paths, claudeFolders, results.warnings);

  if (options.discover !== false && !usesDefaults) {
    const clues = cluesIn([...given, ...results.all()]);
    const candidates = candidatesFor(clues, results.inputs, finder, claudeFolders);
    await read(candidates.matching(clues), true);
    await read(candidates.relatedTo(results.inputs), true);
  }
  // A running total can only be split by time if all its requests are known, also those outside the period.
  const wider = widened(period, results.inputs);
  if (wider.since !== period.since || wider.until !== period.until) await results.queryStores(wider);
  cache?.save((path) => finder.files.has(path), finder.walkedFolder);
  for (const each of warningsOfStrays(results.strays, results.inputs)) results.warnings.push(each);
  const files = [...results.all(), ...old].flatMap(({ path }) => path ?? []);
  return { inputs: [...given, ...results.all()], warnings: results.warnings, files };
}

/** What the files gave. A fault in a named file is an error, and one in any other file a warning. */
class Results {
  inputs: Input[] = [];
  readonly warnings: Warning[] = [];
  readonly strays: StrayFile[] = [];
  private readonly stores = new Map<Origin, TelemetryEvent[]>();

  add(origin: Origin, result: FileFacts, discovered: boolean): void {
    const { path, shownAs, named } = origin;
    if (result.kind === "facts") {
      const { facts, warnings } = result;
      if (!discovered || facts.kind === "transcript" || facts.kind === "agent-meta")
        this.inputs.push({ name: shownAs, path, facts, warnings, discovered });
    } else if (result.kind === "failed") {
      this.fail(origin, result.vanished && !named ? "it vanished while being read." : result.problem);
    } else if (result.kind === "store") {
      if (origin === STDIN) this.fail(origin, "a store cannot be piped. Name its file.");
      if (!discovered) this.stores.set(origin, []);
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

async function* stdinOf({ stdin }: InputOptions): AsyncGenerator<Buffer> {
  for await (const chunk of stdin ?? process.stdin) yield Buffer.isBuffer(chunk) ? chunk : Buffer.from(chunk);
}

/** A store's latest events are in its write-ahead log. */
function endsBefore(file: InputFile, since: number | null, { files }: FileFinder): boolean {
  if (file.named || since === null || since > Date.now()) return false;
  return Math.max(file.modifiedAt, files.get(`${file.path}-wal`)?.modifiedAt ?? 0) < since - MINUTE;
}

function widened(period: Period, inputs: Input[]): Period {
  let { since, until } = period;
  for (const { facts } of inputs) {
    for (const { start, end } of "parts" in facts ? facts.parts : "segments" in facts ? facts.segments : []) {
      if (start === null || end === null || end < (period.since ?? end) || start >= (period.until ?? start + 1))
        continue;
      if (since !== null) since = earliest(since, start - MINUTE);
      if (until !== null) until = latest(until, end + 10 * MINUTE);
    }
  }
  return { since, until };
}

function nothingFound(paths: string[], claudeFolders: string[], [failure]: Warning[]): UserError {
  if (failure?.file) return new UserError(`${failure.file}: ${failure.message}`);
  return new UserError(
    paths.length === 0
      ? `no transcripts in ${claudeFolders.join(" or ")}. Set CLAUDE_CONFIG_DIR, or name a debug log: ccunseen claude-debug.log`
      : `${paths.join(", ")}: found no debug log, transcript, OTLP file, store or headless output. Check the path.`,
  );
}
