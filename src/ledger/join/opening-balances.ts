/**
 * Finds the running total that each log segment started from, so that it can be subtracted.
 *
 * A resume or a fork goes on counting from an earlier launch's total, and a fork's log does not say that it is one.
 * But each engine line also has `api=`, the time spent waiting for the API, which carries over like the dollars.
 *
 * Example: launch A ends at $1 and api=60 s. Launch B makes one request of 2 s, then prints $3 and api=62 s.
 * B cannot have waited 62 s by itself, and 62 - 2 is A's 60. So B started from A's $1, and cost $2.
 */

import { isAtLeast, RELEASE } from "../../claude/client-version.js";
import { HEADLESS_MAIN, isMain } from "../../claude/query-source.js";
import { usageOf } from "../../claude/usage.js";
import { API_CLOCK_LEAD_MS, canFollow, type EngineTotal, type LogSegment } from "../../facts/log.js";
import { differ, maxBy, sum } from "../../util/collections.js";
import type { JoinedRequest } from "../ledger.js";
import type { Balance, OpeningBalance } from "./joined.js";

/** `from` is the earlier segment whose closing total this one started from. */
export type Opening = OpeningBalance<LogSegment>;

export const MOST_CANDIDATES = 100;

export function openingsOf(segments: readonly LogSegment[]): Map<LogSegment, Opening> {
  const openings = new Map<LogSegment, Opening>();
  // A segment without a session id belongs to the first session that resumes it. No other can resume it after that.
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

/** The earlier segment of the same session that this one continues. Null for a fork, which is a new session. */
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
  // "Alone": the segment's own requests can explain all of the API time, so it may have started from $0.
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
  // If totals of $1 and $2 both fit, subtract $2: the cost may then be too low, but no dollar counts twice.
  const highest = maxBy(others, (each) => each.lastTotal?.costUsd ?? 0);
  if (highest) return { from: highest, sure: others.length === 1 && !fitsAlone };
  return mayFitAlone || isCleared ? { from: "nothing", sure: !resumed } : { from: "unknown", sure: false };
}

function stopsInFirstTurn({ lastTotal, requests }: LogSegment): boolean {
  return lastTotal === null && requests.length > 0;
}

/** Whether both are pieces of one launch whose log has a gap: they share a subagent, or turn 4 follows turn 3. */
function isSameLaunch(earlier: LogSegment, later: LogSegment): boolean {
  const [before, after] = [earlier.lastTotal, later.firstTotal];
  if ((earlier.end ?? 0) > (later.start ?? 0) || differ(earlier.sessionId, later.sessionId)) return false;
  if (before && after && (after.turn <= before.turn || !canFollow(before, after))) return false;
  return (
    later.agents.some(({ id }) => earlier.agents.some((agent) => agent.id === id)) ||
    (before !== null && after?.turn === before.turn + 1)
  );
}

/**
 * The totals that a segment can have started from. If its first engine line has $3 and api=62 s, and its own
 * requests took up to 2 s, it started from at most $3, with 60 to 62 s of API time.
 */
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

/** Whether the segment can have started from `balance`. */
export function canOpenWith(balance: Balance, segment: LogSegment): boolean {
  const first = segment.firstTotal;
  return first !== null && balance.apiMs <= first.apiMs && isWithinBounds(balance, boundsOf(segment, first));
}

/** Which segments of other sessions `openingOf` might pick: all, none, or those that closed within these bounds. */
export function candidatesOf(segment: LogSegment): Bounds | "all" | "none" {
  const { firstTotal: first, beginning, sharedTotals, resumed } = segment;
  if (beginning === "unknown" || sharedTotals) return "all";
  return first && (resumed || first.apiMs > longestOwnMs(segment, true)) ? boundsOf(segment, first) : "none";
}

/** Whether a request ended after the segment's last engine line, and so is missing from that line's total. */
function isLate({ requests, lastTotal }: LogSegment, index: number): boolean {
  return (
    lastTotal !== null && (index >= lastTotal.requestsBefore || (requests[index]?.endedAt ?? 0) > (lastTotal.time ?? 0))
  );
}

/**
 * What a resume or a fork of the segment starts from: a last engine line of $2 and a late request of $1 make $3.
 * `requests` are the priced requests of the segment's lines. Without them, late requests add only their API time.
 */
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

/**
 * The most API time that the segment's own requests can have added to its first engine line. A request with no
 * logged end may have run until that line. With `inTurn`, a main-thread request ran only until the next was sent.
 * For two sent at 0 s and 8 s, and a line at 10 s, that is 8 + 2 s with `inTurn`, and 10 + 2 s without.
 */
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
