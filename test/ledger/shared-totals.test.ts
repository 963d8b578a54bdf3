/** What the running totals of several clients in one log add up to. */
import { expect, test } from "vitest";
import { sumOfClients } from "../../src/ledger/join/shared-totals.js";

/** Each turn of a client waits 1 s for the API, unless `apiMs` says otherwise. */
const line = (second, turn, costUsd, more = {}) => ({
  ...{ time: second * 1000, turn, costUsd, input: costUsd * 500_000, output: 0, apiMs: turn * 1000 },
  ...{ requestsBefore: 0, since: 0, followsReset: false, ...more },
});
const AFTER_CLEAR = { followsReset: true, apiMs: 1000 };
const usdOf = (lines, sentAt = lines.map(({ time }) => time - 1000)) =>
  sumOfClients(
    lines,
    [],
    sentAt.map((time) => ({ sentAt: time })),
  )?.costUsd;

test.each([
  ["two first turns", [line(10, 1, 1), line(20, 1, 2)], 1 + 2],
  ["a second turn", [line(10, 1, 1), line(20, 2, 3)], 3],
  ["a second turn of one of two", [line(10, 1, 1), line(11, 1, 2), line(20, 2, 3)], 1 + 3],
  ["a turn after `/clear`", [line(10, 1, 2), line(20, 2, 0.5, AFTER_CLEAR)], 2 + 0.5],
  ["a turn after `/resume` of the first", [line(10, 1, 2), line(20, 2, 3, { followsReset: true })], 3],
  ["a client whose first turn is lost", [line(10, 2, 2), line(20, 3, 3)], 3 - 2],
  ["one line of such a client", [line(10, 2, 2)], undefined],
])("%s", (_case, lines, usd) => {
  expect(usdOf(lines)).toBe(usd);
});

test("a later request does not explain a first turn's wait for the API", () => {
  const lines = [line(10, 1, 2, { apiMs: 5000 }), line(90, 2, 3, { apiMs: 6000 })];
  expect([usdOf(lines, [5000, 89_000]), usdOf(lines, [9000, 89_000])]).toEqual([3, 3 - 2]);
});
