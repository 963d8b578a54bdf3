import { cpSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { parse } from "csv-parse/sync";
import { describe, expect, test } from "vitest";
import * as library from "../src/index.js";
import { AGENT, jsonl, OTHER_SESSION } from "./support/builders.js";
import { cli, codes, copyOf, environment, json, recording, scratch } from "./support/cli.js";
import { bash, conversation, read } from "./support/conversation.js";
import { expectedOf, ROOT } from "./support/fixtures.js";
import { boundary, growing, reply } from "./support/thread.js";

const micros = (amount) => expect.closeTo(amount / 1e6, 9);
const tryFlags = (tries) => tries.flatMap((each) => ["--try", each]);
const planOf = (path, tries = [], ...more) => json(["plan", path, "--no-discover", ...tryFlags(tries), ...more]);
const leversOf = ({ changes }) => changes.map(({ lever, value }) => `${lever}=${value}`);
const claudeFolder = (records, settings) =>
  scratch({
    "projects/-p/t.jsonl": jsonl(records),
    ...(settings !== undefined && {
      "settings.json": typeof settings === "string" || Buffer.isBuffer(settings) ? settings : JSON.stringify(settings),
    }),
  });
/** It grows by 5,000 tokens a request, to 615,000. */
const longSession = (more = {}) =>
  growing(
    Array.from({ length: 120 }, (_, index) => 20_000 + index * 5000),
    more,
  );
const OLD = { version: "2.1.232" };

describe("against the real client", () => {
  const AGENTS = ["subagent-model=sonnet", "summaries=off"];
  const BACK = ["subagent-model=opus", "summaries=on"];
  const TWINS = [
    ["window", ["compact-window=200k"], ["compact-window=400k"]],
    ["lifetime", ["cache-lifetime=1h"], ["cache-lifetime=5m"]],
    ["agents", AGENTS, BACK],
    [
      "all",
      ["compact-window=200k", "cache-lifetime=1h", ...AGENTS],
      ["compact-window=400k", "cache-lifetime=5m", ...BACK],
    ],
  ];
  const manual = readFileSync(join(ROOT, "docs", "methods.md"), "utf8");

  test.each(TWINS)("the twin %s is predicted closely, both ways, as the manual says", async (name, there, back) => {
    const cells = [];
    for (const [from, to, tries] of [
      ["base", name, there],
      [name, "base", back],
    ]) {
      const { costUsd, saving } = await planOf(recording(`twins/${from}`), tries, "--assume", "reread=0");
      const [predicted, measured] = [costUsd - saving.usd, expectedOf(`twins/${to}`).costUsd];
      expect(Math.abs(predicted / measured - 1)).toBeLessThan(0.04);
      cells.push(`$${predicted.toFixed(2)}`, `$${measured.toFixed(2)}`);
    }
    expect(manual).toMatch(new RegExp(cells.join(".*").replaceAll("$", "\\$")));
  });

  test("the command to set a plan repeats its paths, and sessions that were only looked at choose no settings", async () => {
    const folder = copyOf("2.1.312-three-agents");
    const HOME = scratch({ ".claude/settings.json": '{ "autoCompactWindow": 300000 }' });
    cpSync(recording("2.1.312-busy-agent", "projects"), join(HOME, ".claude", "projects"), { recursive: true });
    const run = (...args) => cli([...args, "."], { cwd: folder, env: { HOME } });
    expect((await run("plan")).stdout).toContain("To set it: ccunseen apply --try summaries=off .\n");
    expect((await run("apply", "--dry-run")).stdout).toContain(join(folder, "settings.json"));
  });

  test("its events and its history give the plan that its transcripts give", async () => {
    const tries = ["cache-lifetime=5m", "model=haiku"];
    const [events, transcripts] = await Promise.all(
      ["otlp", "projects"].map((part) => planOf(recording("2.1.358-context-bloat", part), tries)),
    );
    expect(events.saving.usd / transcripts.saving.usd).toBeCloseTo(1, 1);
    const env = { HOME: scratch(), CLAUDE_CONFIG_DIR: copyOf("twins/window") };
    const direct = await json(["plan", "--try", "compact-window=400k"], { env });
    const kept = await planOf((await json(["history"], { env })).path, ["compact-window=400k"]);
    expect(kept.saving).toEqual(direct.saving);
  });
});

describe("the window", () => {
  test("a compaction fires 33,000 tokens below it, and is paid for", async () => {
    const at = (size) =>
      planOf(claudeFolder(growing([20_000, size, size])), ["compact-window=200k"], "--assume", "reread=0");
    expect(await at(166_999)).toMatchObject({ compactions: 0, saving: { usd: 0 } });
    const real = 20_000 * 0.1 + 147_000 * 2.5 + 167_000 * 0.1;
    const compaction = 20_000 * 0.1 + 148_440 * 2 + 4000 * 10;
    const after = 11_000 * 0.1 + 19_000 * 2.5 + 30_000 * 0.1;
    expect(await at(167_000)).toMatchObject({ compactions: 1, saving: { usd: micros(real - compaction - after) } });
  });

  test("a larger one takes out the client's own compactions, but not a typed one, nor past the model's limit", async () => {
    const fewer = async (trigger, model) => {
      const records = [
        growing([20_000, 160_000], { model }),
        boundary("k", "r1", 2, trigger),
        reply("z", "k", { write: 30_000 }, { second: 3, model }),
      ];
      return (await planOf(claudeFolder(records), ["compact-window=500k"])).compactions;
    };
    expect([await fewer("auto"), await fewer("manual"), await fewer("auto", "claude-sonnet-4-6")]).toEqual([-1, 0, 0]);
  });

  test("a thread whose start-up leaves no room stays as it was, and the plan says so", async () => {
    const plan = await planOf(claudeFolder(growing([90_000, 120_000, 150_000])), ["compact-window=100k"]);
    expect(plan).toMatchObject({ saving: { usd: 0 }, missing: [expect.stringContaining("3 requests")] });
  });

  test("the plan takes the largest that saves 85% of the best, and then asks for no smaller one", async () => {
    const { changes, curves } = await planOf(claudeFolder(longSession(OLD)));
    const { points } = curves[0];
    const best = Math.max(...points.map(({ saving }) => saving.usd));
    expect(changes).toMatchObject([{ value: points.find(({ saving }) => saving.usd >= best * 0.85).value }]);
    expect(changes[0].savingUsd).toBeLessThan(best);
    expect((await planOf(claudeFolder(longSession(OLD), changes[0].settings))).changes).toEqual([]);
  });
});

describe("today", () => {
  const savedAt = async (window) =>
    (await planOf(claudeFolder(longSession(OLD)), [`compact-window=${window}`])).saving.usd;

  test("a newer client's default window is stated apart, also for an older session that is selected", async () => {
    const folder = claudeFolder([
      longSession(OLD),
      growing([1000], { version: "2.1.334", sessionId: OTHER_SESSION, from: 9e5, name: "n" }),
    ]);
    for (const flags of [[], ["--session", "1111"]]) {
      const plan = await planOf(folder, ["compact-window=200k"], ...flags);
      expect(plan.alreadySavedUsd).toBeCloseTo(await savedAt("400k"), 8);
      expect(plan.alreadySavedUsd + plan.saving.usd).toBeCloseTo(await savedAt("200k"), 8);
    }
    expect((await cli([folder])).stdout).toContain("With what you have today (a 400k context limit)");
  });

  test.each([
    [{ autoCompactWindow: 300_000 }, "300k", {}],
    [
      { autoCompactWindow: 300_000, modelSettings: { "claude-sonnet-5-5": { autoCompactWindow: 500_000 } } },
      "500k",
      { modelSettings: { "claude-sonnet-5-5": { autoCompactWindow: 200_000 } } },
    ],
    [
      { autoCompactWindow: 300_000, env: { CLAUDE_CODE_AUTO_COMPACT_WINDOW: "50000" } },
      "100k",
      { env: { CLAUDE_CODE_AUTO_COMPACT_WINDOW: "200000" } },
    ],
    [{ autoCompactWindow: 300_000, autoCompactEnabled: false }, "1M", { autoCompactEnabled: true }],
    [`\ufeff{"autoCompactWindow": 300000}\r\n`, "300k", {}],
  ])("%j means a window of %s, and the change sets what would override it", async (settings, window, overrides) => {
    const plan = await planOf(claudeFolder(longSession(OLD), settings), ["compact-window=200k"]);
    expect(plan.alreadySavedUsd).toBeCloseTo(await savedAt(window), 8);
    expect([plan.changes[0].settings, plan.warnings.filter(({ file }) => file)]).toEqual([
      { autoCompactWindow: 200_000, ...overrides },
      [],
    ]);
  });

  test("another model's smaller window stays, and one that no session used is not named", async () => {
    const modelSettings = {
      "claude-haiku-5-5": { autoCompactWindow: 125_000 },
      SECRET: { autoCompactWindow: 300_000 },
    };
    const agent = growing([9000], { ...OLD, model: "claude-haiku-5-5", isSidechain: true, agentId: AGENT, name: "h" });
    const { changes } = await planOf(claudeFolder([longSession(OLD), agent], { modelSettings }), [
      "compact-window=200k",
    ]);
    expect(changes[0].settings).toEqual({ autoCompactWindow: 200_000 });
  });

  test("a folder of the user's that is named projects is no Claude folder", async () => {
    const HOME = scratch({ "projects/shop/t.jsonl": jsonl(longSession(OLD)) });
    const { file } = await json(["apply", join(HOME, "projects", "shop"), "--dry-run"], { env: { HOME } });
    expect(file).toBe(join(HOME, ".claude", "settings.json"));
  });

  test("the plan says where a project's settings would win, and where it is of a selection alone", async () => {
    const cwd = scratch({ ".claude/settings.json": '{ "autoCompactWindow": 900000 }' });
    expect((await cli([claudeFolder(longSession({ ...OLD, cwd }))])).stdout.replaceAll("\n", " ")).toContain(
      "Some projects set compact-window themselves",
    );
    expect((await planOf(claudeFolder(longSession(OLD)), [], "--session", "1111")).missing).toEqual([
      expect.stringContaining("selected sessions alone"),
    ]);
  });

  test("the savings of two periods make up that of both", async () => {
    const folder = claudeFolder(longSession({ ...OLD, apart: 60 }));
    const saved = async (...flags) => (await planOf(folder, ["compact-window=300k"], ...flags)).saving.usd;
    const cut = "2026-12-01T11:30";
    expect(((await saved("--until", cut)) + (await saved("--since", cut))) / (await saved())).toBeCloseTo(1, 1);
  });

  test("the shell's variables count only for this machine's Claude folder", async () => {
    const folder = claudeFolder(longSession(OLD));
    const saved = async (env) =>
      (await json(["plan", folder], { env: { CLAUDE_CODE_AUTO_COMPACT_WINDOW: "300000", ...env } })).alreadySavedUsd;
    expect([await saved({}), await saved({ CLAUDE_CONFIG_DIR: folder })]).toEqual([
      0,
      expect.closeTo(await savedAt("300k"), 8),
    ]);
  });

  test("settings that cannot be used are named, and never quoted", async () => {
    const broken = claudeFolder(longSession(OLD), '{"env": {"KEY": SECRET}}');
    const { status, stdout, stderr } = await cli(["plan", broken]);
    expect([status, /SECRET/.test(stdout + stderr)]).toEqual([0, false]);
    expect(stderr).toMatch(/settings\.json: .*\[settings-not-used\]/);
    for (const autoCompactWindow of [50_000, "300000"]) {
      const ignored = await planOf(claudeFolder(longSession(OLD), { autoCompactWindow }));
      expect([codes(ignored.warnings).includes("settings-not-used"), ignored.alreadySavedUsd]).toEqual([true, 0]);
    }
    const two = [300_000, 400_000].map((autoCompactWindow) => claudeFolder(longSession(OLD), { autoCompactWindow }));
    const { warnings, alreadySavedUsd } = await json(["plan", ...two]);
    expect([codes(warnings).includes("settings-not-used"), alreadySavedUsd]).toEqual([true, 0]);
  });

  test("one session with five minutes after many with an hour is no change of settings", async () => {
    const session = (index, hour) =>
      growing([50_000, 60_000], { sessionId: `s${index}`, name: `s${index}-`, from: index * 9000, apart: 600, hour });
    const lifetimes = async (...hours) =>
      (await planOf(claudeFolder(hours.map((hour, index) => session(index, hour))))).today.levers
        .filter(({ lever }) => lever === "cache-lifetime")
        .map(({ value }) => value);
    expect(await lifetimes(true, true, false)).toEqual([]);
    expect(await lifetimes(true, false, false, false)).toEqual(["5m"]);
    expect(await lifetimes(false, true)).toEqual(["1h"]);
  });

  test("a change that the client cannot make yet says to update", async () => {
    const changeOn = async (version, change) =>
      (await planOf(claudeFolder(growing([9000], { version })), [change])).changes[0];
    expect(await changeOn("2.1.241", "cache-lifetime=1h")).toMatchObject({
      needsVersion: "2.1.242",
      tradeOff: expect.stringMatching(/^Update/),
    });
    expect(await changeOn("2.1.242", "cache-lifetime=1h")).toMatchObject({
      needsVersion: null,
      settings: { promptCacheTtl: "1h" },
    });
    expect(await changeOn("2.1.241", "cache-lifetime=5m")).toMatchObject({
      needsVersion: null,
      settings: { env: { FORCE_PROMPT_CACHING_5M: "1" } },
    });
  });
});

describe("quality", () => {
  const OPUS = { model: "claude-opus-5-5" };
  const agent = (attributionAgent, steps, agentId = AGENT) =>
    conversation(steps, { ...OPUS, isSidechain: true, agentId, attributionAgent, name: agentId });
  const withAgents = async (...agents) => leversOf(await planOf(claudeFolder([growing([1000], OPUS), ...agents])));
  const reading = [read("/a", 900)];

  test("a cheaper model is chosen only where every subagent that it moves just read and searched", async () => {
    expect(await withAgents(agent("general-purpose", reading))).toEqual(["subagent-model=haiku"]);
    expect(await withAgents(agent("Explore", reading))).toEqual(["forced-subagent-model=haiku"]);
    expect(await withAgents(agent("Explore", reading), agent("Plan", reading, "a2"))).toEqual([]);
    expect(await withAgents(agent("general-purpose", [{ tool: "WebFetch", tokens: 900 }]))).toEqual([]);
    expect(
      await withAgents(agent("general-purpose", reading), agent("general-purpose", [bash("make", 900)], "a2")),
    ).toEqual([]);
  });

  test("an option that is set already is not offered", async () => {
    const records = conversation([bash("make", 950)], { ...OPUS, effort: "high" });
    for (const effort of [{ maxEffortLevel: "low" }, { modelSettings: { "claude-opus-5-5": { effortLevel: "low" } } }])
      expect((await planOf(claudeFolder(records, { model: "sonnet", ...effort }))).options).toEqual([]);
    expect((await planOf(claudeFolder(records), ["model=Opus[1M]"])).changes[0].settings).toEqual({
      model: "opus[1m]",
    });
  });

  test("the main model and the effort are options beside the plan, and only the model has a saving", async () => {
    const plan = await planOf(claudeFolder(conversation([bash("make", 950)], { ...OPUS, effort: "high" })));
    expect(plan.changes).toEqual([]);
    expect(plan.options).toMatchObject([
      { lever: "model", value: "sonnet", saving: { usd: expect.closeTo(plan.costUsd / 2, 9) } },
      { lever: "effort", saving: null, settings: { modelSettings: { "claude-opus-5-5": { effortLevel: "medium" } } } },
    ]);
  });
});

test("habits are priced on the replayed session, and take no token twice", async () => {
  const steps = [bash("make", 40_000), ...Array.from({ length: 100 }, (_, index) => bash(`step${index}`, 4000))];
  const folder = claudeFolder(conversation(steps, OLD));
  const { changes, habits, findings } = await planOf(folder);
  // The request that first held it has 50,050 tokens, and each later one 4,050 more, until the plan's window is full.
  const laterReads = Math.ceil((changes[0].value - 33_000 - 50_050) / 4050) - 1;
  expect(habits).toMatchObject([
    { code: "large-tool-result", savingUsd: micros(30_000 * (2.5 + laterReads * 0.1) - 10_050 * 0.1) },
  ]);
  expect((await json(["context", folder])).findings).toEqual(findings);
  const twice = claudeFolder(conversation([read("/a", 8000), read("/a", 8000)]));
  expect((await planOf(twice)).findings.map(({ code, savingUsd }) => [code, savingUsd])).toEqual([
    ["repeated-read", micros(8000 * 2.5)],
    ["large-tool-result", micros(6000 * 2.6 - 10_050 * 0.1)],
  ]);
});

test("against a limit, a cache read weighs 0 to 0.024 of an input token", async () => {
  // With five minutes, the 100,000 tokens that were read are written.
  const { limitShare } = await planOf(claudeFolder(growing([100_000, 100_000], { hour: true, apart: 600 })), [
    "cache-lifetime=5m",
  ]);
  expect(limitShare).toEqual({ low: -1, high: expect.closeTo(1 - 200_000 / 102_400, 8) });
});

test("a debug log alone gives a plan for its summaries, and says what is missing", async () => {
  const log = recording("2.1.312-busy-agent", "claude-debug.log");
  const { bySource } = expectedOf("2.1.312-busy-agent");
  expect(await planOf(log)).toMatchObject({
    changes: [
      { lever: "summaries", needsVersion: "2.1.318", savingUsd: expect.closeTo(bySource.agent_summary.costUsd, 5) },
    ],
    curves: [],
    missing: [expect.stringContaining("Add the transcripts")],
  });
  expect(await planOf(log, ["compact-window=200k"])).toMatchObject({ saving: null, changes: [{ savingUsd: null }] });
  expect(
    (await json([recording("2.1.119-busy-agent-background", "claude-debug.log"), "--no-discover"])).plan,
  ).toBeNull();
});

test("suggestions are known from events, estimated from the client's total, and unknown without either", async () => {
  const off = (path) => planOf(path, ["suggestions=off"]);
  const { costUsd } = expectedOf("2.1.358-suggestions").bySource.prompt_suggestion;
  expect((await off(recording("2.1.358-suggestions", "otlp"))).saving.low).toBeCloseTo(costUsd, 6);
  const { saving } = await off(recording("2.1.358-suggestions", "projects"));
  expect([saving.low, saving.usd > costUsd / 2, saving.high <= costUsd]).toEqual([0, true, true]);
  expect(await off(claudeFolder(growing([9000])))).toMatchObject({
    saving: null,
    missing: [expect.stringContaining("suggestions")],
  });
});

describe("flags", () => {
  const folder = claudeFolder(longSession(OLD));

  test("are read as people type them", async () => {
    const clean = await planOf(folder, ["compact-window=200000", "cache-lifetime=1h", "model=claude-opus-5-5"]);
    for (const tries of [
      ["Compact_Window = 200,000", "cache-lifetime=60m", "model=Opus 5.5"],
      ["compact-window=200K,cache-lifetime='1H' model=opus-5.5", "compact-window=0.2M"],
    ])
      expect(await planOf(folder, tries)).toEqual(clean);
  });

  test.each([
    ["--try compact-window=50000", "ignores a window under 100k"],
    ["--try compact-window=2M", "over 1M"],
    ["--try compact-window=200.000", "ambiguous"],
    ["--try compact-window", "needs a name and a value"],
    ["--try cache-lifetime=2h", "Use 5m or 1h"],
    ["--try model=nobody", "no price is known"],
    ["--try windw=200k", "Use one of compact-window"],
    ["--try summaries=on --try summaries=off", "given already"],
    ["--assume reread=-1", "not a number of tokens"],
    ["--assume reread=9M", "too many"],
  ])("%s is refused", async (flags, cause) => {
    expect(await cli(["plan", folder, ...flags.split(" ")])).toMatchObject({
      status: 2,
      stderr: expect.stringContaining(cause),
    });
  });
});

test("the first screen, plan and the library give one plan, and the command that makes it", async () => {
  const env = { CLAUDE_CONFIG_DIR: claudeFolder(longSession(OLD)) };
  const { plan } = await json([], { env });
  expect(await library.plan([], { env: environment(env) })).toMatchObject(plan);
  const { value } = plan.changes[0];
  for (const command of ["analyze", "plan"]) {
    const { stdout } = await cli([command], { env });
    expect(stdout).toMatch(
      new RegExp(
        `saved about \\$${plan.saving.usd.toFixed(2)} .*"autoCompactWindow": ${value}\n.*ccunseen apply\n`,
        "s",
      ),
    );
    expect(stdout.split("\n").filter((line) => line.length > 80)).toEqual([]);
    expect(stdout).not.toMatch(/carrying|side request|recap|running total|quota/i);
    expect((await cli([command, "--format", "html"], { env })).stdout).toContain('data-chart="windows"');
  }
  expect((await cli(["plan"], { env })).stdout).toMatch(/\(plan\) .*█/);
  expect((await json([env.CLAUDE_CONFIG_DIR])).plan.command).toBe(`ccunseen apply --try compact-window=${value}`);
  const [row] = parse((await cli(["plan", "--format", "csv"], { env })).stdout, { columns: true });
  expect(row).toMatchObject({ kind: "change", value, saving_usd: `${plan.saving.usd}` });
});

test("the weeks of the first screen are those of --by week", async () => {
  const folder = claudeFolder(growing([10_000, 20_000, 30_000], { apart: 5.4 * 86_400 }));
  for (const zone of ["Pacific/Honolulu", "Asia/Kathmandu"]) {
    const { weeks, groups } = await json([folder, "--by", "week", "--timezone", zone]);
    expect(weeks).toEqual(groups.map(({ key, costUsd }) => ({ week: key, costUsd })));
  }
  expect((await cli([folder])).stdout).toContain("By week, from Monday: 11-30 $0.051, 12-07 $0.027.");
});
