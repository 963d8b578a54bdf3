import { basename, dirname, join, sep } from "node:path";
import { asTime } from "../facts/values.js";
import { HOUR } from "../util/calendar.js";
import { earliest, groupBy, latest, maxBy } from "../util/collections.js";
import { FileFinder, type InputFile } from "./find-files.js";
import { firstChunk } from "./io/bytes.js";
import type { Outline, OutlinedFile } from "./source.js";

/** The files of one session: `<project>/<id>.jsonl` and everything under `<project>/<id>/`. */
interface SessionFiles {
  id: string;
  project: string;
  files: InputFile[];
  start?: number;
}

/** What the inputs say about transcripts that were not read yet. */
interface Clues {
  sessionIds: Set<string>;
  /** For each segment of a log whose session is unnamed. */
  unnamed: { agentIds: string[]; start: number | null; end: number | null }[];
}

export function cluesIn(inputs: readonly OutlinedFile[], storedIds: string[]): Clues {
  const clues: Clues = { sessionIds: new Set(storedIds), unnamed: [] };
  for (const { kind, sessions } of inputs)
    for (const { id, agentIds = [], start, end } of kind === "transcript" ? [] : sessions) {
      if (id) clues.sessionIds.add(id);
      else clues.unnamed.push({ agentIds, start, end });
    }
  for (const { part } of transcriptsOf(inputs)) clues.sessionIds.delete(part.id ?? "");
  return clues;
}

/** The Claude folder's transcripts if there are clues, and the neighbours of each transcript that was named. */
export function candidatesFor(
  clues: Clues,
  inputs: readonly OutlinedFile[],
  given: FileFinder,
  claudeFolders: string[],
): Candidates {
  // Files that were not asked for cannot be missed, so faults in listing them are not reported.
  const finder = new FileFinder(given.cwd, []);
  if (clues.sessionIds.size + clues.unnamed.length > 0)
    for (const folder of claudeFolders) finder.addIfThere(join(folder, "projects"));
  for (const { path, part } of transcriptsOf(inputs)) {
    if (given.hasWalked(dirname(path)) || path !== `${sessionPath(path)}.jsonl`) continue;
    if (part.mayBeFork) finder.addSiblings(dirname(path), ".jsonl");
    finder.addIfThere(join(sessionPath(path), "subagents"));
  }
  return new Candidates([...finder.files.values()].filter((file) => !given.files.has(file.path)));
}

function transcriptsOf(inputs: readonly OutlinedFile[]): { path: string; part: Outline["sessions"][number] }[] {
  return inputs.flatMap(({ kind, sessions, path }) =>
    path && kind === "transcript" ? sessions.map((part) => ({ path, part })) : [],
  );
}

/** Picks, from files that were listed but not opened, the ones worth opening. */
export class Candidates {
  private readonly sessions: Set<SessionFiles>;

  constructor(files: Iterable<InputFile>) {
    const groups = groupBy(files, (file) => sessionPath(file.path));
    this.sessions = new Set(
      [...groups].map(([path, each]) => ({ id: basename(path), project: dirname(path), files: each })),
    );
  }

  /** Session and agent ids name their files. Without either, the files of that period are tried. */
  matching({ sessionIds, unnamed }: Clues): InputFile[] {
    const wantedAgents = new Set(unnamed.flatMap((segment) => segment.agentIds));
    const foundAgents = new Set<string>();
    const named = this.take(({ id, files }) => {
      const agents = files.map((file) => agentIdOf(file.path)).filter((agent) => wantedAgents.has(agent));
      for (const agent of agents) foundAgents.add(agent);
      return sessionIds.has(id) || agents.length > 0;
    });
    const unfound = unnamed.filter((segment) => !segment.agentIds.some((agent) => foundAgents.has(agent)));
    const start = unfound.reduce<number | null>((time, segment) => earliest(time, segment.start), null);
    const end = unfound.reduce<number | null>((time, segment) => latest(time, segment.end), null);
    return start === null || end === null
      ? named
      : [...named, ...this.take((session) => isOfPeriod(session, start, end))];
  }

  /** The rest of each session, and whatever may be its parent: a fork's totals include the parent's. */
  relatedTo(inputs: readonly OutlinedFile[]): InputFile[] {
    const read = this.sessions.size > 0 ? transcriptsOf(inputs) : [];
    const own = new Set(read.map(({ path }) => sessionPath(path)));
    const forks = groupBy(
      read.filter(({ part }) => part.mayBeFork),
      ({ path }) => dirname(path),
    );
    return this.take((session) => {
      if (own.has(join(session.project, session.id))) return true;
      return (forks.get(session.project) ?? []).some(({ part }) => isOfPeriod(session, part.start ?? 0, part.end ?? 0));
    });
  }

  private take(wanted: (session: SessionFiles) => boolean): InputFile[] {
    const taken = [...this.sessions].filter(wanted);
    for (const session of taken) this.sessions.delete(session);
    return taken.flatMap((session) => session.files);
  }
}

/** `<project>/<id>`, for any of a session's files. */
export function sessionPath(path: string): string {
  const subagents = path.lastIndexOf(`${sep}subagents${sep}`);
  return subagents > 0 ? path.slice(0, subagents) : join(dirname(path), basename(path).split(".", 1)[0] ?? "");
}

function agentIdOf(path: string): string {
  return /^agent-([^.]+)/.exec(basename(path))?.[1] ?? "";
}

function isOfPeriod(session: SessionFiles, start: number, end: number): boolean {
  // The margin allows for clocks that disagree, as on a network drive.
  if (!session.files.some((file) => file.modifiedAt >= Math.min(start, Date.now()) - HOUR)) return false;
  session.start ??= firstTime(maxBy(session.files, (file) => -file.path.length));
  return session.start <= end;
}

/** From the head of the file alone; 0 if that has no time. */
export function firstTime(file: InputFile | undefined): number {
  const head = file && firstChunk(file.path)?.toString("latin1", 0, 32_768);
  return asTime(/"timestamp":\s*"([^"]{20,40})"/.exec(head ?? "")?.[1]) ?? 0;
}
