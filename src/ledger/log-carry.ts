/**
 * A resumed or forked launch starts from an earlier total, and a fork's log does not say so. The engine line's
 * `api=` time gives it away: less the carried time, it must fit the launch's own requests.
 */
import { isAtLeast, RELEASE } from "../claude/client-version.js";
import { HEADLESS_MAIN, isMain } from "../claude/query-source.js";
import type { EngineTotal, LogRequest, LogSegment } from "../facts/log.js";
import { sum } from "../util/collections.js";
import { UNNAMED_SESSION } from "./ledger.js";
import { isSameLaunch } from "./log-pieces.js";

export type Carried = Pick<EngineTotal, "costUsd" | "input" | "output" | "apiMs">;

/** What a segment's totals started from. */
export interface Carry {
  /** "unknown": something that is not in the inputs. */
  from: LogSegment | "nothing" | "unknown";
  sure: boolean;
  /** The log begins, or begins again, in the middle of a launch: its totals hold requests that it does not show. */
  midRun?: boolean;
}

/** The client's clock starts a little before it logs the request. */
const SLACK_MS = 300;
const MOST_CANDIDATES = 100;

/** For a segment whose session has no id. It is the same in every run, so an export of the segment can be known again. */
export function standInKey(segment: LogSegment): string {
  return `${UNNAMED_SESSION}${segment.start ?? 0}`;
}

/** Also gives each segment its session key: a resume names the segment that it continues. */
export function findCarries(segments: LogSegment[]): Map<LogSegment, Carry> {
  const carries = new Map<LogSegment, Carry>();
  for (const [index, segment] of segments.entries()) {
    const carry = carryOf(segment, () => segments.slice(Math.max(0, index - MOST_CANDIDATES), index).reverse());
    carries.set(segment, carry);
    if ((segment.resumed || carry.midRun) && typeof carry.from === "object") carry.from.sessionId ??= segment.sessionId;
  }
  const taken = new Set<string>();
  for (const segment of segments.filter((each) => each.sessionId === null)) {
    const { from, midRun } = carries.get(segment) as Carry;
    let key = standInKey(segment);
    while (taken.size === taken.add(key).size) key += "+";
    segment.sessionId = midRun && typeof from === "object" ? from.sessionId : key;
  }
  return carries;
}

function carryOf(segment: LogSegment, earlierSegments: () => LogSegment[]): Carry {
  const startsAtZero =
    segment.requests.some((request) => request.source === HEADLESS_MAIN) &&
    isAtLeast(segment.version, RELEASE.headlessTotalsCarryOver) === false;
  if (!segment.firstTotal || startsAtZero || (segment.opening === "switch" && !segment.resumed))
    return { from: "nothing", sure: true };
  const fitsAlone = segment.firstTotal.apiMs <= longestOwnMs(segment, true);
  if (
    segment.opening === "unknown" &&
    (segment.firstTotal.turn > 1 || segment.firstTotal.apiMs > longestOwnMs(segment, false))
  ) {
    return {
      from: earlierSegments().find((earlier) => isSameLaunch(earlier, segment)) ?? "nothing",
      sure: true,
      midRun: true,
    };
  }
  if (fitsAlone && segment.sessionId === null) return { from: "nothing", sure: true };
  const candidates = earlierSegments().filter(
    (earlier) => !fitsAlone || segment.resumed || earlier.sessionId === segment.sessionId,
  );
  const fitting = candidates.filter(
    (earlier) =>
      (earlier.end ?? 0) <= (segment.start ?? 0) && earlier.lastTotal && canCarry(finalTotal(earlier), segment),
  );
  const sameSession = fitting.find((earlier) => segment.sessionId !== null && earlier.sessionId === segment.sessionId);
  if (sameSession) return { from: sameSession, sure: true };
  if (fitsAlone && !segment.resumed) return { from: "nothing", sure: true };
  const others = segment.resumed ? fitting.filter((earlier) => earlier.sessionId === null) : fitting;
  if (others[0]) return { from: others[0], sure: others.length === 1 && !fitsAlone };
  const mayFitAlone = segment.firstTotal.apiMs <= longestOwnMs(segment, false);
  return mayFitAlone ? { from: "nothing", sure: !segment.resumed } : { from: "unknown", sure: false };
}

/** Whether the segment's first engine line can be `carried` plus the segment's own requests. */
export function canCarry(carried: Carried, segment: LogSegment): boolean {
  const first = segment.firstTotal;
  if (
    !first ||
    first.costUsd < carried.costUsd - 0.0001 ||
    first.input < carried.input ||
    first.output < carried.output
  )
    return false;
  const ownMs = first.apiMs - carried.apiMs;
  return ownMs >= segment.firstByteMs / 2 && ownMs <= longestOwnMs(segment, true);
}

/** The requests that ended after the last engine line, which the next launch's totals hold all the same. */
export function lateRequests({ requests, lastTotal }: LogSegment): LogRequest[] {
  return requests.filter(
    ({ finishedAt }, index) =>
      lastTotal && (index >= lastTotal.requestsBefore || (finishedAt ?? 0) > (lastTotal.time ?? 0)),
  );
}

function finalTotal(segment: LogSegment): Carried {
  const total = segment.lastTotal as EngineTotal;
  return {
    ...total,
    apiMs: total.apiMs + sum(lateRequests(segment), ({ time, finishedAt }) => (finishedAt ?? time ?? 0) - (time ?? 0)),
  };
}

/** `inTurn`: the main thread's requests follow each other, so each ended before the next was sent. */
function longestOwnMs({ requests, firstTotal, showsRequests }: LogSegment, inTurn: boolean): number {
  if (!showsRequests || !firstTotal?.time) return Number.POSITIVE_INFINITY;
  let nextMain = firstTotal.time;
  let total = 0;
  for (const request of requests.slice(0, firstTotal.requestsBefore).reverse()) {
    const sent = request.firstTryAt ?? request.time ?? 0;
    const isStep = inTurn && isMain(request.source);
    total += Math.min(isStep ? nextMain : firstTotal.time, request.finishedAt ?? firstTotal.time) - sent + SLACK_MS;
    if (isStep) nextMain = sent;
  }
  return total;
}
