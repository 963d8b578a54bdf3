import type Database from "libsql";
import type { TelemetryEvent } from "../facts/events.js";
import type { Sums } from "../facts/sums.js";
import { groupBy, sum } from "../util/collections.js";
import { fileProblem, UserError } from "../util/errors.js";
import { MIB } from "../util/limits.js";
import { SqliteFile, sqliteError } from "./file.js";
import { Gathering } from "./gathering.js";
import { readEvents } from "./read.js";
import { COLUMN_NAMES, isShort, REQUEST_COLUMNS, type Rows, rowsOf } from "./rows.js";
import { STORE } from "./schema.js";
import { type Connection, whenFree } from "./sqlite.js";
import { sumEvents } from "./sums.js";

const valueAt = (_: string, index: number): string =>
  index < REQUEST_COLUMNS.length ? `value ->> ${index}` : `iif(?3, NULL, value ->> ${index})`;

/**
 * A resend changes nothing but the time of an export.
 * Without the materialised rows, SQLite would print and parse each row again for every column.
 */
const INSERT = `
  WITH batch AS MATERIALIZED (SELECT jsonb(value) AS value FROM json_each(?1))
  INSERT INTO events (received_ms, ${COLUMN_NAMES.join(", ")})
  SELECT ?2, ${COLUMN_NAMES.map(valueAt).join(", ")} FROM batch WHERE true
  ON CONFLICT DO UPDATE SET exported_ms = excluded.exported_ms, attributes = excluded.attributes WHERE events.exported_ms < excluded.exported_ms`;

/** A row that is gone again by the commit. It takes the room of a batch, so that a full disk refuses it too. */
const trialWrite = (bytes: number): string => `
  INSERT INTO events (time_ms, session_id, event_key, received_ms, name, attributes) VALUES (-1, '', 'trial', 0, '', zeroblob(${bytes}));
  DELETE FROM events WHERE time_ms = -1 AND session_id = '' AND event_key = 'trial'`;

/** How long a lock is waited for. Senders try again after a refusal, so their batches wait least. */
const BATCH_WAIT_MS = 1000;
/** Probes commonly give up after a second. */
const CHECK_WAIT_MS = 500;
export const LONG_WAIT_MS = 10_000;
/** Reading holds up the process, and only an exclusive lock makes it wait. */
const READ_WAIT_MS = 250;
/** A write that worked vouches for the store this long, so that checks cannot keep the disk busy. */
const TRUSTED_MS = 1000;
const SETTLE_MS = 500;
const MOST_HELD_CHARS = 64 * MIB;

/** A store that events are added to. While another program has it locked, this process goes on working. */
export class Store {
  /** Events that this process added. */
  added = 0;
  private insert: Database.Statement | undefined;
  private readonly openedAt = Date.now();
  private earliestEvent = Number.MAX_SAFE_INTEGER;
  private readonly gathering = new Gathering<TelemetryEvent>((events) => this.writeAlone(events, BATCH_WAIT_MS));
  /** Rows that are in the write-ahead log alone. They are written again if the store is moved away from it. */
  private held: Rows[] = [];
  private heldChars = 0;
  private owesHeld = false;
  private settling: NodeJS.Timeout | undefined;
  private trustedUntil = 0;
  /** The size of the last batch, if that failed. */
  private failedBytes = 0;
  private checking: Promise<void> | undefined;

  private constructor(
    private readonly file: SqliteFile,
    private readonly onReplaced?: (mayHaveLost: boolean) => void,
  ) {}

  /** Creates it if need be. Every fault names the file. */
  static async open(path: string, onReplaced?: (mayHaveLost: boolean) => void): Promise<Store> {
    try {
      const store = new Store(new SqliteFile(path, STORE), onReplaced);
      await whenFree(LONG_WAIT_MS, () => store.file.create());
      return store;
    } catch (error) {
      throw faultOf(path, error);
    }
  }

  /** Resolves only once the events are on the disk. */
  async write(events: TelemetryEvent[]): Promise<void> {
    if (events.length === 0) return;
    return this.gathering.add(events);
  }

  async writeAlone(events: TelemetryEvent[], waitMs: number): Promise<void> {
    const kinds = groupBy(events, (event) => (event.name === "batch" ? "notes" : isShort(event)));
    const all = [...kinds].map(([kind, own]) => ({ kind, rows: rowsOf(own) }));
    const added = await whenFree(waitMs, () => {
      // Our notes of batches do not count as events.
      const count = this.change((db) =>
        sum(all, ({ kind, rows }) => this.insertRows(db, rows) * Number(kind !== "notes")),
      );
      if (!this.file.isWhole) for (const { rows } of all) this.hold(rows);
      return count;
    }).catch((error: unknown) => {
      [this.trustedUntil, this.failedBytes] = [0, sum(all, ({ rows }) => rows.json.length)];
      throw error;
    });
    [this.trustedUntil, this.failedBytes] = [performance.now() + TRUSTED_MS, 0];
    this.added += added;
    for (const { time } of events) this.earliestEvent = Math.min(this.earliestEvent, time);
  }

  /** Rejects if a batch would fail now. It tries a write, since a receiver that is not ready may be sent no batches. */
  async check(): Promise<void> {
    if (performance.now() < this.trustedUntil) return;
    this.checking ??= whenFree(CHECK_WAIT_MS, () => {
      this.change((db) => db.exec(trialWrite(this.failedBytes)));
      this.trustedUntil = performance.now() + TRUSTED_MS;
    }).finally(() => {
      this.checking = undefined;
    });
    return this.checking;
  }

  /** Resolves to how many events it deleted. One without a time is as old as its arrival. */
  deleteBefore(time: number): Promise<number> {
    const sql = "DELETE FROM events WHERE time_ms < ?1 AND (time_ms > 0 OR received_ms < ?1)";
    const remove = (db: Connection, names: string): number =>
      db.prepare(`${sql} AND ${names}`).run([Math.round(time)]).changes;
    return whenFree(BATCH_WAIT_MS, () =>
      this.change((db) => {
        remove(db, "name = 'batch'");
        return remove(db, "name != 'batch'");
      }),
    );
  }

  /** Tries to move what is held into the store's own file. It is tried again for as long as the process runs. */
  private settle(): void {
    clearTimeout(this.settling);
    try {
      if (this.held.length > 0) this.change(() => {});
    } catch {
      // The next batch tells of a fault that lasts.
    }
    if (this.held.length > 0) this.settleSoon();
  }

  close(): void {
    this.settle();
    clearTimeout(this.settling);
  }

  /** What has arrived since the store was opened. */
  newEvents(): TelemetryEvent[] {
    return this.read((db) => readEvents(db, { since: this.earliestEvent, until: null }, this.openedAt));
  }

  newSums(tiers: number[]): Sums {
    return this.read((db) => sumEvents(db, this.earliestEvent, this.openedAt, tiers));
  }

  private read<T>(work: (db: Connection) => T): T {
    try {
      this.followPath();
      return this.file.read(READ_WAIT_MS, work);
    } catch (error) {
      throw faultOf(this.file.path, error);
    }
  }

  private change<T>(work: (db: Connection) => T): T {
    this.followPath();
    const result = this.file.write((db) => {
      if (this.owesHeld) for (const rows of this.held) this.insertRows(db, rows);
      return work(db);
    });
    this.owesHeld = false;
    if (this.file.isWhole) [this.held, this.heldChars] = [[], 0];
    return result;
  }

  private insertRows(db: Connection, { json, areShort }: Rows): number {
    this.insert ??= db.prepare(INSERT);
    return this.insert.run([json, Math.max(Date.now(), this.openedAt), Number(areShort)]).changes;
  }

  private hold(rows: Rows): void {
    if (this.held.length === 0) this.settleSoon();
    this.heldChars += rows.json.length;
    if (this.heldChars <= MOST_HELD_CHARS) this.held.push(rows);
  }

  private settleSoon(): void {
    clearTimeout(this.settling);
    this.settling = setTimeout(() => this.settle(), SETTLE_MS).unref();
  }

  private followPath(): void {
    if (!this.file.wasReplaced) return;
    this.file.create();
    this.owesHeld = true;
    this.onReplaced?.(this.heldChars > MOST_HELD_CHARS);
  }
}

function faultOf(path: string, error: unknown): UserError {
  return new UserError(`${path}: ${fileProblem(sqliteError(error))}`);
}
