import fc from "fast-check";
import { expect, test } from "vitest";
import { AGENT, debugLog, engineLine, requestLine, SONNET } from "./support/builders.js";
import { cli, codes, reportOf, rowOf, scratch } from "./support/cli.js";
import { cut, cuts, readChunks } from "./support/read.js";

const summary = (text) => `[AgentSummary] ${text}`;
const TIMER = summary(`Timer fired for agent ${AGENT}`);
const MAIN = requestLine("repl_main_thread");
const usageLine = (counts) =>
  `Forked agent [agent_summary] finished: 1 messages, types=[assistant], totalUsage: ${counts}`;
const forked = (second, counts) => [
  [second, TIMER],
  [second, summary("Forking for summary, 20 messages in context")],
  [second, `[API:timing] dispatching to firstParty model=${SONNET}`],
  [second, requestLine("agent_summary")],
  [second + 1, usageLine(counts)],
  [second + 1, summary(`Summary result for ${AGENT}: text`)],
];

test("skips, holds and notes without a model are counted, and an unknown wording is a warning", async () => {
  const { totals, warnings } = await reportOf({
    log: debugLog(
      [1, MAIN],
      [30, TIMER],
      [30, summary(`Skipping summary for ${AGENT}: not enough messages (2)`)],
      [60, TIMER],
      [60, summary(`Holding summary for ${AGENT}: the cache is cold`)],
      [90, TIMER],
      [90, summary("Asking for summary from 400 characters of notes")],
      [90, requestLine("agent_summary")],
      [120, TIMER],
      [120, summary("Pondering a summary")],
      [120, requestLine("agent_summary")],
    ),
  });
  expect(totals.summaries).toEqual({
    sent: 2,
    timerFired: 4,
    forked: 0,
    fromNotes: 1,
    skippedUnchanged: 0,
    skippedOther: 2,
    messagesReread: 0,
  });
  expect(warnings).toContainEqual(expect.objectContaining({ code: "unknown-summary-wording", count: 1 }));
});

test("retries, token counting and quoted lines are no requests, whatever the provider's path", async () => {
  const { totals } = await reportOf({
    log: debugLog(
      [1, MAIN],
      [1, "API error (attempt 1/11): 502 <html>\n<body>Bad gateway</body>\n</html>"],
      [2, "[API REQUEST] /anthropic/v1/messages x-client-request-id=abc source=repl_main_thread"],
      [3, "[API REQUEST] /v1/messages/count_tokens source=count_tokens"],
      [4, "[API REQUEST] /model/us.anthropic.claude-opus-5/invoke-with-response-stream source=compact"],
      [5, `Hook printed: 2026-12-01T10:00:00.000Z [DEBUG] ${MAIN}`],
    ),
  });
  expect(totals.bySource.map(({ source, requests }) => [source, requests])).toEqual([
    ["compact", 1],
    ["repl_main_thread", 1],
  ]);
});

test("the summaries' share comes from their usage lines and the last engine line", async () => {
  const log = debugLog(
    [1, MAIN],
    [1, requestLine("generate_session_title")],
    [2, engineLine(0.1)],
    ...forked(30, "input=50000 output=0 cacheRead=0 cacheCreate=0"),
    [40, MAIN],
    [41, engineLine(0.4)],
  );
  const { totals } = await reportOf({ log });
  expect(totals).toMatchObject({ costUsd: 0.4, summaryShare: 0.25, tokens: { input: 50_000 }, tokensIsFloor: true });
  expect(rowOf(totals, "unattributed")).toMatchObject({ costUsd: 0.3, requests: null });
  expect(rowOf(totals, "repl_main_thread")).toMatchObject({ costUsd: null, requests: 2 });
});

test("a total that falls was reset, and both parts count", async () => {
  const { totals } = await reportOf({
    log: debugLog([1, MAIN], [2, engineLine(0.5)], [3, MAIN], [4, engineLine(0.2)]),
  });
  expect(totals).toMatchObject({ requests: 2, costUsd: 0.7 });
});

test("the oldest logs, without times, are read", async () => {
  const log = debugLog([1, MAIN], [2, MAIN]).replace(/^\S+ /gm, "");
  expect((await reportOf({ log, copy: log })).totals.requests).toBe(2);
});

test("a level that hides the lines gives unknown, not 0 summaries", async () => {
  const log = `2026-12-01T10:00:00.000Z [INFO] [Stall] tool_dispatch_start tool=Read toolUseId=toolu_1 permissionDecisionMs=1\n`;
  const { totals, warnings } = await reportOf({ log });
  expect(totals).toMatchObject({ requests: null, summaryShare: null, summaries: { sent: null, timerFired: null } });
  expect(codes(warnings)).toEqual(["request-lines-hidden"]);
  const { stdout, stderr } = await cli([scratch({ log })]);
  expect(stdout).not.toMatch(/\b(0|No) (progress )?summaries/);
  expect(stderr).toContain("CLAUDE_CODE_DEBUG_LOG_LEVEL");
});

test("a filter that keeps one kind of line leaves the other kind's counts unknown", async () => {
  const lines = debugLog([1, MAIN], ...forked(30, "input=5 output=1 cacheRead=0 cacheCreate=0")).split(/(?<=\n)/);
  const only = (pattern) => reportOf({ log: lines.filter((line) => pattern.test(line)).join("") });
  expect((await only(/\[API/)).totals).toMatchObject({
    requests: 2,
    summaries: { sent: 1, timerFired: null, skippedUnchanged: null },
  });
  expect((await only(/AgentSummary/)).totals).toMatchObject({
    requests: null,
    summaryShare: null,
    summaries: { sent: 1, forked: 1 },
  });
});

test("a last line that is cut inside a value is not read as a smaller one", async () => {
  const { totals, warnings } = await reportOf({
    log: debugLog([1, MAIN], [2, requestLine("agent_summary")]).slice(0, -5),
  });
  expect(totals.bySource.map((row) => row.source)).toEqual(["repl_main_thread"]);
  expect(codes(warnings)).toContain("cut-last-line");
});

test("property: the requests are the lines that were not cancelled, among any noise and at any cuts", async () => {
  const source = fc.constantFrom("repl_main_thread", "agent:custom:prüfer", "prompt_suggestion", "sdk");
  const noise = fc.string({ unit: "grapheme", maxLength: 40 }).map((text) => `noise ${text}`);
  const step = fc.record({ source, fails: fc.boolean(), noise });
  await fc.assert(
    fc.asyncProperty(fc.array(step, { minLength: 1, maxLength: 30 }), cuts, async (steps, fractions) => {
      const lines = steps.flatMap((each, second) => [
        [second, each.noise],
        [second, requestLine(each.source)],
        ...(each.fails ? [[second, "API error (attempt 1/11): 529"]] : []),
      ]);
      const { facts } = await readChunks(cut(Buffer.from(debugLog(...lines)), fractions));
      const sources = facts.segments.flatMap((segment) => segment.requests.map((request) => request.source));
      expect(sources).toEqual(steps.filter((each) => !each.fails).map((each) => each.source));
    }),
  );
});
