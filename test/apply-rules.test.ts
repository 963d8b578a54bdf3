import { existsSync, lstatSync, readFileSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { expect, test } from "vitest";
import { cli, IS_WINDOWS, scratch } from "./support/cli.js";
import { bash, conversation, read } from "./support/conversation.js";
import { writeFiles } from "./support/fixtures.js";
import { laptop } from "./support/laptop.js";

const LATER = Array(10).fill(bash("ls", 10));
const RULE = "- Do not Read `prix-é.js` whole: search for the place, and Read only that range.";

function project(files = {}) {
  const cwd = scratch(files);
  const here = laptop(cwd);
  const reading = (day, name, tokens, more = {}) =>
    here.work(day, (options) => conversation([read(join(cwd, name), tokens), ...LATER], options), { cwd, ...more });
  reading(0, "prix-é.js", 20_000);
  return { ...here, cwd, reading, path: join(cwd, "CLAUDE.md"), rules: () => here.cli("apply", "--rules", "--yes") };
}

test("the block is of this project alone, says what it costs, and waits for a yes", async () => {
  const here = project();
  here.reading(0, "other.js", 90_000, { cwd: "/home/dev/other" });
  const { status, stdout } = await here.cli("apply", "--rules");
  expect([status, existsSync(here.path), stdout.includes("other.js")]).toEqual([2, false, false]);
  const { rules, edits } = await here.json("apply", "--rules", "--dry-run");
  expect(edits).toEqual([{ key: ["rules"], after: `## Keep the context small\n\n${RULE}` }]);
  // Written once, and read by 11 later requests.
  expect(rules.costUsd).toBeCloseTo((rules.tokens * (2.5 + 11 * 0.1)) / 1e6, 7);
  expect(stdout).toContain(`adds about ${rules.tokens} tokens to each request`);
  await here.rules();
  expect(readFileSync(here.path, "utf8")).toContain(RULE);
  await here.cli("undo", "--yes");
  expect(existsSync(here.path)).toBe(false);
});

test("a line that would cost more than it saves is left out", async () => {
  const here = project();
  for (let count = 0; count < 4; count++)
    here.work(0, (options) => conversation(Array(5000).fill(bash("ls", 0)), options), { cwd: here.cwd });
  expect([(await here.rules()).stdout.includes("nothing to apply"), existsSync(here.path)]).toEqual([true, false]);
});

test("property: the file keeps its encoding and line ends, and undo gives back every byte", async () => {
  const ENCODINGS = {
    utf8: (text) => Buffer.from(text),
    marked: (text) => Buffer.from(`\ufeff${text}`),
    utf16: (text) => Buffer.from(`\ufeff${text}`, "utf16le"),
    utf16be: (text) => Buffer.from(`\ufeff${text}`, "utf16le").swap16(),
    latin1: (text) => Buffer.from(text, "latin1"),
  };
  const here = project();
  const lines = fc.array(fc.constantFrom("# Café", "", "- one $& two"), { maxLength: 4 });
  await fc.assert(
    fc.asyncProperty(
      lines,
      fc.constantFrom("\n", "\r\n"),
      fc.constantFrom(...Object.keys(ENCODINGS)),
      async (own, eol, name) => {
        const typed = ENCODINGS[name](own.join(eol));
        writeFileSync(here.path, typed);
        await here.rules();
        const once = readFileSync(here.path);
        const wanted = `small${eol}${eol}${RULE}${eol}`.replaceAll(eol, own.length > 1 ? eol : "\n");
        expect(once.subarray(0, typed.length)).toEqual(typed);
        expect(once.includes(name.startsWith("utf16") ? ENCODINGS[name](wanted).subarray(2) : wanted)).toBe(true);
        expect([(await here.rules()).status, readFileSync(here.path)]).toEqual([0, once]);
        await here.cli("undo", "--yes");
        expect(readFileSync(here.path)).toEqual(typed);
      },
    ),
    { numRuns: 40 },
  );
});

test("a second run replaces the block where it stands, and undo leaves one that the user has edited", async () => {
  const here = project({ "CLAUDE.md": "# Top\n" });
  const text = () => readFileSync(here.path, "utf8");
  await here.rules();
  writeFileSync(here.path, `${text()}\n# Bottom\n`);
  const first = text();
  here.reading(1, "big.js", 40_000);
  await here.rules();
  expect(text()).toBe(first.replace("`prix", "`big.js` and `prix"));
  await here.cli("undo", "--yes");
  expect(text()).toBe(first);
  writeFileSync(here.path, first.replace("whole", "in full"));
  expect((await here.json("undo", "--dry-run")).notes).toEqual([expect.stringContaining("has been changed since")]);
  expect((await here.json("apply", "--rules", "--dry-run")).notes).toEqual([
    expect.stringContaining("has been edited"),
  ]);
  writeFileSync(here.path, first);
  await here.cli("undo", "--yes");
  expect(text()).toBe("# Top\n\n# Bottom\n");
});

test("it makes no CLAUDE.md beside or below an AGENTS.md, and uses the one in .claude", async () => {
  const here = project({ "AGENTS.md": "Mine" });
  expect(await here.rules()).toMatchObject({ status: 2, stderr: expect.stringContaining("@AGENTS.md") });
  const below = laptop(join(writeFiles(here.cwd, [["app/x", ""]]), "app"));
  expect((await below.cli("apply", "--rules", "--yes")).stderr).toContain("@../AGENTS.md");
  writeFiles(here.cwd, [[".claude/CLAUDE.md", "## Keep the context small\n"]]);
  expect((await here.rules()).stdout).toContain("outside the block");
  expect([existsSync(here.path), readFileSync(join(here.cwd, ".claude/CLAUDE.md"), "utf8").includes(RULE)]).toEqual([
    false,
    true,
  ]);
});

test.skipIf(IS_WINDOWS)("a link to AGENTS.md stays a link", async () => {
  const here = project({ "AGENTS.md": "Mine\n" });
  symlinkSync("AGENTS.md", here.path);
  await here.rules();
  expect([lstatSync(here.path).isSymbolicLink(), readFileSync(here.path, "utf8").includes(RULE)]).toEqual([true, true]);
});

test.each([
  ["<!-- ccunseen:start -->\nmine\n", "not one pair"],
  ["<!-- ccunseen:end -->\n<!-- ccunseen:start -->\n", "not one pair"],
  ["m\0i\0n\0e\0", "not plain text"],
])("%j is left alone", async (content, cause) => {
  const here = project({ "CLAUDE.md": content });
  expect(await here.rules()).toMatchObject({ status: 2, stderr: expect.stringContaining(cause) });
  expect(readFileSync(here.path, "utf8")).toBe(content);
});

test("savings counts a rule's cases before and since, and says when that is too little to tell", async () => {
  const here = project();
  const rule = async () => (await here.json("savings")).changes[0].rules[0];
  const screen = async () => (await here.cli("savings")).stdout.replace(/\s+/g, " ");
  for (let count = 0; count < 5; count++) here.reading(0, "prix-é.js", 20_000);
  await here.apply(1, "--rules");
  here.reading(2, "unrelated.js", 20_000);
  expect(await screen()).toContain("6 of 6 calls in 6 sessions before. It has not come up since.");
  here.reading(2, "prix-é.js", 20_000);
  here.reading(2, "prix-é.js", 20_000, { cwd: "/home/dev/other" });
  expect(await rule()).toMatchObject({ since: { cases: 1, calls: 1, sessions: 1 }, verdict: null });
  expect(await screen()).toContain("Too few sessions to tell");
  for (let count = 0; count < 6; count++) here.reading(3, "prix-é.js", 300);
  expect(await rule()).toMatchObject({
    before: { cases: 6, calls: 6, sessions: 6 },
    since: { cases: 1, calls: 7, sessions: 7 },
    verdict: "lower",
  });
  writeFileSync(here.path, "");
  expect(await screen()).toContain("The block is no longer in the file");
});

test("a session whose transcript is gone is not taken for one that followed the rules", async () => {
  const here = project();
  await here.apply(1, "--rules");
  here.reading(2, "prix-é.js", 20_000);
  const options = { env: { HOME: join(here.folder, "..") } };
  await cli(["history", "save"], options);
  rmSync(join(here.folder, "projects", "p"), { recursive: true });
  const { stdout } = await cli(["savings"], options);
  expect([stdout.includes("transcripts of 1 are gone"), stdout.includes("not come up")]).toEqual([true, false]);
});

test("from a folder inside the project it names the project", async () => {
  const here = project({ "src/a": "" });
  const { status, stderr } = await cli(["apply", "--rules", here.folder, "--yes"], { cwd: join(here.cwd, "src") });
  expect([status, stderr.includes(`inside the project ${here.cwd}.`)]).toEqual([2, true]);
});
