/** What the results of `claude -p` add up to, when each may or may not include the runs before it. */
import { describe, expect, test } from "vitest";
import { at, debugLog, jsonl, SESSION, SONNET, usage } from "../support/builders.js";
import { endsTurn, event, events, inSession, names, OPUS, outcomeOf, reply, sends, worth } from "./inputs.js";

const modelUsage = (costUSD, { input = 0, output = 0, write = 0 }) => ({
  [SONNET]: { costUSD, inputTokens: input, outputTokens: output, cacheCreationInputTokens: write },
});
const result = (second, usd, tokens, more = {}) => ({
  ...{ type: "result", session_id: SESSION, timestamp: at(second) },
  ...{ total_cost_usd: usd, modelUsage: modelUsage(usd, tokens), ...more },
});
/** A dollar is 100,000 tokens of output. `ownUsd` is what the run's main thread cost. */
const run = (second, usd, ownUsd, more = {}) =>
  result(second, usd, { output: usd * 1e5 }, { usage: usage({ output: ownUsd * 1e5 }), ...more });
const added = (usd) => ({ model_usage_since_last_result: modelUsage(usd, worth(usd)) });
const OLD = { claude_code_version: "2.1.276" };
const NEW = { claude_code_version: "2.1.277" };

test.each([
  ["has room for the first beside its own $2", run(20, 3, 2, OLD), 3],
  ["has no such room", run(20, 3, 2.5, OLD), 1 + 3],
  ["is of a client whose totals carry over", run(20, 3, 2.5, NEW), 3],
  ["is of the same run", run(20, 3, 2.5, { result_index: 1 }), 3],
  ["says that it added $2", run(20, 3, 2.5, added(2)), 3],
  ["has no tokens to tell by", run(20, 3, 2.5, { modelUsage: {} }), 3],
  ["is lower", run(20, 0.5, 0.5, NEW), 1 + 0.5],
])("a result of $1, and a second that %s", async (_case, second, costUsd) => {
  const files = { a: jsonl(run(10, 1, 0.25)), b: jsonl(second) };
  expect(await outcomeOf(files)).toMatchObject({ costUsd, basis: "reported" });
});

test.each([
  ["its tokens", {}],
  ["the dollars that it added", added(2)],
])("a fork's result finds its parent's by %s", async (_case, more) => {
  // Its wait for the API is longer than the run, which without the parent would set its total aside.
  const times = { duration_api_ms: 9000, duration_ms: 1000, subagent_stats: { spawned: 0 } };
  const parent = result(
    10,
    3.5,
    { output: 1e5, write: 1e6 },
    { session_id: "A", usage: usage({ output: 1e5, write: 1e6 }) },
  );
  const fork = result(
    20,
    5.5,
    { output: 3e5, write: 1e6 },
    { session_id: "B", usage: usage({ output: 2e5 }), ...times, ...more },
  );
  expect(await outcomeOf({ a: jsonl(parent), b: jsonl(fork) })).toMatchObject({
    sessions: [
      ["A", 3.5],
      ["B", 2],
    ],
    ...{ tokens: { output: 3e5, cacheWrite: 1e6 }, basis: "reported", warnings: [] },
  });
});

describe("a result of $3 that added $1 to runs that were not read", () => {
  const r = jsonl(result(200, 3, worth(3), added(1)));

  test.each([
    ["a transcript", jsonl(reply(1, 2), reply(101, 1))],
    ["events", events(event(1, 2), event(101, 1))],
    ["a log", debugLog(names(0), sends(1, "sdk"), sends(101, "sdk"))],
  ])("counts whole, as an estimate, beside %s of the session", async (_case, other) => {
    expect(await outcomeOf({ r, other })).toMatchObject({
      ...{ costUsd: 3, basis: "estimated", hidden: { costUsd: null }, warnings: ["inherited-total"] },
    });
  });

  test("counts $1 if it is a fork of a session that was read", async () => {
    const files = { r, parent: inSession("A", reply(1, 2)), fork: jsonl(reply(1, 2), reply(101, 1)) };
    expect((await outcomeOf(files)).sessions).toEqual([
      ["A", 2],
      [SESSION, 1],
    ]);
  });
});

describe("a result that does not say whether it includes earlier runs", () => {
  // The run's own reply writes 400,000 tokens to the cache, for $1, and prints 1,000, for $0.01.
  const own = usage({ write: 400_000, output: 1000 });
  const streamed = (id, more = {}, tokens = own) => ({
    ...{ type: "assistant", session_id: SESSION, timestamp: at(2), ...more },
    message: { id, model: SONNET, stop_reason: "end_turn", content: [], usage: tokens },
  });
  const withWrites = (more, fields = {}) =>
    result(9, 1.01 + more * 2.5e-6, { write: 400_000 + more, output: 1000 }, { usage: own, ...fields });
  const isSetAside = async (records, others = {}) =>
    (await outcomeOf({ r: jsonl(records), ...others })).warnings.includes("inherited-total");
  const waited = (duration_api_ms) => ({ duration_api_ms, duration_ms: 5000 });
  const alone = { subagent_stats: { spawned: 0 } };

  test.each([
    ["other cache writes of a quarter of its prompt", [streamed("m"), withWrites(100_000)], true],
    ["fewer of them", [streamed("m"), withWrites(99_000)], false],
    [
      "fewer, and a wait for the API that is longer than the run",
      [streamed("m"), withWrites(1000, waited(5001))],
      true,
    ],
    ["fewer, and a wait that is not", [streamed("m"), withWrites(1000, waited(5000))], false],
    ["a long wait, but no other writes", [withWrites(0, { ...waited(9000), ...alone })], false],
    [
      "other writes, in a stream that may not list all work",
      [streamed("m", { permissionMode: "auto" }), withWrites(100_000)],
      false,
    ],
    [
      "other writes that a subagent made",
      [
        streamed("m"),
        streamed("a", { parent_tool_use_id: "t" }),
        withWrites(400_000, { modelUsage: modelUsage(2.02, { write: 800_000, output: 2000 }), total_cost_usd: 2.02 }),
      ],
      false,
    ],
    ["other writes, from a client whose totals do not carry over", [streamed("m"), withWrites(100_000, OLD)], false],
    ["other writes, in a later turn of its run", [streamed("m"), withWrites(100_000, { result_index: 1 })], false],
  ])("with %s", async (_case, records, expected) => {
    expect(await isSetAside(records)).toBe(expected);
  });

  test.each([
    ["a transcript", jsonl(reply(1, 0, { message: streamed("m").message }))],
    ["a log", debugLog(names(0), sends(1, "sdk"))],
    [
      "events that have the other writes",
      events(event(5, 0, "compact", { cache_creation_tokens: 500_000, cost_usd: 1.25 })),
    ],
  ])("is used beside %s", async (_case, other) => {
    expect(await isSetAside([withWrites(100_000, { ...waited(9000), ...alone })], { other })).toBe(false);
  });
});

test("a reply after the last result comes on top of it", async () => {
  const files = { r: jsonl(result(50, 2.5, worth(2.5))), t: jsonl(reply(1, 1), reply(100, 1)) };
  expect(await outcomeOf(files)).toMatchObject({ costUsd: 2.5 + 1, costIsFloor: true });
});

test("a log that has more than the results is used in their place", async () => {
  const log = debugLog(names(0), sends(1, "sdk"), endsTurn(3, 1, 1), sends(11, "sdk"), endsTurn(13, 3, 2, 2));
  expect(await outcomeOf({ r: jsonl(result(4, 1, worth(1))), log })).toMatchObject({ costUsd: 3, costIsFloor: false });
});

describe("a stream's replies, whose output counts are placeholders,", () => {
  const streamed = (id) => ({
    ...{ type: "assistant", session_id: SESSION, parent_tool_use_id: null },
    message: { id, model: SONNET, content: [], usage: usage({ input: 500_000, output: 1 }) },
  });
  const mainUsdWith = async (own) => {
    const last = result(20, 9, { input: 2e6, output: 5e5 }, { usage: usage(own) });
    return (await outcomeOf({ stream: jsonl(streamed("a"), streamed("b"), last) })).sources.sdk;
  };

  test("get their output from a result that has their prompts", async () => {
    expect(await mainUsdWith({ input: 1e6, output: 1e5 })).toBe(2 + 1);
  });

  test.each([
    ["has other prompts", { input: 1.5e6, output: 1e5 }],
    ["has less output than they do", { input: 1e6, output: 1 }],
  ])("keep theirs if the result %s", async (_case, own) => {
    expect(await mainUsdWith(own)).toBeCloseTo(2 + 2e-5, 8);
  });
});

describe("a result alone gives the main thread's cost", () => {
  const tokens = { outputTokens: 1e5, cacheReadInputTokens: 1e7, cacheCreationInputTokens: 4e5 };
  const mainUsdBeside = async (other) => {
    const models = { [SONNET]: { costUSD: 3, ...tokens }, [OPUS]: { costUSD: 6, ...tokens, ...other } };
    const own = usage({ output: 1e5, read: 1e7, write: 4e5 });
    return (await outcomeOf({ r: jsonl(result(20, 9, {}, { modelUsage: models, usage: own })) })).sources.sdk;
  };

  test.each(Object.keys(tokens))("if the other model has too few %s to be its model", async (kind) => {
    expect(await mainUsdBeside({ [kind]: tokens[kind] - 1 })).toBeCloseTo(1 + 1 + 1, 3);
  });

  test("but not if both can be", async () => {
    expect(await mainUsdBeside({})).toBeUndefined();
  });
});
