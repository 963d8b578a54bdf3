/** The cache's files. A damaged or unwritable cache is only slower. */

import { mkdirSync, readdirSync, readSync, rmSync, statSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { crc32 } from "node:zlib";
import { CACHE_VERSION } from "../sources/cache-version.js";
import { STATUS_FOLDER } from "../sources/status/memory.js";
import { DAY } from "../util/calendar.js";
import { MIB } from "../util/limits.js";
import { hashOf } from "../util/strings.js";
import { attempt, withFile } from "./attempt.js";

const KEPT_MS = 7 * DAY;
const MOST_FOLDERS = 40;
const isOwnFolder = (name: string): boolean => /\.(?:cache|facts|tmp)$/.test(name);
/** A block starts with its length and its checksum. */
const HEAD_BYTES = 8;

/** Nearly every block fits. */
const spare = Buffer.allocUnsafeSlow(2 * MIB);

export type Part = string | Uint8Array;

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

/** Each file has blocks of parts. A block has a checksum, so a run can read some of them, or add one. */
export class Cache {
  constructor(private readonly folder: CacheFolder) {}

  names(ending: string): string[] {
    return attempt(() => readdirSync(this.folder.path))?.filter((name) => name.endsWith(ending)) ?? [];
  }

  static nameFor(id: string, ending: string): string {
    return hashOf(id).toString(36) + ending;
  }

  /** Hands over up to `most` blocks, each valid only until the next. False if the file is missing, or is damaged before that. */
  read(name: string, take: (parts: Buffer[]) => void, most = Number.POSITIVE_INFINITY): boolean {
    const isSound = withFile(join(this.folder.path, name), (fd) => {
      const next = (length: number): Buffer => {
        const bytes = length <= spare.length ? spare : Buffer.allocUnsafe(length);
        return bytes.subarray(0, readSync(fd, bytes, 0, length, null));
      };
      for (let count = 0; count < most; count++) {
        const head = next(HEAD_BYTES);
        if (head.length === 0) break;
        const checksum = head.readUInt32LE(4);
        const block = next(head.readUInt32LE(0));
        if (crc32(block, this.folder.seed) !== checksum) return false;
        take(partsOf(block));
      }
      return true;
    });
    return isSound === true;
  }

  /** Not atomic, which is quicker: to another run, a file that is half written is only a damaged one. */
  write(name: string, blocks: readonly Part[][], flag: "w" | "a" = "w"): void {
    const bytes = Buffer.concat(blocks.flatMap((parts) => blockOf(parts, this.folder.seed)));
    attempt(() => {
      mkdirSync(this.folder.path, { recursive: true, mode: 0o700 });
      writeFileSync(join(this.folder.path, name), bytes, { mode: 0o600, flag });
    });
  }

  remove(name: string): void {
    attempt(() => rmSync(join(this.folder.path, name)));
  }

  dropOldFiles(ending: string, mostKept: number): void {
    attempt(() => dropOld(this.folder.path, (name) => name.endsWith(ending), mostKept));
  }

  dropOldFolders(): void {
    attempt(() => dropOld(dirname(this.folder.path), isOwnFolder, MOST_FOLDERS));
  }
}

/** After its head: the number of its parts, their lengths, and their bytes. */
function blockOf(parts: readonly Part[], seed: number): Uint8Array[] {
  const all = parts.map((part) => (typeof part === "string" ? Buffer.from(part) : part));
  const [head, lengths] = [Buffer.alloc(HEAD_BYTES), Buffer.alloc(4 + 4 * all.length)];
  for (const [place, count] of [all.length, ...all.map(({ length }) => length)].entries())
    lengths.writeUInt32LE(count, 4 * place);
  const block = Buffer.concat([lengths, ...all]);
  head.writeUInt32LE(block.length, 0);
  head.writeUInt32LE(crc32(block, seed), 4);
  return [head, block];
}

function partsOf(block: Buffer): Buffer[] {
  const [count, parts] = [block.readUInt32LE(0), [] as Buffer[]];
  for (let place = 1, start = 4 + 4 * count; place <= count; place++) {
    const end = start + block.readUInt32LE(4 * place);
    parts.push(block.subarray(start, end));
    start = end;
  }
  return parts;
}

export function clearCache(root: string): void {
  attempt(() => {
    rmSync(join(root, STATUS_FOLDER), { recursive: true, force: true });
    dropOld(root, isOwnFolder, 0);
  });
}

function dropOld(folder: string, isOwn: (name: string) => boolean, mostKept: number): void {
  const own = readdirSync(folder)
    .filter(isOwn)
    .map((name) => ({ path: join(folder, name), writtenAt: statSync(join(folder, name)).mtimeMs }))
    .sort((a, b) => b.writtenAt - a.writtenAt);
  for (const [rank, { path, writtenAt }] of own.entries())
    if (rank >= mostKept || writtenAt < Date.now() - KEPT_MS) rmSync(path, { recursive: true, force: true });
}
