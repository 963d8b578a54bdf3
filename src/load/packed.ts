/** Profiles as text, which is how they cross threads, wait for the report and lie in the cache. */

import { summarize } from "../analysis/cost/summary.js";
import type { PriceTable } from "../claude/prices.js";
import { byTime } from "../ledger/dedupe/limit-hits.js";
import type { Item, Profile, Request } from "../profile/profile.js";
import type { ClosedProfile, ProfileHead, Profiles } from "../profile/profiles.js";
import { compareText, concat } from "../util/collections.js";
import { type Columns, fromColumns, toColumns } from "../util/columns.js";
import type { Spool, Spooled } from "./spool.js";

/** How much of each profile a report opens. Each includes those before it. */
export type Depth = "summary" | "requests" | "items";

/** The profiles of one family. Each list has one line of JSON for each session, or is null if it was not needed. */
export interface PackedFamily<Line = Spooled> {
  head: Pick<Profiles, "limitHits" | "warnings" | "inputs"> & { sessions: ProfileHead[] };
  summaries: Line[];
  requests: Line[] | null;
  items: Line[] | null;
}

const NESTED = ["usage", "parts", "before", "calls", "coverage"];

export function packFamily(
  { sessions, prices, limitHits, warnings, inputs }: Profiles,
  depth: Depth,
): PackedFamily<string> {
  const heads = sessions.map(({ session, firstEndedAt, range }) => ({ session, firstEndedAt, range }));
  const linesOf = (part: (profile: Profile) => unknown): string[] =>
    sessions.map(({ open }) => JSON.stringify(part(open())));
  return {
    head: { limitHits, warnings, inputs, sessions: heads },
    summaries: linesOf((profile) => summarize(profile, prices)),
    requests: depth === "summary" ? null : linesOf(({ requests, ticks }) => [toColumns(requests, NESTED), ticks]),
    items: depth === "items" ? linesOf(({ items }) => toColumns(items ?? [], [])) : null,
  };
}

/** The profiles of all, which are those of one ledger of all their inputs. */
export function unpackFamilies(families: readonly PackedFamily[], prices: PriceTable, spool: Spool): Profiles {
  const heads = families.map(({ head }) => head);
  const sessions = families.flatMap(({ head, summaries, requests, items }) =>
    head.sessions.map(
      ({ session, firstEndedAt, range }, place): ClosedProfile => ({
        session,
        firstEndedAt,
        range,
        summary: () => JSON.parse(spool.get(summaries[place] as Spooled)),
        open(): Profile {
          if (!requests) throw new Error("The profiles were loaded without their requests.");
          const parse = <T>(lines: Spooled[]): T => JSON.parse(spool.get(lines[place] as Spooled));
          const [columns, ticks] = parse<[Columns, Profile["ticks"]]>(requests);
          return {
            session,
            requests: fromColumns<Request>(columns),
            ticks,
            items: items && fromColumns<Item>(parse(items)),
          };
        },
      }),
    ),
  );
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
