/** Divides the lines that several clients wrote to one log among the sessions that other inputs show. */

import { COMPACT, isConversation } from "../../claude/query-source.js";
import type { EngineTotal, LogRequest, LogSegment } from "../../facts/log.js";
import { TURN_END_MS } from "../../facts/log.js";
import { groupBy } from "../../util/collections.js";
import { SortedIndex } from "../../util/searches.js";
import { byEnd, type NewRequest } from "../ledger.js";
import { matchLogRequests } from "./log-requests.js";
import type { SessionBuilder } from "./session-builder.js";
import { sumOfClients } from "./shared-totals.js";
import { endsTurn } from "./timeline.js";

/**
 * One segment for each of the sessions, and one without an id for the rest. Only that one gets a total, since the
 * others have their own. A segment keeps `sharedTotals` where its share of the lines is a guess.
 * `owners` gives the session's key for an agent's or a tool call's id. `earlier` are the totals of the log's other segments.
 */
export function divideShared(
  segment: LogSegment,
  sessions: SessionBuilder[],
  owners: ReadonlyMap<string | null, string>,
  earlier: EngineTotal[],
  requestsNear: (session: SessionBuilder) => NewRequest[],
): LogSegment[] {
  const keys = new Map(
    sessions.flatMap((session) => requestsNear(session).map((request): [NewRequest, string] => [request, session.key])),
  );
  const matched = matchLogRequests(segment, [...keys.keys()].sort(byEnd));
  const ownerOf = (id: string | null): string | null => (id === null ? null : (owners.get(id) ?? null));
  /** Undefined for a side request that nothing places. */
  const sureKey = (logRequest: LogRequest): string | null | undefined => {
    const request = matched.get(logRequest);
    if (request) return keys.get(request);
    return isConversation(logRequest.source) || logRequest.agentId !== null ? ownerOf(logRequest.agentId) : undefined;
  };
  const withEvents = new Set<string | null | undefined>(
    sessions.flatMap(({ key, hasEvents }) => (hasEvents ? key : [])),
  );
  const steps = segment.requests.filter(({ source }) => isConversation(source));
  // Events show all of a session's requests, so one that they lack is another's.
  const open = steps.filter((logRequest) => !withEvents.has(sureKey(logRequest)));
  const bySending = new SortedIndex(open.length > 0 ? open : steps, ({ sentAt }) => sentAt ?? 0);
  const guessedKey = ({ sentAt }: LogRequest): string | null => {
    const nearest = bySending.nearest(sentAt ?? 0);
    return (nearest && sureKey(nearest)) ?? null;
  };
  const keyOf = (logRequest: LogRequest): string | null => {
    const key = sureKey(logRequest);
    return key === undefined ? guessedKey(logRequest) : key;
  };
  const answered = new SortedIndex([...matched.values()], ({ endedAt }) => endedAt ?? 0);
  // No transcript has the request of a `/compact`, so its turn's line can be anyone's.
  const compactions = segment.requests.filter(({ source }) => source === COMPACT && sessions.length > 0);
  const compactedAt = new SortedIndex(
    compactions.map(({ endedAt }) => endedAt ?? 0),
    Number,
  );
  const isKnown = (time: number): boolean =>
    answered.between(time - TURN_END_MS, time).some((request) => endsTurn(request, time)) ||
    Math.abs((compactedAt.nearest(time) ?? Number.POSITIVE_INFINITY) - time) < TURN_END_MS;
  const ticks = groupBy(segment.ticks, ({ agentId }) => ownerOf(agentId));
  const agents = groupBy(segment.agents, ({ id }) => ownerOf(id));
  const toolUseIds = groupBy(segment.toolUseIds, ownerOf);
  const lines = groupBy(segment.sharedTotals ?? [], ({ time }) => isKnown(time ?? 0));
  return [...groupBy(segment.requests, keyOf)].map(([key, requests]) => {
    const unknown = key === null ? lines.get(false) : undefined;
    const total = unknown ? sumOfClients(unknown, earlier.concat(lines.get(true) ?? []), requests) : null;
    const isGuess = (logRequest: LogRequest): boolean => sureKey(logRequest) === undefined && sessions.length > 0;
    return {
      ...segment,
      sessionId: key,
      // Dollars on the wrong session would count twice, once in each one's total.
      requests: requests.map((logRequest) => (isGuess(logRequest) ? { ...logRequest, usage: null } : logRequest)),
      ticks: ticks.get(key) ?? [],
      agents: agents.get(key) ?? [],
      toolUseIds: toolUseIds.get(key) ?? [],
      firstTotal: total,
      lastTotal: total,
      sharedTotals: key === null || requests.some(isGuess) ? [] : null,
    };
  });
}
