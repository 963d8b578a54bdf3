import { expect, test } from "vitest";
import { AGENT, assistant, costState, jsonl } from "./support/builders.js";
import { cli, codes, expectNear, json, recording, reportOf, rowOf, scratch } from "./support/cli.js";
import { expectedOf, recordingsWith } from "./support/fixtures.js";
import { growing } from "./support/thread.js";

test.each(recordingsWith("projects").filter((name) => expectedOf(name).summaries))(
  "%s: transcripts alone give the summaries that were sent, and no others",
  async (name) => {
    const { summaries, summaryShare } = expectedOf(name);
    const { totals, findings } = await json([recording(name, "projects"), "--no-discover"]);
    expect(totals).toMatchObject({
      summaryShare: null,
      summaries: { sent: null },
      inferredSummaries: { sent: summaries.sent },
    });
    expectNear(totals.inferredSummaries.share, summaryShare, name.startsWith("2.1.358") ? 0.15 : 0.02);
    expect(codes(findings).includes("costly-summaries")).toBe(summaryShare >= 0.05);
  },
);

test("nothing is inferred where a log counts the summaries", async () => {
  expect((await json([recording("2.1.312-busy-agent")])).totals.inferredSummaries).toBeNull();
});

test("where a log counts summaries but has no usage for them, the estimate stays", async () => {
  const name = "2.1.312-gateway";
  const { totals, findings } = await json([recording(name, "projects"), recording(name, "claude-debug.log")]);
  expectNear(totals.inferredSummaries.share, expectedOf(name).summaryShare, 0.02);
  expect(codes(findings)).toEqual(["costly-summaries"]);
});

test("a period gets the unseen spend of the summaries that fell into it", async () => {
  const totalsOf = async (part) =>
    (await json([recording("2.1.312-busy-agent", part), "--no-discover", "--since", "2026-12-25T09:01:00Z"])).totals;
  const { hidden, inferredSummaries } = await totalsOf("projects");
  expectNear(hidden.costUsd, rowOf(await totalsOf("otlp"), "agent_summary").costUsd, 0.1);
  expect(inferredSummaries.costUsd).toBeLessThanOrEqual(hidden.costUsd);
});

/** An agent that calls a tool every 20 s for 80 s, so that the ticks at 30 s and 60.7 s find something new. */
function session({ version = "2.1.312", from = 0, name = "r", ...more } = {}) {
  const content = [{ type: "tool_use", name: "Bash", input: {} }];
  const steps = growing([10_000, 20_000, 30_000, 40_000, 50_000], {
    apart: 20,
    isSidechain: true,
    agentId: AGENT,
    content,
    version,
    from,
    name,
    ...more,
  });
  steps.at(-1).message.content = [];
  return [assistant("main", { input: 1000 }, { version }), steps];
}
const inferred = async (records, files = {}) =>
  (await reportOf({ t: jsonl(...records), ...files })).totals.inferredSummaries;
// Each reads the prompt before the latest, and pays for 10,150 tokens of input and 13 of output.
const SUMMARIES_USD = ((10_000 + 30_000) * 0.1 + 2 * (10_150 * 2 + 13 * 10)) / 1e6;
const LISTED_USD = (1000 * 2 + 50_000 * 2.5 + 100_000 * 0.1) / 1e6;

test("with no running total they are 'at most', and come on top of the cost", async () => {
  const share = expect.closeTo(SUMMARIES_USD / (LISTED_USD + SUMMARIES_USD), 9);
  expect(await inferred(session())).toEqual({
    sent: 2,
    costUsd: expect.closeTo(SUMMARIES_USD, 9),
    share,
    atMost: true,
  });
  const { stdout } = await cli([scratch({ t: jsonl(...session()) })]);
  expect(stdout.replace(/\s+/g, " ")).toMatch(
    /Summary share: at most ~24\.7% \(2 progress.*at most 2 progress summaries.*\[costly-summaries/,
  );
});

test("a running total bounds them, and one without room for them shows that they were off", async () => {
  const withRest = (input, read) => [
    ...session(),
    costState(LISTED_USD + (input * 2 + read * 0.1) / 1e6, {
      input: 1000 + input,
      write: 50_000,
      read: 100_000 + read,
    }),
  ];
  expect(await inferred(withRest(10_000, 20_000))).toMatchObject({ sent: 2, costUsd: 0.022, atMost: false });
  expect(await inferred(withRest(900, 0))).toMatchObject({ sent: 0, costUsd: 0 });
});

test("none are sent for a foreground agent, in a headless run, or before fork mode was the default", async () => {
  const meta = { [`agent-${AGENT}.meta.json`]: JSON.stringify({ agentType: "Explore", requestShape: "foreground" }) };
  expect((await inferred(session(), meta)).sent).toBe(0);
  expect((await inferred(session({ entrypoint: "sdk-cli" }))).sent).toBe(0);
  expect((await inferred(session({ version: "2.1.231" }))).sent).toBe(0);
  expect((await inferred(session({ version: "2.1.231", attributionAgent: "fork" }))).sent).toBe(2);
  expect((await inferred(session({ version: "2.1.232" }))).sent).toBe(2);
});

test("an agent that has finished sends none until it is given more work", async () => {
  expect((await inferred([...session(), session({ from: 5000, name: "again" })[1]])).sent).toBe(4);
});
