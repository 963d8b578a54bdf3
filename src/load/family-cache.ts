/**
 * The cache of profiles during one run. It has one entry for each family, made from a list of files. The entry is used if
 * the run reads all of those files and none has changed. If a subagent's file has grown, for example, the main transcript
 * is read again too.
 */

import type { Ties } from "../ledger/ties/ties.js";
import { sessionPath } from "../sources/discover.js";
import type { FileOutline, Source } from "../sources/source.js";
import { getOrAdd } from "../util/collections.js";
import { Cache } from "./cache.js";
import { type Family, isCacheable, type Member } from "./job.js";
import type { Depth, PackedFamily } from "./packed.js";
import type { Spool } from "./spool.js";
import type { TitlePlace } from "./titles.js";
import { placeOfTitle, titleAt } from "./titles.js";

/** The first line of an entry's file. The sessions' summaries follow it. */
interface Head {
  files: { path: string; identity: string; outlines: FileOutline[] }[];
  ties: Omit<Ties, "ids" | "eventIds"> & { ids: string; eventIds: string };
  profiles: PackedFamily["head"];
  /** For each session. Where there is one, `profiles` lacks the title. */
  titles: (TitlePlace | null)[];
}

interface Entry extends Head {
  name: string;
  packed: PackedFamily;
}

type Placed = Member & { source: Source };

const SECTIONS_FOR: Record<Depth, number> = { summary: 1, requests: 2, items: 3 };

export class FamilyCache {
  private readonly names: string[];
  private readonly entries: Entry[];
  private readonly byFile = new Map<string, { entry: Entry; outlines: FileOutline[] }>();
  private readonly byPath = new Map<string, Entry>();
  /** Those that must be made again. */
  private readonly outdated = new Set<Entry>();
  /** Those whose files this run reads, with those files. */
  private readonly used = new Map<Entry, Member[]>();
  private readonly entryOfFamily = new Map<Family, Entry>();

  constructor(
    private readonly cache: Cache,
    private readonly depth: Depth,
    private readonly spool: Spool,
  ) {
    this.names = cache.names();
    this.entries = this.names.flatMap((name) => {
      const [[line, ...summaries] = []] = cache.read(name, 1) ?? [];
      const head: Head | undefined = line && JSON.parse(line);
      return head
        ? Object.assign(head, { name, packed: { head: head.profiles, summaries, requests: null, items: null } })
        : [];
    });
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
      if (hit && !keep && this.loadRest(hit.entry)) return { member, ...hit };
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
      const ties = { ...entry.ties, ids: hashesOf(entry.ties.ids), eventIds: hashesOf(entry.ties.eventIds) };
      const isWhole = members.length === entry.files.length && !this.outdated.has(entry) && restoreTitles(entry);
      const family = { members, ties, packed: isWhole ? entry.packed : null };
      this.entryOfFamily.set(family, entry);
      return family;
    });
  }

  /** An entry that this run did not need, as with `--since`, stays while `paths` has all its files. */
  save(families: Family[], fileAt: (place: number) => [Source, FileOutline[]], paths: ReadonlySet<string>): void {
    const unasked = this.entries.filter(
      (entry) => !this.used.has(entry) && !this.outdated.has(entry) && entry.files.every(({ path }) => paths.has(path)),
    );
    const kept = new Set(unasked.map(({ name }) => name));
    for (const family of families) kept.add(this.entryOfFamily.get(family)?.name ?? this.write(family, fileAt));
    for (const name of this.names) if (!kept.has(name)) this.cache.remove(name);
    if (families.some((family) => !this.entryOfFamily.has(family))) this.cache.dropOldFolders();
  }

  /** Loads the requests and the items, if the report needs them. False if the entry lacks them. */
  private loadRest({ name, files, packed }: Entry): boolean {
    if (this.depth === "summary" || packed.requests) return true;
    const [[line] = [], requests, items] = this.cache.read(name, SECTIONS_FOR[this.depth]) ?? [];
    // Another run can have replaced the file since its first section was read.
    if (!requests || !line?.startsWith(JSON.stringify({ files }).slice(0, -1))) return false;
    packed.requests = requests.map((text) => this.spool.put(text));
    packed.items = items?.map((text) => this.spool.put(text)) ?? null;
    return true;
  }

  /** Returns the entry's name, or an empty one if the family cannot be cached. */
  private write({ members, ties, packed }: Family, fileAt: (place: number) => [Source, FileOutline[]]): string {
    const own = members.map(({ place, range }) => ({ range, source: fileAt(place)[0], outlines: fileAt(place)[1] }));
    if (!packed?.requests || !own.every(isCacheable)) return "";
    const paths = own.flatMap(({ source }) => (source.loader ? [] : source.path)).sort((a, b) => a.length - b.length);
    const titles = packed.head.sessions.map(({ session: { title } }) =>
      title === null ? null : placeOfTitle(title, paths),
    );
    // Only a title that the history alone still has may be stored.
    const lacksPlace = packed.head.sessions.some(({ session }, place) => session.title !== null && !titles[place]);
    if (lacksPlace && paths.length > 0) return "";
    const sessions = packed.head.sessions.map((each, place) =>
      titles[place] ? { ...each, session: { ...each.session, title: null } } : each,
    );
    const head: Head = {
      files: own.map(({ source, outlines }) => ({ path: source.path, identity: identityOf(source), outlines })),
      ties: { ...ties, ids: textOf(ties.ids), eventIds: textOf(ties.eventIds) },
      profiles: { ...packed.head, sessions },
      titles,
    };
    const rest = [packed.requests, packed.items].flatMap((lines) =>
      lines ? [lines.map((line) => this.spool.get(line))] : [],
    );
    const name = Cache.nameFor(JSON.stringify(head.files.map(({ path }) => path)));
    this.cache.write(name, [[JSON.stringify(head), ...packed.summaries], ...rest]);
    return name;
  }
}

/** False if one cannot be read. */
function restoreTitles({ titles, profiles }: Head): boolean {
  return profiles.sessions.every(({ session }, index) => {
    const place = titles[index];
    return !place || Object.assign(session, { title: titleAt(place) }).title !== null;
  });
}

/** Changes with all that a source brings to a ledger. */
function identityOf({ stamp, use, shownAs, path }: Source): string {
  return `${stamp} ${use} ${shownAs === path ? "" : shownAs}`;
}

function textOf({ buffer, byteOffset, byteLength }: Float64Array): string {
  return Buffer.from(buffer, byteOffset, byteLength).toString("base64");
}

function hashesOf(text: string): Float64Array {
  return new Float64Array(new Uint8Array(Buffer.from(text, "base64")).buffer);
}
