import { expect, test } from "vitest";
import { AGENT, assistant, jsonl, logsRequest, requestAttributes, SESSION } from "./support/builders.js";
import { codes, json, recording, reportOf, scratch } from "./support/cli.js";
import { bash, conversation, edit, read } from "./support/conversation.js";

const ofEvents = async (events, version = "2.1.358") =>
  (await reportOf({ events: jsonl(logsRequest(events, { "service.version": version })) })).findings;
const ofTranscript = async (...records) => (await reportOf({ t: jsonl(...records) })).findings;
const ofContext = async (...records) => (await json(["context", scratch({ t: jsonl(...records) })])).findings;
const withShare = (source, cents) => [
  requestAttributes(1, { cost_usd: 1 - cents / 100 }),
  requestAttributes(2, { query_source: source, cost_usd: cents / 100 }),
];
const subagent = { isSidechain: true, agentId: AGENT, name: "agent" };

test("costly-summaries fires from 5%, with advice for the client's version", async () => {
  expect(await ofEvents(withShare("agent_summary", 4.9))).toEqual([]);
  const adviceFor = async (version) => {
    const findings = await ofEvents(withShare("agent_summary", 5), version);
    expect(findings).toMatchObject([{ code: "costly-summaries", savingUsd: 0.05 }]);
    return ["DISABLE_AGENT_PROGRESS_SUMMARIES=1", "2.1.328", "FORK_SUBAGENT=0"].map((part) =>
      findings[0].advice.includes(part),
    );
  };
  expect(await adviceFor("2.1.317")).toEqual([false, true, true]);
  expect(await adviceFor("2.1.318")).toEqual([true, true, false]);
  expect(await adviceFor("2.1.328")).toEqual([true, false, false]);
});

test("costly-suggestions fires from 5%, and not for titles", async () => {
  expect(await ofEvents(withShare("away_summary", 5))).toMatchObject([{ code: "costly-suggestions", savingUsd: 0.05 }]);
  expect(await ofEvents(withShare("prompt_suggestion", 4.9))).toEqual([]);
  expect(await ofEvents(withShare("generate_session_title", 20))).toEqual([]);
});

test("haiku-over-100k fires above 100,000 tokens, and saves four fifths", async () => {
  const onHaiku = (input) => ofTranscript(assistant("a", { input }, { model: "claude-haiku-5-5" }));
  expect(await onHaiku(100_000)).toEqual([]);
  expect(await onHaiku(100_001)).toMatchObject([{ code: "haiku-over-100k", savingUsd: 0.0400004 }]);
});

test("expensive-reader fires for an agent that only read on a costly model", async () => {
  const ofAgent = (model, step) =>
    ofTranscript(assistant("m", { input: 1 }), conversation([read("/a", 950), step], { ...subagent, model }));
  const search = bash("grep -r 'a > b' . 2>/dev/null | head", 950);
  // 12,000 written, 21,000 read and 150 of output, at Opus's prices less Haiku's.
  const savingUsd = expect.closeTo((12_000 * (5 - 0.125) + 21_000 * (0.2 - 0.01) + 150 * (20 - 0.5)) / 1e6, 9);
  expect(await ofAgent("claude-opus-5-5", search)).toMatchObject([{ code: "expensive-reader", savingUsd }]);
  for (const step of [edit("/a"), { ...search, tool: "WebSearch" }, bash("cat a > b", 10), bash("ls && rm a", 10)])
    expect(await ofAgent("claude-opus-5-5", step)).toEqual([]);
  expect(await ofAgent("claude-sonnet-5-5", search)).toEqual([]);
});

test("whole-file-read fires over 500 lines and a small edit, and its saving is not listed twice", async () => {
  const readThen = (lines, step, tokens = 4000) => ofContext(conversation([read("/a", tokens, { lines }), step]));
  expect(await readThen(501, edit("/a"), 10_500)).toMatchObject([
    // 10,000 tokens written and read once, less a search that reads the 10,050 before them.
    { code: "whole-file-read", target: "/a", savingUsd: expect.closeTo(0.026 - 0.001005, 9) },
  ]);
  expect(await readThen(500, edit("/a"))).toEqual([]);
  expect(await readThen(501, edit("/a", 31))).toEqual([]);
  expect(await readThen(501, edit("/b"))).toEqual([]);
});

test("large-tool-result fires from 5,000 tokens", async () => {
  expect(await ofContext(conversation([bash("make", 5000)]))).toMatchObject([
    // Three quarters of it are not written, and one more request reads the 10,050 tokens before it.
    { code: "large-tool-result", tokens: 5000, savingUsd: expect.closeTo((3750 * 2.5 - 10_050 * 0.1) / 1e6, 9) },
  ]);
  expect(await ofContext(conversation([bash("make", 4999)]))).toEqual([]);
});

test("repeated-read fires for the same text by Read or cat, but not if it changed, was not sent, or was compacted away", async () => {
  const SAME = "same text ".repeat(360);
  const first = read("/home/dev/shop/a", 1000, { content: `${SAME}\n` });
  const thenAgain = (step, before = first) => ofContext(conversation([before, step]));
  expect(await thenAgain(first)).toMatchObject([{ code: "repeated-read", tokens: 1000 }]);
  expect(await thenAgain(bash("cat a", 900, SAME))).toMatchObject([{ code: "repeated-read", tokens: 900 }]);
  expect(await thenAgain(read("/home/dev/shop/a", 1000, { content: "some text\n" }))).toEqual([]);
  expect(await thenAgain({ ...first, outcome: { type: "file_unchanged" } })).toEqual([]);
  expect(await ofContext(conversation([first, { ...bash("make", 10), compactTo: 8000 }, first]))).toEqual([]);
});

test("redone-subagent-work fires when the main agent reads afterwards, unless it then edits", async () => {
  const mainAt = (from, ...more) =>
    ofContext(
      conversation([read("/a", 1000), ...more], { from }),
      conversation([read("/a", 1000)], { ...subagent, from: 50 }),
    );
  expect(await mainAt(100)).toMatchObject([{ code: "redone-subagent-work", tokens: 1000 }]);
  expect(await mainAt(0)).toEqual([]);
  expect(await mainAt(100, edit("/a"))).toEqual([]);
});

test("undelegated-exploration fires from ten reads in a row and 15,000 tokens, in the main thread", async () => {
  const reads = (count, tokens) => Array.from({ length: count }, (_, index) => read(`/${index}`, tokens));
  // A subagent's own start-up would cost more than reading these 45 more times did.
  expect(await ofContext(conversation(reads(10, 1500)))).toMatchObject([
    { code: "undelegated-exploration", tokens: 15_000, savingUsd: 0 },
  ]);
  // With 40 edits after them, each but its share of a report of 2,000 tokens is read 40 to 49 times less.
  const edits = Array.from({ length: 40 }, () => edit("/x"));
  expect(await ofContext(conversation([...reads(10, 1500), ...edits]))).toMatchObject([
    { savingUsd: expect.closeTo((1300 * 445 * 0.1 - 12_000 * 2.5) / 1e6, 9) },
  ]);
  expect(await ofContext(conversation(reads(9, 2000)))).toEqual([]);
  expect(await ofContext(conversation(reads(10, 1499)))).toEqual([]);
  expect(await ofContext(conversation(reads(12, 2000).with(6, edit("/x"))))).toEqual([]);
  expect(await ofContext(conversation(reads(10, 1500), subagent))).toEqual([]);
});

test("heavy-startup fires over 30,000 tokens, and names the largest parts", async () => {
  const tool = (name, chars, more = {}) => ({ name, description: "x".repeat(chars), ...more });
  const shape = {
    type: "api-request-shape",
    sessionId: SESSION,
    shape: {
      system: [],
      tools: [
        tool("Read", 20_000),
        tool("mcp__jira__search", 100_000),
        tool("mcp__idle__x", 900_000, { defer_loading: true }),
      ],
    },
  };
  const findings = await ofContext(shape, conversation([], { startup: 30_001 }));
  expect(findings).toMatchObject([
    { code: "heavy-startup", message: expect.stringMatching(/MCP server jira \(~25\.0k\) and tool definitions/) },
  ]);
  expect(await ofContext(conversation([], { startup: 30_000 }))).toEqual([]);
});

test("findings are ranked by dollars, and healthy sessions get none", async () => {
  expect(codes((await json([recording("2.1.312-three-agents")])).findings)).toEqual([
    "expensive-reader",
    "costly-summaries",
  ]);
  for (const command of ["analyze", "context"]) {
    for (const name of ["2.1.358-busy-agent", "2.1.358-clear-and-resume"])
      expect((await json([command, recording(name)])).findings).toEqual([]);
  }
});

test("cache-not-used saves what reading each previous prompt would have, less the writes", async () => {
  const thread = (tokensOf, apart = 1) =>
    [20_000, 30_000, 40_000].map((size, index) => assistant(`m${index}`, tokensOf(size), { second: index * apart }));
  const found = async (replies) =>
    (await reportOf({ t: jsonl(replies) })).findings.filter(({ code }) => code === "cache-not-used");
  // 90k at $2, against 50k read at $0.10 and 40k written at $2.50.
  expect(await found(thread((input) => ({ input })))).toMatchObject([{ savingUsd: 0.075, tokens: 50_000 }]);
  // After these pauses no cache would have been left.
  expect(await found(thread((input) => ({ input }), 600))).toEqual([]);
  expect(await found(thread((size) => ({ read: size - 10_000, write: 10_000 })))).toEqual([]);
});
