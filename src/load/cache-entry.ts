/** One family's profiles as a file of the cache. Its three sections hold the summaries, the requests and the items. */

import type { Ties } from "../ledger/ties/ties.js";
import type { FileOutline, Source } from "../sources/source.js";
import { Cache } from "./cache.js";
import type { Depth, PackedFamily } from "./packed.js";
import type { Spool } from "./spool.js";
import { placeOfTitle, type TitlePlace, titleAt } from "./titles.js";

/** The file's first line. */
interface Head {
  files: { path: string; identity: string; outlines: FileOutline[] }[];
  ties: Omit<Ties, "ids" | "eventIds"> & { ids: string; eventIds: string };
  profiles: PackedFamily["head"];
  /** For each session. Where there is one, `profiles` lacks the title. */
  titles: (TitlePlace | null)[];
}

export interface Entry extends Head {
  name: string;
  packed: PackedFamily;
}

const SECTIONS_FOR: Record<Depth, number> = { summary: 1, requests: 2, items: 3 };

/** Changes with all that a source brings to a ledger. */
export function identityOf({ stamp, use, shownAs, path }: Source): string {
  return `${stamp} ${use} ${shownAs === path ? "" : shownAs}`;
}

/** Returns the entry's name, or null if it would have to hold a title that is still in a transcript. */
export function writeEntry(
  cache: Cache,
  files: { source: Source; outlines: FileOutline[] }[],
  ties: Ties,
  { head: profiles, summaries, requests, items }: PackedFamily<string>,
): string | null {
  const paths = files.flatMap(({ source }) => (source.fromHistory ? [] : source.path));
  paths.sort((a, b) => a.length - b.length);
  const titles = profiles.sessions.map(({ session: { title } }) =>
    title === null ? null : placeOfTitle(title, paths),
  );
  const sessions = profiles.sessions.map((each, place) =>
    titles[place] ? { ...each, session: { ...each.session, title: null } } : each,
  );
  if (paths.length > 0 && sessions.some(({ session }) => session.title !== null)) return null;
  const head: Head = {
    files: files.map(({ source, outlines }) => ({ path: source.path, identity: identityOf(source), outlines })),
    ties: { ...ties, ids: textOf(ties.ids), eventIds: textOf(ties.eventIds) },
    profiles: { ...profiles, sessions },
    titles,
  };
  const name = Cache.nameFor(JSON.stringify(head.files.map(({ path }) => path)));
  cache.write(name, [[JSON.stringify(head), ...summaries], ...[requests, items].filter((lines) => lines !== null)]);
  return name;
}

/** With its summaries only. Null if it is damaged. */
export function readEntry(cache: Cache, name: string, spool: Spool): Entry | null {
  const [[line, ...texts] = []] = cache.read(name, 1) ?? [];
  if (!line) return null;
  const head: Head = JSON.parse(line);
  const summaries = texts.map((text) => spool.put(text));
  return Object.assign(head, { name, packed: { head: head.profiles, summaries, requests: null, items: null } });
}

/** Adds the requests and the items, as far as `depth` needs them. False if the entry lacks them. */
export function readRest(cache: Cache, { name, files, packed }: Entry, depth: Depth, spool: Spool): boolean {
  if (depth === "summary" || packed.requests) return true;
  const [[line] = [], requests, items] = cache.read(name, SECTIONS_FOR[depth]) ?? [];
  // Another run can have replaced the file since its first section was read.
  if (!requests || !line?.startsWith(JSON.stringify({ files }).slice(0, -1))) return false;
  packed.requests = requests.map((text) => spool.put(text));
  packed.items = items?.map((text) => spool.put(text)) ?? null;
  return true;
}

/** False if one cannot be read. */
export function restoreTitles({ titles, profiles }: Entry): boolean {
  return profiles.sessions.every(({ session }, index) => {
    const place = titles[index];
    return !place || Object.assign(session, { title: titleAt(place) }).title !== null;
  });
}

export function tiesIn({ ties }: Entry): Ties {
  return { ...ties, ids: hashesOf(ties.ids), eventIds: hashesOf(ties.eventIds) };
}

function textOf({ buffer, byteOffset, byteLength }: Float64Array): string {
  return Buffer.from(buffer, byteOffset, byteLength).toString("base64");
}

function hashesOf(text: string): Float64Array {
  return new Float64Array(new Uint8Array(Buffer.from(text, "base64")).buffer);
}
