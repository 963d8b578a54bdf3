import { dirname, join } from "node:path";
import type { Input } from "../facts/input.js";
import type { TranscriptPart } from "../facts/transcript.js";
import type { Warning } from "../facts/warnings.js";
import { MINUTE, type Period } from "../util/calendar.js";
import { earliest, latest } from "../util/collections.js";
import { UserError } from "../util/errors.js";
import { Candidates, cluesIn, mayBeFork, sessionPath } from "./discover.js";
import { FileFinder, type InputFile } from "./find-files.js";
import { InputLoader, type LoadOptions } from "./load.js";
import type { Locations } from "./locations.js";

export interface GatherOptions extends LoadOptions {
  cwd: string;
  locations: Locations;
  period: Period;
  /** Look for the transcripts that belong to the given inputs. */
  discover: boolean;
  /** Facts that came from no file, such as the events that `run` received. */
  given?: Input[];
}

export interface Gathered {
  inputs: Input[];
  warnings: Warning[];
  files: string[];
}

/** Reads the given paths, or with none the Claude folder and the default store, and what belongs to them. */
export async function gather(paths: string[], options: GatherOptions): Promise<Gathered> {
  const { locations, period, given = [] } = options;
  const loader = new InputLoader(options);
  const finder = new FileFinder(options.cwd, loader.warnings);
  const usesDefaults = paths.length === 0 && given.length === 0;
  for (const path of paths) if (path !== "-") await finder.addArgument(path);
  if (usesDefaults) {
    for (const part of ["projects", "debug"]) finder.addIfThere(join(locations.claudeFolder, part));
    finder.addIfThere(locations.defaultStore);
  }
  if (paths.includes("-")) await loader.loadStdin();

  const files = [...finder.files.values()];
  const isOld = (file: InputFile): boolean => !file.named && endsBefore(file, period.since, finder.files);
  const old = files.filter(isOld);
  await loader.load(
    files.filter((file) => !isOld(file)),
    false,
  );
  await loader.loadStores(period);
  if (old.length > 0) await loader.load(new Candidates(old).relatedTo(transcriptsOf(loader)), false);
  if (loader.inputs.length + given.length + old.length === 0) throw nothingFound(paths, locations, loader.warnings);

  if (options.discover && !usesDefaults) await discover(loader, finder, options);
  // A running total can only be split by time if all its requests are known, also those outside the period.
  await loader.loadStores(widened(period, loader.inputs));
  loader.saveCache((path) => finder.files.has(path), finder.walkedFolder);
  return {
    inputs: [...given, ...loader.inputs],
    warnings: loader.warnings,
    files: [...loader.inputs.map((input) => input.path), ...old.map((file) => file.path)],
  };
}

/** A store's latest events are in its write-ahead log. */
function endsBefore(file: InputFile, since: number | null, files: Map<string, InputFile>): boolean {
  if (since === null || since > Date.now()) return false;
  return Math.max(file.modifiedAt, files.get(`${file.path}-wal`)?.modifiedAt ?? 0) < since - MINUTE;
}

async function discover(loader: InputLoader, given: FileFinder, options: GatherOptions): Promise<void> {
  const transcripts = transcriptsOf(loader);
  const clues = cluesIn([...(options.given ?? []), ...loader.inputs].map((input) => input.facts));
  for (const { part } of transcripts) clues.sessionIds.delete(part.sessionId);
  // Files that were not asked for cannot be missed, so faults in listing them are not reported.
  const finder = new FileFinder(options.cwd, []);
  if (clues.sessionIds.size + clues.unnamed.length > 0)
    finder.addIfThere(join(options.locations.claudeFolder, "projects"));
  for (const { path, part } of transcripts) {
    if (given.hasWalked(dirname(path)) || path !== `${sessionPath(path)}.jsonl`) continue;
    if (mayBeFork(part)) finder.addSiblings(dirname(path), ".jsonl");
    finder.addIfThere(join(sessionPath(path), "subagents"));
  }
  const unread = [...finder.files.values()].filter((file) => !given.files.has(file.path));
  if (unread.length === 0) return;
  const candidates = new Candidates(unread);
  await loader.load(candidates.matching(clues), true);
  await loader.load(candidates.relatedTo(transcriptsOf(loader)), true);
}

function transcriptsOf(loader: InputLoader): { path: string; part: TranscriptPart }[] {
  return loader.inputs.flatMap(({ facts, path }) =>
    facts.kind === "transcript" ? facts.parts.map((part) => ({ path, part })) : [],
  );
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

function nothingFound(paths: string[], locations: Locations, warnings: Warning[]): UserError {
  const [failure] = warnings;
  if (failure) return new UserError(`${failure.file}: ${failure.message}`);
  if (paths.length === 0) {
    return new UserError(
      `no transcripts in ${locations.claudeFolder}. Set CLAUDE_CONFIG_DIR, or name a debug log: ccunseen claude-debug.log`,
    );
  }
  return new UserError(
    `${paths.join(", ")}: found no debug log, transcript, OTLP file, store or headless output. Check the path.`,
  );
}
