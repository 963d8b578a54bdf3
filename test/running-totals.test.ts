import { expect, test } from "vitest";
import {
  AGENT,
  assistant,
  at,
  costState,
  debugLog,
  engineLine,
  jsonl,
  logsRequest,
  requestAttributes,
  requestLine,
  SESSION,
  SONNET,
  T0,
  usage,
} from "./support/builders.js";
import { codes, reportOf, rowOf, totalsOf } from "./support/cli.js";

// A million input tokens cost $2.
const MILLION = 1_000_000;
const MAIN = requestLine("repl_main_thread");
const ofAgent = { isSidechain: true, agentId: AGENT };

test.each([
  ["includes", 3],
  ["leaves out", 2],
])("an advisor is paid for once where the event's cost %s it", async (_case, cost_usd) => {
  const iterations = [{ type: "advisor_message", model: "claude-opus-5-5", ...usage({ input: 250_000 }) }];
  const { groups } = await reportOf(
    {
      transcript: jsonl(assistant("1", { input: MILLION, iterations })),
      events: jsonl(logsRequest([requestAttributes(1, { input_tokens: MILLION, output_tokens: 0, cost_usd })])),
    },
    ...["--by", "model"],
  );
  expect(groups).toMatchObject([
    { key: "claude-sonnet-5-5", costUsd: 2, costIsFloor: false },
    { key: "claude-opus-5-5", costUsd: 1, costIsFloor: false },
  ]);
});

test("a subagent's response that still streamed at the log's last total comes on top of that total", async () => {
  const { totals, warnings } = await reportOf({
    log: debugLog(
      [1, MAIN],
      [2, `Cleared all session hooks for session ${AGENT}`],
      [3, requestLine("agent:builtin:Explore")],
      [5, engineLine(2, { input: MILLION })],
    ),
    transcript: jsonl(
      assistant("m", { input: MILLION }, { second: 2 }),
      assistant("a", { input: MILLION / 2 }, { second: 4, ...ofAgent }),
    ),
  });
  expect(totals).toMatchObject({ requests: 2, costUsd: 2 + 1 });
  expect(warnings).toEqual([]);
});

test("a response that only the next launch's total holds is reconciled with both launches together", async () => {
  const { totals, warnings } = await reportOf({
    transcript: jsonl(
      assistant("m", { input: MILLION }),
      assistant("a", { input: MILLION }, { second: 1, ...ofAgent }),
      costState(2, { input: MILLION }),
      assistant("n", { input: MILLION }, { second: 600 }),
      costState(7, { input: 3.5 * MILLION }),
    ),
  });
  expect(totals).toMatchObject({ costUsd: 7, basis: "reported", costIsFloor: false, hidden: { costUsd: 1 } });
  expect(warnings).toEqual([]);
});

test.each([0.05, 0.1, 0.025])(
  "an unknown model's round price shows that a cache read costs %d of input",
  async (read) => {
    const model = "claude-opus-9";
    const { totals } = await reportOf({
      transcript: jsonl(
        assistant("m", { input: MILLION }, { model }),
        costState(3 + 3 * read, { input: MILLION, read: MILLION }, { model }),
      ),
    });
    expect(totals.hidden.costUsd).toBeCloseTo(3 * read, 8);
  },
);

test.each([
  ["a whole", "", "priced"],
  ["a still growing", '{"type":"user"', "priced"],
  ["a damaged", '{"type":"assistant","mess\n', "estimated"],
])("the unseen spend of %s transcript", async (_case, tail, basis) => {
  const transcript = jsonl(assistant("m", { input: MILLION }), costState(3, { input: 1.5 * MILLION })) + tail;
  expect((await reportOf({ transcript })).totals.hidden).toMatchObject({ costUsd: 1, basis });
});

const later = (second, turn, cost, more) => [second, engineLine(cost, more).replace("turn 1", `turn ${turn}`)];
const LAUNCH = "MDM settings load completed in 0ms";
const dispatch = (second, model) => [second, `[API:timing] dispatching to firstParty model=${model}`];
const fromNotes = (second, model) => [
  [second, `[AgentSummary] Timer fired for agent ${AGENT}`],
  [second, `[AgentSummary] Asking ${model} for summary from 4000 characters of notes`],
  [second, requestLine("agent_summary")],
];

test("a fork with a long first turn is known by its API time, since a thread sends one request at a time", async () => {
  const steps = Array.from({ length: 10 }, (_, step) => [100 + step * 10, MAIN]);
  const parent = [[1, MAIN], later(61, 1, 1, { api: 60_000 })];
  const costOf = async (api) =>
    (await reportOf({ log: debugLog(...parent, [99, LAUNCH], ...steps, later(200, 1, 3, { api })) })).totals.costUsd;
  expect([await costOf(60_000 + 95_000), await costOf(95_000)]).toEqual([3, 1 + 3]);
});

test("a request that ends after a launch's last total is not charged again to its resume", async () => {
  const suggestion =
    "Forked agent [prompt_suggestion] finished: 1 messages, totalUsage: input=500000 output=0 cacheRead=0 cacheCreate=0";
  const log = debugLog(
    ...[[1, MAIN], later(11, 1, 2, { input: MILLION, api: 10_000 })],
    ...[dispatch(12, SONNET), [12, requestLine("prompt_suggestion")], [17, suggestion]],
    ...[
      [60, LAUNCH],
      [60, `FileHistory: No need to copy file history for resuming with same session id: ${SESSION}`],
    ],
    ...[[61, MAIN], later(63, 1, 5, { input: 2.5 * MILLION, api: 17_000 })],
  );
  expect((await reportOf({ log })).sessions).toMatchObject([{ id: SESSION, requests: 3, costUsd: 5, basis: "priced" }]);
});

test("requests of one source share a remainder, and a single request takes it as its own", async () => {
  for (const count of [1, 2]) {
    const steps = Array.from({ length: count }, (_, step) => [dispatch(step, SONNET), [step, MAIN]]).flat();
    const { totals, groups } = await reportOf({ log: debugLog(...steps, [9, engineLine(0.5)]) }, "--by", "model");
    expect(totals.bySource).toMatchObject([
      { source: "repl_main_thread", requests: count, costUsd: 0.5, basis: "reported" },
    ]);
    expect(groups).toMatchObject([{ key: SONNET, costUsd: 0.5, costIsFloor: false }]);
  }
});

test("summaries from notes on a model without a price get what is left of the total, and none if nothing is", async () => {
  const model = "claude-opus-9";
  const reportWith = (...total) =>
    reportOf({
      log: debugLog([1, MAIN], ...fromNotes(30, model)),
      transcript: jsonl(assistant("a", { input: MILLION }, { second: 2 }), costState(...total)),
    });
  const modelUsage = {
    [SONNET]: { inputTokens: MILLION, costUSD: 2 },
    [model]: { inputTokens: 1500, outputTokens: 20, costUSD: 0.5 },
  };
  expect(rowOf((await reportWith(2.5, {}, { modelUsage })).totals, "agent_summary")).toMatchObject({
    ...{ costUsd: 0.5, basis: "estimated", tokens: { input: 1500, output: 20 } },
  });
  const { totals } = await reportWith(2, { input: MILLION });
  expect([totals.costUsd, rowOf(totals, "agent_summary").costUsd]).toEqual([2, null]);
});

test("a model that the client counted as free has unknown dollars, not none", async () => {
  const model = "local-model";
  const modelUsage = { [SONNET]: { inputTokens: MILLION, costUSD: 2 }, [model]: { inputTokens: 700, costUSD: 0 } };
  const { totals, warnings } = await reportOf({
    transcript: jsonl(assistant("a", { input: MILLION }), costState(2, {}, { modelUsage })),
  });
  expect(rowOf(totals, "unattributed")).toMatchObject({ costUsd: null, tokens: { input: 700 } });
  expect([totals.hidden.costUsd, codes(warnings)]).toEqual([null, ["unpriced-model", "cost-is-floor"]]);
});

test("behind a gateway that renames the model and has its own prices, unseen spend goes by the tokens", async () => {
  const { totals, warnings } = await reportOf({
    transcript: jsonl(
      assistant("a", { input: MILLION }),
      costState(1.234 * 1.5, { input: 1.5 * MILLION }, { model: "house-model" }),
    ),
  });
  expect(totals.hidden).toMatchObject({ costUsd: expect.closeTo(1.234 * 0.5, 8), basis: "estimated" });
  expect(codes(warnings)).toEqual(["price-gap"]);
});

test.each([
  ["lower", 1],
  ["higher", 3],
])("where a log's total shows %s prices than ours, it stands and the unseen spend is unknown", async (_case, cost) => {
  const { totals } = await reportOf({
    log: debugLog([1, MAIN], [3, engineLine(cost, { input: MILLION })]),
    transcript: jsonl(assistant("a", { input: MILLION }, { second: 2 })),
  });
  expect(totals).toMatchObject({ costUsd: cost, hidden: { costUsd: null } });
});

test("a long unseen prompt may have cost the higher tier, and a short one may not", async () => {
  const model = "claude-haiku-5-5";
  const warningsFor = async (unseen) => {
    const total = costState((1000 * 0.1 + unseen * 0.5) / MILLION, { input: 1000 + unseen }, { model });
    return codes((await reportOf({ transcript: jsonl(assistant("a", { input: 1000 }, { model }), total) })).warnings);
  };
  expect([await warningsFor(150_000), await warningsFor(50_000)]).toEqual([[], ["price-gap"]]);
});

test.each([
  [
    "the events' dollars",
    { events: jsonl(logsRequest([requestAttributes(1)])), t: jsonl(costState(0.001, { input: 4000, output: 200 })) },
  ],
  [
    "the transcript's tokens",
    {
      t: jsonl(assistant("a", { input: 9000 }, { second: 2 })),
      log: debugLog([1, MAIN], [3, engineLine(0.001, { input: 500 })]),
    },
  ],
  [
    "half the listed cost",
    {
      t: jsonl(assistant("a", { input: 9000 })),
      r: jsonl({ type: "result", session_id: SESSION, total_cost_usd: 0.001 }),
    },
  ],
])("a total below %s is set aside", async (_case, files) => {
  const { totals, warnings } = await reportOf(files);
  expect(totals.costUsd).toBeGreaterThan(0.009);
  expect(codes(warnings)).toContain("total-too-low");
});

test("a total that the client guessed is an estimate, and one that started again counts on top", async () => {
  const launch = (id, second, cost, more) => [
    assistant(id, { input: MILLION }, { second }),
    costState(cost, { input: (cost / 2) * MILLION }, more),
  ];
  expect(await totalsOf(launch("a", 0, 3, { hasUnknownModelCost: true }))).toMatchObject({
    costUsd: 3,
    basis: "estimated",
  });
  expect((await totalsOf(launch("a", 0, 3), launch("b", 60, 2.5))).costUsd).toBe(3 + 2.5);
  expect((await totalsOf(launch("a", 0, 3), launch("b", 60, 6, { startTime: T0 + 1 }))).costUsd).toBe(3 + 6);
});

test("a period that cuts through a launch gets the remainder in proportion to its cost, as an estimate", async () => {
  const transcript = jsonl(
    assistant("a", { input: MILLION }),
    assistant("b", { input: 3 * MILLION }, { second: 600 }),
    costState(12, { input: 6 * MILLION }),
  );
  for (const [flag, part] of [
    ["--until", 1],
    ["--since", 3],
  ]) {
    const { totals } = await reportOf({ transcript }, flag, at(300));
    expect(totals).toMatchObject({
      costUsd: 3 * part,
      basis: "estimated",
      tokens: { input: 1.5 * MILLION * part },
      hidden: { costUsd: part, basis: "estimated" },
    });
  }
});

test("the worked example of docs/methods.md", async () => {
  const reply = (id, usd, second, sessionId) => assistant(id, { input: usd * 500_000 }, { second, sessionId });
  const total = (usd, sessionId) => costState(usd, { input: usd * 500_000 }, { sessionId });
  const { totals, sessions } = await reportOf({
    a: jsonl(reply("1", 3, 0, "A"), total(3.5, "A"), reply("3", 2, 200, "A")),
    b: jsonl(reply("1", 3, 0, "B"), reply("2", 1, 100, "B"), total(4.7, "B")),
  });
  expect([totals, ...sessions]).toMatchObject([
    { costUsd: 6.7, costIsFloor: true },
    { id: "A", costUsd: 5.5, costIsFloor: true, hidden: { costUsd: 0.5 } },
    { id: "B", costUsd: 1.2, costIsFloor: false, hidden: { costUsd: 0.2 } },
  ]);
});
