import type { TelemetryEvent } from "../facts/events.js";
import type { Period } from "../util/calendar.js";
import { earliest } from "../util/collections.js";
import { createInterner } from "../util/strings.js";
import { SqliteFile, sqliteError } from "./file.js";
import { COLUMN_NAMES, eventOf } from "./rows.js";
import { STORE } from "./schema.js";
import type { Connection } from "./sqlite.js";

export { ForeignDatabase } from "./file.js";

const PAGE_ROWS = 2000;
const WAIT_MS = 5000;

export interface StoredSession {
  /** Empty for the events without one. */
  id: string;
  /** Of its first and its last event. */
  from: number;
  to: number;
  events: number;
  /** The client itself sent a request of the period. */
  hasOwnRequest: boolean;
}

/** Sessions of like length come together, so that a few long ones do not widen every range of times that is read. */
const SESSIONS = `
  SELECT json_group_array(json_object('id', session_id, 'from', first, 'to', last, 'events', events, 'hasOwnRequest', json(iif(own, 'true', 'false')))) FROM (
    SELECT session_id, min(time_ms) AS first, max(time_ms) AS last, count(*) AS events,
      max(name = 'api_request' AND exported_ms IS NULL AND time_ms >= ?1) AS own
    FROM events WHERE time_ms < ?2 AND (?1 = 0 OR session_id IN (SELECT session_id FROM events WHERE time_ms >= ?1 AND time_ms < ?2))
    GROUP BY session_id ORDER BY length(last - first), first, session_id)`;

/** Those with an event in the period. */
export function sessionsIn(path: string, { since, until }: Period): StoredSession[] {
  const [json] = withStore(path, (db) =>
    db
      .prepare(SESSIONS)
      .raw()
      .get([since ?? 0, until ?? Number.MAX_SAFE_INTEGER]),
  ) as [string];
  return JSON.parse(json);
}

/** Their events of the period, and their requests before it: what a request paid for depends on those. */
export function readSessions(path: string, sessions: StoredSession[], { since }: Period): TelemetryEvent[] {
  const range = {
    since: sessions.reduce<number | null>((time, { from }) => earliest(time, from), null),
    until: sessions.reduce((time, { to }) => Math.max(time, to + 1), 0),
  };
  const condition = `session_id IN (SELECT value FROM json_each(?))
    AND (time_ms >= ? OR (name IN ('api_request', 'compaction') AND session_id != ''))`;
  return withStore(path, (db) =>
    readWhere(db, range, condition, [JSON.stringify(sessions.map(({ id }) => id)), since ?? 0]),
  );
}

function withStore<T>(path: string, read: (db: Connection) => T): T {
  try {
    return new SqliteFile(path, STORE).read(WAIT_MS, read);
  } catch (error) {
    throw sqliteError(error);
  }
}

export function readEvents(db: Connection, period: Period, receivedSince: number): TelemetryEvent[] {
  return readWhere(db, period, "received_ms >= ?", [receivedSince]);
}

/** The key starts with the time, so a period is a range of it. */
function readWhere(db: Connection, { since, until }: Period, condition: string, values: unknown[]): TelemetryEvent[] {
  const intern = createInterner();
  // One JSON text a page is several times faster than one call into the library a row.
  const page = db
    .prepare(`
      SELECT json_group_array(json_array(${COLUMN_NAMES.join(", ")})) FROM (
        SELECT * FROM events WHERE (time_ms, session_id, event_key) > (?, ?, ?) AND time_ms < ? AND ${condition}
        ORDER BY time_ms, session_id, event_key LIMIT ${PAGE_ROWS})`)
    .raw();
  const events: TelemetryEvent[] = [];
  for (let after: unknown[] | undefined = [since ?? 0, "", ""]; after; ) {
    const [json] = page.get([...after, until ?? Number.MAX_SAFE_INTEGER, ...values]) as [string];
    const rows = JSON.parse(json) as (string | number | null)[][];
    for (const row of rows) {
      const event = eventOf(row, intern);
      if (event) events.push(event);
    }
    after = rows[PAGE_ROWS - 1]?.slice(0, 3);
  }
  return events;
}
