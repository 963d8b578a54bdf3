/** Turns a segment's last engine line into a client total for the requests that had ended by then. */

import { isMain } from "../../claude/query-source.js";
import { usageOf } from "../../claude/usage.js";
import { canFollow, type EngineTotal, ROUNDING_USD } from "../../facts/log.js";
import type { CostState } from "../../facts/totals.js";
import type { WarningKey } from "../../facts/warnings.js";
import { firstPlaceWhere, sum } from "../../util/collections.js";
import { lastBefore, lastUpTo, sliceBetween } from "../../util/searches.js";
import type { Balance, JoinedSegment, JoinedSession } from "../join/joined.js";
import { canOpenWith } from "../join/opening-balances.js";
import { byEnd, type JoinedRequest } from "../ledger.js";
import { type ClientTotal, canHold } from "./client-total.js";

const NOTHING: Balance = { costUsd: 0, input: 0, output: 0, apiMs: 0 };

export interface LogTotal {
  total: ClientTotal;
  requests: JoinedRequest[];
  endsAt: number | null;
  /** What was spent up to its first line is lost in an opening balance from outside the inputs. */
  unknownUntil: EngineTotal | null;
  /** Why the total is not sure, if it is not. */
  doubt: WarningKey;
}

/** A total that a segment's own went on from, and when the spending beyond it began. */
interface Base {
  balance: Balance;
  from: number;
  sure: boolean;
}

/** A session's other totals, which are searched for each of its segments. */
interface Earlier {
  lastState(by: number, fits: (state: CostState) => boolean): CostState | undefined;
  /** Of transcripts and logs, by time. Of those of one moment, the one to prefer is last. */
  totals: { balance: Balance; time: number; from: number }[];
  /** The end of the segment before each. */
  ends: Map<JoinedSegment, number | null | undefined>;
}

/**
 * `states` are the totals that transcripts show the session to have had, which are exact where the log's are not.
 * `open` are the session's requests that no such total holds, by time.
 */
export function logTotals(
  segments: JoinedSegment[],
  joined: JoinedSession,
  states: CostState[],
  open: readonly JoinedRequest[],
): LogTotal[] {
  const earlier = earlierOf(joined, states);
  return segments.flatMap((segment) => logTotal(segment, joined, earlier, open) ?? []);
}

function earlierOf({ segments }: JoinedSession, states: CostState[]): Earlier {
  const lastPlaceBy = lastUpTo([...states.keys()], (place) => states[place]?.after ?? 0);
  const totals = [
    ...states.map((state) => ({ balance: balanceOf(state), time: state.after, from: (state.after ?? 0) + 1 })),
    ...segments.flatMap(({ lastTotal, openedAt }) =>
      lastTotal ? { balance: lastTotal, time: lastTotal.time, from: openedAt ?? 0 } : [],
    ),
  ].flatMap(({ time, ...total }) => (time === null ? [] : { ...total, time }));
  return {
    lastState: (by, fits) =>
      lastBefore(states, (lastPlaceBy(by) ?? -1) + 1, (state) => (state.after ?? 0) <= by && fits(state)),
    totals: totals.reverse().sort((a, b) => a.time - b.time),
    ends: new Map(segments.map((segment, place) => [segment, segments[place - 1]?.end])),
  };
}

function logTotal(
  segment: JoinedSegment,
  joined: JoinedSession,
  earlier: Earlier,
  open: readonly JoinedRequest[],
): LogTotal | null {
  const { firstTotal, lastTotal, opening } = segment;
  if (!firstTotal || !lastTotal) return null;
  const known = opening.midRun
    ? baseOfMidRun(segment, firstTotal, joined, earlier)
    : baseOfLaunch(segment, joined, earlier);
  const { balance, from, sure } = known ?? { balance: firstTotal, from: firstTotal.time ?? 0, sure: !opening.midRun };
  const hasEnded = (request: JoinedRequest, index: number, line: EngineTotal): boolean =>
    index < line.requestsBefore && (line.time === null || (request.endedAt ?? 0) <= line.time);
  const own = new Set(segment.joined);
  const requests = [
    ...segment.joined.filter(
      (request, index) => hasEnded(request, index, lastTotal) && (known || !hasEnded(request, index, firstTotal)),
    ),
    // Other inputs, and other parts of the log, can show requests that this does not.
    ...sliceBetween(open, ({ endedAt }) => endedAt ?? 0, from, lastTotal.time ?? 0).filter(
      (request) => !own.has(request),
    ),
  ];
  const costUsd = lastTotal.costUsd - balance.costUsd;
  const reportedUsd = sum(requests, (request) => (request.basis === "reported" ? request.costUsd : 0));
  const total: ClientTotal = {
    costUsd,
    models: [],
    uncached: { input: lastTotal.input - balance.input, output: lastTotal.output - balance.output },
    tolerance: 2 * ROUNDING_USD,
    hidesRequests: opening.midRun,
    sure: sure || (joined.hasEvents && Math.abs(costUsd - reportedUsd) <= 2 * ROUNDING_USD),
  };
  // Only transcripts can list what the total does not hold yet; against the log's own lines, its dollars stand.
  if (!joined.hasTranscript && !joined.hasEvents && !canHold(total, requests)) total.uncached = null;
  const doubt = segment.sharedTotals ? "shared-log" : opening.midRun ? "log-starts-late" : "carried-total:unsure";
  return {
    total,
    requests: withoutUnfinished(requests, total),
    endsAt: segment.end,
    unknownUntil: known ? null : firstTotal,
    doubt,
  };
}

function balanceOf({ costUsd, models, apiMs }: CostState): Balance {
  return { ...usageOf(models), costUsd, apiMs: apiMs ?? 0 };
}

/** Null if it went on from a total that is not in the inputs. */
function baseOfLaunch(segment: JoinedSegment, joined: JoinedSession, earlier: Earlier): Base | null {
  const { opening, openedAt, start } = segment;
  // A log that lacks its launch reaches back to the previous segment.
  const from = openedAt ?? (earlier.ends.get(segment) ?? 0) + 1;
  const recorded = earlier.lastState(start ?? 0, (state) => canOpenWith(balanceOf(state), segment));
  if (recorded) return { balance: balanceOf(recorded), from, sure: true };
  if (typeof opening.from === "object") return { balance: opening.from, from, sure: opening.sure };
  const hasEarlier = (joined.session.requests[0]?.endedAt ?? 0) < (start ?? 0);
  const isDoubtful = opening.from === "unknown" || (segment.resumed && hasEarlier);
  return isDoubtful && !opening.sure ? null : { balance: NOTHING, from, sure: opening.sure };
}

/** The session's latest total that this can have grown from. Without one, it counts whole unless that could count twice. */
function baseOfMidRun(
  segment: JoinedSegment,
  first: EngineTotal,
  joined: JoinedSession,
  { totals }: Earlier,
): Base | null {
  const end = firstPlaceWhere(totals, ({ time }) => time >= (segment.start ?? 0));
  const latest = lastBefore(totals, end, ({ balance }) => canFollow(balance, first));
  if (latest) return { balance: latest.balance, from: latest.from, sure: false };
  return joined.mayHoldOthers ? null : { balance: NOTHING, from: 0, sure: false };
}

/** A subagent's response can be in its transcript while it still streams; the total holds it only once it ends. */
function withoutUnfinished(requests: JoinedRequest[], total: ClientTotal): JoinedRequest[] {
  if (canHold(total, requests)) return requests;
  const lastOfAgents = new Map(
    requests
      .filter((request) => request.inTranscript && !isMain(request.source))
      .sort(byEnd)
      .map((request) => [request.agentId, request]),
  );
  const latestFirst = [...lastOfAgents.values()].sort((a, b) => byEnd(b, a));
  const ranks = new Map(latestFirst.map((request, rank) => [request, rank]));
  const without = (last: JoinedRequest): JoinedRequest[] =>
    requests.filter((request) => (ranks.get(request) ?? Number.POSITIVE_INFINITY) > (ranks.get(last) as number));
  // Each one that goes makes the rest cheaper, so the search can halve.
  const last = latestFirst[firstPlaceWhere(latestFirst, (each) => canHold(total, without(each)))];
  return last ? without(last) : requests;
}
