/** Matches a debug log's request lines to the requests that better inputs gave, by source and time. */

import { areOtherModels } from "../../claude/model-id.js";
import { isConversation, kindOfSource, UNKNOWN_SOURCE } from "../../claude/query-source.js";
import type { LogRequest, LogSegment } from "../../facts/log.js";
import { startOf } from "../../profile/profile.js";
import { differ, groupBy, maxBy } from "../../util/collections.js";
import { SortedIndex } from "../../util/searches.js";
import { byEnd, type NewRequest } from "../ledger.js";

/** Two inputs log one moment a few milliseconds apart. */
const CLOCK_SLACK_MS = 50;
/** A request is timed from a little before its line is logged. */
const LEAD_MS = 500;
const SENDING_SLACK_MS = 5000;
/** Outweighs any difference in time. */
const MISMATCH = 1e9;
const MOST_WAITING = 256;
const LONGEST_REQUEST_MS = 120 * SENDING_SLACK_MS;

/** A search for the requests that can match a segment's request lines, in order of their ends. */
export function searchNear(requests: readonly NewRequest[]): (segment: LogSegment) => NewRequest[] {
  const single = requests.filter(({ count }) => count === 1).sort(byEnd);
  const byStart = new SortedIndex(single, startOf);
  const longestMs = single.reduce((most, request) => Math.max(most, (request.endedAt ?? 0) - startOf(request)), 0);
  return ({ start, end, requests: logRequests }) => {
    if (logRequests.length === 0) return [];
    if (start === null || end === null) return single;
    return byStart.between(start - longestMs - SENDING_SLACK_MS, end + LONGEST_REQUEST_MS);
  };
}

/**
 * In order of their ends, each request takes the best of the lines logged before it ended, so none is left out needlessly.
 * `nextStart` is that of the session's next segment.
 */
export function matchLogRequests(
  segment: LogSegment,
  requests: NewRequest[],
  nextStart: number | null = null,
): Map<LogRequest, NewRequest> {
  const known = new Map<LogRequest, NewRequest>();
  if (requests.length === 0) return known;
  const unmatched = new Set(requests);
  const queues = new Map(
    [...groupBy(segment.requests, (logRequest) => kindOfSource(logRequest.source))].map(([kind, all]) => [
      kind,
      { all, next: 0, waiting: [] as LogRequest[] },
    ]),
  );
  const [start, end] = [segment.start ?? 0, segment.end ?? Number.POSITIVE_INFINITY];
  for (const request of unmatched) {
    const queue = queues.get(kindOfSource(request.source));
    const ended = request.endedAt ?? 0;
    if (!queue || ended < start - CLOCK_SLACK_MS) continue;
    if (segment.beginning === "unknown" && request.sentAt !== null && request.sentAt < start - LEAD_MS) continue;
    if (request.sentAt === null ? ended > end + LONGEST_REQUEST_MS : request.sentAt > end + SENDING_SLACK_MS) continue;
    if (nextStart !== null && nextStart > end && (request.sentAt ?? ended) > nextStart - CLOCK_SLACK_MS) continue;
    for (
      let next = queue.all[queue.next];
      next && (next.sentAt ?? 0) <= ended + CLOCK_SLACK_MS;
      next = queue.all[++queue.next]
    )
      queue.waiting.push(next);
    const best = maxBy(queue.waiting.slice(-MOST_WAITING), (logRequest) => -distance(logRequest, request));
    if (!best) continue;
    queue.waiting.splice(queue.waiting.lastIndexOf(best), 1);
    known.set(best, request);
    unmatched.delete(request);
  }
  const bySending = new SortedIndex(segment.requests, ({ firstTryAt, sentAt }) => firstTryAt ?? sentAt ?? 0);
  // Old events name no source, and a log can have another word for a side request. Then the time alone decides.
  for (const request of [...unmatched].filter(({ source, complete }) => complete && !isConversation(source))) {
    const isOfAnyKind = request.source === UNKNOWN_SOURCE;
    const slack = isOfAnyKind ? SENDING_SLACK_MS : LEAD_MS;
    if ((request.sentAt ?? 0) < start - slack || (request.sentAt ?? 0) > end + slack) continue;
    const open = bySending
      .between((request.sentAt ?? 0) - slack, (request.sentAt ?? 0) + slack)
      .filter(
        (logRequest) =>
          !known.has(logRequest) &&
          (isOfAnyKind || !(isConversation(logRequest.source) || areOtherModels(logRequest.model, request.model))),
      );
    const best = maxBy(open, (logRequest) => -distance(logRequest, request));
    if (!best) continue;
    known.set(best, request);
    unmatched.delete(request);
  }
  return known;
}

function distance(logRequest: LogRequest, request: NewRequest): number {
  const sameSource = logRequest.source === request.source || logRequest.source.startsWith(`${request.source}:`);
  const mismatches =
    Number(!sameSource) +
    Number(areOtherModels(logRequest.model, request.model)) +
    Number(differ(logRequest.agentId, request.agentId));
  const gap = (time: number | null): number => Math.abs((time ?? 0) - startOf(request));
  return mismatches * MISMATCH + Math.min(gap(logRequest.sentAt), gap(logRequest.firstTryAt ?? logRequest.sentAt));
}
