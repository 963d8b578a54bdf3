import type { Input } from "../../facts/input.js";
import type { LogSegment } from "../../facts/log.js";
import { compareText, groupBy } from "../../util/collections.js";

/** Each segment once, by time. The files of one log have been read as one, so repeats are equal. */
export function distinctSegments(inputs: readonly Input[]): LogSegment[] {
  const all = new Set(inputs.flatMap(({ facts }) => (facts.kind === "debug-log" ? facts.segments : [])));
  return [...groupBy(all, ({ start }) => start).values()]
    .flatMap((alike) =>
      alike.length === 1 ? alike : [...new Map(alike.map((each) => [JSON.stringify(each), each])).values()],
    )
    .sort(
      (a, b) => (a.start ?? 0) - (b.start ?? 0) || (b.end ?? 0) - (a.end ?? 0) || compareText(b.sessionId, a.sessionId),
    );
}
