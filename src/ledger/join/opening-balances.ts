/**
 * A resumed or forked launch starts from an earlier total, and a fork's log does not say so. The engine line's
 * `api=` time gives it away: it is the earlier launch's time plus that of this launch's own requests.
 */

import { isAtLeast, RELEASE } from "../../claude/client-version.js";
import { HEADLESS_MAIN, isMain } from "../../claude/query-source.js";
import { usageOf } from "../../claude/usage.js";
import { API_CLOCK_LEAD_MS, canFollow, type EngineTotal, type LogSegment } from "../../facts/log.js";
import { differ, maxBy, sum } from "../../util/collections.js";
import type { JoinedRequest } from "../ledger.js";
import type { Balance, OpeningBalance } from "./joined.js";

/** An opening balance, named by the segment that ended with it. */
export type Opening = OpeningBalance<LogSegment>;

export const MOST_CANDIDATES = 100;

export function openingsOf(segments: readonly LogSegment[]): Map<LogSegment, Opening> {
  const openings = new Map<LogSegment, Opening>();
  // Once one session has gone on from a segment, no other can.
  const claims = new Map<LogSegment, string | null>();
  const idOf = (earlier: LogSegment): string | null => earlier.sessionId ?? claims.get(earlier) ?? null;
  for (const [index, segment] of segments.entries()) {
    const earlier = (): LogSegment[] => segments.slice(Math.max(0, index - MOST_CANDIDATES), index).reverse();
    const opening = openingOf(segment, earlier, idOf);
    openings.set(segment, opening);
    const continued = continuedBy(segment, opening);
    if (continued) claims.set(continued, idOf(continued) ?? segment.sessionId);
  }
  return openings;
}

/** The earlier segment of the same session that it goes on from. A fork goes on from another session's. */
export function continuedBy(segment: LogSegment, { from, midRun }: Opening): LogSegment | null {
  return (segment.resumed || midRun) && typeof from === "object" ? from : null;
}

function openingOf(
  segment: LogSegment,
  earlier: () => LogSegment[],
  idOf: (each: LogSegment) => string | null,
): Opening {
  const { firstTotal: first, beginning, resumed, sessionId, version } = segment;
  const startsAtZero =
    isAtLeast(version, RELEASE.headlessTotalsCarryOver) === false &&
    segment.requests.some(({ source }) => source === HEADLESS_MAIN);
  const sameLaunch = (): LogSegment | undefined =>
    beginning === "unknown"
      ? earlier().find((each) => isSameLaunch({ ...each, sessionId: idOf(each) }, segment))
      : undefined;
  if (!first) return { from: sameLaunch() ?? "nothing", sure: true, midRun: beginning === "unknown" };
  if (segment.sharedTotals) return { from: "nothing", sure: false };
  const fitsAlone = first.apiMs <= longestOwnMs(segment, true);
  const mayFitAlone = fitsAlone || first.apiMs <= longestOwnMs(segment, false);
  if (
    beginning === "unknown" &&
    (first.turn > 1 || !mayFitAlone || !segment.showsRequests || earlier().some(stopsInFirstTurn))
  )
    return { from: sameLaunch() ?? "nothing", sure: false, midRun: true };
  const isCleared = beginning === "switch" && !resumed;
  if (startsAtZero || (isCleared && mayFitAlone)) return { from: "nothing", sure: true };
  const fitting = earlier()
    .filter((each) => !fitsAlone || resumed || (sessionId !== null && idOf(each) === sessionId))
    .filter(
      (each) => (each.end ?? 0) <= (segment.start ?? 0) && each.lastTotal && canOpenWith(closingBalance(each), segment),
    );
  const sameSession = fitting.find((each) => sessionId !== null && idOf(each) === sessionId);
  if (sameSession) return { from: sameSession, sure: true };
  const others = resumed ? fitting.filter((each) => idOf(each) === null) : fitting;
  // Of several, the highest, so that nothing counts twice.
  const highest = maxBy(others, (each) => each.lastTotal?.costUsd ?? 0);
  if (highest) return { from: highest, sure: others.length === 1 && !fitsAlone };
  return mayFitAlone || isCleared ? { from: "nothing", sure: !resumed } : { from: "unknown", sure: false };
}

function stopsInFirstTurn({ lastTotal, requests }: LogSegment): boolean {
  return lastTotal === null && requests.length > 0;
}

/** Whether `later`, which begins mid-run, goes on from `earlier` after a gap. */
function isSameLaunch(earlier: LogSegment, later: LogSegment): boolean {
  const [before, after] = [earlier.lastTotal, later.firstTotal];
  if ((earlier.end ?? 0) > (later.start ?? 0) || differ(earlier.sessionId, later.sessionId)) return false;
  if (before && after && (after.turn <= before.turn || !canFollow(before, after))) return false;
  return (
    later.agents.some(({ id }) => earlier.agents.some((agent) => agent.id === id)) ||
    (before !== null && after?.turn === before.turn + 1)
  );
}

/** Between these lies every balance that a first engine line can be, less the segment's own requests. */
export interface Bounds {
  most: Balance;
  leastApiMs: number;
}

function boundsOf(segment: LogSegment, first: EngineTotal): Bounds {
  const { costUsd, input, output, apiMs } = first;
  return {
    most: { costUsd: costUsd + 0.0001, input, output, apiMs: apiMs - segment.firstByteMs / 2 },
    leastApiMs: Math.max(-1, apiMs - longestOwnMs(segment, true)),
  };
}

export function isWithinBounds({ costUsd, input, output, apiMs }: Balance, { most, leastApiMs }: Bounds): boolean {
  return (
    costUsd <= most.costUsd &&
    input <= most.input &&
    output <= most.output &&
    apiMs <= most.apiMs &&
    apiMs >= leastApiMs
  );
}

/** Whether the segment's first engine line can be `balance` plus the segment's own requests. */
export function canOpenWith(balance: Balance, segment: LogSegment): boolean {
  const first = segment.firstTotal;
  return first !== null && balance.apiMs <= first.apiMs && isWithinBounds(balance, boundsOf(segment, first));
}

/** Which earlier segments of other sessions `openingOf` can take into account: those that closed within the bounds. */
export function candidatesOf(segment: LogSegment): Bounds | "all" | "none" {
  const { firstTotal: first, beginning, sharedTotals, resumed } = segment;
  if (beginning === "unknown" || sharedTotals) return "all";
  return first && (resumed || first.apiMs > longestOwnMs(segment, true)) ? boundsOf(segment, first) : "none";
}

/** Whether a request ended after the last engine line. The next launch's totals hold it all the same. */
function isLate({ requests, lastTotal }: LogSegment, index: number): boolean {
  return (
    lastTotal !== null && (index >= lastTotal.requestsBefore || (requests[index]?.endedAt ?? 0) > (lastTotal.time ?? 0))
  );
}

/** Its last engine line, and the late requests. Only the requests, where given, know their tokens and dollars. */
export function closingBalance(segment: LogSegment, requests: readonly JoinedRequest[] = []): Balance {
  const { costUsd, input, output, apiMs } = segment.lastTotal ?? { costUsd: 0, input: 0, output: 0, apiMs: 0 };
  const late = segment.requests.filter((_, index) => isLate(segment, index));
  const costed = requests.filter((request, index) => isLate(segment, index) && request.costUsd !== null);
  return {
    costUsd: costUsd + sum(costed, (request) => request.costUsd),
    input: input + usageOf(costed).input,
    output: output + usageOf(costed).output,
    apiMs: apiMs + sum(late, ({ sentAt, endedAt }) => (endedAt ?? sentAt ?? 0) - (sentAt ?? 0)),
  };
}

/** `inTurn`: the main thread's requests follow each other, so each ended before the next was sent. */
function longestOwnMs({ requests, firstTotal, showsRequests }: LogSegment, inTurn: boolean): number {
  if (!showsRequests || !firstTotal?.time) return Number.POSITIVE_INFINITY;
  let nextMain = firstTotal.time;
  let total = 0;
  for (const request of requests.slice(0, firstTotal.requestsBefore).reverse()) {
    const sent = request.firstTryAt ?? request.sentAt ?? 0;
    const isStep = inTurn && isMain(request.source);
    total +=
      Math.min(isStep ? nextMain : firstTotal.time, request.endedAt ?? firstTotal.time) - sent + API_CLOCK_LEAD_MS;
    if (isStep) nextMain = sent;
  }
  return total;
}
