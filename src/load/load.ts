/** The one way from paths to profiles. */

import { resolve } from "node:path";
import type { PriceTable } from "../claude/prices.js";
import type { Warning } from "../facts/warnings.js";
import { byFileName } from "../ledger/warnings.js";
import type { Session } from "../profile/profile.js";
import type { ProfileHead, Profiles } from "../profile/profiles.js";
import { type InputOptions, type ReadFiles, readInputs } from "../sources/inputs.js";
import { locationsFor } from "../sources/locations.js";
import { readOptionsOf } from "../sources/reader.js";
import type { Period } from "../util/calendar.js";
import { Answers } from "./answers.js";
import { Cache, type CacheFolder, cacheFolderFor } from "./cache.js";
import { FamilyCache } from "./family-cache.js";
import { FamilyReader } from "./family-reader.js";
import { type Depth, unpackFamilies } from "./packed.js";
import { Pool, type ThreadOptions } from "./pool.js";
import { Spool } from "./spool.js";

export interface LoadOptions extends Omit<InputOptions, "detail">, ThreadOptions {
  cache?: boolean | undefined;
  /** For tests, which need small inputs to fill many jobs and the spool. */
  jobBytes?: number | undefined;
}

export interface Loaded extends ReadFiles {
  profiles: Profiles;
  /** With the items: the files that hold each session's lines, by its id. */
  transcripts: Map<string | null, string[]>;
}

export interface Wanted {
  /** It can give more than this, which only lets it leave old files closed. */
  period: Period;
  prices: PriceTable;
  depth: Depth;
  /** Of any other session, the report needs only the summary. Default: all. */
  opens?: ((session: Session) => boolean) | undefined;
}

/** A report of so many takes seconds, even from the cache. */
const LONG_RUN_SESSIONS = 2000;

export async function loadProfiles(
  paths: string[],
  { period, prices, depth, opens }: Wanted,
  options: LoadOptions,
): Promise<Loaded> {
  const { text, jobBytes } = options;
  const [detail, spool] = [depth === "items", new Spool(jobBytes)];
  const cache = cacheFor(paths, prices, options);
  const warnings: Warning[] = [];
  // Prompts' words are looked up later, but for a pipe, which can be read only once.
  const read = readOptionsOf({ ...options, detail, text: text === "all" ? text : undefined });
  const pool = new Pool({ read, prices: prices.fingerprint, depth, cache }, options, warnings);
  try {
    const depthOf = (heads: readonly ProfileHead[]): Depth =>
      !opens || heads.some(({ session }) => opens(session)) ? depth : "summary";
    const cached = cache && new FamilyCache(new Cache(cache), depthOf, spool);
    const answers = cache && cached && new Answers(new Cache(cache), spool, cached.stamps);
    const reader = new FamilyReader(pool, cached, spool, warnings, jobBytes);
    const { files, discovered } = await readInputs(paths, period, { ...options, detail }, reader, warnings);
    const all = unpackFamilies(await reader.finish(new Set(files)), prices, spool, answers);
    if (all.sessions.length > LONG_RUN_SESSIONS) options.onLongRun?.();
    const profiles = { ...all, warnings: [...warnings.map(byFileName), ...all.warnings] };
    return { profiles, files, discovered, transcripts: detail ? reader.transcripts() : new Map() };
  } finally {
    await pool.close();
  }
}

function cacheFor(paths: string[], prices: PriceTable, options: LoadOptions): CacheFolder | null {
  const { cwd = process.cwd(), env = process.env } = options;
  // Commands' arguments are the user's text, and attributes can be people's addresses.
  if (options.cache === false || options.given || options.text === "all" || options.keepAttributes?.length) return null;
  const { cacheFolder, claudeFolders } = locationsFor(env);
  const inputs = (paths.length > 0 ? paths : claudeFolders).map((path) => resolve(cwd, path));
  return cacheFolderFor(cacheFolder, [prices.fingerprint, inputs]);
}
