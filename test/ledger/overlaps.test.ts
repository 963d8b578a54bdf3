/** Which requests count when a session reached a collector several times. */
import fc from "fast-check";
import { expect, test } from "vitest";
import { withoutOverlaps } from "../../src/ledger/dedupe/overlaps.js";

const SECOND = 1000;
/** Its requests end at these tens of seconds. A kind is `priced`, `unpriced` or `remainder`. */
const sender = fc.record({
  ends: fc.uniqueArray(fc.integer({ min: 1, max: 12 }), { minLength: 1, maxLength: 4 }),
  kinds: fc.array(fc.constantFrom("priced", "priced", "unpriced", "remainder"), { minLength: 4, maxLength: 4 }),
  hasIds: fc.boolean(),
  /** It says that it goes on for longer than the requests that arrived. */
  isCut: fc.boolean(),
});

/** The first sender is the client itself, and the others are exports in the order in which they were made. */
function batchOf({ ends, kinds, hasIds, isCut }, place) {
  const times = ends.map((end) => end * 10 * SECOND);
  const [from, last] = [Math.min(...times) - 2 * SECOND, Math.max(...times)];
  const events = times.map((time, index) => ({
    ...{ name: "api_request", sessionId: "s", time, durationMs: 2 * SECOND, requestId: hasIds ? `req_${time}` : null },
    costUsd: kinds[index] === "unpriced" ? null : 1,
    exported: place > 0 && {
      ...{ batch: `${9 - place}`, exportedAt: place, anchor: null, from, to: isCut ? 1e9 : last + SECOND },
      ...{ spanStart: time, requests: kinds[index] === "remainder" ? null : 1 },
    },
  }));
  const priced = times.filter((_, index) => place === 0 || kinds[index] === "priced").length;
  const covers = ({ time, requestId }) =>
    place === 0 && hasIds && requestId !== null ? times.includes(time) : from <= time && time <= last;
  // More priced requests, then the client's own, then more requests, then the later.
  return { events, covers, fullness: priced * 1000 + (place === 0 ? 100 : 0) + times.length * 10 + place };
}

test("property: a request counts unless a fuller batch covers it", () => {
  fc.assert(
    fc.property(fc.array(sender, { minLength: 2, maxLength: 7 }), (senders) => {
      const batches = senders.map(batchOf);
      const counted = batches.flatMap(({ events, fullness }) =>
        events.filter((event) => !batches.some((other) => other.fullness > fullness && other.covers(event))),
      );
      expect(withoutOverlaps(batches.flatMap(({ events }) => events))).toEqual(counted);
    }),
    { numRuns: 500 },
  );
});
