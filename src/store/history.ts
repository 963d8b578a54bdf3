/** The history's table. It keeps each file's facts as text, and does not look inside them. */

import { renameSync, rmSync, statSync } from "node:fs";
import { crc32 } from "node:zlib";
import { isMissing } from "../util/errors.js";
import { SqliteFile, sqliteError } from "./file.js";
import { type FileFormat, HISTORY_ID } from "./formats.js";
import { type Connection, firstValue, isCorrupt, whenFree } from "./sqlite.js";

/** docs/history.md describes the result. */
const MIGRATIONS = [
  `CREATE TABLE store.records (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    folder TEXT NOT NULL,
    file TEXT NOT NULL,
    size INTEGER NOT NULL,
    modified_ms INTEGER NOT NULL,
    stamp TEXT NOT NULL,
    reader INTEGER NOT NULL,
    checksum INTEGER NOT NULL,
    facts TEXT NOT NULL
  );

  CREATE INDEX store.records_by_file ON records (folder, file, size, modified_ms, stamp, reader);`,
];

export const HISTORY: FileFormat = { name: "history", applicationId: HISTORY_ID, migrations: MIGRATIONS };

/** Which file a record is of, and of which moment. */
export interface RecordSource {
  /** The Claude folder, from `~` if it lies in the home folder. */
  folder: string;
  /** Inside that folder, with `/` between its parts. */
  file: string;
  size: number;
  modifiedAt: number;
  stamp: string;
  /** The `READER_VERSION` that read it. */
  reader: number;
}

export interface HistoryRecord extends RecordSource {
  id: number;
}

/** A first run on a large folder holds the lock for seconds. */
const WAIT_MS = 20_000;
const LISTING = `SELECT json_group_array(json_object(
  'id', id, 'folder', folder, 'file', file, 'size', size, 'modifiedAt', modified_ms, 'stamp', stamp, 'reader', reader))
  FROM records`;

/** The table, inside one transaction. */
export class Records {
  constructor(private readonly db: Connection) {}

  list(): HistoryRecord[] {
    return JSON.parse(firstValue(this.db, LISTING) as string);
  }

  /** No record was ever added. */
  get isUnused(): boolean {
    return firstValue(this.db, "SELECT count(*) FROM store.sqlite_sequence") === 0;
  }

  /** Null if they are damaged. */
  factsOf({ id }: HistoryRecord): string | null {
    try {
      // As bytes, since libsql ends the process on a text that is not UTF-8.
      const row = this.db.prepare("SELECT checksum, CAST(facts AS BLOB) FROM records WHERE id = ?").raw().get([id]);
      const [checksum, bytes] = (row ?? []) as [number?, Buffer?];
      return bytes && crc32(bytes) === checksum ? bytes.toString() : null;
    } catch (error) {
      if (isCorrupt(error)) return null;
      throw error;
    }
  }

  /** Without `facts`, the record stays known as damaged. */
  add({ folder, file, size, modifiedAt, stamp, reader }: RecordSource, facts: string | null): void {
    this.db
      .prepare("INSERT INTO records VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?)")
      .run([
        folder,
        file,
        size,
        Math.round(modifiedAt),
        stamp,
        reader,
        facts === null ? -1 : crc32(facts),
        facts ?? "",
      ]);
  }

  renameFolder(from: string, to: string): void {
    this.db.prepare("UPDATE records SET folder = ? WHERE folder = ?").run([to, from]);
  }

  remove({ id }: HistoryRecord): void {
    this.db.prepare("DELETE FROM records WHERE id = ?").run([id]);
  }
}

export class HistoryFile {
  constructor(readonly path: string) {}

  get exists(): boolean {
    return this.size > 0;
  }

  get size(): number {
    try {
      return statSync(this.path).size;
    } catch (error) {
      if (isMissing(error)) return 0;
      throw error;
    }
  }

  read<T>(work: (records: Records) => T): Promise<T> {
    return this.use((file) => file.read(0, (db) => work(new Records(db))));
  }

  /** All of `work` is kept or none. It makes the file if there is none, and mends one with a damaged page. */
  async write<T>(work: (records: Records) => T): Promise<T> {
    const attempt = (): Promise<T> =>
      this.use((file) => {
        file.create();
        return file.write((db) => work(new Records(db)));
      });
    try {
      return await attempt();
    } catch (error) {
      if (!isCorrupt(error)) throw error;
      await this.replaceWith(await this.read((records) => records.list().map((each) => [each, records.factsOf(each)])));
      return attempt();
    }
  }

  /** SQLite cannot change a damaged table, so this makes a new file. */
  private async replaceWith(rows: [RecordSource, string | null][]): Promise<void> {
    const fresh = new HistoryFile(`${this.path}.${process.pid}.tmp`);
    try {
      await fresh.write((records) => {
        for (const [source, facts] of rows) records.add(source, facts);
      });
      renameSync(fresh.path, this.path);
    } finally {
      rmSync(fresh.path, { force: true });
    }
  }

  /** Removes every trace of the records that were deleted. */
  async compact(): Promise<void> {
    await this.use((file) => {
      file.compact();
      if (!file.isWhole) throw new Error("it is locked by a reader");
    });
  }

  private async use<T>(action: (file: SqliteFile) => T): Promise<T> {
    try {
      const file = new SqliteFile(this.path, HISTORY);
      return await whenFree(WAIT_MS, () => action(file));
    } catch (error) {
      throw sqliteError(error);
    }
  }
}
