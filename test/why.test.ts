import { rmSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { why } from "../src/index.js";
import { commandLines } from "../src/render/wrap.js";
import { whyCommand } from "../src/report/why-command.js";
import { entry, jsonl, OTHER_SESSION, SESSION } from "./support/builders.js";
import { cli, environment, IS_WINDOWS, json, recording, scratch } from "./support/cli.js";
import { bash, conversation, read } from "./support/conversation.js";
import { expectedOf } from "./support/fixtures.js";
import { hostileFiles } from "./support/hostile.js";
import { carried, twoDays } from "./support/midnight.js";
import { commands, shell } from "./support/pipelines.js";
import { boundary, reply } from "./support/thread.js";

const sum = (rows) => rows.reduce((total, row) => total + (row.costUsd ?? 0), 0);
const cwd = scratch(Object.fromEntries(Object.entries(twoDays()).map(([name, text]) => [`in/${name}`, text])));
const ask = (target, ...flags) => json(["why", target, "in", ...flags], { cwd });
const screen = (target, ...flags) => cli(["why", target, "in", ...flags], { cwd });

const OUTPUT = (50 * 10) / 1e6;
const A_TS = carried(40_050, 3) + carried(90, 0);
const FIRST = carried(10_000, 4) + A_TS + carried(2050, 2) + carried(1050, 1) + 5 * OUTPUT;
const SECOND = carried(10_000, 2) + carried(1050, 1) + carried(550, 0) + 3 * OUTPUT;
const WEDNESDAY = FIRST - carried(10_000, 1) - carried(40_050, 0) - 2 * OUTPUT;

function expectToAddUp({ costUsd, rows, also }) {
  for (const list of [{ rows }, ...also]) expect(sum(list.rows)).toBeCloseTo(costUsd, 8);
  for (const row of rows.filter((each) => each.rows)) expect(sum(row.rows)).toBeCloseTo(row.costUsd ?? 0, 8);
}

test.each([
  ["all", null, FIRST + SECOND],
  ["11111111", "session", FIRST],
  [` ${OTHER_SESSION} `, "session", SECOND],
  ["2026-12-02", "day", WEDNESDAY],
  ["2026/12/2", "day", WEDNESDAY],
  ["20261201", "day", FIRST + SECOND - WEDNESDAY],
  ["Bash", "tool", carried(2050, 2) + carried(1050, 1) + carried(550, 0)],
  ["edit", "tool", carried(90, 0)],
  ["git", "program", carried(2050, 2) + carried(1050, 1)],
  ["git log", "program", carried(1050, 1)],
  ["src/a.ts", "file", A_TS],
  ["…/src/a.ts", "file", A_TS],
  [".\\src\\A.ts", "file", A_TS],
  ["/home/dev/shop/src/a.ts", "file", A_TS],
  ["src/", "folder", A_TS],
  ["shop", "folder", A_TS + carried(1050, 1)],
  ["src/*", "folder", A_TS],
  ["output", "cause", 8 * OUTPUT],
  ["Writing replies", "cause", 8 * OUTPUT],
])("why %s is of the kind %s, and its rows add up", async (target, kind, usd) => {
  const report = await ask(target);
  expect(report.target?.kind ?? null).toBe(kind);
  expect(report.costUsd).toBeCloseTo(usd, 9);
  expectToAddUp(report);
});

test("a day names what earlier days left in the context, and the next step keeps to that day", async () => {
  const { also, next } = await ask("2026-12-02");
  expect(also.at(-1).rows[0]).toMatchObject({
    name: "/home/dev/shop/src/*",
    costUsd: expect.closeTo((40_050 * 0.3) / 1e6 + carried(90, 0), 9),
  });
  expect(next[0].command).toBe("ccunseen why Read in --since 2026-12-02 --until 2026-12-02");
});

test("a day is of the time zone, and a weekday is the latest one", async () => {
  expect((await ask("2026-12-01", "--timezone", "America/New_York")).costUsd).toBeCloseTo(FIRST + SECOND, 9);
  const { target } = await ask("Thursday");
  expect(new Date(target.name).getUTCDay()).toBe(4);
  expect(Date.now() - Date.parse(target.name)).toSatisfy((ms) => ms >= 0 && ms < 7 * 86_400_000);
  expect((await screen("2026-11-01")).stdout).toContain("No requests found.");
});

test("the screen opens with the answer, and a file's says what commands that name it cost", async () => {
  const { stdout } = await screen("src/a.ts");
  expect(stdout.replaceAll("\n", " ")).toContain(
    "…/src/a.ts cost $0.112, 60.8% of the ≥$0.185 spent. It came in 2 times, and added 40.1k tokens",
  );
  expect(stdout).toMatch(/^How it came in.*\nRead .*\nEdit /m);
  expect((await ask("src/a.ts")).commands.costUsd).toBeCloseTo(carried(550, 0), 9);
});

test("a file that only commands name is found by them", async () => {
  const folder = scratch({ t: jsonl(conversation([bash("sed -n 1,9p lib/b.py", 700)])) });
  expect(await json(["why", "b.py", folder])).toMatchObject({
    target: { kind: "command" },
    costUsd: expect.closeTo(carried(750, 0), 9),
  });
});

test("an ambiguous target lists its candidates, each with a command that works", async () => {
  const { status, stdout, stderr } = await screen("a.ts");
  expect([status, stdout]).toEqual([2, ""]);
  expect(stderr).toBe(
    "error: a.ts can mean 2 things. Choose one:\n  ccunseen why src/a.ts in  # file, $0.112\n  ccunseen why test/a.ts in  # file, $0.003\n",
  );
  const folder = scratch({ t: jsonl(conversation([read("/p/make/a", 900), bash("make", 100)])) });
  expect((await cli(["why", "make", "."], { cwd: folder })).stderr).toMatch(
    /why folder:make \. .*\n.*why program:make \. /,
  );
  expect((await json(["why", "program:make", folder])).costUsd).toBeCloseTo(carried(150, 0), 9);
  const twin = `${SESSION.slice(0, -1)}2`;
  const both = scratch({ a: jsonl(conversation([])), b: jsonl(conversation([], { name: "b", sessionId: twin })) });
  expect((await cli(["why", "1111", both])).stderr).toContain(`ccunseen why ${twin} `);
});

test.each([
  ["nothing.txt", /nothing\.txt: these inputs name no such session, tool/],
  ["", /the target is empty/],
  ["01/12/2026", /is ambiguous: the day or the month can come first/],
  ["2026-02-30", /is not a time/],
])("the target %j is an error that names the cause", async (target, message) => {
  expect(await screen(target)).toMatchObject({ status: 2, stderr: expect.stringMatching(message) });
});

test("a skill costs what its text did, and the requests made with it are given apart", async () => {
  const steps = [{ tool: "Skill", input: { skill: "tax:vat" }, tokens: 3000 }, bash("ls", 100)];
  const folder = scratch({ t: jsonl(conversation(steps, { attributionSkill: "tax:vat" })) });
  const all = carried(10_000, 2) + carried(3050, 1) + carried(150, 0) + 3 * OUTPUT;
  for (const target of ["tax:vat", "/tax:vat", "vat", "skill:tax:vat"])
    expect(await json(["why", target, folder])).toMatchObject({
      target: { kind: "skill", name: "tax:vat" },
      costUsd: expect.closeTo(carried(3050, 1), 9),
      whileActive: { requests: 3, costUsd: expect.closeTo(all, 9) },
    });
  const unseen = scratch({ t: jsonl(conversation([], { attributionSkill: "vat" })) });
  expect(await json(["why", "vat", unseen])).toMatchObject({ costUsd: null, whileActive: { requests: 1 } });
});

test("a session's curve marks its compactions, pauses and costliest prompts", async () => {
  const prompt = (uuid, parentUuid, second, content) =>
    entry("user", second, { uuid, parentUuid, message: { role: "user", content } });
  const folder = scratch({
    t: jsonl(
      prompt("p1", null, 0, "first words"),
      reply("a", "p1", { write: 20_000 }, { second: 1 }),
      reply("b", "a", { read: 20_000, write: 60_000 }, { second: 2 }),
      prompt("p2", "b", 7200, "after lunch"),
      reply("c", "p2", { write: 90_000 }, { second: 7201 }),
      boundary("k", "c", 7202),
      reply("d", "k", { write: 25_000 }, { second: 7203 }),
    ),
  });
  const { session } = await json(["why", SESSION, folder]);
  expect(session.context).toMatchObject({ tokens: [20_000, 80_000, 90_000, 25_000], meanTokens: 53_750 });
  expect(session.context.marks).toEqual([
    { at: 2, kind: "pause" },
    { at: 2, kind: "compaction" },
    { at: 2, kind: "prompt", label: "1" },
    { at: 0, kind: "prompt", label: "2" },
  ]);
  expect(session.prompts.map(({ text }) => text)).toEqual([null, null]);
  const { stdout } = await cli(["why", SESSION, folder]);
  expect(stdout).toContain("\n              | ▲\n        2     1\n");
  expect(stdout).toMatch(/^1 after lunch +2 +\$0\.28[78]\n2 first words +2 +\$0\.202/m);
  for (const flags of [["--redact"], ["-f", "markdown"]])
    expect((await cli(["why", SESSION, folder, ...flags])).stdout).not.toContain("lunch");
});

test("from a debug log alone, what is not known stays unknown", async () => {
  const name = "2.1.312-three-agents";
  const report = await json(["why", "all", recording(name, "claude-debug.log"), "--no-discover"]);
  expect(report.costUsd).toBeCloseTo(expectedOf(name).costUsd, 4);
  expectToAddUp(report);
  expect(report.also[0].rows.find((row) => row.name === "Main thread").costUsd).toBeNull();
});

test("where only the history has a session, its contents are unknown, and a tool's cost is a floor", async () => {
  const folder = scratch(
    Object.fromEntries(Object.entries(twoDays()).map(([name, text]) => [`projects/p/${name}`, text])),
  );
  const env = { HOME: scratch(), CLAUDE_CONFIG_DIR: folder };
  await json([], { env });
  rmSync(join(folder, "projects", "p", "first.jsonl"));
  const { rows } = await json(["why", SESSION], { env });
  const carrying = rows.filter(({ name }) => name === "replies" || name === "incoming");
  expect(carrying.flatMap((row) => row.rows.map(({ name }) => name))).toEqual(["Contents unknown", "Contents unknown"]);
  expect(await json(["why", "Read"], { env })).toMatchObject({
    costUsd: expect.closeTo(carried(1050, 1), 9),
    costIsFloor: true,
  });
  const { groups } = await json(["--by", "tool"], { env });
  expect(groups[0]).toMatchObject({
    key: "(unknown)",
    costUsd: expect.closeTo(A_TS + carried(2050, 2) + carried(1050, 1), 9),
  });
  expect((await cli(["why", "Edit"], { env })).stderr).toContain("They may still have it");
});

test("every command in a report leads to the thing that its row names", async () => {
  const seen = new Set();
  const queue = [["why", "all", "in"]];
  for (const args of queue) {
    const report = await json(args, { cwd });
    for (const row of [report, ...report.also].flatMap(({ rows }) =>
      rows.flatMap((each) => [each, ...(each.rows ?? [])]),
    )) {
      if (!row.command || seen.has(row.command) || seen.size > 60) continue;
      seen.add(row.command);
      const words = row.command
        .match(/(?:'[^']*'|\\'|\S)+/g)
        .slice(1)
        .map((word) => word.replace(/\\'|'/g, (quote) => quote.slice(1)));
      const next = await json(words, { cwd });
      if (row.kind !== "session") expect(next.target).toEqual({ kind: row.kind, name: row.name });
      if (row.kind === "session" || row.kind === "program") expect(next.costUsd).toBeCloseTo(row.costUsd, 9);
      if (row.kind === "session") expect(next.scope.sessions).toBe(1);
      queue.push(words);
    }
  }
  expect(seen.size).toBeGreaterThan(30);
});

describe("what is printed", () => {
  test.each(["table", "markdown", "json"])("keeps hostile names inert in %s", async (format) => {
    const folder = scratch(hostileFiles());
    for (const target of ["all", "Read", "2026-12-01"]) {
      const { status, stdout, stderr } = await cli(["why", target, folder, "-f", format]);
      expect([status, stdout.includes("=1+1")]).toEqual([0, true]);
      for (const text of ["\x1b", "\x9b", "\u202e", "##["]) expect(stdout + stderr).not.toContain(text);
      expect(stdout).not.toMatch(/^\s*::/m);
      if (format === "table" && !IS_WINDOWS) expect(stdout.split("\n").filter((line) => line.length > 80)).toEqual([]);
      expect((await cli(["why", target, folder, "-f", format, "--redact"])).stdout).not.toMatch(/\/p\/|ccunseen-test-/);
    }
  });

  test.skipIf(IS_WINDOWS)("property: a shell gets each word of a command whole, however it is broken", async () => {
    const env = environment({ PATH: `${commands({ ccunseen: "printf '%s\\0' \"$@\"" })}:${process.env.PATH}` });
    const word = fc.string({
      unit: fc.constantFrom(..."ab '\"\\$`;*#~é在"),
      minLength: 1,
      maxLength: 150,
      size: "max",
    });
    await fc.assert(
      fc.asyncProperty(word, word, async (target, path) => {
        const lines = commandLines(whyCommand({ paths: [path], flags: {} }, target), 80);
        expect(lines.filter((line) => line.length > 80)).toEqual([]);
        expect((await shell(lines.join("\n"), { env })).stdout).toBe(`why\0${target}\0${path}\0`);
      }),
      { numRuns: 40 },
    );
  });

  test("other screens print why beside what they name, but a file does not name its inputs", async () => {
    expect((await cli(["in", "--no-discover"], { cwd })).stdout).toContain("ccunseen why 11111111 in --no-discover");
    expect((await cli(["in", "--by", "tool"], { cwd })).stdout).toContain("ccunseen why Read in");
    expect((await cli(["context", "in"], { cwd })).stdout).toContain("ccunseen why Read in");
    expect((await cli(["in", "-f", "markdown"], { cwd })).stdout).not.toContain("ccunseen why");
  });
});

test("the library gives the command's report", async () => {
  const folder = join(cwd, "in");
  expect(await why("Bash", [folder], { env: environment(), timezone: "UTC" })).toEqual(
    await json(["why", "Bash", folder, "--timezone", "UTC"]),
  );
});
