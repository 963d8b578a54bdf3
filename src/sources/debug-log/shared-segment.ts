import type { LogSegment, SharedTotal } from "../../facts/log.js";
import { concat, earliest, latest } from "../../util/collections.js";

/** One segment in place of those that several clients wrote at once. */
export function sharedSegment(segments: LogSegment[], sharedTotals: SharedTotal[]): LogSegment {
  const all = <T>(of: (segment: LogSegment) => T[]): T[] => concat(segments.map(of));
  const versions = new Set(segments.flatMap(({ version }) => version ?? []));
  const ticks = all((each) => each.ticks);
  return {
    ...(segments[0] as LogSegment),
    ...{ beginning: "launch", sessionId: null, resumed: false, firstTotal: null, lastTotal: null, ticks, sharedTotals },
    version: versions.size === 1 ? ([...versions][0] ?? null) : null,
    start: segments.reduce<number | null>((time, { start }) => earliest(time, start), null),
    end: segments.reduce<number | null>((time, { end }) => latest(time, end), null),
    requests: all((each) => each.requests),
    agents: all((each) => each.agents),
    toolUseIds: all((each) => each.toolUseIds),
    snapshotIds: all((each) => each.snapshotIds),
    showsRequests: segments.some((each) => each.showsRequests),
    showsTicks: ticks.length > 0 || segments.every((each) => each.showsTicks || !each.showsRequests),
    summariesOff: false,
  };
}
