/** Divides a session among the client totals that cover it: `cost-state` first, then headless results, then the log. */

import { UNATTRIBUTED } from "../../claude/query-source.js";
import { TURN_END_MS } from "../../facts/log.js";
import type { HeadlessResult } from "../../facts/totals.js";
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

/** The requests that one client total holds, or those that none does. */
export interface Span<E extends JoinedRequest = JoinedRequest> {
  requests: readonly E[];
  total: ClientTotal | null;
  /** For a remainder that has no requests to take its time from. */
  endsAt: number | null;
  /** Its total holds a parent session's spend, which could not be taken out. */
  inherits: boolean;
}

/** All that a session takes from the rest of its family: the totals that its own go on from. */
export interface Inherited extends InheritedStates {
  result: HeadlessResult | null;
  /** Its parents' requests up to the fork that `state` does not hold. */
  beyondState: JoinedRequest[];
}

interface Division {
  spans: Span[];
  warnings: WarningKey[];
}

/** `exported` are the requests of no span: an export reconciled them, and they bring their coverage along. */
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

/** The session's requests that are in none of its groups, which do not overlap. Mostly there are none. */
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
  const openedAfter = firstAbove(joined.segments, ({ openedAt }) => openedAt ?? 0);
  const startedBy = lastUpTo(joined.segments, ({ start }) => start ?? 0);
  let next = 0;
  let postponed: { requests: JoinedRequest[]; total: ClientTotal } | null = null;
  for (const [index, launch] of launches.entries()) {
    const { after } = launch.state;
    // A log can show a later launch that the transcript does not have yet.
    const later = after === null ? undefined : openedAfter(after);
    const before = earliest(launch.state.before, later?.openedAt ?? null);
    const from = next;
    while (next < requests.length && (before === null || (requests[next]?.endedAt ?? 0) < before)) next++;
    const own: JoinedRequest[] = [...(postponed?.requests ?? []), ...requests.slice(from, next)];
    const total: ClientTotal = postponed ? addTotals(postponed.total, launch.total) : launch.total;
    postponed = null;
    // With room for requests that a parent is charged for, it went on from a total of the parent's that is lost.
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
    // A launch that was killed wrote no total, and the next one went on from the total before it.
    const loggedStart = startedBy(after ?? 0)?.openedAt ?? null;
    const sinceThen = own.filter((request) => (request.endedAt ?? 0) >= (latest(launch.notBefore, loggedStart) ?? 0));
    if (sinceThen.length > 0 && canHold(total, sinceThen)) addSpan(sinceThen);
    // A response that still streamed at the exit is in the next total.
    else if (index < launches.length - 1) postponed = { requests: own, total };
    else warnings.push("total-too-low");
  }
  return { spans, warnings };
}

function lacksEarlierTotal({ responses, lacksStart, segments }: JoinedSession): boolean {
  // The log may count the lost launches a second time.
  if (lacksStart && segments.length > 0) return true;
  // Copied responses beside the session's own: a fork whose parent was not read.
  return (
    responses.some(({ copied, sidechain }) => copied && !sidechain) && responses.some(({ sentAt }) => sentAt !== null)
  );
}

/** Of the segments that no `cost-state` covers. */
function logTotalsOf(joined: JoinedSession, { state, parentState }: Inherited, launches: Span[]): LogTotal[] {
  if (joined.segments.length === 0) return [];
  const states = [state ?? parentState, ...joined.costStates].filter((each) => each !== null);
  const covered = new Set(concat(launches.map((span) => span.requests)));
  const isOpen = (request: JoinedRequest): boolean => !covered.has(request);
  const open = joined.session.requests.filter(isOpen);
  // A scrap of a log, with no request of its own, can lie inside a launch that a `cost-state` covers.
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

/** Results that hold less than the log does are of only some of its runs. */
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
    // With no request to stand for it, the unknown part needs a request of its own, or the total would pass for whole.
    if (unknownUntil && (!first || (first.endedAt ?? 0) > (unknownUntil.time ?? 0)))
      unknown.push({ ...newRequest(UNATTRIBUTED, unknownUntil.time), count: null });
    if (canHold(total, requests)) {
      spans.push({ requests, total, endsAt, inherits: false });
      for (const request of requests) held.add(request);
    } else warnings.push("total-too-low");
  }
  return { spans, warnings, unknown };
}
