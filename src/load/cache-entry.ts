/** One family's profiles as a file of the cache. Its three blocks hold the summaries, the requests and the items. */

import type { Ties } from "../ledger/ties/ties.js";
import type { FileOutline, Source } from "../sources/source.js";
import { Cache } from "./cache.js";
import type { Depth, PackedFamily } from "./packed.js";
import type { Spool, Spooled } from "./spool.js";
import { placeOfTitle, type TitlePlace, titleAt } from "./titles.js";

export const ENTRY_ENDING = ".profiles";

/** The file's first part. The ids of the ties follow as bytes, and then the summaries and the works. */
interface Head {
  stamp: string;
  files: { path: string; identity: string; outlines: FileOutline[] }[];
  ties: Omit<Ties, "ids" | "eventIds">;
  profiles: PackedFamily["head"];
  /** For each session. Where there is one, `profiles` lacks the title. */
  titles: (TitlePlace | null)[];
}

export interface Entry extends Pick<Head, "files" | "titles"> {
  name: string;
  ties: Ties;
  packed: PackedFamily;
}

/** Changes with all that a source brings to a ledger. */
export function identityOf({ stamp, use, shownAs, path }: Source): string {
  return `${stamp} ${use} ${shownAs === path ? "" : shownAs}`;
}

/** Gives `packed` its stamp. Returns the entry's name, or null if it would have to hold a title that is still in a transcript. */
export function writeEntry(
  cache: Cache,
  files: { source: Source; outlines: FileOutline[] }[],
  { ids, eventIds, ...ties }: Ties,
  packed: PackedFamily<string>,
): string | null {
  const { head: profiles, summaries, works, requests, items } = packed;
  const paths = files.flatMap(({ source }) => (source.fromHistory ? [] : source.path));
  paths.sort((a, b) => a.length - b.length);
  const titles = profiles.sessions.map(({ session: { title } }) =>
    title === null ? null : placeOfTitle(title, paths),
  );
  const sessions = profiles.sessions.map((each, place) =>
    titles[place] ? { ...each, session: { ...each.session, title: null } } : each,
  );
  if (paths.length > 0 && sessions.some(({ session }) => session.title !== null)) return null;
  const stamp = Math.random().toString(36).slice(2);
  const head: Head = {
    stamp,
    files: files.map(({ source, outlines }) => ({ path: source.path, identity: identityOf(source), outlines })),
    ties,
    profiles: { ...profiles, sessions },
    titles,
  };
  const name = Cache.nameFor(JSON.stringify(head.files.map(({ path }) => path)), ENTRY_ENDING);
  cache.write(name, [
    [JSON.stringify(head), bytesOf(ids), bytesOf(eventIds), ...summaries, ...works],
    ...[requests, items].flatMap((texts) => (texts ? [[stamp, ...texts]] : [])),
  ]);
  packed.stamp = stamp;
  return name;
}

/** With its summaries only. Null if it is damaged. */
export function readEntry(cache: Cache, name: string, spool: Spool): Entry | null {
  let entry: Entry | null = null;
  const take = (parts: Buffer[]): void => {
    entry = entryOf(name, parts as [Buffer, Buffer, Buffer], spool);
  };
  cache.read(name, take, 1);
  return entry;
}

function entryOf(
  name: string,
  [first, ids, eventIds, ...parts]: [Buffer, Buffer, Buffer, ...Buffer[]],
  spool: Spool,
): Entry {
  const { stamp, files, ties, profiles, titles }: Head = JSON.parse(first.toString());
  const summaries = parts.map((part) => spool.put(part));
  const works = summaries.splice(summaries.length / 2);
  return {
    name,
    files,
    titles,
    ties: Object.assign(ties, { ids: hashesOf(ids), eventIds: hashesOf(eventIds) }),
    packed: { head: profiles, stamp, summaries, works, requests: null, items: null },
  };
}

/** Adds the requests and the items, as far as `depth` needs them. False if the entry lacks them. */
export function readRest(cache: Cache, { name, packed }: Entry, depth: Depth, spool: Spool): boolean {
  if (depth === "summary" || packed.requests) return true;
  const [count, lists] = [depth === "items" ? 2 : 1, [] as Spooled[][]];
  const take = ([stamp, ...parts]: Buffer[]): void => {
    // Not the first block, and not one of another run that has replaced the file since.
    if (`${stamp}` === packed.stamp) lists.push(parts.map((part) => spool.put(part)));
  };
  cache.read(name, take, 1 + count);
  if (lists.length < count) return false;
  [packed.requests = null, packed.items = null] = lists;
  return true;
}

/** False if one cannot be read. */
export function restoreTitles({ titles, packed }: Entry): boolean {
  return packed.head.sessions.every(({ session }, index) => {
    const place = titles[index];
    return !place || Object.assign(session, { title: titleAt(place) }).title !== null;
  });
}

function bytesOf({ buffer, byteOffset, byteLength }: Float64Array): Uint8Array {
  return new Uint8Array(buffer, byteOffset, byteLength);
}

function hashesOf(bytes: Buffer): Float64Array {
  return new Float64Array(new Uint8Array(bytes).buffer);
}
