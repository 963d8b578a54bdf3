import { existsSync } from "node:fs";
import type Database from "libsql";
import type { TelemetryEvent } from "../facts/events.js";
import type { Sums } from "../facts/sums.js";
import { BUSY_TIMEOUT_MS, type Connection, openForWriting } from "./open.js";
import { readEvents } from "./read.js";
import { COLUMN_NAMES, rowOf } from "./rows.js";
import { sumEvents } from "./sums.js";

/**
 * One statement, so one transaction. A resend changes nothing but the time of an export.
 * Without the materialised rows, SQLite would print and parse each row again for every column.
 */
const INSERT = `
  WITH batch AS MATERIALIZED (SELECT jsonb(value) AS value FROM json_each(?))
  INSERT INTO events (received_ms, ${COLUMN_NAMES.join(", ")})
  SELECT ?, ${COLUMN_NAMES.map((_, index) => `value ->> ${index}`).join(", ")} FROM batch WHERE true
  ON CONFLICT DO UPDATE SET exported_ms = excluded.exported_ms, attributes = excluded.attributes WHERE events.exported_ms < excluded.exported_ms`;

/** A store that is open for writing. */
export class Store {
  /** Events that this process added. */
  added = 0;
  private db: Connection;
  private insert: Database.Statement;
  private readonly openedAt = Date.now();
  private earliestEvent = Number.MAX_SAFE_INTEGER;

  constructor(private readonly path: string) {
    this.db = openForWriting(path);
    this.insert = this.db.prepare(INSERT);
  }

  /** Returns only once the events are on the disk. */
  write(events: TelemetryEvent[]): void {
    if (events.length === 0) return;
    // SQLite would go on writing to a file that has been deleted.
    if (!existsSync(this.path)) this.reopen();
    try {
      this.added += this.insert.run([JSON.stringify(events.map(rowOf)), Math.max(Date.now(), this.openedAt)]).changes;
    } catch (error) {
      this.recover();
      throw error;
    }
    for (const { time } of events) this.earliestEvent = Math.min(this.earliestEvent, time);
  }

  /** An event without a time is as old as its arrival. */
  deleteBefore(time: number): void {
    this.db.exec(
      `DELETE FROM events WHERE time_ms < ${Math.round(time)} AND (time_ms > 0 OR received_ms < ${Math.round(time)})`,
    );
  }

  /** What has arrived since the store was opened. */
  newEvents(): TelemetryEvent[] {
    return readEvents(this.db, { since: this.earliestEvent, until: null }, this.openedAt);
  }

  newSums(): Sums {
    return sumEvents(this.db, this.earliestEvent, this.openedAt);
  }

  close(): void {
    try {
      // So that a copy of the main file alone is complete.
      this.db.exec("PRAGMA wal_checkpoint(TRUNCATE)");
    } catch {
      // The write-ahead log keeps everything until the next checkpoint.
    }
    this.db.close();
  }

  private reopen(): void {
    const db = openForWriting(this.path);
    this.db.close();
    this.db = db;
    this.insert = db.prepare(INSERT);
  }

  /** A statement that failed as busy stays active in libsql, and keeps others from running until it is run again. */
  private recover(): void {
    try {
      this.db.exec("PRAGMA busy_timeout = 0");
      this.insert.run(["[]", 0]);
    } catch {
      // Still failing: the next write resets it again.
    } finally {
      this.db.exec(`PRAGMA busy_timeout = ${BUSY_TIMEOUT_MS}`);
    }
  }
}
