/** Stores and histories that are given as inputs, as sources. */

import { type Warning, warning } from "../facts/warnings.js";
import { ForeignDatabase, type StoredSession, StoredSessions } from "../store/read.js";
import type { Period } from "../util/calendar.js";
import { fileProblem } from "../util/errors.js";
import { MIB } from "../util/limits.js";
import type { FileFacts } from "./file-facts.js";
import { readHistory } from "./history/named.js";
import { reportFault } from "./results.js";
import { heldSource, type Source } from "./source.js";

const SLICE_EVENTS = 2000;
/** About what an event would take in a file of transcripts, in time and in memory. */
const EVENT_BYTES = MIB / 1000;

export async function sourcesOfHistory(history: Source, warnings: Warning[]): Promise<Source[]> {
  try {
    const read = await readHistory(history.path);
    for (const each of read.warnings) warnings.push(each);
    return read.inputs.map(({ name, facts, warnings: own }) =>
      heldSource({ shownAs: name, fromHistory: true }, { kind: "facts", facts, warnings: own }),
    );
  } catch (error) {
    reportFault(history, fileProblem(error), warnings);
    return [];
  }
}

/** Null if the store cannot be read. */
export function sessionsOfStore(store: Source, period: Period, warnings: Warning[]): StoredSessions | null {
  try {
    return new StoredSessions(store.path, period);
  } catch (error) {
    if (store.named || !(error instanceof ForeignDatabase)) reportFault(store, fileProblem(error), warnings);
    return null;
  }
}

/** Each slice has some whole sessions, so that a store of any size fits in memory. `wanted` are their ids, if not all. */
export function slicesOfStore(
  store: Source,
  sessions: StoredSessions,
  wanted: ReadonlySet<string | null> | null,
  warnings: Warning[],
): Source[] {
  const isWanted = ({ id }: StoredSession): boolean => wanted?.has(id) ?? true;
  const count = sessions.all.filter((session) => session.hasOwnRequest && !isWanted(session)).length;
  if (count > 0) warnings.push(warning("other-sessions", { file: store.shownAs, count }));
  const slices = [{ sessions: [] as StoredSession[], events: 0 }];
  for (const session of sessions.all.filter(isWanted)) {
    if ((slices[0]?.events ?? 0) >= SLICE_EVENTS) slices.unshift({ sessions: [], events: 0 });
    const [slice] = slices as [(typeof slices)[number]];
    slice.sessions.push(session);
    slice.events += session.events;
  }
  return slices.reverse().map((slice, place): Source => {
    const load = (): FileFacts => {
      try {
        return { kind: "facts", facts: { kind: "store", events: sessions.eventsOf(slice.sessions) }, warnings: [] };
      } catch (error) {
        return { kind: "failed", problem: fileProblem(error), vanished: false };
      }
    };
    return {
      ...{ ...store, stamp: "", keep: false, size: slice.events * EVENT_BYTES },
      slice: place === 0 ? "first" : "later",
      loader: async (sources) => sources.map((source) => [source, load()]),
    };
  });
}
