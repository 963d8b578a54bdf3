import type { TelemetryEvent } from "../facts/events.js";
import type { Period } from "../util/calendar.js";
import { createInterner } from "../util/strings.js";
import { type Connection, openForReading, storeError } from "./open.js";
import { COLUMN_NAMES, eventOf } from "./rows.js";

export { ForeignDatabase } from "./open.js";

const PAGE_ROWS = 2000;
/** One JSON text a page is several times faster than one call into the library a row. */
const PAGE = `
  SELECT json_group_array(json_array(${COLUMN_NAMES.join(", ")})) FROM (
    SELECT * FROM events
    WHERE (time_ms, session_id, event_key) > (?, ?, ?) AND time_ms < ? AND received_ms >= ?
    ORDER BY time_ms, session_id, event_key LIMIT ${PAGE_ROWS})`;

export function readStore(path: string, period: Period): TelemetryEvent[] {
  const db = openForReading(path);
  try {
    return readEvents(db, period, 0);
  } catch (error) {
    throw storeError(error);
  } finally {
    db.close();
  }
}

/** The key starts with the time, so a period is a range of it. */
export function readEvents(db: Connection, { since, until }: Period, receivedSince: number): TelemetryEvent[] {
  const intern = createInterner();
  const page = db.prepare(PAGE).raw();
  const events: TelemetryEvent[] = [];
  // One transaction, so that all pages are of one moment while a receiver writes.
  db.exec("BEGIN");
  try {
    for (let after: unknown[] | undefined = [since ?? 0, "", ""]; after; ) {
      const [json] = page.get([...after, until ?? Number.MAX_SAFE_INTEGER, receivedSince]) as [string];
      const rows = JSON.parse(json) as (string | number | null)[][];
      for (const row of rows) {
        const event = eventOf(row, intern);
        if (event) events.push(event);
      }
      after = rows[PAGE_ROWS - 1]?.slice(0, 3);
    }
  } finally {
    if (db.inTransaction) db.exec("COMMIT");
  }
  return events;
}
