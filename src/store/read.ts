import type { TelemetryEvent } from "../facts/events.js";
import type { Period } from "../util/calendar.js";
import { createInterner } from "../util/strings.js";
import { SqliteFile, sqliteError } from "./file.js";
import { COLUMN_NAMES, eventOf } from "./rows.js";
import { STORE } from "./schema.js";
import type { Connection } from "./sqlite.js";

export { ForeignDatabase } from "./file.js";

const PAGE_ROWS = 2000;
const WAIT_MS = 5000;

export function readStore(path: string, period: Period): TelemetryEvent[] {
  return withStore(path, (db) => readEvents(db, period, 0));
}

/** The requests that the sessions of these events made before a time. */
export function readEarlierRequests(path: string, events: TelemetryEvent[], until: number): TelemetryEvent[] {
  const sessions = JSON.stringify([...new Set(events.map((event) => event.sessionId))]);
  const condition = "name IN ('api_request', 'compaction') AND session_id IN (SELECT value FROM json_each(?))";
  return withStore(path, (db) => readWhere(db, { since: null, until }, condition, sessions));
}

function withStore(path: string, read: (db: Connection) => TelemetryEvent[]): TelemetryEvent[] {
  try {
    return new SqliteFile(path, STORE).read(WAIT_MS, read);
  } catch (error) {
    throw sqliteError(error);
  }
}

export function readEvents(db: Connection, period: Period, receivedSince: number): TelemetryEvent[] {
  return readWhere(db, period, "received_ms >= ?", receivedSince);
}

/** The key starts with the time, so a period is a range of it. `condition` takes one parameter. */
function readWhere(db: Connection, { since, until }: Period, condition: string, value: unknown): TelemetryEvent[] {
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
    const [json] = page.get([...after, until ?? Number.MAX_SAFE_INTEGER, value]) as [string];
    const rows = JSON.parse(json) as (string | number | null)[][];
    for (const row of rows) {
      const event = eventOf(row, intern);
      if (event) events.push(event);
    }
    after = rows[PAGE_ROWS - 1]?.slice(0, 3);
  }
  return events;
}
