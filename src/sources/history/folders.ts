/** Which of a history's folders a Claude folder is. Two accounts can have one path in turn, so the path does not tell. */

import { lstatSync, readdirSync, realpathSync, statSync } from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import type { FolderWithRecords } from "../../store/history.js";
import { DAY } from "../../util/calendar.js";
import { firstTime } from "../discover.js";
import { type InputFile, inodeIn } from "../find-files.js";

/** The client's default for `cleanupPeriodDays`. */
const CLEANUP_MS = 30 * DAY;
const MAIN_TRANSCRIPT = /^projects\/[^/]+\/[^/]+\.jsonl$/;

export interface ClaudeFolder {
  real: string;
  /** Null if there is no such folder. */
  mark: string | null;
  /** By their paths inside it. */
  files: ReadonlyMap<string, InputFile>;
}

export interface RecordedFolder extends FolderWithRecords {
  /** Where its path leads now. */
  real: string;
  /** False where an older release, or another machine, saw it last. Its mark then says nothing. */
  hasMark: boolean;
}

/** A folder's inode and time of birth. A rename keeps both, and no new folder or copy has them. */
export function markOf(folder: string): string | null {
  try {
    const { ino, birthtimeNs } = statSync(folder, { bigint: true });
    return `${ino}-${birthtimeNs}`;
  } catch {
    return null;
  }
}

/** Some people switch accounts by a link in the place of `projects`. */
export function markOfClaudeFolder(folder: string): string | null {
  const [own, projects] = [markOf(folder), join(folder, "projects")];
  const linked = own && markOf(projects);
  return linked && lstatSync(projects).isSymbolicLink() ? `${own}-${linked}` : own;
}

export function sessionFilesOf({ files }: ClaudeFolder): [string, InputFile][] {
  return [...files].filter(([file]) => MAIN_TRANSCRIPT.test(file));
}

/** Those whose records are this folder's. */
export function recordedAs(folder: ClaudeFolder, recorded: RecordedFolder[]): RecordedFolder[] {
  if (folder.mark === null) {
    const last = recorded.filter(({ real }) => real === folder.real).sort((a, b) => lastChange(b) - lastChange(a));
    return last.slice(0, 1);
  }
  const same = recorded.filter(({ key }) => key === folder.mark);
  if (same.length > 0) return same;
  return recorded.filter((other) => {
    if (other.hasMark) return isCopyOf(folder, other) && isGone(other);
    if (hasFileOf(folder.real, other)) return true;
    if (other.real === folder.real) return !hasTakenPathOf(folder, other);
    return markOf(other.real) === null && isCopyOf(folder, other);
  });
}

function lastChange({ records }: RecordedFolder): number {
  return records.reduce((time, { modifiedAt }) => Math.max(time, modifiedAt), 0);
}

/** How many of its sessions the other folder had, and how many more that one would have had if it were the same. */
function overlap(
  folder: ClaudeFolder,
  other: RecordedFolder,
  existedAt: (file: InputFile) => number,
): { shared: number; foreign: number } {
  const known = new Set(other.records.map(({ file }) => file));
  const [own, since] = [sessionFilesOf(folder), lastChange(other)];
  return {
    shared: own.filter(([name]) => known.has(name)).length,
    foreign: own.filter(([name, file]) => !known.has(name) && (existedAt(file) || since) < since).length,
  };
}

/** As after a move to another disk. It has most of the sessions that the client cannot have cleaned up since. */
function isCopyOf(folder: ClaudeFolder, other: RecordedFolder): boolean {
  const { shared, foreign } = overlap(folder, other, firstTime);
  const sessions = other.records.filter(({ file }) => MAIN_TRANSCRIPT.test(file));
  const had = other.sessions ?? sessions.length;
  const recent = sessions.filter(({ modifiedAt }) => modifiedAt > Date.now() - CLEANUP_MS).length;
  // People copy one transcript to another account, to resume it there.
  const least = Math.min(other.real === folder.real ? had : sessions.length, 2);
  return shared > foreign && shared * 2 > Math.min(had, recent) && shared >= least;
}

/** It is neither at its path, nor beside it under a new name. */
function isGone({ real, key }: RecordedFolder): boolean {
  return [real, ...foldersBeside(real)].every((each) => markOfClaudeFolder(each) !== key);
}

/** The other folder stands beside this one under a new name, or this one had sessions that were never read. */
function hasTakenPathOf(folder: ClaudeFolder, other: RecordedFolder): boolean {
  const { shared, foreign } = overlap(folder, other, ({ path }) => statSync(path).ctimeMs);
  return foreign > shared || foldersBeside(folder.real).some((each) => hasFileOf(each, other));
}

function foldersBeside(folder: string): string[] {
  try {
    const names = readdirSync(dirname(folder)).filter((name) => name !== basename(folder));
    return names.map((name) => join(dirname(folder), name)).filter((each) => markOf(join(each, "projects")));
  } catch {
    return [];
  }
}

/** The very file, and not a copy. */
function hasFileOf(folder: string, { records }: RecordedFolder): boolean {
  return records.some(({ file, stamp, modifiedAt }) => {
    const stats = markOf(join(folder, file)) && statSync(join(folder, file));
    // A deleted file's inode goes to the next new one.
    return stats && stats.ino === inodeIn(stamp) && stats.birthtimeMs <= modifiedAt + 1;
  });
}

/** With links resolved, if it exists. */
export function realPath(path: string): string {
  try {
    return realpathSync.native(path);
  } catch {
    return resolve(path);
  }
}
