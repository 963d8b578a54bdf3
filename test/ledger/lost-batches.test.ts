/** Which jumps in the events' numbers show a lost batch. A session with one has a floor for its cost. */
import { expect, test } from "vitest";
import { gapsOf } from "../../src/ledger/dedupe/lost-events.js";

/** Its events have the numbers from `sequence` to `last`, and came within 5 ms. */
const batch = (time, sequence, last, more = {}) => ({
  ...{ name: "batch", sessionId: "s", time, durationMs: 5, sequence, last },
  ...{ hasGaps: false, hasPrompt: true, hasOthers: true, ...more },
});
const NO_PROMPT = { hasPrompt: false };
const OF_OTHER = { sessionId: "other" };
const LOST = [{ from: 105, to: 200 }];

test.each([
  ["go on", [batch(100, 0, 9), batch(200, 10, 19)], undefined],
  ["skip one", [batch(100, 0, 9), batch(200, 11, 19)], LOST],
  ["skip three, where prompts are dropped", [batch(100, 0, 9, NO_PROMPT), batch(200, 13, 19, NO_PROMPT)], undefined],
  ["skip four, where prompts are dropped", [batch(100, 0, 9, NO_PROMPT), batch(200, 14, 19, NO_PROMPT)], LOST],
  ["skip inside a batch too", [batch(100, 0, 9, { hasGaps: true }), batch(200, 15, 19)], undefined],
  [
    "skip, and only the kinds that we keep are left",
    [batch(100, 0, 9, { hasOthers: false }), batch(200, 15, 19, { hasOthers: false })],
    undefined,
  ],
  ["start again at 0", [batch(100, 0, 9), batch(200, 0, 4)], undefined],
  ["start again at 5", [batch(100, 0, 9), batch(200, 5, 19)], LOST],
  ["repeat at the same time", [batch(100, 0, 9), batch(102, 5, 9)], undefined],
  ["skip at the same time", [batch(100, 0, 9), batch(102, 15, 19)], [{ from: 102, to: 102 }]],
  ["are of two clients in turn", [batch(100, 0, 9), batch(150, 0, 3), batch(200, 10, 19)], undefined],
  ["skip those of another session", [batch(100, 0, 9), batch(150, 10, 14, OF_OTHER), batch(200, 15, 19)], undefined],
  ["skip those of an earlier session", [batch(50, 10, 14, OF_OTHER), batch(100, 0, 9), batch(200, 15, 19)], LOST],
  [
    "start again after those of an earlier session",
    [batch(50, 0, 4, OF_OTHER), batch(100, 0, 9), batch(200, 5, 19)],
    undefined,
  ],
])("numbers that %s", (_case, batches, gaps) => {
  expect(gapsOf(batches).get("s")).toEqual(gaps);
});
