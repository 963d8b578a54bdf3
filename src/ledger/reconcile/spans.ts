/**
 * Divides a session's requests into spans: one for each client total, and one for the requests that no total covers.
 * Totals come from `cost-state` records, or else from headless results. The debug log's cover what is left.
 *
 * Example: a launch makes requests of $1 and $2, and exits with a total of $3.50. Its resume makes one of $4, and is
 * killed before it writes a total. The spans are [$1, $2] with the total $3.50, and [$4] with none.
 */

import { UNATTRIBUTED } from "../../claude/query-source.js";
import { ROUNDING_USD, TURN_END_MS } from "../../facts/log.js";
import type { CostState, HeadlessResult } from "../../facts/totals.js";
import type { WarningKey } from "../../facts/warnings.js";
import { startOf } from "../../profile/profile.js";
import { concat, earliest, latest, sum } from "../../util/collections.js";
import { firstAbove, lastUpTo } from "../../util/searches.js";
import type { JoinedSegment, JoinedSession } from "../join/joined.js";
import { type JoinedRequest, newRequest, type ReconciledRequest } from "../ledger.js";
import { addTotals, type ClientTotal, canHold } from "./client-total.js";
import { type InheritedStates, launchesOf } from "./cost-states.js";
import { type HeadlessTotal, headlessTotal } from "./headless-totals.js";
import { type LogTotal, logTotals } from "./log-totals.js";

/** A client total with the requests that it includes. `total` is null for the requests that no total covers. */
export interface Span<E extends JoinedRequest = JoinedRequest> {
  requests: readonly E[];
  total: ClientTotal | null;
  /** When the total was written. It dates the remainder if the span has no requests. */
  endsAt: number | null;
  /** The total also includes an unknown amount that was spent before a fork or a resume. */
  inherits: boolean;
}

/** The totals of other sessions that a fork's own totals started from. */
export interface Inherited extends InheritedStates {
  result: HeadlessResult | null;
  /** The requests that the fork copied from its parents, and that were made after `state` was written. */
  beyondState: JoinedRequest[];
}

interface Division {
  spans: Span[];
  warnings: WarningKey[];
}

/** `exported` came from `ccunseen export`, which has reconciled them already. They keep that export's coverage. */
export function spansOf(joined: JoinedSession, inherited: Inherited): Division & { exported: ReconciledRequest[] } {
  const isExported = (request: JoinedRequest): request is ReconciledRequest =>
    request.coverage !== null && !request.inTranscript;
  const open = joined.session.requests.filter((request) => !isExported(request));
  const launches = divideByLaunch(joined, open, inherited);
  const fromLog = logTotalsOf(joined, inherited, launches.spans);
  const headless = divideByResults(
    launches.spans.length > 0 ? null : headlessTotal(joined, inherited.result),
    open,
    fromLog,
  );
  const log = divideByLog(headless.spans.length > 0 ? [] : fromLog, joined);

  const spans = [...launches.spans, ...headless.spans, ...log.spans];
  const rest = leftBy(spans, joined);
  const uncovered = [...log.unknown, ...rest.filter((request) => !isExported(request))];
  if (uncovered.length > 0) spans.push({ requests: uncovered, total: null, endsAt: null, inherits: false });
  return {
    spans,
    exported: rest.filter(isExported),
    warnings: [...launches.warnings, ...headless.warnings, ...log.warnings],
  };
}

type Group = { requests: readonly JoinedRequest[] };

function outside(groups: readonly Group[], requests: readonly JoinedRequest[]): readonly JoinedRequest[] {
  if (groups.length === 0) return requests;
  const inside = new Set(concat(groups.map((group) => group.requests)));
  return requests.filter((request) => !inside.has(request));
}

/** The requests that are in no group. Groups do not overlap, so a count shows the usual case, in which none is left. */
function leftBy(groups: readonly Group[], { session: { requests } }: JoinedSession): readonly JoinedRequest[] {
  return sum(groups, (group) => group.requests.length) === requests.length ? [] : outside(groups, requests);
}

function divideByLaunch(
  joined: JoinedSession,
  requests: JoinedRequest[],
  { state: inherited, beyondState }: Inherited,
): Division {
  const { spans, warnings }: Division = { spans: [], warnings: [] };
  const launches = launchesOf(joined.costStates, inherited);
  const nextLaunchAt = searchNextLaunch(joined.segments);
  const startedBy = lastUpTo(joined.segments, ({ start }) => start ?? 0);
  let next = 0;
  let postponed: { requests: JoinedRequest[]; total: ClientTotal } | null = null;
  for (const [index, launch] of launches.entries()) {
    const { after } = launch.state;
    // The launch ends where the next begins. The log may show a next launch that the transcript does not have yet.
    const before = earliest(launch.state.before, nextLaunchAt(launch.state));
    const from = next;
    while (next < requests.length && (before === null || (requests[next]?.endedAt ?? 0) < before)) next++;
    const own: JoinedRequest[] = [...(postponed?.requests ?? []), ...requests.slice(from, next)];
    const total: ClientTotal = postponed ? addTotals(postponed.total, launch.total) : launch.total;
    postponed = null;
    // A fork copied $3 of its parent's replies, spent $1 and wrote a total of $4. If the parent's total is lost, the
    // $3 cannot be subtracted and would count twice. So a total that is large enough to include them is not used.
    if (index === 0 && beyondState.length > 0 && canHold(total, [...own, ...beyondState])) {
      warnings.push("inherited-total:set-aside");
      continue;
    }
    const inherits = index === 0 && inherited === null && lacksEarlierTotal(joined);
    const addSpan = (held: JoinedRequest[]): void => {
      spans.push({ requests: held, total: { ...total, sure: total.sure && !inherits }, endsAt: after, inherits });
      if (inherits) warnings.push("inherited-total");
    };
    if (canHold(total, own)) {
      addSpan(own);
      continue;
    }
    // The total is too low for these requests. Some may be of a killed launch, whose dollars no total includes: after
    // a total of $3, a killed launch of $2 and a launch of $1, the total is $4. So try the last launch's alone.
    const loggedStart = startedBy(after ?? 0)?.openedAt ?? null;
    const sinceThen = own.filter((request) => (request.endedAt ?? 0) >= (latest(launch.notBefore, loggedStart) ?? 0));
    if (sinceThen.length > 0 && canHold(total, sinceThen)) addSpan(sinceThen);
    // Or a response was still streaming at the exit, and only the next total includes it. So try both as one span.
    else if (index < launches.length - 1) postponed = { requests: own, total };
    else warnings.push("total-too-low");
  }
  return { spans, warnings };
}

/** A search for the time at which the log shows a launch after that of a `cost-state`. */
function searchNextLaunch(segments: readonly JoinedSegment[]): (state: CostState) => number | null {
  const openedAfter = firstAbove(segments, ({ openedAt }) => openedAt ?? 0);
  const startedAfter = firstAbove(segments, ({ start }) => start ?? 0);
  return ({ after, costUsd }) => {
    if (after === null) return null;
    // A log may have lost the launch's first lines. But a total of $5 cannot be of a launch that exited at $3.
    const next = startedAfter(after);
    const isHigher = next?.openedAt === null && (next.lastTotal?.costUsd ?? 0) > costUsd + 2 * ROUNDING_USD;
    return earliest(openedAfter(after)?.openedAt ?? null, isHigher ? next.start : null);
  };
}

/** Whether the session's first `cost-state` started from an earlier total that is not in the inputs. */
function lacksEarlierTotal({ responses, lacksStart, segments }: JoinedSession): boolean {
  // The transcript has lost its first launches. Their dollars are in this total, and the log may count them again.
  if (lacksStart && segments.length > 0) return true;
  // It has both copied responses and its own, so it is a fork whose parent was not read.
  return (
    responses.some(({ copied, sidechain }) => copied && !sidechain) && responses.some(({ sentAt }) => sentAt !== null)
  );
}

/** The totals of the log segments that no `cost-state` covers. */
function logTotalsOf(joined: JoinedSession, { state, parentState }: Inherited, launches: Span[]): LogTotal[] {
  if (joined.segments.length === 0) return [];
  const states = [state ?? parentState, ...joined.costStates].filter((each) => each !== null);
  const covered = new Set(concat(launches.map((span) => span.requests)));
  const isOpen = (request: JoinedRequest): boolean => !covered.has(request);
  const open = joined.session.requests.filter(isOpen);
  // A piece of a log may have an engine line but no request. Only its time shows that a `cost-state` covers it.
  const begunBy = lastUpTo(launches, ({ requests }) => requests[0]?.endedAt ?? 0);
  const isInside = ({ end }: JoinedSegment): boolean => {
    const launch = begunBy(end ?? 0);
    return launch !== undefined && (end ?? 0) <= (launch.endsAt ?? 0) + TURN_END_MS;
  };
  const segments = joined.segments.filter(
    (segment) =>
      segment.joined.every(isOpen) &&
      (segment.showsRequests || launches.length === 0) &&
      !(segment.opening.midRun && isInside(segment)),
  );
  return logTotals(segments, joined, states, open);
}

/** If the results say $1 and the log says $3, the results are of only some runs, and the log's totals are used. */
function divideByResults(
  headless: HeadlessTotal | "resumed" | null,
  open: JoinedRequest[],
  fromLog: LogTotal[],
): Division {
  if (headless === "resumed") return { spans: [], warnings: ["inherited-total:resumed"] };
  if (!headless || headless.total.costUsd < sum(fromLog, ({ total }) => total.costUsd - total.tolerance))
    return { spans: [], warnings: [] };
  const { total, until, inherits } = headless;
  const requests = open.filter((request) => until === null || startOf(request) <= until);
  const warnings: WarningKey[] = inherits ? ["inherited-total"] : [];
  return canHold(total, requests)
    ? { spans: [{ requests, total, endsAt: until, inherits }], warnings }
    : { spans: [], warnings: [...warnings, "total-too-low"] };
}

function divideByLog(totals: LogTotal[], { session }: JoinedSession): Division & { unknown: JoinedRequest[] } {
  const { spans, warnings }: Division = { spans: [], warnings: [] };
  const unknown: JoinedRequest[] = [];
  const held = new Set<JoinedRequest>();
  const [first] = session.requests;
  for (const { total, endsAt, unknownUntil, doubt, ...claimed } of totals) {
    const requests = claimed.requests.filter((request) => !held.has(request));
    if (!total.sure) warnings.push(doubt);
    if (unknownUntil) warnings.push("carried-total");
    // The first turn's cost is unknown. If no request shows that turn, add a row without a cost, to make the sum a floor.
    if (unknownUntil && (!first || (first.endedAt ?? 0) > (unknownUntil.time ?? 0)))
      unknown.push({ ...newRequest(UNATTRIBUTED, unknownUntil.time), count: null });
    if (canHold(total, requests)) {
      spans.push({ requests, total, endsAt, inherits: false });
      for (const request of requests) held.add(request);
    } else warnings.push("total-too-low");
  }
  return { spans, warnings, unknown };
}
