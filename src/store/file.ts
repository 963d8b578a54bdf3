import { chmodSync, closeSync, mkdirSync, openSync, readSync, rmSync, statSync } from "node:fs";
import { dirname, resolve } from "node:path";
import { pathToFileURL } from "node:url";
import { errorCode, errorText, UserError } from "../util/errors.js";
import { applicationIdIn, type FileFormat } from "./formats.js";
import { type Connection, connect, firstValue, isBusy } from "./sqlite.js";

/** A SQLite file of some other program's. */
export class ForeignDatabase extends UserError {}

const OWNER_ONLY = 0o600;
const OWNER_WRITES = 0o200;

/**
 * A store's or a history's file, which is open only during one call of `read` or `write`. Between calls it has no locks
 * of ours, so it can be moved, replaced or opened with `fs`, which would cancel them.
 * It is attached to a database in memory, since libsql does not really close a file on which a statement was prepared.
 */
export class SqliteFile {
  readonly path: string;
  private readonly db = connect(":memory:", this);
  /** Of the file that `create` last found or made. */
  private inode: bigint | undefined;
  /** The side files that another connection kept in being at our last write, by path. */
  private leftBehind = new Map<string, string>();
  /** False while a reader keeps our last write in the write-ahead log, which a moved store would leave behind. */
  isWhole = true;

  constructor(
    file: string,
    private readonly format: FileFormat,
  ) {
    this.path = resolve(file);
    // libsql sorts in memory by default, which would grow with the store.
    this.db.exec("PRAGMA temp_store = FILE");
  }

  /** Whether its path now leads to another file, or to none. */
  get wasReplaced(): boolean {
    return this.inode !== this.currentInode();
  }

  /** In one transaction, so that all of it is of one moment while a receiver writes. */
  read<T>(waitMs: number, work: (db: Connection) => T): T {
    this.checkHeader();
    // Nobody writes such a file, and SQLite would leave its side files behind.
    if (!(statSync(this.path).mode & OWNER_WRITES) && this.logSize() === 0) return this.readWithoutLocks(waitMs, work);
    try {
      return this.use(this.path, waitMs, "BEGIN", work, this.format.oldestRead);
    } catch (error) {
      // In a folder that we may not write to, there can be no side files, and so no locks.
      if (!isReadOnly(error)) throw error;
      if (this.logSize() > 0)
        throw new UserError(
          "its folder is read-only. Copy it with its -wal file to another folder, and read the copy.",
        );
      return this.readWithoutLocks(waitMs, work);
    }
  }

  private readWithoutLocks<T>(waitMs: number, work: (db: Connection) => T): T {
    const before = statSync(this.path).mtimeMs;
    const result = this.use(
      `${pathToFileURL(this.path).href}?immutable=1`,
      waitMs,
      "BEGIN",
      work,
      this.format.oldestRead,
    );
    if (statSync(this.path).mtimeMs === before) return result;
    throw new UserError("it changed while it was read from a read-only folder. Try again, or read a copy.");
  }

  /** After `create`. It returns once the change is on the disk, and never waits for a lock. */
  write<T>(work: (db: Connection) => T): T {
    const result = this.use(
      this.path,
      0,
      "PRAGMA store.synchronous = FULL; PRAGMA store.secure_delete = FAST; BEGIN IMMEDIATE",
      (db) => {
        const done = work(db);
        db.exec("COMMIT; PRAGMA store.wal_checkpoint(TRUNCATE)");
        return done;
      },
    );
    this.isWhole = this.logSize() === 0;
    this.leftBehind = this.sideFiles();
    return result;
  }

  /** Rewrites the file, so that nothing deleted stays in its free pages. It is not whole while a reader holds it. */
  compact(): void {
    this.use(this.path, 0, "", (db) => db.exec("VACUUM store; PRAGMA store.wal_checkpoint(TRUNCATE)"));
    this.isWhole = this.logSize() === 0;
  }

  private logSize(): number {
    return statSync(`${this.path}-wal`, { throwIfNoEntry: false })?.size ?? 0;
  }

  /** Each with what tells it from a later file of its name. */
  private sideFiles(): Map<string, string> {
    return new Map(
      [`${this.path}-wal`, `${this.path}-shm`].flatMap((path) => {
        const stats = statSync(path, { bigint: true, throwIfNoEntry: false });
        return stats ? [[path, `${stats.ino} ${stats.birthtimeNs}`]] : [];
      }),
    );
  }

  private use<T>(
    name: string,
    waitMs: number,
    begin: string,
    work: (db: Connection) => T,
    oldest: number = this.format.migrations.length,
  ): T {
    const { db } = this;
    // As text: a prepared statement that fails as busy stays active, and would keep the file attached.
    db.exec(`PRAGMA busy_timeout = ${waitMs}; ATTACH '${name.replaceAll("'", "''")}' AS store`);
    try {
      if (this.version() < oldest) this.migrate();
      db.exec(`${begin}; SELECT count(*) FROM store.sqlite_master`);
      return work(db);
    } finally {
      db.exec(`${db.inTransaction ? "ROLLBACK;" : ""} DETACH store`);
    }
  }

  private currentInode(): bigint | undefined {
    return statSync(this.path, { bigint: true, throwIfNoEntry: false })?.ino;
  }

  /** Makes the file if there is none, and brings it to the current version. */
  create(): void {
    const { path } = this;
    // SQLite would apply the earlier file's log to this one.
    for (const [side, identity] of this.sideFiles())
      if (this.leftBehind.get(side) === identity) rmSync(side, { force: true });
    this.leftBehind.clear();
    mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
    closeSync(openSync(path, "a", OWNER_ONLY));
    this.checkHeader();
    // A restored backup can be in another journal mode, in which a reader would block every write.
    this.use(path, 0, "PRAGMA store.journal_mode = WAL", () => {
      // Windows has no such modes, and refuses any change of an open side file.
      if (process.platform === "win32") return;
      // SQLite gives its side files the mode of the main one.
      for (const each of [path, ...this.sideFiles().keys()]) chmodSync(each, OWNER_ONLY);
    });
    this.inode = this.currentInode();
  }

  /** From the bytes first: merely opening a file that is then refused could change it. */
  private checkHeader(): void {
    const header = Buffer.alloc(100);
    const fd = openSync(this.path, "r");
    try {
      if (readSync(fd, header, 0, header.length, 0) === 0) return;
    } finally {
      closeSync(fd);
    }
    if (header.toString("latin1", 0, 15) !== "SQLite format 3")
      throw new ForeignDatabase(`it is not a ccunseen ${this.format.name}. Name another file, or move this one aside.`);
    // A new file's identity can still be in its write-ahead log.
    if (applicationIdIn(header) !== 0) this.checkIdentity(applicationIdIn(header), header.readInt32BE(60));
  }

  /** Of the attached file, or 0 if that is blank. */
  private version(): number {
    const { db } = this;
    db.exec("SAVEPOINT version");
    try {
      db.exec("SELECT count(*) FROM store.sqlite_master");
      if (firstValue(db, "PRAGMA store.schema_version") === 0) return 0;
      const version = Number(firstValue(db, "PRAGMA store.user_version"));
      this.checkIdentity(firstValue(db, "PRAGMA store.application_id"), version);
      return version;
    } finally {
      if (db.inTransaction) db.exec("RELEASE version");
    }
  }

  private checkIdentity(applicationId: unknown, version: number): void {
    const known = this.format.migrations.length;
    if (applicationId !== this.format.applicationId)
      throw new ForeignDatabase(
        `it is a SQLite database, but not a ccunseen ${this.format.name}. Name another file, or move this one aside.`,
      );
    if (version > known)
      throw new UserError(
        `it was written by a newer release (schema version ${version}; this one knows ${known}). Update ccunseen.`,
      );
  }

  /** Of the attached file. After a failure, `use` rolls back. */
  private migrate(): void {
    const { db } = this;
    const { migrations, applicationId } = this.format;
    db.exec("PRAGMA store.journal_mode = WAL; PRAGMA store.synchronous = FULL; BEGIN IMMEDIATE");
    // Asked again under the lock: another process may have been first.
    for (const step of migrations.slice(this.version())) db.exec(step);
    db.exec(`PRAGMA store.application_id = ${applicationId}; PRAGMA store.user_version = ${migrations.length}; COMMIT`);
  }
}

function isReadOnly(error: unknown): boolean {
  return /readonly|unable to open/i.test(errorText(error));
}

export function sqliteError(error: unknown): unknown {
  if (error instanceof UserError || /^E[A-Z]+$/.test(errorCode(error) ?? "")) return error;
  const fix = isBusy(error)
    ? "Close the program that holds it, and try again."
    : isReadOnly(error)
      ? "Check the permissions of the file and its folder."
      : "Check the disk, or move the file aside and start a new one.";
  return new UserError(`SQLite cannot use it (${errorText(error)}). ${fix}`);
}
