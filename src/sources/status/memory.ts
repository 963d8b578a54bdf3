/** What the status line remembers of a session between calls. It is a cache: without it, a call reads everything. */

import { mkdirSync, readdirSync, readFileSync, renameSync, rmSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { crc32 } from "node:zlib";
import { DAY } from "../../util/calendar.js";

const KEPT_MS = 7 * DAY;

export class StatusMemory<State> {
  private readonly folder: string;
  private readonly path: string;
  private loaded: string | null = null;

  /** `key` has all that the state depends on. */
  constructor(
    cacheFolder: string,
    private readonly key: string,
  ) {
    this.folder = join(cacheFolder, "status");
    this.path = join(this.folder, `${crc32(key)}.json`);
  }

  load(): State | null {
    try {
      this.loaded = readFileSync(this.path, "utf8");
      const [key, state] = JSON.parse(this.loaded) as [string, State];
      return key === this.key ? state : null;
    } catch {
      return null;
    }
  }

  /** Renaming is atomic, so a call that is killed leaves the earlier state. */
  save(state: State): void {
    const text = JSON.stringify([this.key, state]);
    if (text === this.loaded) return;
    try {
      if (this.loaded === null) this.prepareFolder();
      const temporary = `${this.path}.${process.pid}.tmp`;
      writeFileSync(temporary, text, { mode: 0o600 });
      renameSync(temporary, this.path);
    } catch {
      // Only slower next time.
    }
  }

  private prepareFolder(): void {
    mkdirSync(this.folder, { recursive: true, mode: 0o700 });
    for (const path of readdirSync(this.folder).map((name) => join(this.folder, name)))
      if (statSync(path).mtimeMs < Date.now() - KEPT_MS) rmSync(path);
  }
}
