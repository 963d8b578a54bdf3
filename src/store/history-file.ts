/** Opens a history, and saves what can be read of a damaged one. */

import { readFileSync, renameSync, rmSync, statSync } from "node:fs";
import { isMissing } from "../util/errors.js";
import { ForeignDatabase, SqliteFile, sqliteError } from "./file.js";
import { HISTORY, Records } from "./history.js";
import { type LooseRows, looseRows } from "./salvage.js";
import { connect, isCorrupt, whenFree } from "./sqlite.js";

/** A first run on a large folder holds the lock for seconds. */
const WAIT_MS = 20_000;

export class HistoryFile {
  /** Set once the file has shown damage, and until it is mended. */
  private salvaged: { loose: LooseRows; records: Records } | null = null;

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

  get isDamaged(): boolean {
    return this.salvaged !== null;
  }

  /** It changes nothing. `work` is started again if the file turns out to be damaged. */
  async read<T>(work: (records: Records) => T): Promise<T> {
    if (this.salvaged) return work(this.salvaged.records);
    try {
      return await this.use((file) => file.read(0, (db) => work(new Records(db))));
    } catch (error) {
      return work(this.salvage(error));
    }
  }

  /** All of `work` is kept or none. It makes the file if there is none, and mends a damaged one. */
  async write<T>(work: (records: Records) => T): Promise<T> {
    await this.mend();
    try {
      return await this.change(work);
    } catch (error) {
      this.salvage(error);
      await this.mend();
      return this.change(work);
    }
  }

  /** Removes every trace of the records that were deleted. */
  async compact(): Promise<void> {
    await this.use((file) => {
      file.compact();
      if (!file.isWhole) throw new Error("it is locked by a reader");
    }).catch((error: unknown) => {
      this.salvage(error);
      return this.mend();
    });
  }

  private change<T>(work: (records: Records) => T): Promise<T> {
    return this.use((file) => {
      file.create();
      return file.write((db) => work(new Records(db)));
    });
  }

  /** Any fault other than damage is thrown again. A file without our header is ours if it has a sound record. */
  private salvage(error: unknown): Records {
    const isForeign = error instanceof ForeignDatabase;
    if (!isForeign && !isCorrupt(error)) throw error;
    const db = connect(":memory:", this);
    db.exec(`ATTACH ':memory:' AS store; ${HISTORY.migrations.join("\n")}`);
    const [loose, records] = [looseRows(readFileSync(this.path)), new Records(db)];
    if (records.restore(loose) === 0 && isForeign) throw error;
    this.salvaged = { loose, records };
    return records;
  }

  /** SQLite cannot change a damaged table, so this makes a new file. */
  private async mend(): Promise<void> {
    if (!this.salvaged) return;
    const { loose } = this.salvaged;
    const fresh = new HistoryFile(`${this.path}.${process.pid}.tmp`);
    try {
      await fresh.change((records) => records.restore(loose));
      // SQLite would apply the old file's log to the new one.
      for (const ending of ["-wal", "-shm"]) rmSync(this.path + ending, { force: true });
      renameSync(fresh.path, this.path);
      this.salvaged = null;
    } finally {
      rmSync(fresh.path, { force: true });
    }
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
