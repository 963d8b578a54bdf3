/** When unseen spend is exact, when it is an estimate, and when it is unknown. */
import { describe, expect, test } from "vitest";
import { AGENT, assistant, costState, debugLog, entry, jsonl, SONNET, usage } from "../support/builders.js";
import {
  dispatches,
  EXPLORE,
  endsTurn,
  event,
  events,
  finishes,
  MAIN,
  names,
  OF_AGENT,
  outcomeOf,
  reply,
  sends,
  total,
  worth,
} from "./inputs.js";

const hiddenOf = async (files) => {
  const { hidden } = await outcomeOf(files);
  return [hidden.costUsd, hidden.basis];
};
const UNKNOWN = [null, null];

describe("with no running total, a reply of $1", () => {
  const t = jsonl(reply(2, 1));
  const suggestion = [dispatches(5), sends(5, "prompt_suggestion"), finishes(6, "prompt_suggestion", 0.5)];
  const log = (...lines) => debugLog(names(0), sends(1.5), ...lines);

  test.each([
    ["events of all requests", { e: events(event(2, 1), event(5, 0.5, "compact")) }, [0.5, "reported"]],
    ["events that lack the reply", { e: events(event(5, 0.5, "compact")) }, [0.5, "estimated"]],
    ["a log with the usage of each side request", { log: log(...suggestion) }, [0.5, "priced"]],
    ["a log with a side request of unknown cost", { log: log(sends(5, "compact")) }, UNKNOWN],
    [
      "that log, and events of the others",
      { log: log(sends(9, "compact")), e: events(event(2, 1), event(5, 0.5, "away_summary")) },
      [0.5, "estimated"],
    ],
    ["a log that ends before another reply", { log: log(...suggestion), later: jsonl(reply(900, 1)) }, UNKNOWN],
  ])("beside %s", async (_case, files, expected) => {
    expect(await hiddenOf({ t, ...files })).toEqual(expected);
  });
});

test("the dollars that the earliest transcripts saved say nothing of unseen spend", async () => {
  expect(await hiddenOf({ t: jsonl(reply(2, 1, { costUSD: 1 })) })).toEqual(UNKNOWN);
});

test("a main-thread event that the transcript lacks makes it an estimate", async () => {
  const files = { t: jsonl(reply(1, 1), total(2.5)), e: events(event(1, 1), event(2, 1)) };
  expect(await hiddenOf(files)).toEqual([1.5, "estimated"]);
});

test("a main-thread request that only the log has, as one that was interrupted, is unseen spend", async () => {
  const files = { t: jsonl(reply(2, 1), total(1.5)), log: debugLog(names(0), sends(1), sends(5)) };
  expect(await outcomeOf(files)).toMatchObject({ hidden: { costUsd: 0.5, basis: "priced" }, warnings: [] });
});

test("a reply without token counts makes it unknown", async () => {
  expect(await hiddenOf({ t: jsonl(reply(1, 1), assistant("x", {}, { second: 2 }), total(2.5)) })).toEqual(UNKNOWN);
});

describe("a subagent's transcript that stops in the middle of its work", () => {
  const stopped = (id, input) => ({
    [`agent-${id}.jsonl`]: jsonl(
      assistant(id, { input }, { second: 2, isSidechain: true, agentId: id, stop: "tool_use" }),
    ),
  });
  const totalOf = (input) => costState(input * 2e-6, { input });
  const basisWith = async (listed, room, agents) =>
    (await hiddenOf({ t: jsonl(reply(1, 1), totalOf(500_000 + listed + room)), ...agents }))[1];

  test.each([
    [100_000, 50_000, "priced"],
    [100_000, 50_001, "estimated"],
    [1000, 2000, "priced"],
    [1000, 2001, "estimated"],
  ])("after a first prompt of %d tokens, with %d unseen ones, is %s", async (prompt, room, basis) => {
    expect(await basisWith(prompt, room, stopped(AGENT, prompt))).toBe(basis);
  });

  test("is an estimate if either of two has room for a lost request", async () => {
    expect(await basisWith(110_000, 20_000, { ...stopped("a1", 100_000), ...stopped("a2", 10_000) })).toBe("estimated");
  });

  test("casts no doubt on another launch", async () => {
    const t = jsonl(reply(1, 1), total(1.2), reply(100, 1), total(3.2));
    expect(await hiddenOf({ t, ...stopped(AGENT, 100_000) })).toEqual([1, "priced"]);
  });
});

describe("a subagent without a transcript", () => {
  const done = (id, turns) => [
    9,
    `[Stall] agent_completion agentId=${id} agentType=Explore ok=1 durationMs=5000 turns=${turns} `,
  ];
  const t = jsonl(reply(2, 1), reply(4, 1, OF_AGENT), total(3));
  const log = (...lines) => debugLog(names(0), sends(1), sends(3, EXPLORE), done(AGENT, 1), ...lines);

  test("makes it unknown, if the log says that it made requests", async () => {
    expect(await hiddenOf({ t, log: log(done("a2", 3)) })).toEqual(UNKNOWN);
    expect(await hiddenOf({ t, log: log(done("a2", 0)) })).toEqual([1, "priced"]);
  });

  test("makes it unknown, if only a request's source shows it", async () => {
    const files = { t: jsonl(reply(2, 1), total(3)), log: debugLog(names(0), sends(1), sends(3, EXPLORE)) };
    expect(await hiddenOf(files)).toEqual(UNKNOWN);
  });

  test("changes nothing, if only a summary names it", async () => {
    const e = events(event(2, 1), event(4, 1, EXPLORE), event(5, 1, "agent_summary", { agent_id: "a2" }));
    expect(await hiddenOf({ t, e })).toEqual([1, "reported"]);
  });
});

test("a side request that the transcript records outside its replies is unseen spend", async () => {
  const call = { type: "model_call", source: "compact", sent: { model: SONNET }, came: { usage: usage(worth(0.5)) } };
  expect(await hiddenOf({ t: jsonl(reply(1, 1), entry("attachment", 2, { attachment: call }), total(1.5)) })).toEqual([
    0.5,
    "priced",
  ]);
});

test("a log without request lines leaves the transcript's requests counted", async () => {
  const files = { t: jsonl(reply(2, 1)), log: debugLog(names(0), endsTurn(3, 1.5, 1)) };
  expect(await outcomeOf(files)).toMatchObject({
    requests: 1,
    sources: { [MAIN]: 1, unattributed: 0.5 },
    summaryShare: null,
  });
});

describe("a main transcript that calls for subagents", () => {
  const call = (id, name = "Agent") => ({ type: "tool_use", id, name, input: {} });
  const answer = (id, agentId, is_error = false) =>
    entry("user", 2, {
      message: { content: [{ type: "tool_result", tool_use_id: id, is_error }] },
      toolUseResult: { agentId },
    });
  const ofAgent = reply(3, 1, OF_AGENT);
  const isKnownWith = async (content, records, files = {}) =>
    (await outcomeOf({ t: jsonl(reply(1, 1, { content }), records, total(3)), ...files })).hidden.costUsd !== null;

  test.each([
    ["one call, and no subagent", [call("x")], [], false],
    ["one call, and one subagent", [call("x")], [ofAgent], true],
    ["two calls, and one subagent", [call("x"), call("y")], [ofAgent], false],
    [
      "two calls, and one subagent that the first one names",
      [call("x"), call("y")],
      [answer("x", AGENT), ofAgent],
      false,
    ],
    ["a call that names another subagent", [call("x")], [answer("x", "a2"), ofAgent], false],
    ["a call that failed", [call("x")], [answer("x", undefined, true)], true],
    ["a skill that ran in a missing subagent", [call("x", "Skill")], [answer("x", "a2")], false],
    [
      "two calls, and the oldest clients' subagents without ids",
      [call("x"), call("y")],
      [reply(3, 1, { isSidechain: true })],
      true,
    ],
  ])("with %s", async (_case, content, records, isKnown) => {
    expect(await isKnownWith(content, records)).toBe(isKnown);
  });

  test("with a call for which a meta file names another subagent", async () => {
    const meta = { "agent-a2.meta.json": JSON.stringify({ agentType: "Explore", toolUseId: "x" }) };
    expect(await isKnownWith([call("x")], [ofAgent], meta)).toBe(false);
  });

  test("with a call that it only copied from its parent", async () => {
    const t = jsonl(reply(1, 1, { content: [call("x")], forkedFrom: {} }), total(3));
    expect(await hiddenOf({ t })).toEqual([2, "priced"]);
  });
});
