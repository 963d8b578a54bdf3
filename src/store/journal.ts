/** The journal of changes: what `apply` wrote, what was there before, and what it was meant to save. */

import { existsSync, readFileSync } from "node:fs";
import * as v from "valibot";
import { fileProblem, UserError } from "../util/errors.js";

/** A released version is never changed: raise it, and migrate. */
const VERSION = 1;

const figure = v.nullable(v.number());
const ENTRY = v.looseObject({
  time: v.string(),
  file: v.string(),
  /** `begun`: the run ended between its two writes, so only the file can tell whether the change was made. */
  state: v.picklist(["begun", "applied", "undone"]),
  undoneAt: v.nullable(v.string()),
  levers: v.array(v.object({ lever: v.string(), value: v.string(), before: v.nullable(v.string()) })),
  /** A new object comes before the keys in it. */
  edits: v.array(v.object({ key: v.array(v.string()), before: v.optional(v.unknown()), after: v.unknown() })),
  predicted: v.object({
    costUsd: figure,
    saving: v.nullable(v.object({ usd: v.number(), low: v.number(), high: v.number() })),
    share: figure,
  }),
});

export type JournalEntry = v.InferOutput<typeof ENTRY>;

/** The oldest first. */
export function readJournal(path: string): JournalEntry[] {
  if (!existsSync(path)) return [];
  const damaged = "it is damaged, so nothing was changed. Restore a backup, or move it away to start a new journal.";
  try {
    const json = JSON.parse(readFileSync(path, "utf8"));
    if (json?.version > VERSION) throw new UserError("it was written by a newer release. Update ccunseen.");
    const { success, output } = v.safeParse(v.object({ version: v.literal(VERSION), changes: v.array(ENTRY) }), json);
    if (!success) throw new UserError(damaged);
    return output.changes;
  } catch (error) {
    throw new UserError(`${path}: ${error instanceof SyntaxError ? damaged : fileProblem(error)}`);
  }
}

export function journalText(changes: readonly JournalEntry[]): string {
  return `${JSON.stringify({ version: VERSION, changes }, null, 2)}\n`;
}
