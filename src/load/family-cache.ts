/**
 * The cache of profiles during one run. It has one entry for each family, made from a list of files. The entry is used if
 * the run reads all of those files and none has changed. If a subagent's file has grown, for example, the main transcript
 * is read again too.
 */

import type { ProfileHead } from "../profile/profiles.js";
import { sessionPath } from "../sources/discover.js";
import type { FileOutline, Source } from "../sources/source.js";
import { getOrAdd } from "../util/collections.js";
import { dropAnswers } from "./answers.js";
import type { Cache } from "./cache.js";
import { ENTRY_ENDING, type Entry, identityOf, readEntry, readRest, restoreTitles } from "./cache-entry.js";
import type { Family, Member } from "./job.js";
import { type Depth, stampsOf } from "./packed.js";
import type { Spool } from "./spool.js";

type Placed = Member & { source: Source };

export class FamilyCache {
  /** Of the sessions that it holds, after `tidy`. */
  readonly stamps = new Set<string>();
  private readonly names: string[];
  private readonly entries: Entry[];
  private readonly byFile = new Map<string, { entry: Entry; outlines: FileOutline[] }>();
  private readonly byPath = new Map<string, Entry>();
  /** Those that must be made again. */
  private readonly outdated = new Set<Entry>();
  /** Those whose files this run reads, with those files. */
  private readonly used = new Map<Entry, Member[]>();

  constructor(
    private readonly cache: Cache,
    /** How much of the entry with these sessions the report opens. */
    private readonly depthOf: (sessions: readonly ProfileHead[]) => Depth,
    private readonly spool: Spool,
  ) {
    this.names = cache.names(ENTRY_ENDING);
    this.entries = this.names.flatMap((name) => readEntry(cache, name, spool) ?? []);
    for (const entry of this.entries)
      for (const { path, identity, outlines } of entry.files) {
        this.byFile.set(`${identity} ${path}`, { entry, outlines });
        this.byPath.set(path, entry);
      }
  }

  /** The outlines of the sources that need not be read. */
  outlinesOf(members: readonly Placed[]): Map<Placed, FileOutline[]> {
    const hits = members.flatMap((member) => {
      const { path, keep, use } = member.source;
      if (use === "history") return [];
      const hit = this.byFile.get(`${identityOf(member.source)} ${path}`);
      // The history needs the file's facts, which no profile has.
      if (hit && !keep && this.hasEnough(hit.entry)) return { member, ...hit };
      const entry = hit?.entry ?? this.byPath.get(path);
      if (entry) this.outdated.add(entry);
      return [];
    });
    const current = hits.filter(({ entry }) => !this.outdated.has(entry));
    for (const { entry, member } of current) getOrAdd(this.used, entry, () => []).push({ place: member.place });
    return new Map(current.map(({ member, outlines }) => [member, outlines]));
  }

  /** A name for the family that the file was in last time. Reading those files in one job saves reading them twice. */
  familyOf(path: string): string | undefined {
    const first = this.byPath.get(path)?.files[0];
    return first && sessionPath(first.path);
  }

  /** Call it once all sources are known. A family of which the run reads only some files has no profiles yet. */
  families(): Family[] {
    return [...this.used].map(([entry, members]) => {
      const isWhole = members.length === entry.files.length && !this.outdated.has(entry) && restoreTitles(entry);
      return { members, ties: entry.ties, packed: isWhole ? entry.packed : null, cachedAs: entry.name };
    });
  }

  /**
   * Removes the entries that none of `families` has. `written` names those that this run's jobs made. One that the run did
   * not need, as with `--since`, stays while `paths` has all its files.
   */
  tidy(families: Family[], written: string[], paths: ReadonlySet<string>): void {
    const present = this.entries.filter(({ files }) => files.every(({ path }) => paths.has(path)));
    // Answers name files and commands, and nothing of a deleted session may stay.
    if (present.length < this.names.length) dropAnswers(this.cache);
    const unasked = present.filter((entry) => !this.used.has(entry) && !this.outdated.has(entry));
    const kept = new Set([...unasked.map(({ name }) => name), ...families.map(({ cachedAs }) => cachedAs)]);
    for (const name of [...this.names, ...written]) if (!kept.has(name)) this.cache.remove(name);
    if (written.length > 0) this.cache.dropOldFolders();
    for (const { packed } of [...unasked, ...families])
      for (const stamp of packed ? stampsOf(packed) : []) this.stamps.add(stamp);
  }

  private hasEnough(entry: Entry): boolean {
    return readRest(this.cache, entry, this.depthOf(entry.packed.head.sessions), this.spool);
  }
}
