import { existsSync, readFileSync, statSync } from "node:fs";
import { dirname, join } from "node:path";
import { describe, expect, test, vi } from "vitest";
import { parse } from "yaml";
import { assistant, jsonl } from "./support/builders.js";
import { cli, copyOf, IS_WINDOWS, json, locationsIn, realCli, recording, scratch } from "./support/cli.js";
import { expectedOf, FIXTURES } from "./support/fixtures.js";
import { hostileFiles } from "./support/hostile.js";
import { commands, textOf } from "./support/pipelines.js";

const NAME = "2.1.358-busy-agent";

describe("the plugin", () => {
  test("has the package's version, since only a new one reaches its users", () => {
    const { plugins } = JSON.parse(textOf(".claude-plugin", "marketplace.json"));
    const { version } = JSON.parse(textOf(plugins[0].source, ".claude-plugin", "plugin.json"));
    expect(version).toBe(JSON.parse(textOf("package.json")).version);
  });

  test("allows only commands that can write no file of the user's", async () => {
    const skill = parse(textOf("plugin", "skills", "money", "SKILL.md").split("---")[1]);
    expect(skill["allowed-tools"]).toBe("Bash(ccunseen --brief), Bash(ccunseen why *)");
    const { stdout } = await cli(["why", "--help"]);
    expect(stdout.match(/--\S+ <(?:file|url)>/g)).toEqual(["--prices <file>"]);
  });

  test("has a hook that saves the history after it has returned", async () => {
    const [{ hooks }] = JSON.parse(textOf("plugin", "hooks", "hooks.json")).hooks.SessionEnd;
    const env = { HOME: scratch(), CLAUDE_CONFIG_DIR: copyOf(NAME) };
    expect(await realCli(hooks[0].command.split(" ").slice(1), { env })).toEqual({ status: 0, stdout: "", stderr: "" });
    await vi.waitFor(
      async () => {
        expect(existsSync(locationsIn(env.HOME).historyFile)).toBe(true);
        expect((await json(["history"], { env })).totals.costUsd).toBeCloseTo(expectedOf(NAME).costUsd, 6);
      },
      { timeout: 40_000, interval: 200 },
    );
  });
});

describe("--brief", () => {
  test("has the totals, the plan and the top rows under their usual names", async () => {
    const args = [join(FIXTURES, "twins", "base"), "--by", "source"];
    const [{ stdout }, whole] = await Promise.all([cli([...args, "--brief"]), json(args)]);
    const brief = JSON.parse(stdout);
    expect(brief.totals.costUsd).toBeCloseTo(whole.totals.costUsd, 6);
    expect(brief.plan.changes.map(({ settings }) => settings)).toEqual(
      whole.plan.changes.map(({ settings }) => settings),
    );
    expect(brief.sessions[0]).toMatchObject({ id: whole.sessions[0].id, costIsFloor: whole.sessions[0].costIsFloor });
    expect(brief.groups.map(({ key }) => key)).toEqual(whole.groups.map(({ key }) => key));
  });

  test("stays under 8 kB with many rows and long names, and counts what it left out", async () => {
    const days = Array.from({ length: 40 }, (_, day) =>
      assistant(
        `m${day}`,
        { output: day === 20 ? 9000 : 10 },
        { second: day * 86_400, sessionId: `s${day}`, cwd: `/${"在".repeat(900)}` },
      ),
    );
    const { stdout } = await cli([scratch({ ...hostileFiles(), days: jsonl(days) }), "--by", "day", "--brief"]);
    const { sessions, groups, omitted } = JSON.parse(stdout);
    expect(Buffer.byteLength(stdout)).toBeLessThan(8000);
    expect([sessions.length + omitted.sessions, groups.length + omitted.groups]).toEqual([41, 40]);
    expect(groups.slice(0, 2).map(({ key }) => key)).toContain("2026-12-21");
  });

  test.each([
    ["--brief", "-f", "csv"],
    ["--open", "-o", "a.json"],
    ["--open", "--brief"],
  ])("%s is refused with %s", async (...flags) => {
    expect(await cli([recording(NAME), ...flags])).toMatchObject({
      status: 2,
      stderr: expect.stringContaining("Leave out one"),
    });
  });
});

test.skipIf(IS_WINDOWS)("--open gives the page to the desktop, from a private folder", async () => {
  const TMPDIR = scratch();
  const opener = `echo "$1" > ${TMPDIR}/opened`;
  const PATH = `${commands({ "xdg-open": opener, open: opener })}:${process.env.PATH}`;
  const { status, stdout, stderr } = await realCli([recording(NAME), "--open"], { env: { PATH, TMPDIR } });
  const [, page] = /^The page is in (.*)\n$/.exec(stderr);
  expect([status, stdout, statSync(dirname(page)).mode & 0o777]).toEqual([0, "", 0o700]);
  expect(readFileSync(page, "utf8")).toContain('id="explorer"');
  await vi.waitFor(() => expect(readFileSync(join(TMPDIR, "opened"), "utf8")).toBe(`${page}\n`), { timeout: 20_000 });
});
