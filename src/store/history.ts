/** The history's tables. They keep each file's facts as text, and do not look inside them. */

import { crc32 } from "node:zlib";
import { groupBy } from "../util/collections.js";
import { type FileFormat, HISTORY_ID } from "./formats.js";
import type { LooseRows } from "./salvage.js";
import { type Connection, firstValue } from "./sqlite.js";

/**
 * docs/data.md describes the result. A file has one record, and a further one for each earlier version of it that held
 * more, so that a transcript which is cut or damaged loses nothing.
 */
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
  "CREATE TABLE store.folders (key TEXT PRIMARY KEY, path TEXT NOT NULL, machine TEXT, sessions INTEGER);",
];

export const HISTORY: FileFormat = {
  name: "history",
  applicationId: HISTORY_ID,
  migrations: MIGRATIONS,
  oldestRead: 1,
};

/** Which file a record is of, and of which moment. */
export interface RecordSource {
  /** The key of its Claude folder. */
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

/** A Claude folder when it was last seen. Of one that version 1 saw last, only the path is known, which is its key. */
export interface KeptFolder {
  key: string;
  /** From `~` if it lies in the home folder. */
  path: string;
  /** The mark of the history's own folder. It differs in a copy on another machine. */
  machine: string | null;
  /** How many main transcripts it had. */
  sessions: number | null;
}

export interface FolderWithRecords extends KeptFolder {
  records: HistoryRecord[];
}

const FOLDERS = `SELECT json_group_array(json_object('key', key, 'path', path, 'machine', machine, 'sessions', sessions))
  FROM folders`;
const INSERT = "INSERT OR IGNORE INTO records VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)";
const PUT_FOLDER = "INSERT OR REPLACE INTO folders VALUES (?, ?, ?, ?)";
/** As a checksum, of a record that is known to be damaged. */
const DAMAGED = -1;
const LISTING = `SELECT json_group_array(json_object(
  'id', id, 'folder', folder, 'file', file, 'size', size, 'modifiedAt', modified_ms, 'stamp', stamp, 'reader', reader))
  FROM records`;

/** The tables, inside one transaction. */
export class Records {
  constructor(private readonly db: Connection) {}

  list(): HistoryRecord[] {
    return JSON.parse(firstValue(this.db, LISTING) as string);
  }

  /** All records, under their folders. */
  folders(): FolderWithRecords[] {
    const hasTable = firstValue(this.db, "SELECT count(*) FROM store.sqlite_master WHERE name = 'folders'");
    const rows: KeptFolder[] = hasTable ? JSON.parse(firstValue(this.db, FOLDERS) as string) : [];
    return [...groupBy(this.list(), ({ folder }) => folder)].map(([key, records]) => ({
      ...(rows.find((row) => row.key === key) ?? { key, path: key, machine: null, sessions: null }),
      records,
    }));
  }

  /** It takes over the records that have any of the earlier keys. */
  putFolder({ key, path, machine, sessions }: KeptFolder, earlierKeys: string[]): void {
    for (const earlier of earlierKeys.filter((each) => each !== key))
      this.db.prepare("UPDATE records SET folder = ? WHERE folder = ?").run([key, earlier]);
    this.db.prepare(PUT_FOLDER).run([key, path, machine, sessions]);
    this.dropEmptyFolders();
  }

  dropEmptyFolders(): void {
    this.db.exec("DELETE FROM folders WHERE NOT EXISTS (SELECT 1 FROM records WHERE folder = key)");
  }

  /** No record was ever added. */
  get isUnused(): boolean {
    return firstValue(this.db, "SELECT count(*) FROM store.sqlite_sequence") === 0;
  }

  /** Null if they are damaged. */
  factsOf({ id }: HistoryRecord): string | null {
    // As bytes, since libsql ends the process on a text that is not UTF-8.
    const row = this.db.prepare("SELECT checksum, CAST(facts AS BLOB) FROM records WHERE id = ?").raw().get([id]);
    const [checksum, bytes] = (row ?? []) as [number?, Buffer?];
    return bytes && crc32(bytes) === checksum ? bytes.toString() : null;
  }

  add({ folder, file, size, modifiedAt, stamp, reader }: RecordSource, facts: string | null): void {
    const content = facts === null ? [DAMAGED, ""] : [crc32(facts), facts];
    this.db.prepare(INSERT).run([null, folder, file, size, Math.round(modifiedAt), stamp, reader, ...content]);
  }

  remove({ id }: HistoryRecord): void {
    this.db.prepare("DELETE FROM records WHERE id = ?").run([id]);
  }

  /** Into empty tables. A record of which only the name is left stays known as damaged. Returns how many are sound. */
  restore({ rows, indexed }: LooseRows): number {
    const [insert, putFolder] = [this.db.prepare(INSERT), this.db.prepare(PUT_FOLDER)];
    // Which table a loose row is of shows in the types of its values.
    const typesOf = (values: unknown[]): string => values.map((value) => (typeof value)[0]).join("");
    let sound = 0;
    for (const { id, values } of rows) {
      if (typesOf(values) === "sssn") putFolder.run(values);
      if (typesOf(values) !== "ossnnsnns") continue;
      const isSound = crc32(values[8] as string) === values[7];
      insert.run([id, ...values.slice(1, 7), ...(isSound ? values.slice(7) : [DAMAGED, ""])]);
      sound += Number(isSound);
    }
    for (const values of indexed)
      if (typesOf(values) === "ssnnsnn") insert.run([values[6], ...values.slice(0, 6), DAMAGED, ""]);
    return sound;
  }
}
