/** The cache's files. A damaged or unwritable cache is only slower. */

import { mkdirSync, readdirSync, readSync, rmSync, statSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { crc32 } from "node:zlib";
import { CACHE_VERSION } from "../sources/cache-version.js";
import { STATUS_FOLDER } from "../sources/status/memory.js";
import { DAY } from "../util/calendar.js";
import { hashOf } from "../util/strings.js";
import { attempt, withFile } from "./attempt.js";

const KEPT_MS = 7 * DAY;
const MOST_FOLDERS = 40;
const OWN_NAME = /\.(?:cache|facts|tmp)$/;
const ENDING = ".profiles";
const SECTIONS = 3;
/** A file starts with the length and the checksum of each section. */
const TABLE_BYTES = SECTIONS * 8;

/** Plain data, since it goes to the threads. */
export interface CacheFolder {
  path: string;
  /** Seeds the checksums, so that the files of another key or build count as damaged. */
  seed: number;
}

/** `key` must have all that the entries depend on beside their own files. */
export function cacheFolderFor(root: string, key: unknown[]): CacheFolder {
  return {
    path: join(root, `${hashOf(JSON.stringify(key)).toString(36)}.cache`),
    // Profiles depend on most of the code, which can change under one version number in an install from git.
    seed: crc32(JSON.stringify([CACHE_VERSION, statSync(new URL(import.meta.url)).ctimeMs, ...key])),
  };
}

/**
 * One file for each entry, so that a changed session rewrites only its own. A file has sections of lines, and a run reads
 * only those that it needs.
 */
export class Cache {
  constructor(private readonly folder: CacheFolder) {}

  names(): string[] {
    return attempt(() => readdirSync(this.folder.path))?.filter((name) => name.endsWith(ENDING)) ?? [];
  }

  static nameFor(id: string): string {
    return hashOf(id).toString(36) + ENDING;
  }

  /** The first `count` sections. Null if one of them is missing or damaged. */
  read(name: string, count: number): string[][] | null {
    return withFile(join(this.folder.path, name), (fd) => {
      const next = (length: number): Buffer => {
        const bytes = Buffer.allocUnsafe(length);
        return bytes.subarray(0, readSync(fd, bytes));
      };
      const table = next(TABLE_BYTES);
      return Array.from({ length: count }, (_, place) => {
        const bytes = next(table.readUInt32LE(place * 8));
        if (bytes.length === 0 || crc32(bytes, this.folder.seed) !== table.readUInt32LE(place * 8 + 4))
          throw new Error("damaged");
        return bytes.toString().split("\n").slice(1);
      });
    });
  }

  write(name: string, sections: readonly string[][]): void {
    const table = Buffer.alloc(TABLE_BYTES);
    const parts = sections.map((lines, place) => {
      // The heading tells a section without lines from a missing one.
      const bytes = Buffer.from([`section ${place + 1}`, ...lines].join("\n"));
      table.writeUInt32LE(bytes.length, place * 8);
      table.writeUInt32LE(crc32(bytes, this.folder.seed), place * 8 + 4);
      return bytes;
    });
    // Not atomic, which is quicker: to another run, a file that is half written is only a damaged one.
    attempt(() => {
      mkdirSync(this.folder.path, { recursive: true, mode: 0o700 });
      writeFileSync(join(this.folder.path, name), Buffer.concat([table, ...parts]), { mode: 0o600 });
    });
  }

  remove(name: string): void {
    attempt(() => rmSync(join(this.folder.path, name)));
  }

  dropOldFolders(): void {
    attempt(() => dropFolders(dirname(this.folder.path), MOST_FOLDERS));
  }
}

export function clearCache(root: string): void {
  attempt(() => {
    rmSync(join(root, STATUS_FOLDER), { recursive: true, force: true });
    dropFolders(root, 0);
  });
}

function dropFolders(root: string, mostKept: number): void {
  const folders = readdirSync(root)
    .filter((name) => OWN_NAME.test(name))
    .map((name) => ({ path: join(root, name), writtenAt: statSync(join(root, name)).mtimeMs }))
    .sort((a, b) => b.writtenAt - a.writtenAt);
  for (const [rank, { path, writtenAt }] of folders.entries())
    if (rank >= mostKept || writtenAt < Date.now() - KEPT_MS) rmSync(path, { recursive: true, force: true });
}
