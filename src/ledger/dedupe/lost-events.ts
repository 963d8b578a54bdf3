/** A client numbers its events. Where the numbers jump between two batches, a batch was lost on its way. */

import type { BatchEvent } from "../../facts/events.js";
import { groupBy } from "../../util/collections.js";
import { onceEach, SortedIndex } from "../../util/searches.js";

/** The time between two batches. */
export interface Gap {
  readonly from: number;
  readonly to: number;
}

const MOST_PROMPTS_IN_A_ROW = 3;

const endOf = ({ time, durationMs }: BatchEvent): number => time + durationMs;

/** By session id. `batches` are by time. What a session lacks before its first batch or after its last does not show. */
export function gapsOf(batches: readonly BatchEvent[]): Map<string, Gap[]> {
  const byLast = groupBy(batches, ({ last }) => last);
  const endingAt = onceEach((last: number) => new SortedIndex(byLast.get(last) ?? [], endOf));
  const gaps = new Map<string, Gap[]>();
  for (const [id, own] of groupBy(batches, ({ sessionId }) => sessionId)) {
    // A Collector's filter leaves jumps too. It shows inside a batch, or by the kinds that are left.
    if (own.some(({ hasGaps }) => hasGaps) || !own.some(({ hasOthers }) => hasOthers)) continue;
    // Some drop only the prompts, which mostly stand at the edge of a batch.
    const slack = own.some(({ hasPrompt }) => hasPrompt) ? 0 : MOST_PROMPTS_IN_A_ROW;
    const ends = new Set<number>();
    const found = own.flatMap((batch, place): Gap[] => {
      const before = own[place - 1];
      // Two clients can write one session.
      const lasts = Array.from({ length: slack + 1 }, (_, dropped) => batch.sequence - 1 - dropped);
      const goesOn = lasts.some((last) => ends.has(last));
      ends.add(batch.last);
      if (!before || goesOn || batch.sequence <= slack) return [];
      const [from, to] = [Math.min(endOf(before), batch.time), batch.time];
      const isOfNewClient = batch.sequence <= before.last;
      // The same events, batched in another way.
      if (isOfNewClient && from === to) return [];
      // The numbers go on through `/clear` and `/resume`, so another session can have them.
      const since = isOfNewClient ? 0 : from;
      return lasts.some((last) => endingAt(last).between(since, to).length > 0) ? [] : [{ from, to }];
    });
    if (id !== null && found.length > 0) gaps.set(id, found);
  }
  return gaps;
}
