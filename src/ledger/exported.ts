/** The rules that keep what `ccunseen export` sent from being counted beside what it repeats. */

import { asBasis } from "../claude/usage.js";
import type { RequestEvent, TelemetryEvent } from "../facts/events.js";
import { getOrAdd, groupBy } from "../util/collections.js";
import { type Coverage, type Entry, NO_COVERAGE, UNNAMED_SESSION } from "./ledger.js";

/** An exported record says what its inputs covered: `watched total=reported share=priced`. */
export function coverageWords({ watched, pooled, coverage }: Entry): string {
  const { total, share, countable } = coverage;
  return [
    watched && "watched",
    pooled && "pooled",
    total && `total=${total}`,
    share && `share=${share}`,
    !countable && "uncounted",
  ]
    .filter(Boolean)
    .join(" ");
}

const coverages = new Map<string, Coverage>();

export function applyCoverageWords(entry: Entry, text: string): void {
  const words = text.split(" ");
  const basisOf = (key: string): Coverage["total"] =>
    asBasis(words.find((word) => word.startsWith(key))?.slice(key.length));
  const coverage = {
    ...NO_COVERAGE,
    total: basisOf("total="),
    share: basisOf("share="),
    countable: !words.includes("uncounted"),
  };
  entry.watched = words.includes("watched");
  entry.pooled = words.includes("pooled");
  // With nothing more to say, the entry stays open to the totals of other inputs.
  if (text !== "watched") entry.coverage = getOrAdd(coverages, JSON.stringify(coverage), () => coverage);
}

/** Two inputs time the end of one request up to this far apart. */
export const SEAM_MS = 1000;

/** One telling of a session: the client's own events, or one export. */
interface Account {
  events: RequestEvent[];
  from: number;
  to: number;
  /** Compared item by item; the higher is the fuller account. */
  rank: (number | string)[];
  /** The request ids of the client's own events, if they all have one. */
  ids: Set<string | null> | null;
}

/**
 * Where two accounts of a session overlap, only the fuller one counts: the one with more priced requests, then the
 * client's own, then the longer, then the later. The store's `requests` view and the ClickHouse query do the same.
 */
export function withoutSuperseded(events: TelemetryEvent[]): TelemetryEvent[] {
  const requests = events.filter((event) => event.name === "api_request");
  if (!requests.some((event) => event.exported)) return events;
  const isUnnamed = (event: RequestEvent): boolean => event.sessionId?.startsWith(UNNAMED_SESSION) === true;
  const namedAnchors = new Set(
    events.map((event) =>
      event.name === "tool_result"
        ? event.toolUseId
        : event.name === "api_request" && !isUnnamed(event) && event.exported?.anchor,
    ),
  );
  const superseded = new Set<TelemetryEvent>(
    requests.filter((event) => isUnnamed(event) && event.exported?.anchor && namedAnchors.has(event.exported.anchor)),
  );
  for (const ofSession of groupBy(requests, (event) => event.sessionId).values()) {
    const accounts = [...groupBy(ofSession, (event) => event.exported?.batch ?? "")]
      .map(([batch, alike]) => accountOf(batch, alike))
      .sort(fullerFirst);
    for (const [index, account] of accounts.entries()) {
      const fuller = accounts.slice(0, index);
      for (const event of account.events) if (fuller.some((other) => covers(other, event))) superseded.add(event);
    }
  }
  return events.filter((event) => !superseded.has(event));
}

function accountOf(batch: string, events: RequestEvent[]): Account {
  const most = (valueFor: (event: RequestEvent) => number): number =>
    events.reduce((value, event) => Math.max(value, valueFor(event)), Number.NEGATIVE_INFINITY);
  const priced = events.filter(
    ({ exported, costUsd }) => !exported || (exported.requests === 1 && costUsd !== null),
  ).length;
  const ids = new Set(events.map((event) => event.requestId));
  return {
    events,
    from: -most(({ exported, time, durationMs }) => -(exported?.from ?? time - (durationMs ?? 0))),
    // An export that was cut short covers only as far as it came.
    to: Math.min(
      most(({ exported }) => exported?.to ?? Number.POSITIVE_INFINITY),
      most(({ time }) => time) + SEAM_MS,
    ),
    rank: [priced, Number(batch === ""), events.length, most(({ exported }) => exported?.exportedAt ?? 0), batch],
    ids: batch === "" && !ids.has(null) ? ids : null,
  };
}

function fullerFirst(a: Account, b: Account): number {
  const at = a.rank.findIndex((item, index) => item !== b.rank[index]);
  return (a.rank[at] ?? 0) > (b.rank[at] ?? 0) ? -1 : 1;
}

function covers({ from, to, ids }: Account, { requestId, time, exported }: RequestEvent): boolean {
  return ids && requestId !== null ? ids.has(requestId) : from <= time && to >= (exported?.spanStart ?? time);
}
