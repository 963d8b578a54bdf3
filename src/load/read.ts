/** The two ways from paths to figures: all facts at once, or a digest of each family. */

import { resolve } from "node:path";
import type { Digest, Parts } from "../analysis/digest.js";
import type { PriceTable } from "../claude/prices.js";
import type { Input } from "../facts/input.js";
import type { Warning } from "../facts/warnings.js";
import { chooseSession, selectSession } from "../ledger/select.js";
import { byFileName } from "../ledger/warnings.js";
import { GROUP_KEYS, isTimeKey } from "../report/group-keys.js";
import { joinLogParts } from "../sources/debug-log/parts.js";
import { type InputOptions, readInputs } from "../sources/inputs.js";
import { locationsFor } from "../sources/locations.js";
import { readOptionsOf } from "../sources/reader.js";
import { Calendar, type Period } from "../util/calendar.js";
import { Cache } from "./cache.js";
import { FactsReader } from "./facts-reader.js";
import { FamilyCache } from "./family-cache.js";
import { FamilyReader } from "./family-reader.js";
import { Pool, type ThreadOptions } from "./pool.js";
import { type Task, unpackDigests } from "./task.js";

export interface JobOptions extends InputOptions, ThreadOptions {
  cache?: boolean | undefined;
  /** For tests, which need many jobs of small inputs. */
  jobBytes?: number | undefined;
}

/** `files` are those that were read, or left closed as too old. No output may replace them. */
export async function readFacts(
  paths: string[],
  period: Period,
  options: JobOptions,
): Promise<{ inputs: Input[]; warnings: Warning[]; files: string[] }> {
  const warnings: Warning[] = [];
  return withPool(null, options, warnings, async (pool) => {
    const reader = new FactsReader(pool, cacheFor(paths, options, ["facts"]));
    const files = await readInputs(paths, period, options, reader, warnings);
    reader.saveCache(new Set(files));
    return { inputs: joinLogParts(reader.inputs), warnings, files };
  });
}

/** With `session`, of that one alone. */
export async function readDigest<Own extends Parts>(
  paths: string[],
  task: Task,
  prices: PriceTable,
  options: JobOptions & { session?: string | undefined },
): Promise<{ digest: Digest<Own>; files: string[] }> {
  const { by, period, timezone } = task;
  const zone = by !== undefined && isTimeKey(by) ? new Calendar(timezone).zoneLabel() : null;
  // The groups of an attribute can be people's addresses.
  const isPrivate = by !== undefined && !GROUP_KEYS.includes(by);
  const cache = isPrivate ? null : cacheFor<never>(paths, options, [task.report, task.prices, by, zone]);
  const warnings: Warning[] = [];
  return withPool(task, options, warnings, async (pool) => {
    const reader = new FamilyReader(pool, cache && new FamilyCache(cache, period), warnings, options.jobBytes);
    const files = await readInputs(paths, period, options, reader, warnings);
    const packed = await reader.digests(new Set(files));
    const all = unpackDigests<Own>(packed, prices);
    const digest = { ...all, warnings: [...warnings.map(byFileName), ...all.warnings] };
    if (options.session === undefined) return { digest, files };
    const keys = packed.flatMap(({ head }) => head.keys);
    return { digest: selectSession(digest, chooseSession(keys, options.session)), files };
  });
}

export async function withPool<T>(
  task: Task | null,
  options: JobOptions,
  warnings: Warning[],
  use: (pool: Pool) => Promise<T>,
): Promise<T> {
  const pool = new Pool({ read: readOptionsOf(options), task }, options, warnings);
  try {
    return await use(pool);
  } finally {
    await pool.close();
  }
}

function cacheFor<Head>(paths: string[], options: JobOptions, key: unknown[]): Cache<Head> | null {
  const { cwd = process.cwd(), env = process.env } = options;
  // The detail includes commands, which are the user's text.
  if (options.cache === false || options.detail || options.given) return null;
  const { cacheFolder, claudeFolders } = locationsFor(env);
  return new Cache(cacheFolder, [...key, (paths.length > 0 ? paths : claudeFolders).map((path) => resolve(cwd, path))]);
}
