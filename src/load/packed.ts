/** Profiles as text, which is how they cross threads, wait for the report and lie in the cache. */

import { summarize } from "../analysis/cost/summary.js";
import type { PriceTable } from "../claude/prices.js";
import { byTime } from "../ledger/dedupe/limit-hits.js";
import type { Item, Profile, Request } from "../profile/profile.js";
import { afresh, type ClosedProfile, type ProfileHead, type Profiles } from "../profile/profiles.js";
import { compareText, concat } from "../util/collections.js";
import { type PackedRows, packRows, unpackRows } from "../util/packed-rows.js";
import type { Answers } from "./answers.js";
import type { Spool, Spooled } from "./spool.js";

/** How much of each profile a report opens. Each includes those before it. */
export type Depth = "summary" | "requests" | "items";

/** The profiles of one family. Each list has one text of JSON for each session, or is null if it was not needed. */
export interface PackedFamily<Text = Spooled> {
  head: Pick<Profiles, "limitHits" | "warnings" | "inputs"> & { sessions: ProfileHead[] };
  /** Of its entry in the cache. Each writing has a new one. */
  stamp: string | null;
  summaries: Text[];
  works: Text[];
  requests: Text[] | null;
  items: Text[] | null;
}

const NESTED = ["usage", "parts", "before", "calls", "coverage"];

export function packFamily(
  { sessions, prices, limitHits, warnings, inputs }: Profiles,
  depth: Depth,
): PackedFamily<string> {
  const heads = sessions.map(({ session, firstEndedAt, range }) => ({ session, firstEndedAt, range }));
  const textsOf = (part: (profile: Profile) => unknown): string[] =>
    sessions.map(({ open }) => JSON.stringify(part(open())));
  const summarized = sessions.map(({ open }) => summarize(open(), prices));
  return {
    head: { limitHits, warnings, inputs, sessions: heads },
    stamp: null,
    summaries: summarized.map(({ summary }) => JSON.stringify(summary)),
    works: summarized.map(({ packedRows }) => packedRows()),
    requests: depth === "summary" ? null : textsOf(({ requests, ticks }) => [packRows(requests, NESTED), ticks]),
    items: depth === "items" ? textsOf(({ items }) => packRows(items ?? [])) : null,
  };
}

/** One for each session. */
export function stampsOf({ head, stamp }: PackedFamily): string[] {
  return stamp === null ? [] : head.sessions.map((_, place) => `${stamp} ${place}`);
}

/** The profiles of all, which are those of one ledger of all their inputs. */
export function unpackFamilies(
  families: readonly PackedFamily[],
  prices: PriceTable,
  spool: Spool,
  answers: Answers | null,
): Profiles {
  const heads = families.map(({ head }) => head);
  const sessions = families.flatMap((family) => {
    const { head, summaries, works, requests, items } = family;
    const stamps = stampsOf(family);
    return head.sessions.map(({ session, firstEndedAt, range }, place): ClosedProfile => {
      const [textIn, stamp] = [(texts: Spooled[]): string => spool.get(texts[place] as Spooled), stamps[place]];
      return {
        session,
        firstEndedAt,
        range,
        stored: { summary: () => JSON.parse(textIn(summaries)), packedRows: () => textIn(works) },
        remember: answers && stamp ? answers.about(stamp) : afresh,
        open(): Profile {
          if (!requests) throw new Error("The profiles were loaded without their requests.");
          const [rows, ticks]: [PackedRows, Profile["ticks"]] = JSON.parse(textIn(requests));
          return {
            session,
            requests: unpackRows<Request>(rows),
            ticks,
            items: items && unpackRows<Item>(JSON.parse(textIn(items))),
          };
        },
      };
    });
  });
  sessions.sort((a, b) => (a.firstEndedAt ?? 0) - (b.firstEndedAt ?? 0) || compareText(a.session.key, b.session.key));
  const inputs: Record<string, number> = {};
  for (const [kind, count] of heads
    .flatMap((head) => Object.entries(head.inputs))
    .sort(([a], [b]) => compareText(a, b)))
    inputs[kind] = (inputs[kind] ?? 0) + count;
  return {
    sessions,
    limitHits: concat(heads.map((head) => head.limitHits)).sort(byTime),
    warnings: concat(heads.map((head) => head.warnings)),
    inputs,
    prices,
  };
}
