/** The cache of digests during one run. A family's digest stands if the run asks for just its files, unchanged. */

import type { Ties } from "../ledger/ties/ties.js";
import { sessionPath } from "../sources/discover.js";
import type { FileOutline, Source } from "../sources/source.js";
import type { Period } from "../util/calendar.js";
import { getOrAdd } from "../util/collections.js";
import { type Cache, type CacheEntry, identityOf } from "./cache.js";
import type { Member, Outcome } from "./job.js";
import { holdsFor, type PackedDigest } from "./task.js";

export interface FamilyHead {
  /** One list for each file. */
  outlines: FileOutline[][];
  ties: Omit<Ties, "ids" | "eventIds"> & { ids: string; eventIds: string };
  digest: PackedDigest["head"];
}

type Entry = CacheEntry<FamilyHead>;
type Placed = Member & { source: Source };

export class FamilyCache {
  private readonly entries: Entry[];
  private readonly byFile = new Map<string, { entry: Entry; outlines: FileOutline[] }>();
  private readonly byPath = new Map<string, Entry>();
  /** Those of which a file has changed, and those that stood in for files. */
  private readonly outdated = new Set<Entry>();
  private readonly used = new Map<Entry, Member[]>();
  private readonly entryOfOutcome = new Map<Outcome, Entry>();

  constructor(
    private readonly cache: Cache<FamilyHead>,
    private readonly period: Period,
  ) {
    this.entries = cache.load();
    for (const entry of this.entries)
      for (const [place, { path, identity }] of entry.files.entries()) {
        this.byFile.set(`${identity} ${path}`, { entry, outlines: entry.head.outlines[place] ?? [] });
        this.byPath.set(path, entry);
      }
  }

  /** The outlines of the sources that need not be read. */
  outlinesOf(members: readonly Placed[]): Map<Placed, FileOutline[]> {
    const hits = members.flatMap((member) => {
      const { path, keep, use } = member.source;
      const hit = use === "history" ? undefined : this.byFile.get(`${identityOf(member.source)} ${path}`);
      if (hit && !keep && holdsFor(digestIn(hit.entry), this.period)) return { member, ...hit };
      const entry = hit?.entry ?? this.byPath.get(path);
      if (entry && use !== "history") this.outdated.add(entry);
      return [];
    });
    const current = hits.filter(({ entry }) => !this.outdated.has(entry));
    for (const { entry, member } of current) getOrAdd(this.used, entry, () => []).push({ place: member.place });
    return new Map(current.map(({ member, outlines }) => [member, outlines]));
  }

  /** A name for the family that the file's session was in, since it is likely to be in the same again. */
  familyOf(path: string): string | undefined {
    const first = this.byPath.get(path)?.files[0];
    return first && sessionPath(first.path);
  }

  /** Once all sources are known. A family that lacks some of its files has no digest. */
  outcomes(): Outcome[] {
    return [...this.used].map(([entry, members]) => {
      const kept = entry.head.ties;
      const ties = { ...kept, ids: hashesOf(kept.ids), eventIds: hashesOf(kept.eventIds) };
      const isWhole = members.length === entry.files.length && !this.outdated.has(entry);
      const outcome = { members, ties, digest: isWhole ? digestIn(entry) : null };
      this.entryOfOutcome.set(outcome, entry);
      return outcome;
    });
  }

  /** Keeps the families of other periods too, if `paths` shows that their files are still there. */
  save(outcomes: Outcome[], fileAt: (place: number) => [Source, FileOutline[]], paths: ReadonlySet<string>): void {
    const unasked = this.entries.filter(
      (entry) => !this.used.has(entry) && !this.outdated.has(entry) && entry.files.every(({ path }) => paths.has(path)),
    );
    const entries = [
      ...unasked,
      ...outcomes.flatMap((each) => this.entryOfOutcome.get(each) ?? entryOf(each, fileAt) ?? []),
    ];
    const known = new Set(this.entries);
    if (entries.length !== known.size || entries.some((entry) => !known.has(entry))) this.cache.save(entries);
  }
}

function digestIn({ head, lines }: Entry): PackedDigest {
  return { head: head.digest, lines };
}

function entryOf({ members, ties, digest }: Outcome, fileAt: (place: number) => [Source, FileOutline[]]): Entry | null {
  const own = members.map(({ place }) => fileAt(place));
  const files = own.map(([source]) => ({ path: source.path, identity: identityOf(source) }));
  if (!digest || members.some(({ range }) => range) || !files.every(({ identity }) => identity)) return null;
  const kept = { ...ties, ids: textOf(ties.ids), eventIds: textOf(ties.eventIds) };
  const head = { outlines: own.map(([, outlines]) => outlines), ties: kept, digest: digest.head };
  return { files, head, lines: digest.lines };
}

function textOf({ buffer, byteOffset, byteLength }: Float64Array): string {
  return Buffer.from(buffer, byteOffset, byteLength).toString("base64");
}

function hashesOf(text: string): Float64Array {
  return new Float64Array(new Uint8Array(Buffer.from(text, "base64")).buffer);
}
