import { linkSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { Progress } from "../src/cli/output/progress.js";
import * as library from "../src/index.js";
import { locationsFor } from "../src/sources/locations.js";
import { assistant, costState, jsonl, logsRequest, OTHER_SESSION, requestAttributes } from "./support/builders.js";
import { cli, environment, expectSpend, json, realCli, recording, reportOf, scratch, spawnCli } from "./support/cli.js";
import { expectedOf, FIXTURES, ROOT } from "./support/fixtures.js";

const NAME = "2.1.312-three-agents";
const HOUR = 3600;

test("both bins run the main job, and the README shows its real output", async () => {
  const log = join(FIXTURES, NAME, "claude-debug.log");
  const [first, second] = await Promise.all([realCli([log]), realCli([log], { bin: join(ROOT, "bin", "analyze.js") })]);
  expect(first).toMatchObject({ status: 0, stderr: "", stdout: expect.stringContaining("Summary share: 10.8%") });
  expect(second).toEqual(first);
  const { stdout } = await cli([log, join(FIXTURES, NAME, "projects")]);
  expect(readFileSync(join(ROOT, "README.md"), "utf8")).toContain(stdout.split("\n").slice(3, 13).join("\n"));
});

test.each([
  [["analyze", FIXTURES, "--by", "project", "--all"]],
  [["analyze", join(FIXTURES, "2.1.358-clear-and-resume")]],
  [["context", join(FIXTURES, "2.1.358-context-bloat"), "--all"]],
  [["context", FIXTURES]],
  [["ci", join(FIXTURES, NAME), "--max-cost", "5"]],
  [["compare", join(FIXTURES, NAME), join(FIXTURES, "2.1.358-busy-agent")]],
  [["estimate"]],
  [["--help"]],
  [["ci", "--help"]],
])("%j fits 80 columns, without colour in a pipe", async (args) => {
  const { status, stdout } = await cli(args);
  expect(status).toBe(0);
  expect(stdout.split("\n").filter((line) => line.length > 80 || line.includes("\x1b"))).toEqual([]);
});

test("a terminal gets colour, unless NO_COLOR is set", async () => {
  expect((await cli([recording(NAME)], { tty: true })).stdout).toContain("\x1b[1m");
  expect((await cli([recording(NAME)], { tty: true, env: { NO_COLOR: "1" } })).stdout).not.toContain("\x1b");
});

test("many sessions show totals first, then the costliest, and --all shows the rest", async () => {
  const events = Array.from({ length: 12 }, (_, index) =>
    requestAttributes(index, { "session.id": `session-${index + 10}`, cost_usd: index + 1 }),
  );
  const folder = scratch({ events: jsonl(logsRequest(events)) });
  const { stdout } = await cli([folder]);
  expect(stdout).toMatch(/^12 sessions\n[\s\S]*\$78\.00 spent[\s\S]*session-21[\s\S]*session-12[\s\S]*--all/);
  expect(stdout).not.toContain("session-11");
  expect((await cli([folder, "--all"])).stdout).toContain("session-10");
});

test("days, weeks, --since and --until follow the time zone", async () => {
  // 10:00 UTC on Tuesday 1 December, then 23:30, then 12:00 on Monday the 7th.
  const files = {
    t: jsonl([0, 13.5 * HOUR, 146 * HOUR].map((second) => assistant(`m${second}`, { input: 1e6 }, { second }))),
  };
  const groups = async (...args) => (await reportOf(files, ...args)).groups.map(({ key, requests }) => [key, requests]);
  expect(await groups("--by", "day", "--timezone", "UTC")).toEqual([
    ["2026-12-01", 2],
    ["2026-12-07", 1],
  ]);
  expect(await groups("--by", "day", "--timezone", "Asia/Kolkata")).toEqual([
    ["2026-12-01", 1],
    ["2026-12-02", 1],
    ["2026-12-07", 1],
  ]);
  expect(await groups("--by", "week", "--timezone", "UTC")).toEqual([
    ["2026-11-30", 2],
    ["2026-12-07", 1],
  ]);
  const named = ["--by", "month", "--timezone", "Europe/Berlin"];
  expect(await groups(...named, "--until", "2026-12-01")).toEqual([["2026-12", 1]]);
  expect(await groups(...named, "--since", "2026-12-02", "--until", "2026-12-07T13:00")).toEqual([["2026-12", 1]]);
});

test("a remainder that spans two days is divided, and then an estimate", async () => {
  const t = jsonl(
    assistant("a", { input: 1e6 }),
    assistant("b", { input: 3e6 }, { second: 24 * HOUR }),
    costState(10, { input: 5e6 }),
  );
  const { totals, groups } = await reportOf({ t }, "--by", "day", "--timezone", "UTC");
  expect(totals).toMatchObject({ costUsd: 10, basis: "reported" });
  expect(groups).toMatchObject([
    { costUsd: 2.5, basis: "estimated" },
    { costUsd: 7.5, basis: "estimated" },
  ]);
});

test("--by agent gives each agent its summaries, and --session takes the start of an id", async () => {
  const { bySource, summariesByAgent } = expectedOf(NAME);
  const { groups } = await json([recording(NAME), "--by", "agent"]);
  expect(groups[0]).toMatchObject({ key: "Explore", summaries: { sent: 2, timerFired: 2 } });
  expect(groups[0].costUsd).toBeCloseTo(
    bySource["agent:builtin:Explore"].costUsd + summariesByAgent.ab480b46d8375329c.costUsd,
    8,
  );
  const t = jsonl(assistant("a", { input: 1 }), assistant("b", { input: 2 }, { sessionId: OTHER_SESSION }));
  expect((await reportOf({ t }, "--session", "2222")).totals.tokens.input).toBe(2);
});

test("a glob is expanded", async () => {
  expectSpend((await json(["**/logs.jsonl"], { cwd: recording(NAME) })).totals, expectedOf(NAME));
});

test.each([
  [["missing.log"], /missing\.log: no such file.*Check the path/],
  [["notes.txt"], /notes\.txt: not a Claude Code debug log.*--debug-file/],
  [["empty"], /empty: it is empty/],
  [["folder"], /folder: found no debug log/],
  [["*.nothing"], /no file matches/],
  [["packed.zst"], /packed\.zst: .*zstd/],
  [[], /no transcripts in .*CLAUDE_CONFIG_DIR/],
  [["t", "--since", "2026-02-30"], /--since 2026-02-30 is not a time/],
  [["t", "--since", "1d", "--until", "2d"], /not before --until/],
  [["t", "--timezone", "Mars/Base"], /not a time zone/],
  [["t", "--session", "zzz"], /no session/],
  [["t", "--by", "colour"], /--by colour is not a key/],
  [["t", "--format", "pdf"], /Allowed choices/],
  [["t", "--output", "nowhere/report.txt"], /cannot write nowhere\/report\.txt/],
])("%j exits 2 with the cause and the fix", async (args, message) => {
  const cwd = scratch({
    "notes.txt": "Dear diary\n",
    empty: "",
    "folder/package.json": '{"name":"x"}',
    "packed.zst": Buffer.from("28b52ffd00", "hex"),
    t: jsonl(assistant("a", { input: 1 })),
  });
  const { status, stdout, stderr } = await cli(args, { cwd });
  expect({ status, stdout }).toEqual({ status: 2, stdout: "" });
  expect(stderr).toMatch(message);
  expect(stderr).not.toMatch(/\n\s+at |This is a bug/);
});

test("--output replaces a file whole, takes its format from the name, and never overwrites an input", async () => {
  const transcript = jsonl(assistant("a", { input: 1 }));
  const cwd = scratch({ t: transcript, "report.json": "old" });
  linkSync(join(cwd, "t"), join(cwd, "link"));
  for (const output of ["t", "link"])
    expect(await cli(["t", "-o", output], { cwd })).toMatchObject({
      status: 2,
      stderr: expect.stringContaining("one of the inputs"),
    });
  expect((await cli(["missing", "-o", "report.json"], { cwd })).status).toBe(2);
  expect([readFileSync(join(cwd, "t"), "utf8"), readFileSync(join(cwd, "report.json"), "utf8")]).toEqual([
    transcript,
    "old",
  ]);
  expect(await cli([".", "-o", "report.json"], { cwd })).toMatchObject({ status: 0, stdout: "" });
  expect(JSON.parse(readFileSync(join(cwd, "report.json"), "utf8")).totals.requests).toBe(1);
  expect(readdirSync(cwd).sort()).toEqual(["link", "report.json", "t"]);
});

test("a closed pipe is no crash", async () => {
  const events = Array.from({ length: 500 }, (_, index) => requestAttributes(index, { "session.id": `s${index}` }));
  const path = join(scratch(), "events");
  writeFileSync(path, jsonl(logsRequest(events)));
  const { child, done } = spawnCli([path, "--format", "json"]);
  child.stdout.destroy();
  expect(await done).toMatchObject({ status: 0, stderr: "" });
});

test("the progress bar waits a second, and draws only in a terminal", () => {
  for (const isTTY of [true, false]) {
    let [now, text] = [0, ""];
    const progress = new Progress({ isTTY, write: (more) => (text += more) }, "Reading", () => now);
    progress.update(1, 4);
    expect(text).toBe("");
    now = 1000;
    progress.update(2, 4);
    expect(text.endsWith("50%")).toBe(isTTY);
  }
});

test("our own files follow the platform's folders", () => {
  expect(locationsFor({ HOME: "/h" }, "linux")).toEqual({
    claudeFolders: [join("/h/.claude")],
    defaultStore: join("/h/.local/share/ccunseen/events.db"),
    historyFile: join("/h/.local/share/ccunseen/history.db"),
    journalFile: join("/h/.local/share/ccunseen/changes.json"),
    managedSettings: join("/etc/claude-code/managed-settings.json"),
    cacheFolder: join("/h/.cache/ccunseen"),
  });
  expect(locationsFor({ HOME: "/h", XDG_CACHE_HOME: "/c" }, "linux").cacheFolder).toBe(join("/c/ccunseen"));
  expect(locationsFor({ HOME: "/h" }, "darwin").cacheFolder).toBe(join("/h/Library/Caches/ccunseen"));
});

test("the library gives the commands' reports, and throws UserError", async () => {
  const options = { env: environment() };
  expect(Object.keys(library).sort()).toEqual([
    "UserError",
    "analyze",
    "apply",
    "ci",
    "compare",
    "compareAt",
    "context",
    "estimate",
    "exportRequests",
    "forget",
    "history",
    "plan",
    "receive",
    "savings",
    "status",
    "undo",
    "why",
  ]);
  expect(await library.analyze([recording(NAME)], options)).toEqual(await json([recording(NAME)]));
  expect(await library.context([recording(NAME)], options)).toEqual(await json(["context", recording(NAME)]));
  expect((await library.ci([recording(NAME)], { ...options, maxSummaryShare: 0.1 })).status).toBe("over");
  expect((await library.compare(recording(NAME), recording(NAME), options)).changes.costUsd.difference).toBe(0);
  await expect(library.analyze(["missing"], options)).rejects.toBeInstanceOf(library.UserError);
});
