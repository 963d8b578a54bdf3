import { existsSync, readdirSync, readFileSync, rmSync, statSync } from "node:fs";
import { join } from "node:path";
import { crc32 } from "node:zlib";
import { DAY } from "../util/calendar.js";
import { getOrAdd } from "../util/collections.js";
import { CACHE_VERSION } from "./cache-version.js";
import type { FileFacts } from "./file-facts.js";
import type { InputFile } from "./find-files.js";
import { NEWLINE } from "./io/lines.js";
import { replacePrivateFile } from "./io/private-file.js";
import { pack, unpack } from "./packed.js";

const SHARDS = 64;
const SMALL_SHARD_BYTES = 32 * 1024;
const TAB = 0x09;

/** One cached file: a line of `checksum`, `[version, path, stamp]` and its facts, with tabs between. */
interface Row {
  stamp: string;
  line: Buffer;
  factsAt: number;
}

interface Shard {
  rows: Map<string, Row>;
  changed: boolean;
}

/**
 * Facts of transcripts, by file. They hold token counts and not dollars, so a change of prices needs no new read.
 * Every failure here is swallowed: a damaged or unwritable cache is only slower.
 */
export class FactCache {
  private readonly shards = new Map<string, Shard>();

  constructor(private readonly folder: string) {}

  get(file: InputFile): FileFacts | null {
    const row = this.shardOf(file.path).rows.get(file.path);
    return row?.stamp === file.stamp ? unpack(row.line.toString("utf8", row.factsAt)) : null;
  }

  /** Logs change with every run, and events can hold opted-in personal attributes: neither is kept. */
  set(file: InputFile, result: FileFacts): void {
    const kind = result.kind === "facts" && file.size > 0 ? result.facts.kind : null;
    if (kind !== "transcript" && kind !== "agent-meta") return;
    const body = `${JSON.stringify([CACHE_VERSION, file.path, file.stamp])}\t${pack(result)}`;
    const line = Buffer.from(`${crc32(body)}\t${body}\n`);
    const shard = this.shardOf(file.path);
    shard.rows.set(file.path, { stamp: file.stamp, line, factsAt: line.lastIndexOf(TAB) + 1 });
    shard.changed = true;
  }

  /** `sweep` also visits the shards that this run did not need, to drop the rows of deleted files. */
  save(exists: (path: string) => boolean, sweep: boolean): void {
    try {
      if (sweep && existsSync(this.folder)) for (const name of readdirSync(this.folder)) this.visit(name);
      for (const [name, shard] of this.shards) {
        for (const path of shard.rows.keys())
          if (!exists(path) && !existsSync(path)) shard.changed = shard.rows.delete(path);
        if (shard.changed) this.write(name, shard);
      }
    } catch {
      // Only slower next time.
    }
  }

  clear(): void {
    for (let shard = 0; shard < SHARDS; shard++) this.shards.set(`${shard}.facts`, { rows: new Map(), changed: true });
    this.save(() => false, false);
  }

  private visit(name: string): void {
    const path = join(this.folder, name);
    if (this.shards.has(name)) return;
    const { size, mtimeMs } = statSync(path);
    const isStale = mtimeMs < Date.now() - DAY;
    // Reading every large shard would slow a small run, so those wait for a day, or for a run that needs them.
    if (/^\d+\.facts$/.test(name) && (size < SMALL_SHARD_BYTES || isStale)) this.load(name).changed ||= isStale;
    else if (name.endsWith(".tmp") && isStale) rmSync(path);
  }

  private write(name: string, { rows }: Shard): void {
    const path = join(this.folder, name);
    if (rows.size === 0) rmSync(path, { force: true });
    else replacePrivateFile(path, Buffer.concat([...rows.values()].map((row) => row.line)));
  }

  private shardOf(path: string): Shard {
    return this.load(`${crc32(path) % SHARDS}.facts`);
  }

  private load(name: string): Shard {
    return getOrAdd(this.shards, name, () => {
      const shard: Shard = { rows: new Map(), changed: false };
      try {
        const bytes = readFileSync(join(this.folder, name));
        for (let start = 0; start < bytes.length; ) {
          const end = bytes.indexOf(NEWLINE, start) + 1 || bytes.length;
          if (!addRow(shard, bytes.subarray(start, end))) shard.changed = true;
          start = end;
        }
      } catch {
        // Starts empty.
      }
      return shard;
    });
  }
}

function addRow(shard: Shard, line: Buffer): boolean {
  const keyAt = line.indexOf(TAB) + 1;
  if (keyAt === 0 || line.toString("latin1", 0, keyAt - 1) !== `${crc32(line.subarray(keyAt, -1))}`) return false;
  const factsAt = line.indexOf(TAB, keyAt) + 1;
  const [version, path, stamp] = JSON.parse(line.toString("utf8", keyAt, factsAt)) as [string, string, string];
  if (version === CACHE_VERSION) shard.rows.set(path, { stamp, line, factsAt });
  return version === CACHE_VERSION;
}
