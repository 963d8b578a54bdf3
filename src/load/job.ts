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
import type { Depth, PackedFamily } from "./packed.js";
import { packFamily } from "./packed.js";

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
  isCached: boolean;
}

/** Sources that are tied to each other, with their profiles. */
export interface Family {
  members: Member[];
  ties: Ties;
  /** Null until they are made, and where its launches cannot be read apart from the rest of their log. */
  packed: PackedFamily | null;
}

export interface JobResult {
  /** `kept` is the text for the history. */
  files: (Member & { outline: FileOutline; kept: string | null; facts: FileFacts | null })[];
  families: Family[];
}

type Read = Job["members"][number] & { result: FileFacts };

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
  const tied = all.flatMap(({ place, range, source, result }) => {
    const input = inputOf(source, result);
    return input ? { member: { place, range }, range, source, input, ties: tiesOf(input) } : [];
  });
  const families: Family[] = [];
  for (const group of makes === "family" ? [tied] : firstGroups(tied)) {
    const inputs: Input[] = group.map(({ input }) => input);
    families.push({
      // A history's record can give several inputs.
      members: group
        .map(({ member }) => member)
        .filter((each, at, own) => each.range || each.place !== own[at - 1]?.place),
      ties: allTies(group.map(({ ties }) => ties)),
      packed: areEntangled(inputs) ? null : profilesOf(inputs, setup, group.every(isCacheable)),
    });
  }
  return { files, families };
}

const priceTableOf = onceEach((fingerprint: string) => new PriceTable(JSON.parse(fingerprint)));

function profilesOf(inputs: Input[], { prices, depth, isCached, read }: Setup, canBeCached: boolean): PackedFamily {
  const profiles = buildProfiles(joinLogParts(inputs), { prices: priceTableOf(prices), detail: read.detail });
  // The cache must serve the next question too.
  return packFamily(profiles, depth === "summary" && isCached && canBeCached ? "requests" : depth);
}

/** Stores, pipes and the launches of a large log are not. */
export function isCacheable({ source, range }: Pick<Job["members"][number], "source" | "range">): boolean {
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
