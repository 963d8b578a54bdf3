import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { costState, T0 } from "./support/builders.js";
import { codes, expectNear, scratch } from "./support/cli.js";
import { bash, conversation, read } from "./support/conversation.js";
import { expectedOf, writeFiles } from "./support/fixtures.js";
import { DAY, laptop } from "./support/laptop.js";
import { boundary, growing, reply } from "./support/thread.js";

const sized =
  (...sizes) =>
  (options) =>
    growing(sizes, options);
/** It grows to `peak`, is compacted to 30,000 tokens, and makes one more request. */
const compacting = (peak) => (options) => {
  const { name, from, ...common } = options;
  return [
    ...growing([20_000, peak], options),
    boundary(`${name}b`, `${name}1`, from + 2, "auto", common),
    reply(`${name}2`, `${name}b`, { write: 30_000 }, { second: from + 3, ...common }),
  ];
};
/** 100,000 tokens, a pause of ten minutes, and the same prompt again. */
const pausing = (options) => growing([100_000, 100_000], { apart: 600, ...options });
const ALL = ["compact-window=200k", "cache-lifetime=1h", "subagent-model=sonnet", "summaries=off"];

describe("on the real client", () => {
  test.each([
    ["window", ALL.slice(0, 1)],
    ["lifetime", ALL.slice(1, 2)],
    ["agents", ALL.slice(2)],
    ["all", ALL],
  ])("the twin %s saves what the client's own costs differ by", async (twin, changes) => {
    const here = laptop();
    here.play(0, "base");
    await here.apply(1, ...changes);
    expect((await here.json("savings")).changes).toMatchObject([{ sessions: 0, inEffect: null, saving: null }]);
    here.play(2, twin);
    const report = await here.json("savings");
    const [before, after] = ["base", twin].map((name) => expectedOf(`twins/${name}`).costUsd);
    const [{ saving, share, predictedShare, levers, sessions }] = report.changes;
    expect([sessions, levers.map(({ inEffect }) => inEffect), report.noticed]).toEqual([
      1,
      changes.map(() => true),
      [],
    ]);
    expectNear(saving.usd, before - after, 0.05);
    for (const each of [share, predictedShare]) expect(Math.abs(each - (1 - after / before))).toBeLessThan(0.04);
    expect((await here.json()).saved).toEqual({ ...report.saved, saving });
  });

  test("a session without the changes saves nothing", async () => {
    const here = laptop();
    here.play(0, "window");
    await here.apply(1, "compact-window=130k", ...ALL.slice(1));
    here.play(2, "base");
    const [{ inEffect, levers, saving }] = (await here.json("savings")).changes;
    expect([inEffect, levers.map((each) => each.inEffect), saving]).toEqual([
      false,
      [false, false, false, false],
      { usd: 0, low: 0, high: 0 },
    ]);
    expect((await here.cli()).stdout).toContain("Your change of 2026-12-02 is not in effect");
  });

  test.each([
    ["window", "compact-window", "400000"],
    ["lifetime", "cache-lifetime", "5m"],
    ["agents", "summaries", "on"],
  ])("the twin %s is noticed without an apply", async (twin, lever, before) => {
    const here = laptop();
    here.play(0, "base");
    here.play(2, twin);
    const { noticed, changes, saved } = await here.json("savings");
    expect([changes, saved]).toEqual([[], null]);
    expect(noticed).toMatchObject([{ file: null, sessions: 1, levers: [{ lever, before, inEffect: true }] }]);
    expect((await here.cli("savings")).stdout).toContain("not set by ccunseen");
  });
});

describe("a saving", () => {
  // Without the hour: two writes at $2.50. With it: one at $4, and a read at $0.10.
  const HOUR_SAVES = (100_000 * (2 * 2.5 - 4 - 0.1)) / 1e6;

  test("is of the sessions that started between the change and its undo", async () => {
    const here = laptop();
    here.work(0, sized(20_000));
    here.work(0, pausing, { apart: 2 * DAY });
    await here.apply(1, "cache-lifetime=1h");
    for (const day of [2, 3]) here.work(day, pausing, { hour: true });
    await here.undo(4);
    const { today } = await here.json("plan");
    expect(today.levers.find(({ lever }) => lever === "cache-lifetime").value).toBe("5m");
    here.work(5, pausing, { hour: true });
    const { changes, notes } = await here.json("savings");
    expect(changes).toMatchObject([{ sessions: 2, inEffect: true, undoneAt: "2026-12-05T10:00:00.000Z" }]);
    expect(changes[0].saving.usd).toBeCloseTo(2 * HOUR_SAVES, 6);
    expect(changes[0].share).toBeCloseTo(0.9 / 5, 6);
    expect(notes).toEqual([expect.stringContaining("1 session that started before a change")]);
    expect((await here.json("savings", "--since", "2026-12-04")).saved.saving.usd).toBeCloseTo(HOUR_SAVES, 6);
    const screen = (await here.cli()).stdout;
    expect(screen).toContain("\nSince 2026-12-02, your changes saved about $0.180. See ccunseen savings\n");
  });

  test("is counted once where changes overlap, also of the same lever", async () => {
    const here = laptop();
    here.work(0, pausing, { model: "claude-opus-5-5" });
    await here.apply(1, "model=claude-sonnet-5-5");
    here.work(1, sized(1000));
    await here.apply(2, "cache-lifetime=1h");
    await here.apply(3, "model=claude-haiku-4-5");
    here.work(4, pausing, { hour: true, model: "claude-haiku-4-5" });
    const { changes, saved } = await here.json("savings");
    // Dollars for a million input tokens: Opus 4, Sonnet 2, Haiku 1. Haiku reads at the same price as Sonnet.
    const [haiku, sonnetHour, sonnet, opus] = [2 + 0.1, 4 + 0.1, 2 * 2.5, 2 * 5].map((usd) => usd / 10);
    const between = (1000 * (5 - 2.5)) / 1e6;
    for (const [place, usd] of [opus - sonnet + between, sonnet - sonnetHour, sonnetHour - haiku].entries())
      expect(changes[place].saving.usd).toBeCloseTo(usd, 6);
    expect(saved.saving.usd).toBeCloseTo(opus - haiku + between, 6);
  });

  test("is negative where the change costs more, and unknown where nothing shows what it replaced", async () => {
    const [known, unknown] = [laptop(), laptop()];
    known.work(0, sized(20_000));
    unknown.work(0, (options) => [reply("x", null, { input: 100 }, { sessionId: options.sessionId })]);
    for (const here of [known, unknown]) {
      await here.apply(1, "cache-lifetime=1h");
      here.work(2, sized(100_000), { hour: true });
    }
    expect((await known.json("savings")).changes[0].saving.usd).toBeCloseTo(-0.15, 6);
    expect((await known.cli("savings")).stdout).toContain("cost about $0.150 more");
    expect((await unknown.json("savings")).changes).toMatchObject([{ inEffect: true, saving: null }]);
  });

  test("of a window needs a session that reached it, and leaves out another setting's compactions", async () => {
    const here = laptop();
    here.work(0, sized(20_000, 300_000));
    await here.apply(1, "compact-window=300k");
    here.work(2, sized(20_000, 200_000));
    here.work(2, compacting(95_000));
    expect((await here.json("savings")).changes).toMatchObject([{ sessions: 2, inEffect: null, saving: null }]);
    here.work(3, compacting(260_000));
    expect((await here.json("savings")).changes).toMatchObject([{ inEffect: true, compactions: { with: 2 } }]);
  });

  test("counts only for the share of a project's sessions that did not have the value before", async () => {
    const [opus, sonnet] = ["claude-opus-5-5", "claude-sonnet-5-5"];
    const savedOn = async (since) => {
      const here = laptop();
      for (const model of [opus, sonnet, opus, sonnet, opus]) here.work(0, sized(100_000), { model });
      await here.apply(1, `model=${sonnet}`);
      for (const model of since) here.work(2, sized(100_000), { model });
      const [{ inEffect, saving }] = (await here.json("savings")).changes;
      return [inEffect, saving.usd];
    };
    // Three sessions moved, and each writes 100,000 tokens at $2.50 in place of $5.
    expect(await savedOn(Array(5).fill(sonnet))).toEqual([true, 0.75]);
    expect(await savedOn([sonnet, opus, opus, sonnet, opus])).toEqual([false, 0]);
  });

  test("is nothing in a project that had the window itself, and that is no change to notice", async () => {
    const here = laptop();
    for (const day of [0, 1]) {
      here.work(day, sized(20_000, 300_000));
      here.work(day, compacting(165_000), { cwd: "/home/dev/own" });
    }
    expect((await here.json("savings")).noticed).toEqual([]);
    await here.apply(2, "compact-window=200k");
    here.work(3, compacting(165_000), { cwd: "/home/dev/own" });
    expect((await here.json("savings")).changes).toMatchObject([
      { saving: { high: 0 }, levers: [{ sessionsThatHadIt: 1 }] },
    ]);
  });

  test("goes back past a change that was undone, and that one is no longer warned of", async () => {
    const here = laptop();
    here.work(0, sized(100_000), { model: "claude-opus-5-5" });
    await here.apply(1, "model=claude-sonnet-5-5", "cache-lifetime=1h");
    for (const day of [2, 2, 2]) here.work(day, sized(100_000));
    expect((await here.cli()).stdout).toContain("saved about $0.750, but one is not in effect");
    await here.undo(3);
    await here.apply(4, "model=claude-sonnet-5-5");
    here.work(5, sized(100_000));
    const { changes, saved } = await here.json("savings");
    expect([changes.map(({ saving }) => saving.usd), saved.notInEffect]).toEqual([[0.75, 0.25], null]);
  });

  test("goes to a hand edit that replaced the change", async () => {
    const here = laptop();
    here.work(0, sized(20_000, 350_000));
    await here.apply(1, "compact-window=300k");
    writeFileSync(here.settings, '{ "autoCompactWindow": 200000 }');
    here.work(2, compacting(165_000));
    expect(await here.json("savings")).toMatchObject({
      changes: [{ saving: null, levers: [{ reason: expect.stringContaining("now gives 200000") }] }],
      noticed: [{ levers: [{ value: "200000" }] }],
    });
  });

  test("leaves out the subagents that had the model before", async () => {
    const here = laptop();
    const withAgent = (model) => (options) => [
      ...growing([20_000], { ...options, model: "claude-opus-5-5" }),
      ...growing([50_000], { ...options, name: `a${options.name}`, agentId: options.name, isSidechain: true, model }),
    ];
    here.work(0, withAgent("claude-haiku-4-5"));
    await here.apply(1, "subagent-model=haiku");
    here.work(2, withAgent("claude-haiku-4-5"));
    expect((await here.json("savings")).changes).toMatchObject([{ inEffect: null, saving: null }]);
  });

  test("of suggestions is nothing for someone who never had any", async () => {
    const here = laptop();
    const settled = (options) => [
      ...growing([20_000, 20_000, 20_000], options),
      costState(
        (20_000 * (2.5 + 0.2)) / 1e6,
        { write: 20_000, read: 40_000 },
        { sessionId: options.sessionId, startTime: T0 + options.from * 1000 },
      ),
    ];
    here.work(0, settled);
    await here.apply(1, "suggestions=off");
    here.work(2, settled);
    expect((await here.json("savings")).changes).toMatchObject([{ inEffect: true, saving: { usd: 0, high: 0 } }]);
  });
});

test("a change that is not in effect gets the likely reason", async () => {
  const project = scratch({ ".claude/settings.json": '{ "promptCacheTtl": "5m" }' });
  const cases = [
    [{}, null, "not restarted"],
    [{ version: "2.1.200" }, null, "Update to 2.1.242"],
    [{ cwd: project }, null, join(project, ".claude", "settings.json")],
    [{}, "{}", "no longer has it"],
    [{}, '{ "promptCacheTtl": "1h", "env": { "FORCE_PROMPT_CACHING_5M": "1" } }', "now gives 5m"],
  ];
  for (const [session, settings, reason] of cases) {
    const here = laptop();
    here.work(0, pausing);
    await here.apply(1, "cache-lifetime=1h");
    here.work(2, pausing, session);
    if (settings) writeFileSync(here.settings, settings);
    expect((await here.json("savings")).changes[0].levers).toMatchObject([
      { inEffect: false, sessionsWithout: 1, reason: expect.stringContaining(reason) },
    ]);
  }
});

test("more requests for each prompt are shown as what got worse", async () => {
  const here = laptop();
  const asked =
    (count) =>
    ({ name, from, hour, ...common }) => [
      { ...reply("", null, {}, common), type: "user", uuid: `${name}u`, message: { role: "user", content: "go" } },
      ...growing(Array(count).fill(20_000), { name, from, hour, ...common }).map((each, place) =>
        place === 0 ? { ...each, parentUuid: `${name}u` } : each,
      ),
    ];
  for (const count of [2, 2, 2, 3, 3, 3]) here.work(0, asked(count));
  await here.apply(1, "cache-lifetime=1h");
  for (const count of [6, 6, 6, 7, 7, 7]) here.work(2, asked(count), { hour: true });
  expect((await here.json("savings")).changes[0].requestsPerPrompt).toMatchObject({
    before: 2.5,
    after: 6.5,
    verdict: "higher",
  });
});

describe("what Claude reads again", () => {
  const steps = [
    read("/a", 3000),
    { ...read("/b", 2000), compactTo: 15_000 },
    read("/a", 3000),
    read("/new", 9000),
    read("/a", 3000),
  ];

  test("is measured, and the plan takes it from five compactions on", async () => {
    const here = laptop();
    const assumed = async (...flags) => (await here.json("plan", ...flags)).assumptions.reread;
    for (const day of [0, 1, 2, 3]) here.work(day, (options) => conversation(steps, options));
    expect((await here.json("savings")).reread).toEqual({ compactions: 4, tokens: 12_000 });
    expect(await assumed()).toBe(6000);
    here.work(4, (options) => conversation(steps, options));
    await here.json("savings");
    await here.json("savings", "--since", "2026-12-04");
    expect([await assumed(), await assumed("--assume", "reread=1k")]).toEqual([3000, 1000]);
    expect(
      (await here.json("plan", scratch({ "t.jsonl": readFileSync(join(here.folder, "projects/p/s0_.jsonl")) })))
        .assumptions.reread,
    ).toBe(6000);
  });

  test("leaves out what it read again before the compaction too", async () => {
    const here = laptop();
    const [same, filler] = [read("/a", 3000), bash("ls", 10)];
    const around = [filler, same, filler, filler];
    here.work(0, (options) =>
      conversation([same, filler, ...around, { ...filler, compactTo: 15_000 }, ...around], options),
    );
    expect((await here.json("savings")).reread).toEqual({ compactions: 1, tokens: 0 });
  });

  test("is still reported where the journal cannot be written", async () => {
    const here = laptop();
    here.work(0, (options) => conversation(steps, options));
    writeFiles("", [[join(here.journal, ".."), "a file in place of the folder"]]);
    const { reread, warnings } = await here.json("savings");
    expect([reread.tokens, codes(warnings).includes("journal-unsaved")]).toEqual([3000, true]);
  });
});

test("a damaged journal stops savings, and costs other reports only their line", async () => {
  const here = laptop();
  here.work(0, pausing);
  await here.apply(1, "cache-lifetime=1h");
  writeFileSync(here.journal, "{");
  expect(await here.cli("savings")).toMatchObject({ status: 2, stderr: expect.stringContaining("damaged") });
  const { saved, warnings } = await here.json();
  expect([saved, codes(warnings).includes("journal-unread")]).toEqual([null, true]);
});

test("another Claude folder's sessions say nothing about a change", async () => {
  const [here, other] = [laptop(), laptop()];
  here.work(0, pausing);
  await here.apply(1, "cache-lifetime=1h");
  other.work(2, pausing, { hour: true });
  const { changes, notes } = await here.json("savings", other.folder);
  expect([changes, notes]).toEqual([[], [expect.stringContaining(here.settings)]]);
  expect((await here.json(other.folder)).saved).toBe(null);
});

describe("changes that apply did not make", () => {
  test.each([
    ["LLLSSS", "5m"],
    ["SSSLLL", "1h"],
    ["LLLLLS", undefined],
    ["LLLSLLL", undefined],
  ])("the lifetimes %s show %s", async (pattern, value) => {
    const here = laptop();
    for (const [day, letter] of [...pattern].entries()) here.work(day, pausing, { hour: letter === "L" });
    expect((await here.json("savings")).noticed[0]?.levers[0].value).toBe(value);
  });

  test.each([
    [
      [compacting(165_000), sized(20_000, 300_000)],
      ["200000", "400000"],
    ],
    [
      [compacting(95_000), compacting(265_000)],
      ["130000", "300000"],
    ],
    [
      [compacting(265_000), compacting(95_000), sized(20_000)],
      ["300000", "130000"],
    ],
    [[compacting(165_000), compacting(130_000)], []],
  ])("a window, case %#", async (sessions, change) => {
    const here = laptop();
    for (const [day, make] of sessions.entries()) here.work(day, make);
    const { noticed } = await here.json("savings");
    expect(noticed.flatMap(({ levers: [{ before, value }] }) => [before, value])).toEqual(change);
  });

  test("a start-up that grew is priced, and one long first prompt is none", async () => {
    const [grown, once] = [laptop(), laptop()];
    for (const [day, size] of [20, 20, 20, 35, 35].entries()) grown.work(day, sized(size * 1000, 50_000));
    for (const [day, size] of [20, 20, 20, 45, 21].entries()) once.work(day, sized(size * 1000, 50_000));
    const { startups } = await grown.json("savings");
    expect(startups).toMatchObject([
      { project: "/home/dev/shop", sessions: 2, beforeTokens: 20_000, afterTokens: 35_000 },
    ]);
    expect(startups[0].costUsd).toBeCloseTo((2 * 15_000 * (2.5 + 0.1)) / 1e6, 6);
    expect((await once.json("savings")).startups).toEqual([]);
  });
});
