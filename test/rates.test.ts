import { join } from "node:path";
import { expect, test } from "vitest";
import { intervalOfDifference, seededRandom } from "../src/util/resampling.js";
import { jsonl } from "./support/builders.js";
import { Chat, call } from "./support/chat.js";
import { cli, codes, json, recording, reportOf, scratch } from "./support/cli.js";
import { expectedOf } from "./support/fixtures.js";
import { machine } from "./support/machine.js";
import { growing } from "./support/thread.js";

const DAY = 86_400;
const NONE = { part: 0, whole: 0 };
const named = ({ rates }) => Object.fromEntries(rates.map((rate) => [rate.name, rate]));

/** Sizes differ by a factor of a hundred, and larger sessions have higher rates, as real ones do. */
function population(random, count) {
  const normal = () => Math.sqrt(-2 * Math.log(random())) * Math.cos(2 * Math.PI * random());
  return Array.from({ length: count }, () => {
    const whole = Math.ceil(Math.exp(1.5 + normal()));
    return { part: whole ** 1.2 * Math.exp(0.4 * normal()), whole };
  });
}

/** The share of trials in which two halves are called different, when the second's rate is multiplied by `factor`. */
function calledDifferent(perSide, factor, trials) {
  const random = seededRandom(20_261_225);
  const intervals = Array.from({ length: trials }, () =>
    intervalOfDifference(
      population(random, 2 * perSide).map(({ part, whole }, place) =>
        place < perSide ? [{ part, whole }, NONE] : [NONE, { part: part * factor, whole }],
      ),
    ),
  );
  return intervals.filter(({ low, high }) => high < 0 || (factor === 1 && low > 0)).length / trials;
}

test.each([8, 20, 60])("random halves of %i sessions each are called different about 1 time in 20", (perSide) => {
  const share = calledDifferent(perSide, 1, 600);
  // With few sessions it errs towards `unclear`.
  expect(share).toBeGreaterThan(perSide < 10 ? 0.01 : 0.03);
  expect(share).toBeLessThan(0.08);
});

test("a planted halving is found", () => {
  expect(calledDifferent(20, 0.5, 200)).toBeGreaterThan(0.75);
  expect(calledDifferent(60, 0.5, 200)).toBeGreaterThan(0.97);
});

/** Two prompts. The first reads two files at once, one of them by range, and the second runs a command. */
function day(number, readTokens) {
  const name = `s${number}`;
  const chat = new Chat({ name, sessionId: name, second: number * DAY });
  chat.start([call(`${name}a`, "Read", { file_path: "a" }), call(`${name}b`, "Read", { file_path: "b", limit: 9 })]);
  chat
    .result(`${name}a`, "text")
    .result(`${name}b`, "text")
    .reply(2 * readTokens);
  chat.user("<task-notification>done</task-notification>").reply(10);
  chat.user("test it").reply(10, [call(`${name}c`, "Bash", { command: "npm test" })]);
  return [`projects/shop/${name}.jsonl`, jsonl(chat.result(`${name}c`, "ok").reply(7000).records)];
}
/** From 2026-12-01 to 12-06 a Read adds 4,025 tokens on average, and from 12-07 to 12-12 it adds 2,085. */
const DAYS = Array.from({ length: 12 }, (_, number) => day(number, (number < 6 ? 4000 : 2000) + 10 * number));
const PERIODS = ["2026-12-01..2026-12-06", "2026-12-07..2026-12-12"];

test("a session's activity counts the user's prompts, the Reads, and what those added", async () => {
  const agent = new Chat({ name: "x", sessionId: "s0", isSidechain: true, agentId: "a1" });
  agent
    .start([call("g", "Bash", { command: "grep -r vat ." })])
    .result("g", "lines")
    .reply(2000);
  const { sessions } = await reportOf(Object.fromEntries([DAYS[0], ["agent.jsonl", jsonl(agent.records)]]));
  expect(sessions[0].activity).toEqual({
    ...{
      prompts: 2,
      startupTokens: 20_000,
      steps: 7,
      stepTokens: 20_000 + 28_100 + 28_210 + 28_320 + 35_420 + 20_000 + 22_100,
    },
    ...{ reads: 2, rangedReads: 1, measuredReads: 2, readTokens: 8000, readingTokens: 10_000, delegatedTokens: 2000 },
  });
});

test("periods give the same rates from the Claude folder, from --input, with --at, and from the history", async () => {
  const here = machine(DAYS);
  const comparison = await here.json("compare", ...PERIODS);
  const { tokensPerRead, costPerPrompt, rangedReadShare, summaryShare } = named(comparison);
  expect(tokensPerRead).toMatchObject({
    before: 4025,
    after: 2085,
    verdict: "lower",
    sessions: { before: 6, after: 6 },
  });
  expect([tokensPerRead.low < -1940, tokensPerRead.high > -1940, tokensPerRead.high < -1900]).toEqual([
    true,
    true,
    true,
  ]);
  expect(costPerPrompt).toMatchObject({ method: "without-side-requests", verdict: "lower" });
  expect(costPerPrompt.before).toBeCloseTo(comparison.before.costUsd / 12, 8);
  expect(rangedReadShare).toMatchObject({ before: 0.5, after: 0.5, low: 0, high: 0, verdict: "unclear" });
  expect(summaryShare).toBeUndefined();
  const others = [
    [...PERIODS, "--input", here.folder],
    ["--at", "2026-12-07"],
    ["..2026/12/06", "2026-12-07.."],
  ];
  for (const args of others) expect((await here.json("compare", ...args)).rates).toEqual(comparison.rates);
  here.remove();
  expect((await here.json("compare", ...PERIODS)).rates).toEqual(comparison.rates);

  const { stdout } = await here.cli("compare", ...PERIODS);
  expect(stdout).toContain("After: 2026-12-07 to 2026-12-12 · 6 sessions");
  expect(stdout).toMatch(/^Tokens per Read +~4\.0k +~2\.1k +-\S+ to -\S+ +6 → 6 +lower$/m);
  expect(stdout).not.toContain("?");
  expect((await here.cli("compare", ...PERIODS, "-f", "csv")).stdout).toMatch(
    /^rate\.tokensPerRead,,4025,2085,-1940,.*,lower$/m,
  );
});

test("--at takes the shorter side's days, and too few sessions are unclear and said to be", async () => {
  const here = machine(DAYS);
  const { scopes, rates } = await here.json("compare", "--at", "2026-12-10");
  expect([scopes.before.since, scopes.after.until]).toEqual(["2026-12-07T00:00:00.000Z", "2026-12-13T00:00:00.000Z"]);
  expect(rates.map(({ low, high, verdict }) => [low, high, verdict])).toEqual(Array(7).fill([null, null, "unclear"]));
  expect((await here.cli("compare", "--at", "2026-12-10")).stdout).toContain("too few sessions");
  expect((await here.json("compare", "--at", "2026-12-07", "--since", "2026-12-05")).scopes.after.sessions).toBe(2);
  expect((await here.json("compare", ...PERIODS, "--until", "2026-12-07")).scopes.after.sessions).toBe(1);
});

test("a day or a month is a period, an overlap is warned of, and --at reaches back past a day off", async () => {
  const here = machine([day(-2, 100), ...DAYS]);
  const sessionsIn = async (...args) =>
    Object.values((await here.json("compare", ...args)).scopes).map(({ sessions }) => sessions);
  expect([await sessionsIn("2026-11", "2026-12"), await sessionsIn("2026-12-01", "2026-12-03..2026-12-04")]).toEqual([
    [1, 12],
    [1, 2],
  ]);
  expect(await sessionsIn("--at", "2026-12-01", "--until", "2026-12-02")).toEqual([1, 2]);
  expect(codes((await here.json("compare", "..2026-12-04", "2026-12-04..")).warnings)).toContain("periods-overlap");
  expect(codes((await here.json("compare", ...PERIODS)).warnings)).not.toContain("periods-overlap");
});

test("subagents' files whose main transcript is gone are in the totals, and in no rate", async () => {
  const orphan = new Chat({ name: "x", sessionId: "gone", isSidechain: true, agentId: "a1" })
    .start()
    .user("on")
    .reply(90_000);
  const { rates, before, bySource } = await machine([
    ...DAYS,
    ["projects/shop/gone/subagents/agent-a1.jsonl", jsonl(orphan.records)],
  ]).json("compare", ...PERIODS);
  expect(rates).toEqual((await machine(DAYS).json("compare", ...PERIODS)).rates);
  expect([before.requests, bySource.find(({ source }) => source === "agent").requests.after]).toEqual([6 * 5 + 2, 0]);
});

test.each([
  [["last-week", "this-week"], "write a period as"],
  [["--at", "2026-11-01"], "no requests before it"],
  [["--at", "2027-01-01"], "no requests after it"],
  [["--at", "2026-12-07", ...PERIODS], "takes no sides"],
  [[PERIODS[0]], "give two sides"],
  [["2026-12-06..2026-12-01", PERIODS[1]], "ends before it starts"],
  [["2026-13-01..2026-12-06", PERIODS[1]], "is not a time"],
  [["2025-12-01..2025-12-06", PERIODS[1]], "holds no requests"],
  [["a.log", "b.log", "--input", "."], "at least one side as a period"],
])("compare %j is refused", async (args, cause) => {
  expect(await machine(DAYS).cli("compare", ...args)).toMatchObject({
    status: 2,
    stderr: expect.stringContaining(cause),
  });
});

test("events give the rates that they can, and a saved report gives those of its inputs", async () => {
  const names = ["2.1.312-busy-agent", "2.1.358-busy-agent"];
  const of = (part) => json(["compare", ...names.map((name) => recording(name, part)), "--no-discover"]);
  const [events, transcripts] = [named(await of("otlp")), named(await of("projects"))];
  expect(Object.keys(events)).toEqual([
    "contextPerRequest",
    "startupTokens",
    "tokensPerRead",
    "delegatedShare",
    "rebuildShare",
    "summaryShare",
  ]);
  expect(events.tokensPerRead).toEqual(transcripts.tokensPerRead);
  expect(events.summaryShare.before).toBeCloseTo(expectedOf(names[0]).summaryShare, 5);
  expect(transcripts.summaryShare).toMatchObject({ method: "inferred", isEstimate: true });
  expect(transcripts.costPerPrompt.after).toBeCloseTo(expectedOf(names[1]).costUsd, 7);
  const saved = join(scratch(), "saved.json");
  await cli([recording(names[0], "projects"), "-o", saved]);
  expect(named(await json(["compare", saved, recording(names[1], "projects")]))).toEqual(transcripts);
});

test("a start-up that grew by 15,000 tokens is seen, though the contexts differ far more", async () => {
  const files = [0, 1, 2, 3, 4, 5, 6, 7, 8, 9].map((day) => {
    const sizes = [(day < 5 ? 20_000 : 35_000) + (day % 5) * 100, 40_000 + (day % 5) * 70_000];
    return [`${day}.jsonl`, jsonl(growing(sizes, { name: `d${day}_`, from: day * DAY, sessionId: `s${day}` }))];
  });
  const rates = named(await json(["compare", "--at", "2026-12-06", "--input", scratch(Object.fromEntries(files))]));
  expect(rates.startupTokens).toMatchObject({ before: 20_200, after: 35_200, verdict: "higher" });
  expect(rates.contextPerRequest.verdict).toBe("unclear");
});
