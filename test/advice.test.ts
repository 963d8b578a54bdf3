import { expect, test } from "vitest";
import { AGENT, assistant, jsonl, logsRequest, OTHER_SESSION, requestAttributes, SESSION } from "./support/builders.js";
import { cli, codes, json, recording, reportOf, scratch } from "./support/cli.js";
import { conversation, read } from "./support/conversation.js";
import { boundary, forAnHour, growing, reply } from "./support/thread.js";

const of = (...records) => reportOf({ t: jsonl(...records) });
const found = async (code, ...records) => (await of(...records)).findings.filter((finding) => finding.code === code);
const micros = (amount) => expect.closeTo(amount / 1e6, 9);
const subagent = { isSidechain: true, agentId: AGENT };
const later = { sessionId: OTHER_SESSION, from: 100_000, name: "later" };
const staysAt = (size, count, more = {}) => growing([20_000, ...Array(count).fill(size)], more);

test("long-context replays a thread with a compaction, and gives the saving net of it", async () => {
  // The second request becomes a compaction that writes 10,000 tokens, and a new prompt of 30,000. The 40 after it read
  // 220,000 tokens less.
  const savingUsd = micros(40 * 220_000 * 0.1 - 10_000 * 10 - 30_000 * 2.5);
  expect(await found("long-context", staysAt(250_000, 41))).toMatchObject([
    { savingUsd, basis: "estimated", advice: expect.stringMatching(/"autoCompactWindow": 200000.*only a summary/) },
  ]);
  expect(await found("long-context", staysAt(250_000, 41, { version: "2.1.100" }))).toMatchObject([
    { advice: expect.stringContaining("CLAUDE_CODE_AUTO_COMPACT_WINDOW=200000") },
  ]);
});

test("long-context stays quiet at 200,000 tokens, and where the compaction would not pay", async () => {
  expect(await found("long-context", staysAt(200_000, 41))).toEqual([]);
  // 9 × $0.022 less $0.175 is under 5% of $0.852, and one more request brings it over.
  expect(await found("long-context", staysAt(250_000, 10))).toEqual([]);
  expect(await found("long-context", staysAt(250_000, 11))).toHaveLength(1);
});

test("long-context saves on a rebuild too, and nothing after a real compaction", async () => {
  const rebuilt = reply("x", "r41", { write: 250_000 }, { second: 9000 });
  const after = [boundary("k", "x", 9001), reply("y", "k", { write: 40_000 }, { second: 9002 })];
  expect(await found("long-context", staysAt(250_000, 41), rebuilt, after)).toMatchObject([
    { savingUsd: micros(705_000 + 220_000 * 2.5) },
  ]);
});

const missed = (tokens, more = {}, thread = {}) => [
  reply("a", null, { write: tokens }, thread),
  reply("b", "a", { write: tokens }, { ...more, ...thread }),
];

test("cache-miss fires from 20,000 tokens, with advice for each reason", async () => {
  const cases = [
    { miss: "tools_changed" },
    { miss: "system_changed" },
    { miss: "messages_changed" },
    { model: "claude-sonnet-5-6" },
    {},
  ];
  const findings = (await Promise.all(cases.map((more) => found("cache-miss", missed(20_000, more))))).flat();
  expect(findings).toMatchObject(
    ["tools-changed", "system-changed", "messages-changed", "model-changed", "unknown"].map((target) => ({
      target,
      savingUsd: 0.048,
    })),
  );
  expect(new Set(findings.map(({ advice }) => advice)).size).toBe(5);
  expect(await found("cache-miss", missed(19_999))).toEqual([]);
  expect(await found("cache-miss", missed(20_000, { second: 301 }))).toEqual([]);
});

test("a subagent or a headless run is never told to use /compact", async () => {
  const adviceFor = async (more, thread) =>
    (await of(missed(20_000, more, thread))).findings.map(({ advice }) => advice).join();
  expect(await adviceFor({ second: 4000 }, {})).toContain("/compact");
  for (const [more, thread] of [
    [{ second: 4000 }, subagent],
    [{ second: 4000 }, { entrypoint: "sdk-cli" }],
    [{ miss: "system_changed" }, subagent],
    [{ miss: "messages_changed" }, { entrypoint: "sdk-cli" }],
  ])
    expect(await adviceFor(more, thread)).toMatch(/^[^/]*new (sub)?(agent|session)[^/]*$/i);
});

const pausing = (apart, count = 3) =>
  Array.from({ length: count }, (_, index) =>
    reply(`r${index}`, index ? `r${index - 1}` : null, { write: 100_000 }, { second: index * apart }),
  );

test("cache-lifetime advises an hour where it would have outlasted the pauses", async () => {
  expect(await found("cache-lifetime", pausing(600))).toMatchObject([
    {
      sessionId: SESSION,
      savingUsd: micros(200_000 * 2.4 - 100_000 * 1.5),
      advice: expect.stringContaining("ENABLE_PROMPT_CACHING_1H=1"),
    },
  ]);
  expect(await found("cache-lifetime", pausing(3601))).toEqual([]);
  // $0.09.
  expect(await found("cache-lifetime", pausing(600, 2))).toEqual([]);
});

test("cache-lifetime advises five minutes where the hour bought nothing", async () => {
  const withHour = (apart) => growing([100_000, 110_000], { hour: true, apart });
  expect(await found("cache-lifetime", withHour(300))).toMatchObject([
    { savingUsd: micros(110_000 * 1.5), advice: expect.stringContaining("FORCE_PROMPT_CACHING_5M=1") },
  ]);
  expect(await found("cache-lifetime", withHour(301))).toEqual([]);
});

test("cache-lifetime counts what other sessions would lose, and knows when the user has switched", async () => {
  expect(await found("cache-lifetime", pausing(600), growing([100_000], later))).toMatchObject([
    { sessionId: null, sessions: 2, savingUsd: micros(330_000 - 150_000) },
  ]);
  expect(await found("cache-lifetime", pausing(600), growing([190_000], later))).toEqual([]);
  expect(await found("cache-lifetime", pausing(600), growing([1000], { ...later, hour: true }))).toEqual([]);
});

test("one person's cache lifetime says nothing of other people's events", async () => {
  const write = {
    "session.id": "theirs",
    input_tokens: 0,
    output_tokens: 0,
    cache_creation_tokens: 100_000,
    cost_usd: 0.25,
  };
  const e = jsonl(logsRequest([0, 600, 1200].map((second) => requestAttributes(second, write))));
  const { advice } = await reportOf({ e, t: jsonl(growing([1000], { ...later, hour: true })) });
  expect(advice.find(({ code }) => code === "cache-lifetime").savingUsd).toEqual(micros(330_000));
});

test("cache-rewrite knows of a compaction before the break, and of a longer lifetime since", async () => {
  const afterCompacting = (size) => [
    reply("a", null, { write: 20_000 }),
    boundary("k", "a", 1),
    reply("b", "k", { write: 35_000 }, { second: 2 }),
    reply("c", "b", { write: size }, { second: 9000 }),
  ];
  expect(await found("cache-rewrite", afterCompacting(54_999))).toEqual([]);
  expect(await found("cache-rewrite", afterCompacting(55_000))).toHaveLength(1);
  const withHourNow = (apart) => found("cache-rewrite", pausing(apart), growing([1000], { ...later, hour: true }));
  expect(await withHourNow(600)).toMatchObject([{ done: true }]);
  expect(await withHourNow(4000)).toMatchObject([{ advice: expect.stringContaining("break of over an hour") }]);
});

test("someone with the hour's cache is not told to turn it on", async () => {
  const { advice } = await of(
    reply("a", null, forAnHour(50_000)),
    reply("b", "a", forAnHour(50_000), { second: 4000 }),
  );
  expect(codes(advice)).toContain("cache-rewrite");
  expect(JSON.stringify(advice)).not.toContain("CACHING_1H");
});

test("a rule's cases add up, so many small ones outrank one that is larger", async () => {
  const expired = (id) => [
    reply(`${id}a`, null, { write: 30_000 }, { sessionId: id }),
    reply(`${id}b`, `${id}a`, { write: 30_000 }, { sessionId: id, second: 4000 }),
  ];
  const folder = scratch({ t: jsonl(["s1", "s2", "s3"].map(expired), missed(50_000)) });
  const { advice, findings } = await json([folder]);
  expect(findings[0].code).toBe("cache-miss");
  expect(advice).toMatchObject([
    { code: "cache-rewrite", cases: 3, sessions: 3, savingUsd: micros(90_000 * 2.4) },
    { code: "cache-miss", cases: 1, sessions: 1, savingUsd: micros(50_000 * 2.4) },
  ]);
  expect((await cli([folder])).stdout).toMatch(/\n1\. .* in 3 sessions\. +~\$0\.216\n +Worst: Session s1, ~\$0\.072\./);
  expect((await cli([folder, "--all"])).stdout).toContain("Session s3, ~$0.072.");
});

test("advice that a later session has followed is marked, and leaves the list", async () => {
  const compacting = (trigger, model = undefined) => [
    growing([160_000], { ...later, model }),
    boundary("k", "later0", 100_001, trigger, { sessionId: OTHER_SESSION }),
    reply("z", "k", { write: 30_000 }, { sessionId: OTHER_SESSION, second: 100_002, model }),
  ];
  const isDone = async (records) => (await of(staysAt(250_000, 41), ...records)).advice[0].done;
  expect(await isDone(compacting("auto"))).toBe(true);
  expect(await isDone(compacting("manual"))).toBe(false);
  expect(await isDone(compacting("auto", "claude-haiku-4-5"))).toBe(false);
  const relapse = staysAt(250_000, 41, { sessionId: "third", from: 200_000, name: "again" });
  expect((await of(staysAt(250_000, 41), ...compacting("auto"), relapse)).findings.filter(({ done }) => done)).toEqual(
    [],
  );
  const { stdout } = await cli([scratch({ t: jsonl(staysAt(250_000, 41), ...compacting("auto")) })]);
  expect([stdout.includes("autoCompactWindow"), stdout.includes("later sessions show")]).toEqual([false, true]);
});

test("nobody is told to update who has updated, but one person's update says nothing of a team", async () => {
  const newer = jsonl(assistant("n", { input: 10 }, { sessionId: OTHER_SESSION, second: 3e7 }));
  const summaries = async (...paths) =>
    (await json([...paths, "--no-discover"])).advice.find(({ code }) => code === "costly-summaries");
  const old = (part) => recording("2.1.312-busy-agent", part);
  expect(await summaries(old("projects"), scratch({ newer }))).toMatchObject({
    done: true,
    advice: expect.stringContaining("2.1.358"),
  });
  const ofOther = jsonl(logsRequest([requestAttributes(3e7)]));
  expect(await summaries(old("otlp"), scratch({ ofOther }))).toMatchObject({
    done: false,
    advice: expect.stringMatching(/^Update/),
  });
});

test("expensive-reader prices the Haiku that the client has", async () => {
  const reader = (version) =>
    found("expensive-reader", conversation([read("/a", 950)], { ...subagent, model: "claude-opus-5-5", version }));
  expect((await reader("2.1.292"))[0].message).toContain("Haiku 4.5");
  expect((await reader("2.1.293"))[0].message).toContain("Haiku 5.5");
});
