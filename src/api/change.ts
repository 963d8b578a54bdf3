/** Makes a change to a user's file, and takes it back. Each is worked out first, so that it can be shown before it is made. */

import type { ChangeReport, Edit } from "../report/change.js";
import { type Environment, locationsFor } from "../sources/locations.js";
import type { UserFile } from "../sources/user-file.js";
import type { JournalEntry } from "../store/journal.js";
import { UserError } from "../util/errors.js";
import { fileOf, isOfValue, openJournal, saveJournal } from "./journal.js";
import type { UndoOptions } from "./options.js";

export interface Prepared {
  report: ChangeReport;
  /** Null if there is nothing to do. */
  write: (() => ChangeReport) | null;
}

type Change = Pick<JournalEntry, "file" | "levers" | "predicted" | "rules"> & { edits: Edit[] };

function reportOf(file: string | null, edits: Edit[], more: Partial<ChangeReport>): ChangeReport {
  const none = { notes: [], plan: null, rules: null, warnings: [] };
  return { schemaVersion: 1, file, edits: edits.filter(isOfValue), isWritten: false, ...none, ...more };
}

export function prepareChange(change: Change, more: Partial<ChangeReport>, env: Environment): Prepared {
  const { journalFile } = locationsFor(env);
  const { file, edits } = change;
  const report = reportOf(file, edits, more);
  const write = (): ChangeReport => {
    const [changed, journal, time] = [withEdits(change, edits), openJournal(journalFile), new Date().toISOString()];
    const record = (state: JournalEntry["state"], done: string): void => {
      const entry = { time, state, undoneAt: null, ...change } as JournalEntry;
      saveJournal(journalFile, { ...journal, changes: [...journal.changes, entry] }, done);
    };
    // The earlier values are safe before the file changes.
    record("begun", "nothing was changed, since");
    changed.save();
    record("applied", `${file} was changed, and undo can take that back, but`);
    return { ...report, isWritten: true };
  };
  return { report, write: edits.length > 0 ? write : null };
}

export function prepareUndo({ env = process.env }: UndoOptions): Prepared {
  const { journalFile } = locationsFor(env);
  const entry = openJournal(journalFile).changes.findLast(({ state }) => state === "applied");
  if (!entry) return { report: reportOf(null, [], {}), write: null };
  const file = fileOf(entry);
  const [edits, notes]: [Edit[], string[]] = [[], []];
  for (const { key, before, after } of entry.edits.toReversed()) {
    const edit = { key, before: after, after: before };
    if (file.holds(key, after)) {
      file.change([edit]);
      edits.push(edit);
    } else if (isOfValue(edit) && !file.holds(key, before))
      notes.push(`${nameOf(entry, key)} has been changed since, and stays as it is.`);
  }
  const report = reportOf(entry.file, edits, { notes });
  const write = (): ChangeReport => {
    // It is read again, since another run may have added to it while we asked.
    const journal = openJournal(journalFile);
    if (edits.length > 0) withEdits(entry, edits).save();
    const own = journal.changes.find(({ time, file: path }) => time === entry.time && path === entry.file);
    if (own) Object.assign(own, { state: "undone", undoneAt: new Date().toISOString() });
    saveJournal(journalFile, journal, `${entry.file} was changed back, but`);
    return { ...report, isWritten: true };
  };
  return { report, write };
}

function nameOf({ rules }: Pick<Change, "rules">, key: readonly string[]): string {
  return rules ? "The block of rules" : key.join(".");
}

/** The client rewrites the file too, so it is read again just before it is written. */
function withEdits(change: Pick<Change, "file" | "rules">, edits: readonly Edit[]): UserFile {
  const file = fileOf(change);
  file.checkWritable();
  for (const edit of edits) {
    if (!file.holds(edit.key, edit.before))
      throw new UserError(
        `${file.path}: ${change.rules ? "it" : edit.key.join(".")} has changed in the meantime, so nothing was written. Run the command again.`,
      );
    file.change([edit]);
  }
  return file;
}
