/** `apply` and `undo`. Each works out its change first, so that it can be shown before it is made. */

import { mkdirSync } from "node:fs";
import { dirname } from "node:path";
import { isDeepStrictEqual } from "node:util";
import type { ChangeReport, Edit } from "../report/change.js";
import { listOf } from "../report/format.js";
import { writeWholeFile } from "../sources/io/whole-file.js";
import { locationsFor } from "../sources/locations.js";
import { SettingsFile } from "../sources/settings-file.js";
import { type JournalEntry, journalText, readJournal } from "../store/journal.js";
import { fileProblem, UserError } from "../util/errors.js";
import type { ApplyOptions, UndoOptions } from "./options.js";
import { overriddenBy, projectFiles } from "./overrides.js";
import { runPlan } from "./plan.js";

export interface Prepared {
  report: ChangeReport;
  /** Null if there is nothing to do. */
  write: (() => ChangeReport) | null;
}

export async function prepareApply(paths: string[], options: ApplyOptions): Promise<Prepared> {
  const { cwd = process.cwd(), env = process.env } = options;
  const { journalFile, managedSettings } = locationsFor(env);
  const { plan, warnings, settingsFile: file, projects } = await runPlan(paths, { ...options, isForApply: true });
  if (!file)
    throw new UserError(
      "the inputs lie in several Claude folders, so it is not clear whose settings to change. Name one of them.",
    );
  const managed = overriddenBy(managedSettings, plan.changes);
  if (managed.length > 0)
    throw new UserError(
      `${managedSettings} sets ${listOf(managed)} and wins over your settings, so nothing was changed. Ask your administrator, or name other changes with --try.`,
    );
  const settings = new SettingsFile(file);
  const edits = plan.changes.flatMap((change) => editsFor(settings, change.settings, []));
  const notes = projectFiles([cwd, ...projects], file).flatMap((other) => {
    const levers = overriddenBy(other, plan.changes);
    return levers.length > 0 ? `${other} also sets ${listOf(levers)}, and wins in that project.` : [];
  });
  const report: ChangeReport = {
    schemaVersion: 1,
    file,
    edits: edits.filter(isOfValue),
    isWritten: false,
    notes,
    plan,
    warnings,
  };
  const write = (): ChangeReport => {
    const changed = withEdits(file, edits);
    const earlier = settled(readJournal(journalFile));
    const entry = (state: JournalEntry["state"], time: string): JournalEntry => ({
      ...{ time, file, state, undoneAt: null, edits: edits as JournalEntry["edits"] },
      levers: plan.changes.map(({ lever, value }) => ({
        ...{ lever, value },
        before: plan.today.levers.find((each) => each.lever === lever)?.value ?? null,
      })),
      predicted: { costUsd: plan.costUsd, saving: plan.saving, share: plan.share },
    });
    const time = new Date().toISOString();
    // The earlier values are safe before the file changes.
    writeJournal(journalFile, [...earlier, entry("begun", time)]);
    changed.save();
    writeJournal(
      journalFile,
      [...earlier, entry("applied", time)],
      `${file} was changed, and undo can take that back, but `,
    );
    return { ...report, isWritten: true };
  };
  return { report, write: edits.length > 0 ? write : null };
}

export function prepareUndo({ env = process.env }: UndoOptions): Prepared {
  const { journalFile } = locationsFor(env);
  const entries = settled(readJournal(journalFile));
  const entry = entries.findLast(({ state }) => state === "applied");
  const report: ChangeReport = {
    schemaVersion: 1,
    file: entry?.file ?? null,
    edits: [],
    isWritten: false,
    notes: [],
    plan: null,
    warnings: [],
  };
  if (!entry) return { report, write: null };
  const settings = new SettingsFile(entry.file);
  const edits: Edit[] = [];
  for (const { key, before, after } of entry.edits.toReversed()) {
    const edit = { key, before: after, after: before };
    if (settings.holds(key, after)) {
      settings.change([edit]);
      edits.push(edit);
    } else if (isOfValue(edit) && !settings.holds(key, before))
      report.notes.push(`${key.join(".")} has been changed since, and stays as it is.`);
  }
  report.edits = edits.filter(isOfValue);
  const write = (): ChangeReport => {
    if (edits.length > 0) withEdits(entry.file, edits).save();
    Object.assign(entry, { state: "undone", undoneAt: new Date().toISOString() });
    writeJournal(journalFile, entries, `${entry.file} was changed back, but `);
    return { ...report, isWritten: true };
  };
  return { report, write };
}

/** An object that is new gets an edit of its own, so that `undo` can take it away once it is empty again. */
function editsFor(settings: SettingsFile, wanted: object, parent: string[]): Edit[] {
  return Object.entries(wanted).flatMap(([name, value]): Edit[] => {
    const key = [...parent, name];
    const [isObject, before] = [typeof value === "object", settings.valueAt(key)];
    const own = (isObject ? before === undefined : before !== value)
      ? [{ key, before, after: isObject ? {} : value }]
      : [];
    settings.change(own);
    return isObject ? [...own, ...editsFor(settings, value, key)] : own;
  });
}

function isOfValue({ before, after }: Edit): boolean {
  return !isDeepStrictEqual(before ?? after, {});
}

/** The client rewrites the file too, so it is read again just before it is written. */
function withEdits(file: string, edits: readonly Edit[]): SettingsFile {
  const settings = new SettingsFile(file);
  settings.checkWritable();
  for (const edit of edits) {
    if (!settings.holds(edit.key, edit.before))
      throw new UserError(
        `${file}: ${edit.key.join(".")} has changed in the meantime, so nothing was written. Run the command again.`,
      );
    settings.change([edit]);
  }
  return settings;
}

/** A change that was only begun counts if its file has any of it. */
function settled(entries: JournalEntry[]): JournalEntry[] {
  return entries.flatMap((entry): JournalEntry | [] => {
    if (entry.state !== "begun") return entry;
    const settings = new SettingsFile(entry.file);
    return entry.edits.filter(isOfValue).some(({ key, after }) => settings.holds(key, after))
      ? { ...entry, state: "applied" }
      : [];
  });
}

/** `done` starts an error's message. */
function writeJournal(path: string, entries: readonly JournalEntry[], done = "nothing was changed, since "): void {
  try {
    mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
    writeWholeFile(path, ".", [journalText(entries)], 0o600);
  } catch (error) {
    const problem = error instanceof UserError ? error.message : `cannot write ${path}: ${fileProblem(error)}`;
    throw new UserError(`${done}the journal could not be saved: ${problem}`);
  }
}
