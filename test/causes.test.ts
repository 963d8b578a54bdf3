import fc from "fast-check";
import { expect, test } from "vitest";
import { buildReport } from "../src/analysis/cost/report.js";
import { PriceTable } from "../src/claude/prices.js";
import { buildProfiles } from "../src/ledger/build.js";
import { Calendar } from "../src/util/calendar.js";
import {
  AGENT,
  assistant,
  at,
  entry,
  jsonl,
  logsRequest,
  OTHER_SESSION,
  requestAttributes,
} from "./support/builders.js";
import { cli, json, recording, reportOf, scratch, totalsOf } from "./support/cli.js";
import { expectedOf } from "./support/fixtures.js";
import { readChunks } from "./support/read.js";
import { post, receiver } from "./support/receiver.js";
import { boundary, forAnHour, reply, userLine } from "./support/thread.js";

// A token costs 2.5 millionths of a dollar to write, 0.1 to read, 2 as plain input and 10 as output.
const micros = ({ byCause }) =>
  Object.fromEntries(byCause.map(({ cause, costUsd }) => [cause, Math.round(costUsd * 1e6)]));
const event = (second, read, write, output, more = {}) =>
  requestAttributes(second, {
    ...{ input_tokens: 0, cache_read_tokens: read, cache_creation_tokens: write, output_tokens: output },
    ...{ cost_usd: (read * 0.1 + write * 2.5 + output * 10) / 1e6, ...more },
  });

const first = reply("a", null, { write: 10_000, output: 1000 });
const second = reply("b", "a", { read: 10_000, write: 5000, output: 200 }, { second: 10 });
const third = reply("c", "b", { read: 15_000, write: 200 }, { second: 20 });
const events = [event(0, 0, 10_000, 1000), event(10, 10_000, 5000, 200), event(20, 15_000, 200, 0)];
const OF_THREE = {
  startup: 10_000 * (2.5 + 0.1 + 0.1),
  replies: 1000 * (2.5 + 0.1) + 200 * 2.5,
  incoming: 4000 * (2.5 + 0.1),
  output: 1200 * 10,
};

test("each part of a prompt is written once and then read, by transcripts and by events", async () => {
  for (const text of [jsonl(first, second, third), jsonl(logsRequest(events))]) {
    const { totals } = await reportOf({ text });
    expect(micros(totals)).toEqual(OF_THREE);
    expect(totals).toMatchObject({
      costByTokenKind: { input: 0, output: 0.012, cacheRead: 0.0025, cacheWrite: 0.038 },
      cacheRebuilds: [],
    });
    expect(totals.byCause.map(({ cause }) => cause)).toEqual(["startup", "output", "incoming", "replies"]);
  }
});

test("the example of docs/methods.md", async () => {
  const totals = await totalsOf(first, second, reply("c", "b", { write: 15_200 }, { second: 4000 }));
  expect(micros(totals)).toEqual({ ...OF_THREE, "cache-rebuild": 15_000 * 2.4 });
});

test("a period that starts in mid-session does not take its first prompt for the start-up, also from a store", async () => {
  const running = await receiver({ grpcPort: null });
  await post(running, logsRequest(events));
  for (const input of [running.store, scratch({ t: jsonl(first, second, third) })])
    expect(micros((await json([input, "--since", at(15)])).totals)).toEqual({
      startup: 1000,
      replies: 100 + 500,
      incoming: 400,
    });
});

test("after a rewind, a request continues its parent and not the line before it", async () => {
  // The lines between are skipped unparsed, and one is written before its parent.
  const between = [userLine("u2", "u1"), userLine("u1", "a")];
  const other = reply("d", "u2", { read: 10_000, write: 1100 }, { second: 15 });
  const totals = await totalsOf(first, second, between, other, third);
  expect(totals.cacheRebuilds).toEqual([]);
  expect(micros(totals)).toEqual({
    ...OF_THREE,
    startup: OF_THREE.startup + 10_000 * 0.1,
    replies: OF_THREE.replies + 1000 * 2.5,
    incoming: OF_THREE.incoming + 100 * 2.5,
  });
});

test("where a parent is missing or the lines form a loop, the file's order decides", async () => {
  const loop = [userLine("x", "y"), userLine("y", "x")];
  for (const parentUuid of ["lost", "x"])
    expect(micros(await totalsOf(first, loop, { ...second, parentUuid }, third))).toEqual(OF_THREE);
});

test("a fork's first request continues its parent's conversation", async () => {
  const copies = [first, second, third].map((record) => ({ ...record, sessionId: OTHER_SESSION }));
  const { sessions } = await reportOf({ parent: jsonl(first, second), fork: jsonl(copies) });
  expect(micros(sessions.find(({ id }) => id === OTHER_SESSION))).toEqual({
    startup: 1000,
    replies: 100 + 500,
    incoming: 400,
  });
});

test("after a compaction the start-up stays, the rest came in, and nothing counts as rebuilt", async () => {
  const after = { read: 10_000, write: 2000 };
  const wanted = { startup: 27_000, replies: 2500, incoming: (4000 + 2000) * 2.5, output: 12_000 };
  const next = (parent) => reply("c", parent, after, { second: 20 });
  const compaction = { "session.id": events[0]["session.id"], "event.name": "compaction", "event.timestamp": at(15) };
  for (const text of [
    jsonl(first, second, boundary("k", "b", 15), next("k")),
    // The last reply before the boundary is written after it.
    jsonl(first, boundary("k", "b", 15), { ...second, parentUuid: "k" }, next("b")),
    jsonl(logsRequest([events[0], events[1], compaction, event(20, 10_000, 2000, 0)])),
  ])
    expect(micros((await reportOf({ text })).totals)).toEqual(wanted);
});

test("a prompt that shrinks loses replies and what came in alike", async () => {
  const totals = await totalsOf(first, second, reply("c", "b", { read: 12_500 }, { second: 20 }));
  expect(micros(totals)).toMatchObject({ replies: 2500 + 500 * 0.1, incoming: 10_000 + 2000 * 0.1 });
});

test.each([
  ["expired", {}, { second: 301, miss: "tools_changed" }],
  ["unknown", {}, { second: 300, miss: "previous_message_not_found" }],
  ["unknown", forAnHour(10_000), { second: 3600 }],
  ["expired", forAnHour(10_000), { second: 3601 }],
  ["model-changed", {}, { model: "claude-sonnet-5-6", miss: "system_changed" }],
  ["tools-changed", {}, { miss: "tools_changed" }],
  ["system-changed", {}, { miss: "system_changed" }],
  ["messages-changed", {}, { miss: "messages_changed" }],
])("a rebuild is priced and called %s, in the main thread and in a subagent", async (reason, written, more) => {
  for (const thread of [{}, { isSidechain: true, agentId: AGENT }]) {
    const totals = await totalsOf(
      reply("a", null, { write: 10_000, ...written }, thread),
      reply("b", "a", { read: 4000, write: 7000 }, { ...more, ...thread }),
    );
    expect(totals.cacheRebuilds).toEqual([{ reason, count: 1, tokens: 6000, costUsd: 0.0144 }]);
    expect(micros(totals)).toMatchObject({ "cache-rebuild": 6000 * 2.4, incoming: 1000 * 2.5 });
  }
});

test("old events give no lifetime, but their dollars show the hour", async () => {
  const request = logsRequest([
    event(0, 0, 10_000, 0, { cost_usd: 0.04 }),
    event(600, 0, 10_000, 0, { cost_usd: 0.04 }),
  ]);
  expect((await reportOf({ e: jsonl(request) })).totals.cacheRebuilds).toEqual([
    { reason: "unknown", count: 1, tokens: 10_000, costUsd: 0.039 },
  ]);
});

test("subagents that old events do not name are told apart by what they read, as an estimate", async () => {
  const agent = { query_source: "agent:builtin:Explore" };
  const both = [
    event(1, 0, 8000, 0, agent),
    event(2, 0, 9000, 0, agent),
    event(3, 8000, 100, 0, agent),
    event(4, 9000, 300, 0, agent),
  ];
  const { totals } = await reportOf({ e: jsonl(logsRequest(both)) });
  expect(micros(totals)).toEqual({ startup: 17_000 * 2.6, incoming: 1000 });
  expect(totals).toMatchObject({ cacheRebuilds: [], byCause: [{ basis: "estimated" }, { basis: "estimated" }] });
});

test("without a cache, old parts pay the full price again", async () => {
  const totals = await totalsOf(reply("a", null, { input: 10_000 }), reply("b", "a", { input: 11_000 }));
  expect(micros(totals)).toEqual({ startup: 40_000, incoming: 2000 });
});

test("dollars with no tokens behind them are unexplained", async () => {
  const searched = await totalsOf(assistant("a", { input: 1000, server_tool_use: { web_search_requests: 2 } }));
  expect(micros(searched)).toEqual({ startup: 2000, unexplained: 20_000 });
  const name = "2.1.312-three-agents";
  const { totals } = await json([recording(name, "claude-debug.log"), "--no-discover"]);
  const { costUsd, summaryShare } = expectedOf(name);
  expect(totals).toMatchObject({
    byCause: [
      { cause: "unexplained", costUsd: expect.closeTo(costUsd * (1 - summaryShare), 3) },
      { cause: "side-requests", costUsd: expect.closeTo(costUsd * summaryShare, 3) },
    ],
    costByTokenKind: null,
    cacheRebuilds: null,
  });
});

test.each(["2.1.312-three-agents", "2.1.358-suggestions", "2.1.358-context-bloat"])(
  "%s: side requests are what no transcript lists, and events give the same causes",
  async (name) => {
    const [fromEvents, fromTranscripts] = await Promise.all(
      ["otlp", "projects"].map(async (part) => micros((await json([recording(name, part), "--no-discover"])).totals)),
    );
    expect(fromEvents["side-requests"]).toBeCloseTo(expectedOf(name).hidden.costUsd * 1e6, -1);
    expect(fromTranscripts).toEqual(fromEvents);
  },
);

test("CSV rows end in their causes, and leave empty what the unexplained dollars can hold", async () => {
  const lastOf = async (...args) => {
    const [titles, cells] = (await cli([...args, "--format", "csv"])).stdout.split("\n").map((line) => line.split(","));
    return Object.fromEntries(titles.map((title, index) => [title, cells[index]]));
  };
  const input = scratch({ t: jsonl(first, second, third) });
  for (const by of [[], ["--by", "day"]])
    expect(await lastOf(input, ...by)).toMatchObject({
      startup_cause_usd: "0.027",
      cache_rebuild_cause_usd: "0",
      cache_write_usd: "0.038",
    });
  expect(await lastOf(recording("2.1.312-three-agents", "claude-debug.log"), "--no-discover")).toMatchObject({
    startup_cause_usd: "",
    output_usd: "",
  });
});

test("recaps are counted from their records, once each, or from events", async () => {
  const recap = (uuid) => entry("system", 5, { subtype: "away_summary", uuid, parentUuid: "a" });
  expect((await totalsOf(first, recap("x"), recap("y"), recap("x"))).recaps).toBe(2);
  const sent = logsRequest([
    event(0, 0, 10_000, 1000, { request_id: "req_a" }),
    event(5, 10_000, 0, 50, { query_source: "away_summary" }),
  ]);
  expect((await reportOf({ t: jsonl(first, recap("x")), e: jsonl(sent) })).totals.recaps).toBe(1);
});

const step = fc.record({
  parent: fc.nat(),
  tokens: fc.record({ input: fc.nat(3000), read: fc.nat(300_000), write: fc.nat(300_000), output: fc.nat(5000) }),
  pause: fc.constantFrom(1, 400, 4000),
  model: fc.constantFrom("claude-sonnet-5-5", "claude-haiku-5-5", "mystery"),
  compacted: fc.boolean(),
});

test("property: in any tree the causes add up, none is negative, and the lines between can be anywhere", async () => {
  const reportOn = async (records) => {
    const { facts } = await readChunks([Buffer.from(jsonl(records))]);
    const profiles = buildProfiles([{ name: "t", facts, warnings: [], discovered: false }], {
      prices: new PriceTable(),
    });
    return buildReport(profiles, { calendar: new Calendar("UTC"), period: { since: null, until: null }, by: "model" });
  };
  const total = (rows) => rows.reduce((usd, row) => usd + (row.costUsd ?? 0), 0);
  await fc.assert(
    fc.asyncProperty(fc.array(step, { minLength: 1, maxLength: 12 }), async (steps) => {
      let time = 0;
      const pairs = steps.map(({ parent, tokens, pause, model, compacted }, index) => {
        const before = index === 0 ? null : `r${parent % index}`;
        time += pause;
        const line = compacted && before ? boundary(`u${index}`, before, time) : userLine(`u${index}`, before, time);
        return [line, reply(`r${index}`, `u${index}`, tokens, { second: time, model })];
      });
      const { totals, groups, advice } = await reportOn(pairs);
      for (const account of [totals, ...groups]) {
        expect(total(account.byCause)).toBeCloseTo(account.costUsd ?? 0, 8);
        expect(account.byCause.filter(({ cause, costUsd }) => costUsd < 0 || cause === "unexplained")).toEqual([]);
      }
      expect(total(totals.cacheRebuilds ?? [])).toBeCloseTo(
        total(totals.byCause.filter(({ cause }) => cause === "cache-rebuild")),
        8,
      );
      expect(advice.filter(({ savingUsd }) => savingUsd > totals.costUsd)).toEqual([]);
      const linesLast = [...pairs.map(([, each]) => each), ...pairs.map(([line]) => line).reverse()];
      expect((await reportOn(linesLast)).totals.byCause).toEqual(totals.byCause);
    }),
  );
});
