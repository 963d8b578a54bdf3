/** From paths to facts: find the files, read each one (`file-facts.ts`), then read what else belongs to them. */

import { existsSync } from "node:fs";
import type { Input } from "../facts/input.js";
import { type Warning, warning } from "../facts/warnings.js";
import { MINUTE, type Period } from "../util/calendar.js";
import { earliest, latest } from "../util/collections.js";
import { UserError } from "../util/errors.js";
import { FactCache } from "./cache.js";
import { Candidates, candidatesFor, cluesIn } from "./discover.js";
import { type FileFacts, factsOf } from "./file-facts.js";
import { FileFinder, type InputFile } from "./find-files.js";
import type { KeptFile } from "./history/keeper.js";
import { type Environment, locationsFor } from "./locations.js";
import { readFiles, type ThreadOptions } from "./parallel.js";
import type { ReadOptions } from "./reader.js";
import { Results, STDIN } from "./results.js";
import { warningsOfStrays } from "./stray-files.js";

/** As in the library's `ReadingOptions`. */
export interface InputOptions extends Partial<ReadOptions>, ThreadOptions {
  discover?: boolean | undefined;
  cache?: boolean | undefined;
  history?: boolean | undefined;
  onHistoryStarted?: ((path: string) => void) | undefined;
  /** The history is kept up, but stands in for no file. */
  onlyKeep?: boolean | undefined;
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

const ONLY_IN_HISTORY =
  "the Claude folder's transcripts are gone, and the history does not hold what filled a context. For their cost, run ccunseen.";
const NO_SUCH_FOLDER = "CLAUDE_CONFIG_DIR lists it, but there is no such folder. Check the list.";

/** With no paths, it reads the Claude folder, its history and the default store. */
export async function readInputs(paths: string[], period: Period, options: InputOptions): Promise<InputSet> {
  const { cwd = process.cwd(), detail = false, keepAttributes = [], given = [], env = process.env } = options;
  const { claudeFolders, defaultStore, historyFile, cacheFolder } = locationsFor(env);
  // The detail includes commands, which are the user's text.
  const cache = options.cache === false || detail ? null : new FactCache(cacheFolder);
  const results = new Results();
  const usesDefaults = paths.length === 0 && given.length === 0;
  const history =
    usesDefaults && options.history !== false && !isSet(env.CCUNSEEN_NO_HISTORY)
      ? await (await import("./history/keeper.js")).HistoryKeeper.open(env, results.warnings)
      : null;
  const factsOfFiles = (files: InputFile[]): Promise<Map<InputFile, FileFacts>> =>
    readFiles(files, { detail, keepAttributes }, { ...options, cache, warnings: results.warnings });
  const read = async (files: InputFile[], discovered: boolean): Promise<void> => {
    const isKept = (file: InputFile): file is KeptFile => "record" in file;
    const present = await factsOfFiles(files.filter((file) => !isKept(file)));
    const recalled = (await history?.recall(files.filter(isKept))) ?? [];
    for (const [file, facts] of [...recalled, ...present]) results.add(file, facts, discovered);
  };

  const finder = new FileFinder(cwd, results.warnings);
  for (const path of paths) if (path !== "-") await finder.addArgument(path);
  if (usesDefaults) {
    finder.addClaudeFolders(claudeFolders);
    finder.addIfThere(defaultStore);
    // A slip in a list would leave out one folder's sessions.
    for (const file of env.CLAUDE_CONFIG_DIR && claudeFolders.length > 1 ? claudeFolders : [])
      if (!existsSync(file)) results.warnings.push(warning("unreadable-file", { file, detail: NO_SUCH_FOLDER }));
  }

  if (paths.includes("-"))
    results.add(STDIN, await factsOf(stdinOf(options), "stdin", { detail, keepAttributes }), false);
  const isOld = (file: InputFile): boolean => endsBefore(file, period.since, finder);
  const found = [...finder.files.values()];
  // An old file is opened for the history's sake too, since the next run may come too late.
  const opened = await factsOfFiles(found.filter((file) => !isOld(file) || history?.lacks(file)));
  for (const [file, facts] of opened) if (!isOld(file)) results.add(file, facts, false);
  if (await history?.keep(opened)) options.onHistoryStarted?.(historyFile);
  const kept = (!options.onlyKeep && history?.beyond(found)) || [];
  await read(
    kept.filter((file) => !isOld(file)),
    false,
  );
  const old = [...found, ...kept].filter(isOld);
  if (old.length > 0) await read(new Candidates(old).relatedTo(results.inputs), false);
  await results.readHistories();
  await results.joinLogParts();
  await results.queryStores(period);
  if (results.all().length + given.length + old.length + results.histories.length === 0)
    throw options.onlyKeep && history?.beyond(found).length
      ? new UserError(ONLY_IN_HISTORY)
      : nothingFound(paths, claudeFolders, results.warnings);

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
  const files = [historyFile, ...[...results.all(), ...results.histories, ...old].flatMap(({ path }) => path ?? [])];
  return { inputs: [...given, ...results.all()], warnings: results.warnings, files };
}

function isSet(variable: string | undefined): boolean {
  return !/^(?:|0|false|no|off)$/i.test(variable ?? "");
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
