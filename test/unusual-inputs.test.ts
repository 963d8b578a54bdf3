// What proxies, gateways, old clients and wrappers write. Each figure is arithmetic on the prices in builders.js.
import { join } from "node:path";
import { expect, test } from "vitest";
import {
  AGENT,
  assistant,
  at,
  costState,
  debugLog,
  engineLine,
  entry,
  jsonl,
  logsRequest,
  OTHER_SESSION,
  requestAttributes,
  requestLine,
  SESSION,
  SONNET,
  usage,
} from "./support/builders.js";
import { cli, codes, expectSpend, json, reportOf, rowOf, scratch, totalsOf } from "./support/cli.js";
import { expectedOf, recordedFiles } from "./support/fixtures.js";

const tokens = (input, output, cacheRead = 0) => ({ input, output, cacheRead, cacheWrite: 0 });
const prompt = (second, more = {}) => entry("user", second, { message: { role: "user", content: "Go on" }, ...more });
const streamed = (id, counts) => ({
  type: "assistant",
  message: assistant(id, counts, { stop: null }).message,
  session_id: SESSION,
});

test("a proxy's estimate on a reply's first line gives way to the billed usage", async () => {
  const line = (counts, stop) => assistant("a", counts, { stop, requestId: undefined });
  expectSpend(
    await totalsOf(line({ input: 21_900 }, null), line({ input: 1500, read: 20_000, output: 200 }, "end_turn")),
    {
      requests: 1,
      tokens: tokens(1500, 200, 20_000),
      costUsd: 0.003 + 0.002 + 0.002,
    },
  );
});

test("an attempt that a model declined partway is added once, at that model's price", async () => {
  const answered = { input: 1000, output: 100 };
  const iterations = [
    { ...usage({ input: 1000, output: 50 }), type: "message", model: "claude-opus-4-6" },
    { ...usage(answered), type: "fallback_message", model: SONNET },
  ];
  const line = assistant("a", { ...answered, iterations });
  expect((await totalsOf(line, line)).costUsd).toBeCloseTo(0.005 + 0.00125 + 0.003, 9);
});

test("a result's output belongs to the main thread, whose replies hold placeholders", async () => {
  const totals = await totalsOf(streamed("a", { input: 1000, output: 8 }), streamed("b", { input: 2000, output: 16 }), {
    type: "result",
    session_id: SESSION,
    total_cost_usd: 0.056,
    usage: usage({ input: 3000, output: 5000 }),
    modelUsage: costState(0.056, { input: 3000, output: 5000 }).modelUsage,
  });
  expect(totals.bySource).toMatchObject([{ source: "sdk", tokens: { output: 5000 }, costUsd: 0.056 }]);
});

test("a result without a session belongs to its file's one session", async () => {
  const run = JSON.stringify([
    streamed("a", { input: 1000 }),
    { type: "result", total_cost_usd: 0.04, duration_ms: 9 },
  ]);
  expect((await reportOf({ run })).sessions).toMatchObject([{ id: SESSION, costUsd: 0.04 }]);
});

test.each(["claude-opus-4-6-thinking", "anthropic--claude-4.6-opus", "databricks-claude-opus-4-6"])(
  "%s has its family's price, as an estimate",
  async (model) => {
    const { totals, warnings } = await reportOf({ t: jsonl(assistant("a", { input: 1e5, output: 1000 }, { model })) });
    expect(totals).toMatchObject({ costUsd: 0.525, basis: "estimated" });
    expect(codes(warnings)).toContain("guessed-model");
  },
);

test("an old entry's costUSD is used", async () => {
  expect((await totalsOf(assistant("a", { input: 1000 }, { model: "house", costUSD: 0.07 }))).costUsd).toBe(0.07);
});

test("in an old compaction file, only the last request is the compaction", async () => {
  const own = { isSidechain: true, agentId: "acompact-0123456789abcdef", version: "2.1.71" };
  const lines = [1, 2, 3].flatMap((step) => [
    prompt(step * 10, own),
    assistant(`m${step}`, { input: step * 1000 }, { ...own, second: step * 10 + 1 }),
  ]);
  const { totals } = await reportOf({ [`subagents/agent-${own.agentId}.jsonl`]: jsonl(lines) });
  expect(rowOf(totals, "compact")).toMatchObject({ requests: 1, costUsd: 0.006 });
  expect(totals).toMatchObject({ requests: 3, costUsd: 0.012 });
});

test("an old log finds its transcript by its own name", async () => {
  const CLAUDE_CONFIG_DIR = scratch({
    [`debug/${SESSION}.txt`]: `${at(0)} [DEBUG] Loading settings\n${at(1)} [DEBUG] Stream started - received first chunk\n`,
    [`projects/shop/${SESSION}.jsonl`]: jsonl(assistant("a", { input: 1000 }, { second: 2, version: "2.1.37" })),
  });
  const { sessions } = await json([join(CLAUDE_CONFIG_DIR, "debug")], { env: { CLAUDE_CONFIG_DIR } });
  expect(sessions).toMatchObject([{ id: SESSION, costUsd: 0.002 }]);
});

test("every Claude folder is read, and one that is listed but missing is named", async () => {
  const HOME = scratch({
    ".claude/projects/a/t.jsonl": jsonl(assistant("a", { input: 1e6 })),
    ".config/claude/projects/b/t.jsonl": jsonl(assistant("b", { input: 2e6 }, { sessionId: OTHER_SESSION })),
  });
  const listing = (list) => json([], { env: { HOME, CLAUDE_CONFIG_DIR: list } });
  expect((await listing("")).totals.costUsd).toBe(6);
  expect((await listing(`${HOME}/.claude, ~/.config/claude`)).totals.costUsd).toBe(6);
  expect((await listing(`${HOME}/.claude,${HOME}/gone`)).warnings[0]).toMatchObject({ file: `${HOME}/gone` });
});

test("the console exporter's output is refused with the setting to use", async () => {
  const printed =
    '{\n  resource: {\n    attributes: {\n      "service.name": "claude-code",\n    },\n  },\n  body: "claude_code.api_request",\n}\n';
  expect(await cli(["out.txt"], { cwd: scratch({ "out.txt": printed }) })).toMatchObject({
    status: 2,
    stderr: expect.stringMatching(/OTEL_LOGS_EXPORTER.*otlp/s),
  });
});

test.each([
  ["[INFO] Starting job", ["foreign-lines"]],
  ['{"level":"info","requestId":"abc"}', []],
])("the wrapper's line %s does not change what stream-json is read as", async (line, warned) => {
  const [, run] = recordedFiles("2.1.358-headless").find(([path]) => path.startsWith("stream-json"));
  const { totals, warnings } = await reportOf({ "job.log": `${line}\n${run}` });
  expect(totals.costUsd).toBeCloseTo(expectedOf("2.1.358-headless").costUsd, 7);
  expect(codes(warnings)).toEqual(warned);
});

test("the log's side_query and the events' auto_mode are one request", async () => {
  const log = debugLog([0.4, "[Stall] classifier_request_started reqId=1"], [0.5, requestLine("side_query")]);
  const events = jsonl(logsRequest([requestAttributes(1, { query_source: "auto_mode" })]));
  expect((await reportOf({ log, events })).totals.bySource).toMatchObject([{ source: "auto_mode", requests: 1 }]);
});

test("after an interrupted reply, unseen spend is an estimate", async () => {
  const unseenAfter = async (stop) =>
    (
      await totalsOf(
        assistant("a", { input: 1000, output: 1 }, { stop }),
        costState(0.007, { input: 1000, output: 500 }),
      )
    ).hidden;
  expect([(await unseenAfter("end_turn")).basis, (await unseenAfter(null)).basis]).toEqual(["priced", "estimated"]);
});

test("a missing subagent file does not become unseen spend", async () => {
  const files = recordedFiles("2.1.358-three-agents").filter(([path]) => path.startsWith("projects"));
  for (const [agentFile] of files.filter(([path]) => /agent-.*jsonl$/.test(path))) {
    const { totals, warnings } = await reportOf(Object.fromEntries(files.filter(([path]) => path !== agentFile)));
    expect(totals).toMatchObject({
      costUsd: expect.closeTo(expectedOf("2.1.358-three-agents").costUsd, 7),
      hidden: { share: null },
    });
    expect(codes(warnings)).toContain("transcripts-missing");
  }
});

test.each([
  ["no counts", {}, tokens(1000, 100)],
  ["no output count", { input_tokens: 4000 }, tokens(5000, 100)],
])("a reply with %s leaves a floor and names its file, unless an event has them", async (_name, counts, known) => {
  const lacking = assistant("1", {}, { second: 1 });
  lacking.message.usage = counts;
  const files = { whole: jsonl(assistant("a", { input: 1000, output: 100 })), lacking: jsonl(lacking) };
  const { totals, warnings } = await reportOf(files);
  expect(totals).toMatchObject({ tokens: known, tokensIsFloor: true, costIsFloor: true });
  expect(warnings).toContainEqual(
    expect.objectContaining({ code: "missing-counts", file: expect.stringMatching(/lacking$/) }),
  );
  const filled = await reportOf({ ...files, events: jsonl(logsRequest([requestAttributes(1)])) });
  expect(filled.totals).toMatchObject({ tokens: tokens(5000, 300), tokensIsFloor: false });
  expect(codes(filled.warnings)).not.toContain("missing-counts");
});

test.each(["mcp_server.name", "agent.name"])(
  "--by %s gives the value only to the requests that have it",
  async (key) => {
    const files = {
      events: jsonl(logsRequest([requestAttributes(1, { [key]: "docs" }), requestAttributes(2)])),
      transcript: jsonl(assistant("late", { input: 5 }, { second: 60, isSidechain: true, agentId: AGENT })),
    };
    const { groups } = await reportOf(files, "--keep-attribute", key, "--by", key);
    expect(groups.find((group) => group.key === "docs")).toMatchObject({ requests: 1, costUsd: 0.01 });
  },
);

test("canonical_model stands in for an ARN", async () => {
  const model = "arn:aws:bedrock:us-east-1:123456789012:application-inference-profile/x1";
  const event = requestAttributes(1, { model, canonical_model: SONNET, cost_usd: undefined });
  expect(await reportOf({ events: jsonl(logsRequest([event])) })).toMatchObject({
    models: [SONNET],
    totals: { costUsd: 0.01 },
  });
});

test("results without any session are runs of their own", async () => {
  expect((await totalsOf([0.05, 0.04].map((usd) => ({ type: "result", total_cost_usd: usd })))).costUsd).toBe(0.09);
});

test("an event without an output count or a cost still counts, and makes the total a floor", async () => {
  const lacking = requestAttributes(2, { output_tokens: undefined, cost_usd: undefined });
  const { totals, warnings } = await reportOf({ events: jsonl(logsRequest([requestAttributes(1), lacking])) });
  expect(totals).toMatchObject({ requests: 2, costUsd: 0.01, costIsFloor: true, tokensIsFloor: true });
  expect(codes(warnings)).toContain("missing-counts");
});

test("a reply with neither an output count nor a request id is still its event's", async () => {
  const reply = assistant("1", { input: 4000 }, { second: 1, requestId: undefined });
  reply.message.usage.output_tokens = undefined;
  const { totals } = await reportOf({ t: jsonl(reply), events: jsonl(logsRequest([requestAttributes(1)])) });
  expect(totals).toMatchObject({ requests: 1, costUsd: 0.01 });
});

test.each([
  [["a1", "a2"], ["a1", "a2"], 0],
  [["a1"], ["a1", "a2"], null],
  [[], [], null],
])("with the transcripts of %j and a workflow's journal of %j, the unseen share is %s", async (kept, listed, share) => {
  const content = [{ type: "tool_use", id: "toolu_1", name: "Workflow", input: {} }];
  const { totals } = await reportOf({
    main: jsonl(assistant("m", { input: 1000 }, { content }), costState(0.006, { input: 3000 })),
    agents: jsonl(kept.map((agentId) => assistant(agentId, { input: 1000 }, { isSidechain: true, agentId }))),
    journal: jsonl(listed.map((agentId) => ({ type: "result", key: "k", agentId, sessionId: SESSION }))),
  });
  expect(totals.hidden.share).toBe(share);
});

test("three logs that begin in one millisecond are three sessions", async () => {
  const logOf = (usd) => debugLog([usd / 10, requestLine("repl_main_thread")], [usd, engineLine(usd, { input: 3 })]);
  const { sessions } = await reportOf({ "a.log": logOf(1), "b.log": logOf(2), "c.log": logOf(4) });
  expect(sessions.map(({ costUsd }) => costUsd)).toEqual([4, 2, 1]);
});
