/** Who pays for a reply that several files hold, or that only a copy still holds. */
import { describe, expect, test } from "vitest";
import { assistant, at, debugLog, entry, jsonl, OTHER_SESSION, SESSION, T0 } from "../support/builders.js";
import { calls, costsOf, inSession, names, outcomeOf, reply, runs, SUGGESTION, sends, total } from "./inputs.js";

const [PARENT, FORK] = [SESSION, OTHER_SESSION];
const copy = (record) => ({ ...record, forkedFrom: { sessionId: PARENT } });
/** A line with a time, which dates a total beside it. */
const noted = (second) => entry("system", second, { subtype: "turn_duration" });

describe("a fork has copies of replies of $1 and $2, and one of its own of $4", () => {
  const [first, second, own] = [reply(10, 1), reply(20, 2), reply(100, 4)];
  const fork = (...more) => inSession(FORK, copy(first), copy(second), own, ...more);

  test.each([
    ["has lost its start", [second], 3],
    ["has lost its end", [first], 3],
    ["was closed before the first, and has lost its end", [noted(5), total(0), first], 3],
    ["was closed between the two, so that the second may be another fork's", [first, total(1)], 1],
    ["was closed after the second, which it has lost", [first, noted(30), total(3)], 3],
  ])("and its parent %s", async (_case, parent, usd) => {
    expect(await costsOf({ parent: jsonl(parent), fork: fork() })).toEqual({ [PARENT]: usd, [FORK]: 7 - usd });
  });

  test.each([
    ["ran at that time", 15, 25, 3],
    ["had ended", 12, 15, 1],
    ["began later", 25, 30, 1],
  ])("and its closed parent has a log of a launch that %s", async (_case, from, to, usd) => {
    const log = debugLog(names(from), sends(from, SUGGESTION), sends(to, SUGGESTION)).replaceAll(at(0), at(from));
    const costs = await costsOf({ parent: jsonl(first, total(1)), fork: fork(), log });
    expect(costs).toEqual({ [PARENT]: usd, [FORK]: 7 - usd });
  });

  test.each([
    ["was written after them", [noted(30), total(3)], { [PARENT]: 3, [FORK]: 4 }],
    ["is of another start time", [noted(30), total(3, { startTime: T0 + 1 })], { [PARENT]: 3, [FORK]: 7 }],
    ["is above the fork's, and so goes on from it", [noted(300), total(9)], { [PARENT]: 9 - 7, [FORK]: 7 }],
  ])("and its parent has only a total that %s", async (_case, parent, costs) => {
    expect(await costsOf({ parent: jsonl(parent), fork: fork(total(7)) })).toEqual(costs);
  });
});

describe("a fork that does not mark its copies has the only one of a reply", () => {
  const call = reply(10, 1, calls("t"));
  const files = { parent: jsonl(call), fork: inSession(FORK, call, reply(20, 2), reply(100, 4)) };
  const log = (end) => debugLog(sends(9), runs(11, "t"), names(12), sends(end, SUGGESTION));

  test("the parent pays if its log goes on past that reply", async () => {
    expect(await costsOf({ ...files, log: log(25) })).toEqual({ [PARENT]: 3, [FORK]: 4 });
  });

  test("the fork pays if the log ends before it", async () => {
    expect(await costsOf({ ...files, log: log(15) })).toEqual({ [PARENT]: 1, [FORK]: 6 });
  });
});

test("a copy that lacks a reply's tool call does not hide the subagent that it launched", async () => {
  const launch = reply(10, 1, calls("t", "Agent"));
  const [cut, whole] = [jsonl(reply(10, 1), total(3)), jsonl(launch, total(3))];
  for (const files of [
    { a: cut, b: whole },
    { a: whole, b: cut },
  ])
    expect((await outcomeOf(files)).warnings).toContain("transcripts-missing");
});

test("a transcript that was split just before a total counts the killed launch after it on top", async () => {
  const parts = [[reply(10, 1)], [total(1.5), noted(100), reply(110, 0.25)]];
  const files = Object.fromEntries(parts.map((part, place) => [`part${place}`, jsonl(part)]));
  expect((await outcomeOf(files)).costUsd).toBe(1.5 + 0.25);
});

test("a transcript that was split just after a total does so too", async () => {
  const files = { a: jsonl(reply(10, 1), total(1.5)), b: jsonl(noted(100), reply(110, 0.25)) };
  expect((await outcomeOf(files)).costUsd).toBe(1.5 + 0.25);
});

test("of two copies of a reply that was still streaming, the fuller one is priced", async () => {
  const saved = (output, stop) => jsonl(assistant("a", { input: 500_000, output }, { stop }));
  expect(await outcomeOf({ a: saved(1, null), b: saved(100_000, "end_turn") })).toMatchObject({
    requests: 1,
    costUsd: 1 + 1,
    basis: "priced",
  });
});
