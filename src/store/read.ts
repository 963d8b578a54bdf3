import type { TelemetryEvent } from "../facts/events.js";
import type { Period } from "../util/calendar.js";
import { SqliteFile, sqliteError } from "./file.js";
import { COLUMN_NAMES, eventOf, REQUEST_COLUMNS } from "./rows.js";
import { STORE } from "./schema.js";
import { type Connection, firstValue } from "./sqlite.js";

export { ForeignDatabase } from "./file.js";

const PAGE_ROWS = 10_000;
const WAIT_MS = 5000;

export interface StoredSession {
  /** Empty for the events without one. */
  id: string;
  events: number;
  /** The client itself sent a request of the period. */
  hasOwnRequest: boolean;
}

/** The store's key starts with the time. Without this index, every session would be a search through all the others. */
const MOMENTS = `
  INSERT INTO temp.moments
  SELECT session_id, time_ms, count(*), max(name = 'api_request' AND exported_ms IS NULL AND time_ms >= ?1)
  FROM events WHERE time_ms < ?2 AND (?1 = 0 OR session_id IN (SELECT session_id FROM events WHERE time_ms >= ?1 AND time_ms < ?2))
  GROUP BY session_id, time_ms`;

const SESSIONS = `
  SELECT json_group_array(json_object('id', session, 'events', events, 'hasOwnRequest', json(iif(own, 'true', 'false')))) FROM (
    SELECT session, sum(events) AS events, max(own) AS own FROM temp.moments GROUP BY session ORDER BY min(time), session)`;

/** No event needs its key, and SQLite is slow to print a real number. */
const READ_AS: Record<string, string> = {
  event_key: "NULL",
  duration_ms: "iif(duration_ms = CAST(duration_ms AS INTEGER), CAST(duration_ms AS INTEGER), duration_ms)",
};
const arrayOf = (columns: string[]): string => `json_array(${columns.map((name) => READ_AS[name] ?? name).join(", ")})`;
const ROW = `iif(name = 'api_request' AND exported_ms IS NULL,
  ${arrayOf(REQUEST_COLUMNS)}, ${arrayOf(COLUMN_NAMES)})`;

const ROWS_OF_SESSION = `
  FROM temp.moments CROSS JOIN events ON time_ms = time AND session_id = session
  WHERE session = ?2 AND time >= ?1 AND (time > ?1 OR event_key > ?3)
    AND (time >= ?4 OR (name IN ('api_request', 'compaction') AND session != ''))
  ORDER BY time, event_key`;

const ROWS_RECEIVED = `
  FROM events WHERE (time_ms, session_id, event_key) > (?1, ?2, ?3) AND time_ms < ?4 AND received_ms >= ?5
  ORDER BY time_ms, session_id, event_key`;

/** The sessions of a store that have an event in the period, to be read a few at a time. */
export class StoredSessions {
  readonly all: StoredSession[];
  private readonly file: SqliteFile;

  constructor(
    path: string,
    private readonly period: Period,
  ) {
    this.file = new SqliteFile(path, STORE);
    this.all = this.withStore((db) => {
      db.exec(
        "CREATE TEMP TABLE moments (session TEXT, time INTEGER, events, own, PRIMARY KEY (session, time)) WITHOUT ROWID",
      );
      db.prepare(MOMENTS).run([period.since ?? 0, period.until ?? Number.MAX_SAFE_INTEGER]);
      db.exec("COMMIT");
      return JSON.parse(firstValue(db, SESSIONS) as string);
    });
  }

  /** Their events of the period, and their requests before it: what a request paid for depends on those. */
  eventsOf(sessions: StoredSession[]): TelemetryEvent[] {
    const firstKeys = sessions.map(({ id }) => [0, id, ""]);
    return this.withStore((db) => readPages(db, ROWS_OF_SESSION, firstKeys, [this.period.since ?? 0]));
  }

  private withStore<T>(read: (db: Connection) => T): T {
    try {
      return this.file.read(WAIT_MS, read);
    } catch (error) {
      throw sqliteError(error);
    }
  }
}

export function readEvents(db: Connection, { since, until }: Period, receivedSince: number): TelemetryEvent[] {
  return readPages(db, ROWS_RECEIVED, [[since ?? 0, "", ""]], [until ?? Number.MAX_SAFE_INTEGER, receivedSince]);
}

/** `rows` is a query from its FROM on. It selects what comes after the key in its first three parameters. It is run from each of `firstKeys` on. */
function readPages(db: Connection, rows: string, firstKeys: unknown[][], values: unknown[]): TelemetryEvent[] {
  // One JSON text a page is several times faster than one call into the library a row.
  const page = db.prepare(`SELECT group_concat(row) FROM (SELECT ${ROW} AS row ${rows} LIMIT ${PAGE_ROWS})`).raw();
  const lastKey = `SELECT json_array(time_ms, session_id, event_key) ${rows} LIMIT 1 OFFSET ${PAGE_ROWS - 1}`;
  const events: TelemetryEvent[] = [];
  for (const firstKey of firstKeys)
    for (let after: unknown[] | undefined = firstKey; after; ) {
      const [json] = page.get([...after, ...values]) as [string | null];
      const found = JSON.parse(`[${json ?? ""}]`) as (string | number | null)[][];
      for (const row of found) {
        const event = eventOf(row);
        if (event) events.push(event);
      }
      after =
        found.length < PAGE_ROWS ? undefined : JSON.parse(firstValue(db, lastKey, [...after, ...values]) as string);
    }
  return events;
}
