/** The journal of changes: what `apply` wrote, what was there before, and what it was meant to save. */

import { existsSync, readFileSync } from "node:fs";
import * as v from "valibot";
import { fileProblem, UserError } from "../util/errors.js";

/** A released version is never changed: raise it, and migrate. */
const VERSION = 1;

const figure = v.nullable(v.number());
const time = v.pipe(
  v.string(),
  v.check((text) => !Number.isNaN(Date.parse(text))),
);
const counts = v.array(v.number());
const ENTRY = v.looseObject({
  time,
  file: v.string(),
  /** `begun`: the run ended between its two writes, so only the file can tell whether the change was made. */
  state: v.picklist(["begun", "applied", "undone"]),
  undoneAt: v.nullable(time),
  levers: v.array(v.object({ lever: v.string(), value: v.string(), before: v.nullable(v.string()) })),
  /** A new object comes before the keys in it. */
  edits: v.array(v.object({ key: v.array(v.string()), before: v.optional(v.unknown()), after: v.unknown() })),
  predicted: v.object({
    costUsd: figure,
    saving: v.nullable(v.object({ usd: v.number(), low: v.number(), high: v.number() })),
    share: figure,
  }),
  /** For a CLAUDE.md. The counts are of each session before, since the client deletes their transcripts. */
  rules: v.optional(
    v.object({
      project: v.nullable(v.string()),
      lines: v.array(
        v.object({ code: v.string(), names: v.array(v.nullable(v.string())), cases: counts, occasions: counts }),
      ),
    }),
  ),
});
const JOURNAL = v.object({
  version: v.literal(VERSION),
  /** The oldest first. */
  changes: v.array(ENTRY),
  /** What `savings` measured, by the Claude folder's settings file. */
  rereads: v.optional(v.record(v.string(), v.object({ compactions: v.number(), tokens: v.number() })), {}),
});

export type JournalEntry = v.InferOutput<typeof ENTRY>;
export type Journal = v.InferOutput<typeof JOURNAL>;

export function readJournal(path: string): Journal {
  if (!existsSync(path)) return { version: VERSION, changes: [], rereads: {} };
  const damaged = "it is damaged. Restore a backup, or move it away to start a new journal.";
  try {
    const json = JSON.parse(readFileSync(path, "utf8").trim());
    if (json?.version > VERSION) throw new UserError("it was written by a newer release. Update ccunseen.");
    const { success, output } = v.safeParse(JOURNAL, json);
    if (!success) throw new UserError(damaged);
    return output;
  } catch (error) {
    throw new UserError(`${path}: ${error instanceof SyntaxError ? damaged : fileProblem(error)}`);
  }
}
