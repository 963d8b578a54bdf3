/** Removes the repeats among debug logs: a file given twice, an earlier copy of it, or its tail. */

import type { Input } from "../../facts/input.js";
import type { LogSegment } from "../../facts/log.js";
import { compareText, differ, groupBy } from "../../util/collections.js";

/** Shorter than the time between two summaries, so that none can be lost between two parts that are joined. */
const LONGEST_SEAM_MS = 20_000;

/** Copies of the segments, by time. */
export function distinctSegments(inputs: readonly Input[]): LogSegment[] {
  const all = inputs.flatMap(({ facts }) =>
    facts.kind === "debug-log" ? facts.segments.map((segment) => ({ ...segment })) : [],
  );
  all.sort(
    (a, b) =>
      (a.start ?? 0) - (b.start ?? 0) ||
      (b.end ?? 0) - (a.end ?? 0) ||
      b.requests.length - a.requests.length ||
      compareText(b.sessionId, a.sessionId),
  );
  const distinct: LogSegment[] = [];
  let overlapping: LogSegment[] = [];
  for (const segment of all.filter((each) => each.start !== null)) {
    overlapping = overlapping.filter((earlier) => (earlier.end ?? 0) + LONGEST_SEAM_MS >= (segment.start ?? 0));
    const earlier = overlapping.find((each) =>
      (each.end ?? 0) >= (segment.start ?? 0) ? isSameRun(each, segment) : isSameLaunch(each, segment),
    );
    if (earlier) extend(earlier, segment);
    else {
      distinct.push(segment);
      overlapping.push(segment);
    }
  }
  // The oldest logs have no times; only their whole content tells them apart.
  const undated = groupBy(
    all.filter((segment) => segment.start === null),
    (segment) => JSON.stringify(segment),
  );
  return [...[...undated.values()].map(([segment]) => segment as LogSegment), ...distinct];
}

function isSameRun(earlier: LogSegment, later: LogSegment): boolean {
  if (differ(earlier.sessionId, later.sessionId)) return false;
  const [tool] = later.toolUseIds;
  const laterEndsInside = (later.end ?? 0) <= (earlier.end ?? 0);
  if (tool && laterEndsInside && earlier.toolUseIds.length > 0) return earlier.toolUseIds.includes(tool);
  const [first] = later.requests;
  if (!first)
    return (
      earlier.start === later.start || (later.lastTotal !== null && earlier.lastTotal?.time === later.lastTotal.time)
    );
  if (later.beginning !== "unknown" && earlier.start !== later.start) return false;
  return earlier.requests.some((request) => request.sentAt === first.sentAt && request.source === first.source);
}

/** Whether `later`, which begins mid-run, goes on from `earlier`, as the parts of a rotated log do. */
export function isSameLaunch(earlier: LogSegment, later: LogSegment): boolean {
  const [before, after] = [earlier.lastTotal, later.firstTotal];
  if (
    later.beginning !== "unknown" ||
    (earlier.end ?? 0) > (later.start ?? 0) ||
    differ(earlier.sessionId, later.sessionId)
  )
    return false;
  if (before && after && (after.turn <= before.turn || after.costUsd < before.costUsd)) return false;
  const sharesAgent = later.agents.some(({ id }) => earlier.agents.some((agent) => agent.id === id));
  return (
    sharesAgent ||
    (before !== null &&
      after !== null &&
      (after.turn === before.turn + 1 || (later.sessionId !== null && later.sessionId === earlier.sessionId)))
  );
}

/** Adds what `later` holds beyond the end of `segment`. */
function extend(segment: LogSegment, later: LogSegment): void {
  segment.sessionId ??= later.sessionId;
  const end = segment.end ?? 0;
  if ((later.end ?? 0) <= end) return;
  const newRequests = later.requests.filter(({ sentAt }) => (sentAt ?? 0) > end);
  const shift = segment.requests.length - (later.requests.length - newRequests.length);
  const moved = later.lastTotal && { ...later.lastTotal, requestsBefore: later.lastTotal.requestsBefore + shift };
  segment.requests = [...segment.requests, ...newRequests];
  segment.ticks = [...segment.ticks, ...later.ticks.filter(({ time }) => (time ?? 0) > end)];
  segment.agents = [
    ...segment.agents.filter(({ id }) => !later.agents.some((agent) => agent.id === id)),
    ...later.agents,
  ];
  segment.toolUseIds = [...segment.toolUseIds, ...later.toolUseIds];
  segment.firstTotal ??= moved;
  segment.lastTotal = moved ?? segment.lastTotal;
  segment.end = later.end;
}
