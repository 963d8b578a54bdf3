/** The journal of changes, held against the files that it tells of. */

import { existsSync, mkdirSync, realpathSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { LEVER_NAMES } from "../analysis/plan/levers.js";
import type { Made, Past } from "../analysis/plan/past.js";
import type { Edit } from "../report/change.js";
import { writeWholeFile } from "../sources/io/whole-file.js";
import { RulesFile } from "../sources/rules-file.js";
import { SettingsFile } from "../sources/settings-file.js";
import type { UserFile } from "../sources/user-file.js";
import { type Journal, type JournalEntry, readJournal } from "../store/journal.js";
import { fileProblem, UserError } from "../util/errors.js";

export function fileOf({ file, rules }: Pick<JournalEntry, "file" | "rules">): UserFile {
  return rules ? new RulesFile(file) : new SettingsFile(file);
}

/** Other edits only make or remove what holds a value: an object, or the file. */
export function isOfValue({ before, after }: Edit): boolean {
  return !isDeepStrictEqual(before ?? after, {});
}

/** A change that was only begun counts if its file has any of it. */
export function openJournal(path: string): Journal {
  const journal = readJournal(path);
  const changes = journal.changes.flatMap((entry): JournalEntry | [] => {
    if (entry.state !== "begun") return entry;
    const file = fileOf(entry);
    return entry.edits.filter(isOfValue).some(({ key, after }) => file.holds(key, after))
      ? { ...entry, state: "applied" }
      : [];
  });
  return { ...journal, changes };
}

/** `done` starts an error's message. */
export function saveJournal(path: string, journal: Journal, done: string): void {
  try {
    mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
    writeWholeFile(path, ".", [`${JSON.stringify(journal, null, 2)}\n`], 0o600);
  } catch (error) {
    const problem = error instanceof UserError ? error.message : `cannot write ${path}: ${fileProblem(error)}`;
    throw new UserError(`${done} the journal could not be saved: ${problem}`);
  }
}

/** One Claude folder can be reached by several paths. */
export function placeOf(file: string): string {
  return existsSync(dirname(file)) ? join(realpathSync(dirname(file)), basename(file)) : file;
}

export function entriesFor({ changes }: Journal, settingsFile: string): JournalEntry[] {
  const place = placeOf(settingsFile);
  return changes.filter(({ file }) => placeOf(file) === place);
}

export function pastOf(journal: Journal, settingsFile: string): Past {
  return {
    made: entriesFor(journal, settingsFile).map(madeOf),
    reread: journal.rereads[placeOf(settingsFile)] ?? null,
  };
}

export function madeOf({ time, undoneAt, levers }: JournalEntry): Made {
  return {
    time: Date.parse(time),
    undoneAt: undoneAt === null ? null : Date.parse(undoneAt),
    levers: levers.flatMap((each) =>
      LEVER_NAMES.filter((name) => name === each.lever).map((lever) => ({ ...each, lever })),
    ),
  };
}
