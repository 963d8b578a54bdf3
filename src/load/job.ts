/** A job reads some sources and, mostly, makes the profiles of their families. Any thread can run it. */

import { PriceTable } from "../claude/prices.js";
import type { Input } from "../facts/input.js";
import { buildProfiles } from "../ledger/build.js";
import { firstGroups } from "../ledger/ties/groups.js";
import { allTies, type Ties, tiesOf } from "../ledger/ties/ties.js";
import { areEntangled, readLaunches } from "../sources/debug-log/launches.js";
import { joinLogParts } from "../sources/debug-log/parts.js";
import { type FileFacts, factsOf } from "../sources/file-facts.js";
import { recordText } from "../sources/history/records.js";
import { fileChunks } from "../sources/io/bytes.js";
import type { ReadOptions } from "../sources/reader.js";
import { type FileOutline, inputOf, outlineOf, type Range, type Source } from "../sources/source.js";
import { groupBy } from "../util/collections.js";
import { onceEach } from "../util/searches.js";
import { Cache, type CacheFolder } from "./cache.js";
import { writeEntry } from "./cache-entry.js";
import { type Depth, type PackedFamily, packFamily } from "./packed.js";

/** A source by its place among all of the run. With a range: the launches of a log that start in it. */
export interface Member {
  place: number;
  range?: Range | undefined;
}

export interface Job {
  members: (Member & { source: Source })[];
  /** `family`: the members are known to be tied. */
  makes: "facts" | "families" | "family";
}

/** What is the same for all jobs of a run. Plain data, since it goes to the threads. */
export interface Setup {
  read: ReadOptions;
  /** A price table's fingerprint. */
  prices: string;
  depth: Depth;
  cache: CacheFolder | null;
}

/** Sources that are tied to each other, with their profiles. */
export interface Family {
  members: Member[];
  ties: Ties;
  /** Null until they are made, and where its launches cannot be read apart from the rest of their log. */
  packed: PackedFamily | null;
  /** The name of its entry in the cache. */
  cachedAs: string | null;
}

export interface JobResult {
  /** `kept` is the text for the history. */
  files: (Member & { outline: FileOutline; kept: string | null; facts: FileFacts | null })[];
  families: Family[];
}

type Read = Job["members"][number] & { result: FileFacts };
type Tied = Job["members"][number] & { input: Input; ties: Ties };

export async function runJob(
  { members, makes }: Job,
  setup: Setup,
  onBytes: (count: number) => void,
): Promise<JobResult> {
  const all = await readMembers(members, setup.read, onBytes);
  const files = all.map(({ place, range, source, result }) => ({
    ...{ place, range, outline: outlineOf(result) },
    kept: source.keep ? recordText(result) : null,
    facts: makes === "facts" && source.use !== "history" ? result : null,
  }));
  if (makes === "facts") return { files, families: [] };
  const tied = all.flatMap(({ place, range, source, result }): Tied | [] => {
    const input = inputOf(source, result);
    return input ? { place, range, source, input, ties: tiesOf(input) } : [];
  });
  const filesAt = groupBy(files, ({ place }) => place);
  const outlinesAt = (place: number): FileOutline[] => filesAt.get(place)?.map(({ outline }) => outline) ?? [];
  const groups = makes === "family" ? [tied] : firstGroups(tied);
  return { files, families: groups.map((group) => familyOf(group, setup, outlinesAt)) };
}

const priceTableOf = onceEach((fingerprint: string) => new PriceTable(JSON.parse(fingerprint)));

/** This also writes it to the cache, so that the threads share that work. */
function familyOf(group: Tied[], setup: Setup, outlinesAt: (place: number) => FileOutline[]): Family {
  const { prices, depth, read } = setup;
  const inputs = group.map(({ input }) => input);
  // A history's record can give several inputs.
  const distinct = group.filter((each, at) => each.range || each.place !== group[at - 1]?.place);
  const members = distinct.map(({ place, range }) => ({ place, range }));
  const ties = allTies(group.map((each) => each.ties));
  if (areEntangled(inputs)) return { members, ties, packed: null, cachedAs: null };
  const profiles = buildProfiles(joinLogParts(inputs), { prices: priceTableOf(prices), detail: read.detail });
  const cache = group.length > 0 && group.every(isCacheable) && setup.cache;
  if (!cache) return { members, ties, packed: packFamily(profiles, depth), cachedAs: null };
  // The cache must serve the next question too.
  const packed = packFamily(profiles, depth === "summary" ? "requests" : depth);
  const files = distinct.map(({ place, source }) => ({ source, outlines: outlinesAt(place) }));
  const cachedAs = writeEntry(new Cache(cache), files, ties, packed);
  if (depth === "summary") packed.requests = null;
  return { members, ties, packed, cachedAs };
}

/** Stores, pipes and the launches of a large log are not. */
function isCacheable({ source, range }: Tied): boolean {
  return source.stamp !== "" && !range;
}

/** In the order of their places. */
async function readMembers(
  members: Job["members"],
  options: ReadOptions,
  onBytes: (count: number) => void,
): Promise<Read[]> {
  const all: Read[] = [];
  for (const [loader, own] of groupBy(members, ({ source }) => source.loader)) {
    const places = new Map(own.map(({ source, place }) => [source, place]));
    for (const [source, result] of (await loader?.([...places.keys()])) ?? [])
      all.push({ place: places.get(source) as number, source, result });
    for (const { place, range, source } of loader ? [] : own) {
      const { path, size } = source;
      if (!range) all.push({ place, source, result: await factsOf(fileChunks(path, onBytes), path, options) });
      for (const [launch, result] of range ? readLaunches(path, range, size, onBytes) : [])
        all.push({ place, range: launch, source: { ...source, slice: launch[0] === 0 ? "first" : "later" }, result });
    }
  }
  return all.sort(byPlace);
}

export function byPlace(a: Member, b: Member): number {
  return a.place - b.place || (a.range?.[0] ?? 0) - (b.range?.[0] ?? 0);
}
