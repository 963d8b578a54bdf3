// What differs on Windows, as far as any platform can test it.
import { join } from "node:path";
import { expect, test } from "vitest";
import { targetOf } from "../src/cli/client/batch-file.js";
import { statusFlagsOf } from "../src/cli/status-flags.js";
import { quoted } from "../src/report/why-command.js";
import { loadProblem } from "../src/store/sqlite.js";
import { assistant, jsonl, SESSION } from "./support/builders.js";
import { codes, realCli, scratch } from "./support/cli.js";

test("--show takes the list that PowerShell makes of a,b", () => {
  for (const list of ["unseen,cache", "unseen cache", " unseen , cache"])
    expect(statusFlagsOf(["--show", list], {}).show).toEqual(["unseen", "cache"]);
});

test.each([
  ["src/app.ts", "src/app.ts"],
  ["C:\\Sam's files\\a.ts", `"C:\\Sam's files\\a.ts"`],
  ["$(calc) it's", "'$(calc) it''s'"],
  ["”; calc; ’", "'”; calc; ’’'"],
])("a printed command has %s as %s", (word, printed) => {
  expect(quoted(word, true)).toBe(printed);
});

test("npm's batch file leads to its program, and any other is refused", () => {
  const start = "@ECHO off\r\nGOTO start\r\n:find_dp0\r\nSET dp0=%~dp0\r\nEXIT /b\r\n:start\r\n";
  const folder = scratch({
    "script.cmd": `${start}IF EXIST "%dp0%\\node.exe" (\r\n)\r\n"%_prog%"  "%dp0%\\node_modules\\c\\cli.js" %*\r\n`,
    "native.cmd": `${start}"%dp0%\\bin\\claude.exe"   %*\r\n`,
    "own.cmd": 'SET KEY=1\r\n"%~dp0\\claude.exe" %*\r\n',
  });
  expect(targetOf(join(folder, "script.cmd"))).toBe(join(folder, "node_modules", "c", "cli.js"));
  expect(targetOf(join(folder, "native.cmd"))).toBe(join(folder, "bin", "claude.exe"));
  expect(() => targetOf(join(folder, "own.cmd"))).toThrow("only the first line");
});

test.each([
  ["x64", "ERR_DLOPEN_FAILED", "Visual C++"],
  ["x64", "MODULE_NOT_FOUND", "Reinstall"],
  ["arm64", "MODULE_NOT_FOUND", "x64 build of Node"],
])("libsql on %s with %s: the message names the cause", (arch, code, fix) => {
  expect(loadProblem(Object.assign(new Error("failed"), { code }), { platform: "win32", arch })).toContain(fix);
});

test("without libsql a report still comes, and says that the history was not kept", async () => {
  const HOME = scratch({
    [`.claude/projects/p/${SESSION}.jsonl`]: jsonl(assistant("a", { input: 1e6 })),
    "preload.cjs": `Object.defineProperty(process, "arch", { value: "mips" });`,
  });
  const env = { HOME, NODE_OPTIONS: `--require ${JSON.stringify(join(HOME, "preload.cjs"))}` };
  const { totals, warnings } = JSON.parse((await realCli(["-f", "json"], { env })).stdout);
  expect([totals.costUsd, codes(warnings)]).toEqual([2, expect.arrayContaining(["history-unsaved"])]);
});
