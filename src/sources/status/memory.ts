/** What the status line remembers of a session between calls. It is a cache: without it, a call reads everything. */

import { readdirSync, readFileSync, rmSync, statSync } from "node:fs";
import { join } from "node:path";
import { crc32 } from "node:zlib";
import { DAY } from "../../util/calendar.js";
import { replacePrivateFile } from "../io/private-file.js";

/** Inside the cache's folder. */
export const STATUS_FOLDER = "status";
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
    this.folder = join(cacheFolder, STATUS_FOLDER);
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

  save(state: State): void {
    const text = JSON.stringify([this.key, state]);
    if (text === this.loaded) return;
    try {
      replacePrivateFile(this.path, text);
      if (this.loaded === null) this.dropOldSessions();
    } catch {
      // Only slower next time.
    }
  }

  private dropOldSessions(): void {
    for (const path of readdirSync(this.folder).map((name) => join(this.folder, name)))
      if (statSync(path).mtimeMs < Date.now() - KEPT_MS) rmSync(path);
  }
}
