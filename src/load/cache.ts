/** What earlier runs made of files that have not changed since. A damaged or unwritable cache is only slower. */

import { readdirSync, readFileSync, rmSync, statSync } from "node:fs";
import { join } from "node:path";
import { crc32 } from "node:zlib";
import { CACHE_VERSION } from "../sources/cache-version.js";
import { NEWLINE } from "../sources/io/lines.js";
import { replacePrivateFile } from "../sources/io/private-file.js";
import type { Source } from "../sources/source.js";
import { STATUS_FOLDER } from "../sources/status/memory.js";
import { DAY } from "../util/calendar.js";
import { hashOf } from "../util/strings.js";

const KEPT_MS = 7 * DAY;
const MOST_FILES = 40;
const CHECKSUM_BYTES = 4;
const OWN_FILE = /\.(?:cache|facts|tmp)$/;

/** What was made of some files together. `lines` have no newline, and are not parsed here. */
export interface CacheEntry<Head> {
  files: { path: string; identity: string }[];
  head: Head;
  lines: string[];
}

/** Changes with all that a source brings to a ledger. Empty if nothing of it may be cached. */
export function identityOf({ stamp, use, shownAs, path }: Source): string {
  return stamp && `${stamp} ${use} ${shownAs === path ? "" : shownAs}`;
}

/** One file for each key, which must have all that the entries depend on beside their own files. */
export class Cache<Head> {
  private readonly path: string;
  private readonly title: string;
  /** Of the entries that were loaded, most of which are saved again as they are. */
  private readonly bytesOf = new Map<CacheEntry<Head>, Buffer>();

  constructor(
    private readonly folder: string,
    key: unknown[],
  ) {
    this.path = join(folder, `${hashOf(JSON.stringify(key)).toString(36)}.cache`);
    // Digests depend on most of the code, which can change under one version number in an install from git.
    this.title = JSON.stringify([CACHE_VERSION, statSync(new URL(import.meta.url)).ctimeMs, ...key]);
  }

  load(): CacheEntry<Head>[] {
    try {
      const bytes = readFileSync(this.path);
      let at = CHECKSUM_BYTES;
      const nextLine = (): string => {
        const start = at;
        at = bytes.indexOf(NEWLINE, start) + 1;
        return bytes.toString("utf8", start, at - 1);
      };
      if (bytes.readUInt32LE() !== crc32(bytes.subarray(at)) || nextLine() !== this.title) return [];
      while (at < bytes.length) {
        const start = at;
        const [files, head, count] = JSON.parse(nextLine()) as [CacheEntry<Head>["files"], Head, number];
        const entry = { files, head, lines: Array.from({ length: count }, nextLine) };
        this.bytesOf.set(entry, bytes.subarray(start, at));
      }
    } catch {
      // Starts empty.
    }
    return [...this.bytesOf.keys()];
  }

  save(entries: readonly CacheEntry<Head>[]): void {
    const encode = ({ files, head, lines }: CacheEntry<Head>): Buffer =>
      Buffer.from([JSON.stringify([files, head, lines.length]), ...lines, ""].join("\n"));
    try {
      const bytes = Buffer.concat([
        Buffer.alloc(CHECKSUM_BYTES),
        Buffer.from(`${this.title}\n`),
        ...entries.map((entry) => this.bytesOf.get(entry) ?? encode(entry)),
      ]);
      bytes.writeUInt32LE(crc32(bytes.subarray(CHECKSUM_BYTES)));
      if (entries.length > 0) replacePrivateFile(this.path, bytes);
      else rmSync(this.path, { force: true });
      dropFiles(this.folder, MOST_FILES);
    } catch {
      // Only slower next time.
    }
  }
}

export function clearCache(folder: string): void {
  try {
    rmSync(join(folder, STATUS_FOLDER), { recursive: true, force: true });
    dropFiles(folder, 0);
  } catch {
    // There is none.
  }
}

function dropFiles(folder: string, mostKept: number): void {
  const files = readdirSync(folder)
    .filter((name) => OWN_FILE.test(name))
    .map((name) => ({ path: join(folder, name), writtenAt: statSync(join(folder, name)).mtimeMs }))
    .sort((a, b) => b.writtenAt - a.writtenAt);
  for (const [rank, { path, writtenAt }] of files.entries())
    if (rank >= mostKept || writtenAt < Date.now() - KEPT_MS) rmSync(path, { force: true });
}
