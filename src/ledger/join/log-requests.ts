/** Matches a debug log's request lines to the entries that better inputs gave, by source and time. */

import { areOtherModels } from "../../claude/model-id.js";
import { isConversation, kindOfSource, UNKNOWN_SOURCE } from "../../claude/query-source.js";
import type { LogRequest, LogSegment } from "../../facts/log.js";
import { differ, groupBy, maxBy } from "../../util/collections.js";
import { SortedIndex } from "../../util/searches.js";
import { byEnd, type NewEntry, startOf } from "../ledger.js";

/** Two inputs log one moment a few milliseconds apart. */
const CLOCK_SLACK_MS = 50;
/** A request is timed from a little before its line is logged. */
const LEAD_MS = 500;
const SENDING_SLACK_MS = 5000;
/** Outweighs any difference in time. */
const MISMATCH = 1e9;
const MOST_WAITING = 256;
const LONGEST_REQUEST_MS = 120 * SENDING_SLACK_MS;

/** A search for the entries that can be of a segment's requests, in order of their ends. */
export function searchNear(entries: readonly NewEntry[]): (segment: LogSegment) => NewEntry[] {
  const single = entries.filter(({ requests }) => requests === 1).sort(byEnd);
  const byStart = new SortedIndex(single, startOf);
  const longestMs = single.reduce((most, entry) => Math.max(most, (entry.endedAt ?? 0) - startOf(entry)), 0);
  return ({ start, end, requests }) => {
    if (requests.length === 0) return [];
    if (start === null || end === null) return single;
    return byStart.between(start - longestMs - SENDING_SLACK_MS, end + LONGEST_REQUEST_MS);
  };
}

/**
 * In order of their ends, each entry takes the best of the requests sent before, so none is left out needlessly.
 * `nextStart` is that of the session's next segment.
 */
export function matchLogRequests(
  segment: LogSegment,
  entries: NewEntry[],
  nextStart: number | null = null,
): Map<LogRequest, NewEntry> {
  const known = new Map<LogRequest, NewEntry>();
  if (entries.length === 0) return known;
  const unmatched = new Set(entries);
  const queues = new Map(
    [...groupBy(segment.requests, (request) => kindOfSource(request.source))].map(([kind, all]) => [
      kind,
      { all, next: 0, waiting: [] as LogRequest[] },
    ]),
  );
  const [start, end] = [segment.start ?? 0, segment.end ?? Number.POSITIVE_INFINITY];
  for (const entry of unmatched) {
    const queue = queues.get(kindOfSource(entry.source));
    const ended = entry.endedAt ?? 0;
    if (!queue || ended < start - CLOCK_SLACK_MS) continue;
    if (segment.beginning === "unknown" && entry.sentAt !== null && entry.sentAt < start - LEAD_MS) continue;
    if (entry.sentAt === null ? ended > end + LONGEST_REQUEST_MS : entry.sentAt > end + SENDING_SLACK_MS) continue;
    if (nextStart !== null && nextStart > end && (entry.sentAt ?? ended) > nextStart - CLOCK_SLACK_MS) continue;
    for (
      let next = queue.all[queue.next];
      next && (next.sentAt ?? 0) <= ended + CLOCK_SLACK_MS;
      next = queue.all[++queue.next]
    )
      queue.waiting.push(next);
    const best = maxBy(queue.waiting.slice(-MOST_WAITING), (request) => -distance(request, entry));
    if (!best) continue;
    queue.waiting.splice(queue.waiting.lastIndexOf(best), 1);
    known.set(best, entry);
    unmatched.delete(entry);
  }
  const bySending = new SortedIndex(segment.requests, ({ firstTryAt, sentAt }) => firstTryAt ?? sentAt ?? 0);
  // Old events name no source, and a log can have another word for a side request. Then the time alone decides.
  for (const entry of [...unmatched].filter(({ source, complete }) => complete && !isConversation(source))) {
    const isOfAnyKind = entry.source === UNKNOWN_SOURCE;
    const slack = isOfAnyKind ? SENDING_SLACK_MS : LEAD_MS;
    if ((entry.sentAt ?? 0) < start - slack || (entry.sentAt ?? 0) > end + slack) continue;
    const open = bySending
      .between((entry.sentAt ?? 0) - slack, (entry.sentAt ?? 0) + slack)
      .filter(
        (request) =>
          !known.has(request) &&
          (isOfAnyKind || !(isConversation(request.source) || areOtherModels(request.model, entry.model))),
      );
    const best = maxBy(open, (request) => -distance(request, entry));
    if (!best) continue;
    known.set(best, entry);
    unmatched.delete(entry);
  }
  return known;
}

function distance(request: LogRequest, entry: NewEntry): number {
  const sameSource = request.source === entry.source || request.source.startsWith(`${entry.source}:`);
  const mismatches =
    Number(!sameSource) +
    Number(areOtherModels(request.model, entry.model)) +
    Number(differ(request.agentId, entry.agentId));
  const gap = (time: number | null): number => Math.abs((time ?? 0) - startOf(entry));
  return mismatches * MISMATCH + Math.min(gap(request.sentAt), gap(request.firstTryAt ?? request.sentAt));
}
