/** From paths to sources: find the files, have each one read, then have what else belongs to them read. */

import { existsSync } from "node:fs";
import type { Input } from "../facts/input.js";
import { type Warning, warning } from "../facts/warnings.js";
import type { StoredSessions } from "../store/read.js";
import { MINUTE, type Period } from "../util/calendar.js";
import { earliest, latest } from "../util/collections.js";
import { UserError } from "../util/errors.js";
import { Candidates, candidatesFor, cluesIn } from "./discover.js";
import { factsOf } from "./file-facts.js";
import { FileFinder, type InputFile } from "./find-files.js";
import { type Chunks, fileChunks } from "./io/bytes.js";
import { type Environment, isHistoryOff, locationsFor } from "./locations.js";
import { type ReadOptions, readOptionsOf } from "./reader.js";
import { Results, STDIN } from "./results.js";
import { heldSource, type OutlinedFile, type Source, type SourceReader } from "./source.js";
import { warningsOfStrays } from "./stray-files.js";

/** As in the library's `ReadingOptions`. */
export interface InputOptions extends Partial<ReadOptions> {
  discover?: boolean | undefined;
  history?: boolean | undefined;
  onHistoryStarted?: ((path: string) => void) | undefined;
  cwd?: string | undefined;
  env?: Environment | undefined;
  stdin?: AsyncIterable<Uint8Array | string> | undefined;
  /** Facts that came from no file, such as the events that `run` received. */
  given?: Input[] | undefined;
}

const NO_SUCH_FOLDER = "CLAUDE_CONFIG_DIR lists it, but there is no such folder. Check the list.";

export interface ReadFiles {
  /** Those that were read, or left closed as too old. No output may replace them. */
  files: string[];
  /** Those of them that the user did not ask for. They may turn out to be of other sessions. */
  discovered: ReadonlySet<string>;
}

/**
 * With no paths, it reads the Claude folder, its history and the default store. `warnings` gets those about files that
 * gave no facts.
 */
export async function readInputs(
  paths: string[],
  period: Period,
  options: InputOptions,
  reader: SourceReader,
  warnings: Warning[],
): Promise<ReadFiles> {
  const { cwd = process.cwd(), given = [], env = process.env } = options;
  const { claudeFolders, defaultStore, historyFile } = locationsFor(env);
  const results = new Results(warnings);
  const usesDefaults = paths.length === 0 && given.length === 0;
  const finder = new FileFinder(cwd, warnings);
  for (const path of paths) if (path !== "-") await finder.addArgument(path);
  if (usesDefaults) {
    finder.addClaudeFolders(claudeFolders);
    finder.addIfThere(defaultStore);
    // A slip in a list would leave out one folder's sessions.
    for (const file of env.CLAUDE_CONFIG_DIR && claudeFolders.length > 1 ? claudeFolders : [])
      if (!existsSync(file)) warnings.push(warning("unreadable-file", { file, detail: NO_SUCH_FOLDER }));
  }

  const found = [...finder.files.values()];
  const history =
    usesDefaults && options.history !== false && !isHistoryOff(env)
      ? await (await import("./history/keeper.js")).HistoryKeeper.open(env, found, options.history === true, warnings)
      : null;
  const read = async (sources: Source[]): Promise<void> => {
    const outlines = sources.length > 0 ? await reader.read(sources, history?.keep) : [];
    for (const [source, result] of outlines) results.add(source, result);
  };
  const readAs = (use: Source["use"], files: InputFile[]): Promise<void> =>
    read(files.map((file) => ({ ...file, use })));

  const isOld = (file: InputFile): boolean => endsBefore(file, period.since, finder);
  const sources = given.map(({ name, facts, warnings: own, discovered }) =>
    heldSource({ shownAs: name, use: discovered ? "discovered" : "given" }, { kind: "facts", facts, warnings: own }),
  );
  if (paths.includes("-")) sources.push(await readOnce(STDIN, stdinOf(options), options));
  for (const file of found) {
    const keep = history?.lacks(file);
    if (file.isPipe) sources.push(await readOnce(file, fileChunks(file.path), options));
    // An old file is opened for the history's sake too, since the next run may come too late.
    else if (keep || !isOld(file)) sources.push({ ...file, use: isOld(file) ? "history" : "given", keep });
  }
  await read(sources);
  if (await history?.save()) options.onHistoryStarted?.(historyFile);
  const kept = history?.beyond() ?? [];
  await readAs(
    "given",
    kept.filter((file) => !isOld(file)),
  );
  const old = [...found, ...kept].filter(isOld);
  if (old.length > 0) await readAs("given", new Candidates(old).relatedTo(results.inputs));

  const { stores, histories } = results;
  const databases = stores.size + histories.length > 0 ? await import("./databases.js") : null;
  for (const each of histories) await read((await databases?.sourcesOfHistory(each, warnings)) ?? []);
  const sessionsOfStores = (wanted: Period): [Source, StoredSessions][] =>
    [...stores].flatMap((store) => {
      const sessions = databases?.sessionsOfStore(store, wanted, warnings);
      if (!sessions) stores.delete(store);
      return sessions ? [[store, sessions]] : [];
    });
  let stored = sessionsOfStores(period);
  if (results.inputs.length + stores.size + given.length + old.length + histories.length === 0)
    throw nothingFound(paths, claudeFolders, warnings);

  if (options.discover !== false && !usesDefaults) {
    const storedIds = stored.flatMap(([, sessions]) =>
      sessions.all.flatMap(({ id, hasOwnRequest }) => (hasOwnRequest && id) || []),
    );
    const clues = cluesIn(results.inputs, storedIds);
    const candidates = candidatesFor(clues, results.inputs, finder, claudeFolders);
    await readAs("discovered", candidates.matching(clues));
    await readAs("discovered", candidates.relatedTo(results.inputs));
  }
  // A running total can only be split by time if all its requests are known, also those outside the period.
  const wider = widened(period, results.inputs);
  if (wider.since !== period.since || wider.until !== period.until) stored = sessionsOfStores(wider);
  // One receiver serves all of a machine's accounts.
  const own = usesDefaults && env.CLAUDE_CONFIG_DIR ? sessionIdsIn(results.inputs) : null;
  await read(stored.flatMap(([store, sessions]) => databases?.slicesOfStore(store, sessions, own, warnings) ?? []));
  for (const each of warningsOfStrays(results.strays, results.inputs)) warnings.push(each);
  return {
    files: [historyFile, ...[...results.inputs, ...histories, ...old].flatMap(({ path }) => path || [])],
    discovered: results.discovered,
  };
}

function sessionIdsIn(inputs: OutlinedFile[]): Set<string | null> {
  return new Set(inputs.flatMap(({ sessions }) => sessions.map(({ id }) => id)));
}

/** Any other source can be read again. */
async function readOnce(origin: typeof STDIN, bytes: Chunks, options: InputOptions): Promise<Source> {
  return heldSource(origin, await factsOf(bytes, origin === STDIN ? "stdin" : origin.path, readOptionsOf(options)));
}

async function* stdinOf({ stdin }: InputOptions): AsyncGenerator<Buffer> {
  for await (const chunk of stdin ?? process.stdin) yield Buffer.isBuffer(chunk) ? chunk : Buffer.from(chunk);
}

/** A store's latest events are in its write-ahead log. */
function endsBefore(file: InputFile, since: number | null, { files }: FileFinder): boolean {
  if (file.named || since === null || since > Date.now()) return false;
  return Math.max(file.modifiedAt, files.get(`${file.path}-wal`)?.modifiedAt ?? 0) < since - MINUTE;
}

function widened(period: Period, inputs: OutlinedFile[]): Period {
  let { since, until } = period;
  for (const { sessions } of inputs) {
    for (const { start, end } of sessions) {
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
      ? `no transcripts in ${claudeFolders.join(" or ")}. Work with Claude Code first, set CLAUDE_CONFIG_DIR, or name a debug log: ccunseen claude-debug.log`
      : `${paths.join(", ")}: found no debug log, transcript, OTLP file, store or headless output. Check the path.`,
  );
}
