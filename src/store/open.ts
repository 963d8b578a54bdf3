import { chmodSync, closeSync, existsSync, mkdirSync, openSync, readSync } from "node:fs";
import { dirname, resolve } from "node:path";
import { pathToFileURL } from "node:url";
import Database from "libsql";
import { errorCode, errorText, UserError } from "../util/errors.js";
import { APPLICATION_ID, MIGRATIONS } from "./schema.js";

export type Connection = Database.Database;

/** A SQLite file of some other program's. */
export class ForeignDatabase extends UserError {}

export const BUSY_TIMEOUT_MS = 2000;
const OWNER_ONLY = 0o600;

export function firstValue(db: Connection, sql: string, parameters: unknown[] = []): unknown {
  return (db.prepare(sql).raw().get(parameters) as unknown[] | undefined)?.[0];
}

/** Creates the store if need be, and brings it to the current version. */
export function openForWriting(file: string, migrations: readonly string[] = MIGRATIONS): Connection {
  // Always a file's absolute path: libsql would take a URL for a server.
  const path = resolve(file);
  mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
  closeSync(openSync(path, "a", OWNER_ONLY));
  return connect(path, migrations, (db) => {
    // SQLite gives its side files the mode of the main one.
    for (const each of [path, `${path}-wal`, `${path}-shm`]) if (existsSync(each)) chmodSync(each, OWNER_ONLY);
    retryWhileBusy(() => db.exec("PRAGMA journal_mode = WAL"));
    db.exec("PRAGMA synchronous = FULL; PRAGMA secure_delete = FAST");
    migrate(db, migrations);
  });
}

export function openForReading(file: string, migrations: readonly string[] = MIGRATIONS): Connection {
  const path = resolve(file);
  return connect(path, migrations, (db) => migrate(db, migrations));
}

function connect(path: string, migrations: readonly string[], prepare: (db: Connection) => void): Connection {
  // From the bytes first: merely opening a store that is then refused could change it.
  checkHeader(path, migrations);
  let db: Connection | undefined;
  try {
    db = openDatabase(path);
    // libsql sorts in memory by default, which would grow with the store.
    db.exec("PRAGMA temp_store = FILE");
    const isBlank = firstValue(db, "SELECT count(*) FROM sqlite_master") === 0;
    if (!isBlank)
      checkIdentity(firstValue(db, "PRAGMA application_id"), firstValue(db, "PRAGMA user_version"), migrations);
    prepare(db);
    return db;
  } catch (error) {
    db?.close();
    throw storeError(error);
  }
}

function openDatabase(path: string): Connection {
  const db = new Database(path, { timeout: BUSY_TIMEOUT_MS });
  try {
    firstValue(db, "SELECT count(*) FROM sqlite_master");
    return db;
  } catch (error) {
    db.close();
    // In a folder that we may not write to, there can be no side files.
    if (!/readonly|unable to open/i.test(errorText(error)) || existsSync(`${path}-wal`)) throw error;
    return new Database(`${pathToFileURL(path).href}?immutable=1`);
  }
}

export function storeError(error: unknown): unknown {
  if (error instanceof UserError || /^E[A-Z]+$/.test(errorCode(error) ?? "")) return error;
  return new UserError(
    `SQLite cannot use it (${errorText(error)}). Check the disk, or move the file aside and start a new store.`,
  );
}

function checkHeader(path: string, migrations: readonly string[]): void {
  const header = Buffer.alloc(100);
  const fd = openSync(path, "r");
  try {
    if (readSync(fd, header, 0, header.length, 0) === 0) return;
  } finally {
    closeSync(fd);
  }
  if (header.toString("latin1", 0, 15) !== "SQLite format 3")
    throw new ForeignDatabase("it is not a ccunseen store. Name another file.");
  // A new store's identity can still be in its write-ahead log.
  if (header.readInt32BE(68) !== 0) checkIdentity(header.readInt32BE(68), header.readInt32BE(60), migrations);
}

function checkIdentity(applicationId: unknown, version: unknown, migrations: readonly string[]): void {
  if (applicationId !== APPLICATION_ID)
    throw new ForeignDatabase("it is a SQLite database, but not a ccunseen store. Name another file.");
  if (Number(version) > migrations.length) {
    throw new UserError(
      `it was written by a newer release (schema version ${version}; this one knows ${migrations.length}). Update ccunseen.`,
    );
  }
}

function migrate(db: Connection, migrations: readonly string[]): void {
  const version = (): number => Number(firstValue(db, "PRAGMA user_version"));
  if (version() === migrations.length) return;
  db.exec("BEGIN IMMEDIATE");
  try {
    // Asked again under the lock: another process may have been first.
    for (const step of migrations.slice(version())) db.exec(step);
    db.exec(
      `PRAGMA application_id = ${APPLICATION_ID}; PRAGMA user_version = ${Math.max(version(), migrations.length)}; COMMIT`,
    );
  } catch (error) {
    if (db.inTransaction) db.exec("ROLLBACK");
    throw error;
  }
}

/** Changing the journal mode ignores the busy timeout, which matters when two receivers start together. */
function retryWhileBusy(action: () => void): void {
  for (const deadline = Date.now() + BUSY_TIMEOUT_MS; ; ) {
    try {
      action();
      return;
    } catch (error) {
      if (!/locked|busy/i.test(errorText(error)) || Date.now() > deadline) throw error;
      Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 20);
    }
  }
}
