import { chmodSync, existsSync, lstatSync, readFileSync, statSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { expect, test } from "vitest";
import { overriddenBy } from "../src/api/overrides.js";
import * as library from "../src/index.js";
import { jsonl } from "./support/builders.js";
import { cli, environment, IS_WINDOWS, json, locationsIn, scratch, start } from "./support/cli.js";
import { FIXTURES, writeFiles } from "./support/fixtures.js";
import { growing } from "./support/thread.js";

const WINDOW = ["--try", "compact-window=200k"];
const BOTH = [...WINDOW, "--try", "summaries=off"];
const SWITCH = "CLAUDE_CODE_DISABLE_AGENT_PROGRESS_SUMMARIES";

function machine(settings) {
  const HOME = scratch({
    ".claude/projects/p/t.jsonl": jsonl(growing([20_000, ...Array(40).fill(300_000)])),
    ...(settings !== undefined && { ".claude/settings.json": settings }),
  });
  const [path, env] = [join(HOME, ".claude", "settings.json"), { HOME, CCUNSEEN_NO_HISTORY: "1" }];
  return {
    ...{ path, env, journal: locationsIn(HOME).journalFile },
    text: () => readFileSync(path, "utf8"),
    run: (args, options) => cli(args, { env, ...options }),
  };
}

test("nothing is written without a yes, and no other key is shown", async () => {
  const typed = '{ "env": { "KEY": "SECRET" }, "autoCompactWindow": 500000 }';
  const { run, text, journal, env } = machine(typed);
  const shown = await run(["apply", ...BOTH]);
  expect(shown).toMatchObject({ status: 2, stderr: expect.stringContaining("add --yes") });
  expect(shown.stdout).toContain(`- autoCompactWindow: 500000\n+ autoCompactWindow: 200000\n+ env.${SWITCH}: "1"\n`);
  expect(shown.stdout).toContain("On Pro or Max");
  const dry = await run(["apply", ...BOTH, "--dry-run", "--yes", "--format", "json"]);
  expect([dry.status, /SECRET|KEY/.test(shown.stdout + dry.stdout)]).toEqual([0, false]);
  expect(await library.apply([], { env: environment(env) })).toMatchObject({ isWritten: false });
  expect([text(), existsSync(journal)]).toEqual([typed, false]);
});

test.each([
  ["y\n", 0],
  ["\n", 2],
  ["", 2],
])("in a terminal it asks, and the answer %j gives the status %i", async (answer, status) => {
  const { env, text } = machine("{}");
  const { host, done } = start(["apply", ...WINDOW], { env, tty: true, stdin: [answer] });
  host.stdin.isTTY = true;
  expect([(await done).status, text().includes("200000")]).toEqual([status, status === 0]);
});

test("property: the file keeps its layout, and undo gives back every byte", async () => {
  const values = fc.record(
    {
      model: fc.constant("opus"),
      autoCompactWindow: fc.constant(500_000),
      env: fc.dictionary(fc.constantFrom("A", "É", SWITCH), fc.constant("0")),
      list: fc.constant([1]),
    },
    { requiredKeys: [] },
  );
  const [indent, eol, bom] = [
    fc.constantFrom("", "  ", "\t"),
    fc.constantFrom("\n", "\r\n"),
    fc.constantFrom("", "\ufeff"),
  ];
  await fc.assert(
    fc.asyncProperty(values, indent, eol, bom, async (given, step, end, mark) => {
      const typed = mark + `${JSON.stringify(given, null, step)}\n`.replaceAll("\n", end);
      const { run, text } = machine(typed);
      await run(["apply", ...BOTH, "--yes"]);
      const wanted = { ...given, autoCompactWindow: 200_000, env: { ...given.env, [SWITCH]: "1" } };
      expect(JSON.parse(text().trim())).toEqual(wanted);
      if (step && Object.keys(given).length > 0)
        expect(text()).toBe(mark + `${JSON.stringify(wanted, null, step)}\n`.replaceAll("\n", end));
      await run(["undo", "--yes"]);
      expect(text()).toBe(typed);
    }),
    { numRuns: 30 },
  );
});

test("undo goes by key, one apply at a time, and names what the user has changed since", async () => {
  const { run, text, path } = machine('{ "autoCompactWindow": 500000 }');
  await run(["apply", ...WINDOW, "--yes"]);
  await run(["apply", "--try", "cache-lifetime=1h", "--try", "summaries=off", "--yes"]);
  writeFileSync(
    path,
    JSON.stringify({ theme: "dark", promptCacheTtl: "5m", autoCompactWindow: 200_000, env: { A: "1", [SWITCH]: "1" } }),
  );
  expect((await run(["undo", "--yes"])).stdout).toContain("promptCacheTtl has been changed since");
  expect(JSON.parse(text())).toEqual({
    theme: "dark",
    promptCacheTtl: "5m",
    autoCompactWindow: 200_000,
    env: { A: "1" },
  });
  await run(["undo", "--yes"]);
  expect(JSON.parse(text()).autoCompactWindow).toBe(500_000);
  expect(await run(["undo", "--yes"])).toMatchObject({ status: 0, stdout: "There is nothing to undo.\n" });
});

test.skipIf(IS_WINDOWS)("the mode stays, and so does a link, also one to a file that is not there yet", async () => {
  const { run, path } = machine();
  const target = join(scratch(), "settings.json");
  symlinkSync(target, path);
  await run(["apply", ...WINDOW, "--yes"]);
  chmodSync(target, 0o664);
  await run(["apply", ...BOTH, "--yes"]);
  expect([lstatSync(path).isSymbolicLink(), statSync(target).mode & 0o777]).toEqual([true, 0o664]);
  expect(JSON.parse(readFileSync(target, "utf8"))).toEqual({ autoCompactWindow: 200_000, env: { [SWITCH]: "1" } });
});

test.each([
  ['{ "env": SECRET', "not a JSON object"],
  ['{ "a": 1, } // SECRET', "no comments"],
  ["[]", "not a JSON object"],
  [Buffer.from("\ufeff{}", "utf16le"), "UTF-8"],
  ['{ "env": "SECRET" }', '"env" is not an object'],
  ['{ "autoCompactWindow": 300000, "autoCompactWindow": 400000 }', "twice"],
])("%s is left alone", async (content, cause) => {
  const { run, path } = machine(content);
  const { status, stderr } = await run(["apply", ...BOTH, "--yes"]);
  expect([status, stderr.includes(cause), stderr.includes("SECRET")]).toEqual([2, true, false]);
  expect(readFileSync(path)).toEqual(Buffer.from(content));
});

test("a file that would win over the change is named", async () => {
  const cwd = scratch({
    ".claude/settings.local.json": '{ "autoCompactWindow": 900000 }',
    ".claude/settings.json": '{ "autoCompactWindow": 200000 }',
  });
  const { env } = machine();
  expect((await json(["apply", ...BOTH, "--dry-run"], { env, cwd })).notes).toEqual([
    `${join(cwd, ".claude", "settings.local.json")} also sets compact-window, and wins in that project.`,
  ]);
  const managed = join(scratch({ m: '{ "env": { "FORCE_PROMPT_CACHING_5M": "1" } }' }), "m");
  expect(["1h", "5m"].map((value) => overriddenBy(managed, [{ lever: "cache-lifetime", value }]))).toEqual([
    ["cache-lifetime"],
    [],
  ]);
});

test("a run that ended between its two writes counts only if the settings were written", async () => {
  for (const [wasWritten, windowAfterUndo] of [
    [true, 300_000],
    [false, undefined],
  ]) {
    const { run, text, path, journal } = machine("{}");
    await run(["apply", "--try", "compact-window=300k", "--yes"]);
    const before = text();
    await run(["apply", ...WINDOW, "--yes"]);
    const saved = JSON.parse(readFileSync(journal, "utf8"));
    saved.changes[1].state = "begun";
    writeFileSync(journal, JSON.stringify(saved));
    if (!wasWritten) writeFileSync(path, before);
    await run(["undo", "--yes"]);
    expect(JSON.parse(text()).autoCompactWindow).toBe(windowAfterUndo);
  }
});

test("without a journal that can be read and written, the settings stay as they are", async () => {
  for (const [content, cause] of [
    ["{", "damaged"],
    ['{ "version": 2 }', "newer release"],
  ]) {
    const { run, text, journal } = machine("{}");
    writeFiles("", [[journal, content]]);
    expect(await run(["apply", ...WINDOW, "--yes"])).toMatchObject({
      status: 2,
      stderr: expect.stringContaining(cause),
    });
    expect([text(), readFileSync(journal, "utf8")]).toEqual(["{}", content]);
  }
  const { run, text, journal } = machine("{}");
  writeFiles("", [[join(journal, ".."), "a file in place of the folder"]]);
  expect([(await run(["apply", ...WINDOW, "--yes"])).status, text()]).toEqual([2, "{}"]);
});

test("a journal of version 1 opens, and its change is taken back", async () => {
  const { run, text, path, journal } = machine(JSON.stringify({ autoCompactWindow: 200_000, env: { [SWITCH]: "1" } }));
  const saved = readFileSync(join(FIXTURES, "saved", "journal-v1.json"), "utf8");
  writeFiles("", [[journal, saved.replace('"/home/dev/.claude/settings.json"', () => JSON.stringify(path))]]);
  await run(["undo", "--yes"]);
  expect(JSON.parse(text())).toEqual({ autoCompactWindow: 500_000 });
});
