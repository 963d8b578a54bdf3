/** Takes sessions out of a history. */

import { UUID } from "../../claude/uuid.js";
import type { Facts } from "../../facts/input.js";
import type { HistoryRecord, Records } from "../../store/history.js";
import type { HistoryFile } from "../../store/history-file.js";
import { getOrAdd, latest } from "../../util/collections.js";
import { UserError } from "../../util/errors.js";
import { factsIn, type KeptFacts, recordText } from "./records.js";

/** `before`: the sessions that ended before this time. */
export type Forgetting = { session: string } | { before: number } | { all: true };

interface KnownSession {
  end: number | null;
  /** The ids by which a debug log, which seldom names its session, is known to be of this one. */
  marks: string[];
}

/** Resolves to the paths of the files whose records were removed or cut down. */
export async function forget(history: HistoryFile, what: Forgetting): Promise<string[]> {
  const changed = await history.write((records) => forgetIn(records, what));
  await history.compact();
  return changed;
}

function forgetIn(records: Records, what: Forgetting): string[] {
  const paths = new Map(records.folders().map(({ key, path }) => [key, path]));
  const all = new Map(records.list().map((record) => [record, factsIn(records, record)]));
  const sessions = sessionsIn(all);
  const ids = new Set(chosenIds(sessions, what));
  const marks = new Set([...ids].flatMap((id) => [id, ...(sessions.get(id)?.marks ?? [])]));
  const isTouched = (record: HistoryRecord, facts: Facts | undefined): boolean => {
    const named = [...record.file.split(/[/.]/), ...idsIn(facts)];
    if ("all" in what || named.some((id) => marks.has(id))) return true;
    // A file of no known session goes by its own age.
    return "before" in what && record.modifiedAt < what.before && !named.some((id) => sessions.has(id));
  };
  const changed = [...all].filter(([record, kept]) => isTouched(record, kept?.facts));
  for (const [record, kept] of changed) {
    records.remove(record);
    // A transcript can hold the lines of several sessions, and the others' stay. A debug log's record goes whole, with
    // any other sessions in it.
    const parts = kept?.facts.kind === "transcript" ? kept.facts.parts.filter((part) => !ids.has(part.sessionId)) : [];
    const file = record.file.replace(/[^/.]+/g, (name) => (ids.has(name) ? "forgotten" : name));
    if (kept && parts.length > 0)
      records.add({ ...record, file, stamp: "" }, recordText({ ...kept, facts: { kind: "transcript", parts } }));
  }
  records.dropEmptyFolders();
  return changed.map(([{ folder, file }]) => `${paths.get(folder)}/${file}`);
}

function sessionsIn(all: Map<HistoryRecord, KeptFacts | null>): Map<string, KnownSession> {
  const sessions = new Map<string, KnownSession>();
  const add = (id: string, end: number | null, marks: (string | null)[]): void => {
    const session = getOrAdd(sessions, id, (): KnownSession => ({ end, marks: [] }));
    session.end = latest(session.end, end);
    for (const mark of marks) if (mark !== null) session.marks.push(mark);
  };
  for (const [{ file, modifiedAt }, kept] of all) {
    const [named] = (!kept && new RegExp(UUID).exec(file)) || [];
    if (named) add(named, modifiedAt, []);
    if (kept?.facts.kind === "debug-log")
      for (const { sessionId, end } of kept.facts.segments) if (sessionId) add(sessionId, end, []);
    for (const { sessionId, end, snapshotIds, responses } of kept?.facts.kind === "transcript"
      ? kept.facts.parts
      : []) {
      const calls = responses.flatMap(({ copied, tools }) => (!copied && tools) || []);
      add(sessionId, end, [...snapshotIds, ...calls.map(({ id }) => id)]);
    }
  }
  return sessions;
}

function idsIn(facts: Facts | undefined): string[] {
  if (facts?.kind === "transcript") return facts.parts.map(({ sessionId }) => sessionId);
  if (facts?.kind !== "debug-log") return [];
  return facts.segments.flatMap(({ sessionId, snapshotIds, toolUseIds }) => [
    sessionId ?? "",
    ...snapshotIds,
    ...toolUseIds,
  ]);
}

function chosenIds(sessions: Map<string, KnownSession>, what: Forgetting): string[] {
  const ids = [...sessions.keys()];
  if ("all" in what) return ids;
  if ("before" in what) return ids.filter((id) => (sessions.get(id)?.end ?? 0) < what.before);
  const chosen = sessions.has(what.session) ? [what.session] : ids.filter((id) => id.startsWith(what.session));
  if (chosen.length === 1) return chosen;
  const problem = chosen.length === 0 ? "no session in it has the id" : `${chosen.length} sessions in it start with`;
  throw new UserError(`${problem} ${what.session}. List the ids with ccunseen --by session.`);
}
