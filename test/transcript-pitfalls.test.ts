import { expect, test } from "vitest";
import { AGENT, assistant, costState, entry, jsonl, OTHER_SESSION, SESSION, usage } from "./support/builders.js";
import { codes, reportOf, rowOf, totalsOf } from "./support/cli.js";

const MILLION = 1_000_000;

test("the blocks of one response count once, with the largest output in either order", async () => {
  for (const outputs of [
    [1, 7, 300],
    [300, 7, 1],
  ]) {
    const totals = await totalsOf(outputs.map((output) => assistant("a", { input: 10, output })));
    expect(totals).toMatchObject({ requests: 1, tokens: { input: 10, output: 300 } });
  }
});

test("a subagent's unfinished usage is an estimate; an old main thread's missing stop reason is not", async () => {
  const unfinished = await reportOf({
    t: jsonl(
      assistant("m", { input: 1 }),
      assistant("a", { input: 9, output: 1 }, { stop: null, isSidechain: true, agentId: AGENT }),
    ),
  });
  expect(unfinished.totals.basis).toBe("estimated");
  expect(codes(unfinished.warnings)).toContain("unfinished-usage");
  expect((await totalsOf(assistant("a", { input: 9, output: 90 }, { stop: null, version: "2.0.60" }))).basis).toBe(
    "priced",
  );
});

test("history copied into another session counts once, for the session that ended first", async () => {
  const copy = assistant("a", { input: 10 }, { sessionId: OTHER_SESSION });
  const { sessions } = await reportOf({
    "1": jsonl(copy, assistant("b", { input: 5 }, { sessionId: OTHER_SESSION, second: 60 })),
    "2": jsonl(assistant("a", { input: 10 })),
  });
  expect(sessions.map(({ id, tokens }) => [id, tokens.input])).toEqual([
    [SESSION, 10],
    [OTHER_SESSION, 5],
  ]);
});

test("a side chain's replay of a message counts as the main thread's, and its new answer counts too", async () => {
  const side = { isSidechain: true, agentId: AGENT };
  const { totals } = await reportOf({
    a: jsonl(assistant("a", { input: 10 }, { ...side, requestId: "req_other" }), assistant("b", { input: 5 }, side)),
    b: jsonl(assistant("a", { input: 10 })),
  });
  expect(totals.bySource.map(({ source, tokens }) => [source, tokens.input])).toEqual([
    ["repl_main_thread", 10],
    ["agent", 5],
  ]);
});

test("behind a gateway the message id is enough, and a relay's one id does not merge different responses", async () => {
  const through = (id, input) => assistant(id, { input, output: 5 }, { requestId: undefined });
  expect((await totalsOf(through("chatcmpl-1", 10), through("chatcmpl-1", 10))).requests).toBe(1);
  expect(await totalsOf(through("same", 10), through("same", 20), through("same", 10))).toMatchObject({
    requests: 2,
    tokens: { input: 30 },
  });
  expect(await totalsOf(through("early", 0), through("early", 10))).toMatchObject({
    requests: 1,
    tokens: { input: 10 },
  });
});

test("subagents are found at any depth and typed by their meta file; journals and spilled output are passed over", async () => {
  const folder = `${SESSION}/subagents/workflows/wf_1`;
  const { totals, sessions, warnings } = await reportOf({
    [`${SESSION}.jsonl`]: jsonl(assistant("m", { input: 1 })),
    [`${folder}/agent-${AGENT}.jsonl`]: jsonl(assistant("a", { input: 10 }, { isSidechain: true, agentId: AGENT })),
    [`${folder}/agent-${AGENT}.meta.json`]: JSON.stringify({ agentType: "auditor", description: "x" }),
    [`${folder}/journal.jsonl`]: jsonl({ type: "result", agentId: AGENT, usage: usage({ input: 99 }) }),
    [`${SESSION}/tool-results/printed.txt`]: jsonl(assistant("printed", { input: 99 })),
  });
  expect(totals.tokens.input).toBe(11);
  expect(sessions[0].agents).toMatchObject([{ id: AGENT, type: "auditor", requests: 1 }]);
  expect(rowOf(totals, "agent:custom:auditor").requests).toBe(1);
  expect(codes(warnings)).toEqual(["cost-is-floor"]);
});

test("without a running total, the cost is a floor and the summary share is not 0", async () => {
  expect(await totalsOf(assistant("a", { input: MILLION }))).toMatchObject({
    costUsd: 2,
    costIsFloor: true,
    summaryShare: null,
    hidden: { costUsd: null },
  });
});

test("the one-hour part of a cache write has its own price, and is not added again", async () => {
  const totals = await totalsOf(
    assistant("a", {
      write: MILLION,
      cache_creation: { ephemeral_5m_input_tokens: 600_000, ephemeral_1h_input_tokens: 400_000 },
    }),
  );
  expect(totals).toMatchObject({ costUsd: 0.6 * 2.5 + 0.4 * 4, tokens: { cacheWrite: MILLION } });
});

test("an advisor's usage is added once at its own price, and the context is the last iteration's", async () => {
  const iterations = [
    { type: "message", ...usage({ input: 400_000 }) },
    { type: "advisor_message", model: "claude-opus-5-5", ...usage({ input: 250_000 }) },
    { type: "message", ...usage({ input: 600_000 }) },
  ];
  const last = assistant("a", { input: MILLION, iterations });
  expect(await totalsOf(assistant("a", { input: 400_000 }), last, last)).toMatchObject({
    requests: 1,
    costUsd: 2 + 1,
    peakTokens: 600_000,
  });
});

test("the client's synthetic messages are no requests", async () => {
  const report = await reportOf({
    t: jsonl(assistant("a", { input: 5 }), assistant("b", {}, { model: "<synthetic>", isApiErrorMessage: true })),
  });
  expect(report).toMatchObject({ totals: { requests: 1 }, models: ["claude-sonnet-5-5"] });
});

test("tool results, and subagent messages nested in progress lines, add nothing", async () => {
  const result = entry("user", 1, {
    message: { content: [{ type: "tool_result", content: "x".repeat(4000) }] },
    toolUseResult: { usage: usage({ input: 99 }) },
  });
  const progress = entry("progress", 2, {
    data: { type: "agent_progress", message: assistant("nested", { input: 99 }) },
  });
  expect((await totalsOf(assistant("a", { input: 5 }), result, progress)).tokens.input).toBe(5);
});

test("an old version's compaction file is compaction, not a subagent", async () => {
  const { totals, sessions } = await reportOf({
    t: jsonl(
      assistant("m", { input: 1 }),
      assistant("c", { input: 5 }, { isSidechain: true, agentId: "acompact-946d2b" }),
    ),
  });
  expect(rowOf(totals, "compact").requests).toBe(1);
  expect(sessions[0].agents).toEqual([]);
});

test("an unknown model is unpriced, alone or beside priced ones, or gets its share of a total", async () => {
  const unknown = assistant("u", { input: MILLION }, { model: "claude-opus-9" });
  const only = await reportOf({ t: jsonl(unknown) });
  expect(only.totals).toMatchObject({ costUsd: null, basis: null, tokens: { input: MILLION } });
  expect(codes(only.warnings)).toContain("unpriced-model");
  expect(await totalsOf(unknown, assistant("k", { input: MILLION }))).toMatchObject({ costUsd: 2, costIsFloor: true });
  const shared = await totalsOf(unknown, costState(7.5, { input: 1.5 * MILLION }, { model: "claude-opus-9" }));
  expect(shared).toMatchObject({ costUsd: 7.5, basis: "reported", hidden: { costUsd: 2.5, basis: "estimated" } });
});

test("the client's own prices outrank ours, and their difference is not unseen spend", async () => {
  const { totals, warnings } = await reportOf({
    t: jsonl(assistant("a", { input: MILLION }), costState(3, { input: MILLION })),
  });
  expect(totals).toMatchObject({ costUsd: 3, hidden: { costUsd: 0 }, bySource: [{ costUsd: 3, basis: "estimated" }] });
  expect(codes(warnings)).toEqual(["price-gap"]);
});

test("a total below its own requests is set aside, with a warning", async () => {
  const { totals, warnings } = await reportOf({
    t: jsonl(assistant("a", { input: MILLION }), costState(0.2, { input: 100_000 })),
  });
  expect(totals).toMatchObject({ costUsd: 2, costIsFloor: true });
  expect(codes(warnings)).toContain("total-too-low");
});

test("requests after the last total, as from a resumed client that still runs, come on top of it", async () => {
  const totals = await totalsOf(
    assistant("a", { input: MILLION }),
    costState(3, { input: 1.5 * MILLION }),
    assistant("b", { input: MILLION }, { second: 600 }),
  );
  expect(totals).toMatchObject({ costUsd: 5, costIsFloor: true, hidden: { costUsd: 1 }, coverage: { hidden: 0.6 } });
});

test("fast mode, US-only inference and web searches are priced", async () => {
  expect(
    (
      await totalsOf(
        assistant("a", { input: MILLION, speed: "fast", inference_geo: "us" }, { model: "claude-opus-5-5" }),
      )
    ).costUsd,
  ).toBeCloseTo(4 * 2 * 1.1);
  expect(
    (await totalsOf(assistant("a", { input: MILLION, server_tool_use: { web_search_requests: 3 } }))).costUsd,
  ).toBeCloseTo(2.03);
});

test("U+2028 in a string does not end a line", async () => {
  const { totals, warnings } = await reportOf({
    t: jsonl(assistant("a", { input: 5 }, { content: [{ type: "text", text: "a\u2028b\u2029c" }] })),
  });
  expect(totals.requests).toBe(1);
  expect(codes(warnings)).not.toContain("damaged-lines");
});

test("the context is all three input counts, with no assumed window, and the report gives the range it covers", async () => {
  const { totals, scope } = await reportOf(
    {
      t: jsonl(
        assistant("a", { input: 3, read: 700_000, write: 2000 }, { model: "claude-sonnet-5-5[1m]" }),
        assistant("b", { input: 1 }, { second: 60 }),
      ),
    },
    "--timezone",
    "UTC",
  );
  expect(totals.peakTokens).toBe(702_003);
  expect(scope).toMatchObject({ from: "2026-12-01T10:00:00.000Z", to: "2026-12-01T10:01:00.000Z" });
});

test.each([-5, 1e15, 1.5, "many", {}, true])("a count of %j never reaches a total", async (bad) => {
  const { totals, warnings } = await reportOf({
    t: jsonl(assistant("a", { input: MILLION }), assistant("b", { input: 7, output: bad })),
  });
  expect(totals).toMatchObject({ requests: 2, costUsd: 2, costIsFloor: true });
  expect(codes(warnings)).toContain("bad-values");
});

test("__proto__ and constructor are ordinary names", async () => {
  const odd = assistant(
    "__proto__",
    { input: 5 },
    { model: "constructor", sessionId: "__proto__", gitBranch: "toString" },
  );
  const { sessions, groups } = await reportOf({ t: jsonl(odd) }, "--by", "model");
  expect(sessions).toMatchObject([{ id: "__proto__", requests: 1, costUsd: null }]);
  expect(groups).toMatchObject([{ key: "constructor" }]);
});
