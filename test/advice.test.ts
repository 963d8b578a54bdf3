import { expect, test } from "vitest";
import {
  AGENT,
  assistant,
  entry,
  jsonl,
  logsRequest,
  OTHER_SESSION,
  requestAttributes,
  SESSION,
} from "./support/builders.js";
import { cli, json, recording, reportOf, scratch } from "./support/cli.js";
import { conversation, read } from "./support/conversation.js";
import { boundary, growing, reply } from "./support/thread.js";

const of = (...records) => reportOf({ t: jsonl(...records) });
const found = async (code, ...records) => (await of(...records)).findings.filter((finding) => finding.code === code);
const micros = (amount) => expect.closeTo(amount / 1e6, 9);
const subagent = { isSidechain: true, agentId: AGENT };
const later = { sessionId: OTHER_SESSION, from: 100_000, name: "later" };
const staysAt = (size, count, more = {}) => growing([20_000, ...Array(count).fill(size)], more);

test("long-context is the session's part of what the plan's window saves", async () => {
  // At 200k, the second request becomes a compaction that reads 20,000 tokens, pays for 231,440 and writes 4,000. The new
  // prompt has 36,000, of which 11,000 are cached. The 40 after it read 214,000 tokens less.
  const real = 20_000 * 0.1 + 230_000 * 2.5;
  const replayed = 20_000 * 0.1 + 231_440 * 2 + 4000 * 10 + 11_000 * 0.1 + 25_000 * 2.5;
  const { findings, plan } = await of(staysAt(250_000, 41));
  const savingUsd = micros(real - replayed + 40 * 214_000 * 0.1);
  expect(findings).toMatchObject([{ code: "long-context", savingUsd, basis: "estimated", inPlan: true }]);
  expect(plan.saving.usd).toEqual(savingUsd);
  expect(await found("long-context", staysAt(200_000, 41))).toEqual([]);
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

/** A thread that grows to 60,000 tokens, and writes them again. */
const rebuilding = (more, thread = {}, name = "") => [
  reply(`${name}s`, null, { write: 10_000 }, thread),
  reply(`${name}a`, `${name}s`, { read: 10_000, write: 50_000 }, { second: 1, ...thread }),
  reply(`${name}b`, `${name}a`, { write: 60_000 }, { second: 2, ...more, ...thread }),
];
/** The compaction reads 60,000 tokens, pays for 1,440 and writes 4,000. Then 26,000 are written in place of 60,000. */
const SAVED_BY_COMPACTING = 34_000 * 2.5 - 60_000 * 0.1 - 1440 * 2 - 4000 * 10;

test("cache-rewrite saves what compacting before the break would, and not the whole rebuild", async () => {
  expect(await found("cache-rewrite", rebuilding({ second: 4000 }))).toMatchObject([
    { tokens: 60_000, savingUsd: micros(SAVED_BY_COMPACTING), advice: expect.stringContaining("over five minutes") },
  ]);
  expect(await found("cache-rewrite", rebuilding({ second: 300 }))).toEqual([]);
  // All of this one is its start-up, which a compaction keeps.
  expect(await found("cache-rewrite", missed(100_000, { second: 4000 }))).toEqual([]);
  expect(await found("cache-rewrite", rebuilding({ second: 4000 }, subagent))).toMatchObject([
    { savingUsd: micros(60_000 * 2.4) },
  ]);
});

test("a subagent or a headless run is never told to use /compact", async () => {
  const adviceFor = async (more, thread) =>
    (await of(rebuilding(more, thread))).findings.map(({ advice }) => advice).join();
  expect(await adviceFor({ second: 4000 }, {})).toContain("/compact");
  for (const [more, thread] of [
    [{ second: 4000 }, subagent],
    [{ second: 4000 }, { entrypoint: "sdk-cli" }],
    [{ miss: "system_changed" }, subagent],
    [{ miss: "messages_changed" }, { entrypoint: "sdk-cli" }],
  ])
    expect(await adviceFor(more, thread)).toMatch(/^[^/]*new (sub)?(agent|session)[^/]*$/i);
});

test("a miss that the API does not explain is put down to a ToolSearch or a change of effort before it", async () => {
  const command = "<command-name>/effort</command-name>\n<command-args>low</command-args>";
  const reasons = async (first, between, last = {}) =>
    (
      await of(
        reply("a", null, { write: 30_000 }, first),
        between ? entry(between.type, 1, { uuid: "c", parentUuid: "a", ...between }) : [],
        reply("b", between ? "c" : "a", { write: 30_000 }, { second: 2, ...last }),
      )
    ).totals.cacheRebuilds.map(({ reason }) => reason);
  const searching = { content: [{ type: "tool_use", id: "toolu_1", name: "ToolSearch", input: {} }] };
  expect(await reasons(searching)).toEqual(["tool-search"]);
  expect(await reasons(searching, null, { miss: "tools_changed" })).toEqual(["tools-changed"]);
  expect(await reasons({ effort: "high" }, null, { effort: "low" })).toEqual(["effort-changed"]);
  expect(await reasons({}, { type: "user", message: { role: "user", content: command } })).toEqual(["effort-changed"]);
  expect(await reasons({}, { type: "system", subtype: "local_command", content: command })).toEqual(["effort-changed"]);
  expect(await reasons({}, { type: "user", message: { role: "user", content: "What is /effort?" } })).toEqual([
    "unknown",
  ]);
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
      advice: expect.stringContaining('"promptCacheTtl":"1h"'),
    },
  ]);
  expect(await found("cache-lifetime", pausing(3601))).toEqual([]);
  // $0.09.
  expect(await found("cache-lifetime", pausing(600, 2))).toEqual([]);
});

test("cache-lifetime advises five minutes where the hour bought nothing", async () => {
  const withHour = (apart) => growing([100_000, 110_000], { hour: true, apart });
  expect(await found("cache-lifetime", withHour(300))).toMatchObject([
    { savingUsd: micros(110_000 * 1.5), advice: expect.stringContaining('"promptCacheTtl":"5m"') },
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

test("with the hour's cache now, only longer breaks are a finding", async () => {
  const withHourNow = (second) =>
    found("cache-rewrite", rebuilding({ second }), growing([99_000, 99_000], { ...later, hour: true, apart: 600 }));
  expect(await withHourNow(600)).toEqual([]);
  expect(await withHourNow(4000)).toMatchObject([{ advice: expect.stringContaining("break of over an hour") }]);
});

test("a rule's cases add up, so many small ones outrank one that is larger", async () => {
  const expired = (id) => rebuilding({ second: 4000 }, { sessionId: id }, id);
  const folder = scratch({ t: jsonl(["s1", "s2", "s3"].map(expired), missed(30_000)) });
  const { advice, findings } = await json([folder]);
  expect(findings[0].code).toBe("cache-miss");
  expect(advice).toMatchObject([
    { code: "cache-rewrite", cases: 3, sessions: 3, savingUsd: micros(3 * SAVED_BY_COMPACTING) },
    { code: "cache-miss", cases: 1, sessions: 1, savingUsd: micros(30_000 * 2.4) },
  ]);
  expect((await cli([folder])).stdout).toMatch(/\n1\. .* in 3 sessions\. +~\$0\.108\n +Worst: Session s1, ~\$0\.036\./);
  expect((await cli([folder, "--all"])).stdout).toContain("Session s3, ~$0.036.");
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
  expect([stdout.includes("autoCompactWindow"), stdout.includes("a 200k context limit")]).toEqual([false, true]);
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
