/** A job reads some sources and, mostly, makes digests of their families. Any thread can run it. */

import type { Input } from "../facts/input.js";
import { firstGroups } from "../ledger/ties/groups.js";
import { allTies, type Ties, tiesOf } from "../ledger/ties/ties.js";
import { areEntangled, readLaunches } from "../sources/debug-log/launches.js";
import { type FileFacts, factsOf } from "../sources/file-facts.js";
import { recordText } from "../sources/history/records.js";
import { fileChunks } from "../sources/io/bytes.js";
import type { ReadOptions } from "../sources/reader.js";
import { type FileOutline, inputOf, outlineOf, type Range, type Source } from "../sources/source.js";
import { groupBy } from "../util/collections.js";
import { type PackedDigest, packedDigestOf, type Task } from "./task.js";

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

/** What is the same for all jobs of a run. */
export interface Setup {
  read: ReadOptions;
  task: Task | null;
}

/** The digest of sources that are tied to each other. */
export interface Outcome {
  members: Member[];
  ties: Ties;
  /** Null where its launches cannot be read apart from the rest of their log. */
  digest: PackedDigest | null;
}

export interface JobResult {
  /** `kept` is the text for the history. */
  files: (Member & { outline: FileOutline; kept: string | null; facts: FileFacts | null })[];
  outcomes: Outcome[];
}

type Read = Job["members"][number] & { result: FileFacts };

export async function runJob(
  { members, makes }: Job,
  { read, task }: Setup,
  onBytes: (count: number) => void,
): Promise<JobResult> {
  const all = await readMembers(members, read, onBytes);
  const files = all.map(({ place, range, source, result }) => ({
    ...{ place, range, outline: outlineOf(result) },
    kept: source.keep ? recordText(result) : null,
    facts: makes === "facts" && source.use !== "history" ? result : null,
  }));
  if (makes === "facts" || !task) return { files, outcomes: [] };
  const tied = all.flatMap(({ place, range, source, result }) => {
    const input = inputOf(source, result);
    return input ? { member: { place, range }, input, ties: tiesOf(input) } : [];
  });
  const outcomes: Outcome[] = [];
  for (const group of makes === "family" ? [tied] : firstGroups(tied)) {
    const inputs: Input[] = group.map(({ input }) => input);
    outcomes.push({
      // A history's record can give several inputs.
      members: group
        .map(({ member }) => member)
        .filter((each, at, own) => each.range || each.place !== own[at - 1]?.place),
      ties: allTies(group.map(({ ties }) => ties)),
      digest: areEntangled(inputs) ? null : await packedDigestOf(inputs, task, read.detail),
    });
  }
  return { files, outcomes };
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
