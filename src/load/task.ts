/** Which digest a run wants of each family, and the form in which digests cross threads and lie in the cache. */

import { costDigester } from "../analysis/cost/report.js";
import type { Digest, Digester, Parts, SessionDigest } from "../analysis/digest.js";
import { PriceTable } from "../claude/prices.js";
import type { Input } from "../facts/input.js";
import { buildLedger } from "../ledger/build.js";
import { byTime } from "../ledger/dedupe/limit-hits.js";
import type { Ledger } from "../ledger/ledger.js";
import { rangeOf, selectPeriod } from "../ledger/select.js";
import { joinLogParts } from "../sources/debug-log/parts.js";
import { Calendar, type Period } from "../util/calendar.js";
import { compareText, concat } from "../util/collections.js";

/** Plain data, since it goes to the threads. */
export interface Task {
  report: "cost" | "context";
  /** A price table's fingerprint. */
  prices: string;
  timezone: string | undefined;
  period: Period;
  by?: string | undefined;
  /** Of `context`: each session's lists are cut to what a screen shows. */
  isShort?: boolean | undefined;
  /** Only sessions whose keys start so are wanted. */
  session?: string | undefined;
}

export interface PackedDigest {
  head: Omit<Ledger, "sessions" | "prices"> & {
    /** Of all its sessions, also those outside the period. */
    keys: string[];
    sessions: Pick<SessionDigest<Parts>, "key" | "firstEndedAt" | "costUsd">[];
    period: Period;
    range: [number, number] | null;
  };
  /** Each session's sums and details, as JSON: text takes far less memory, and most details are never needed. */
  lines: string[];
}

interface Tools {
  prices: PriceTable;
  digester: Digester<Parts>;
}

const toolsByTask = new WeakMap<Task, Tools>();

async function toolsFor({ report, by, isShort, timezone, prices: fingerprint }: Task): Promise<Tools> {
  const [prices, calendar] = [new PriceTable(JSON.parse(fingerprint)), new Calendar(timezone)];
  if (report === "cost") return { prices, digester: costDigester(prices, by === undefined ? by : { by, calendar }) };
  const { contextDigester } = await import("../analysis/context/report.js");
  return { prices, digester: contextDigester(prices, calendar, isShort) };
}

export async function packedDigestOf(inputs: Input[], task: Task, detail: boolean): Promise<PackedDigest> {
  const tools = toolsByTask.get(task) ?? (await toolsFor(task));
  toolsByTask.set(task, tools);
  const { period, session: start = "" } = task;
  const whole = buildLedger(joinLogParts(inputs), { prices: tools.prices, detail });
  const { sessions, prices: _, ...rest } = selectPeriod(whole, period);
  const lines: string[] = [];
  const digested = sessions
    .filter(({ key }) => key.startsWith(start))
    .map((session) => {
      const { costUsd, sums, details } = tools.digester(session);
      lines.push(JSON.stringify(sums), JSON.stringify(details));
      return { key: session.key, firstEndedAt: session.requests[0]?.endedAt ?? null, costUsd };
    });
  const keys = whole.sessions.map(({ key }) => key);
  return { head: { ...rest, keys, sessions: digested, period, range: rangeOf(whole) }, lines };
}

/** Whether this period selects what the digest's own did. `--since 7d` moves, but most families lie well inside it. */
export function holdsFor({ head: { period: own, range } }: PackedDigest, period: Period): boolean {
  const placeOf = (bound: number | null, open: number): number | null =>
    range ? Math.max(range[0], Math.min(range[1] + 1, bound ?? open)) : bound;
  const last = Number.MAX_SAFE_INTEGER;
  return placeOf(own.since, 0) === placeOf(period.since, 0) && placeOf(own.until, last) === placeOf(period.until, last);
}

/** The digest of all, which is that of one ledger of all their inputs. */
export function unpackDigests<Own extends Parts>(packed: readonly PackedDigest[], prices: PriceTable): Digest<Own> {
  const heads = packed.map(({ head }) => head);
  const sessions = packed.flatMap(({ head, lines }) =>
    head.sessions.map(
      (session, place): SessionDigest<Own> => ({
        ...session,
        sums: () => JSON.parse(lines[place * 2] as string),
        details: () => JSON.parse(lines[place * 2 + 1] as string),
        detailsAsJson: () => lines[place * 2 + 1] as string,
      }),
    ),
  );
  const inputs: Record<string, number> = {};
  for (const [kind, count] of heads
    .flatMap((head) => Object.entries(head.inputs))
    .sort(([a], [b]) => compareText(a, b)))
    inputs[kind] = (inputs[kind] ?? 0) + count;
  return {
    sessions: sessions.sort((a, b) => (a.firstEndedAt ?? 0) - (b.firstEndedAt ?? 0) || compareText(a.key, b.key)),
    limitHits: concat(heads.map((head) => head.limitHits)).sort(byTime),
    warnings: concat(heads.map((head) => head.warnings)),
    inputs,
    prices,
  };
}
