import { join } from "node:path";
import { expect, test } from "vitest";
import { scratch } from "./support/cli.js";
import { laptop } from "./support/laptop.js";
import { growing } from "./support/thread.js";

const ROOT = scratch({ "shop/src/a": "" });
const PROJECTS = [join(ROOT, "shop"), "/work/a/api", "/work/b/api", "C:\\Users\\Dev\\Till"];

function machine(cwd = join(ROOT, "shop")) {
  const here = laptop(cwd);
  for (const [day, project] of PROJECTS.entries())
    here.work(day, (options) => growing([(day + 1) * 10_000], options), { cwd: project });
  return here;
}

test.each([
  [".", 0],
  ["shop", 0],
  ["/work/a/api/", 1],
  ["b/api", 2],
  ["…rk/b/api", 2],
  ["c:/users/dev/till", 3],
  ["Till", 3],
])("--project %s is one group of --by project", async (typed, place) => {
  const { totals, scope } = await machine().json("--project", typed);
  expect([scope.project, scope.sessions]).toEqual([PROJECTS[place], 1]);
  expect(totals.costUsd).toBeCloseTo((place + 1) * 0.025, 9);
});

test("it holds for the other commands, and from a folder inside the project", async () => {
  const here = machine(join(ROOT, "shop", "src"));
  expect((await here.json("context", "--project", ".")).sessions).toMatchObject([{ project: PROJECTS[0] }]);
  expect((await here.json("plan", "--project", ".")).costUsd).toBeCloseTo(0.025, 9);
  expect((await here.json("export", "--dry-run", "--project", ".")).sessions).toBe(1);
  expect((await here.cli("--project", ".", "--redact")).stdout).not.toContain("shop");
});

test.each([
  [["--project", "api"], "several projects end in api. Give --project one of: /work/a/api, /work/b/api."],
  [["--project", "nothing"], "C:\\Users\\Dev\\Till"],
  [["--project", "nothing", "--redact"], "List them with --by project"],
  [["--project", ""], "is empty"],
  [["--project", "shop", "--clickhouse", "http://127.0.0.1:1"], "needs transcripts"],
])("%j is refused", async (args, message) => {
  expect(await machine().cli(...args)).toMatchObject({ status: 2, stderr: expect.stringContaining(message) });
});

test("a saved report of all projects is not held against one", async () => {
  const [here, saved] = [machine(), join(scratch(), "saved.json")];
  const compare = () => here.cli("compare", saved, here.folder, "--project", "shop");
  await here.cli("--output", saved);
  expect((await compare()).stderr).toContain("saved without --project");
  await here.cli("--output", saved, "--project", "shop");
  expect((await compare()).status).toBe(0);
});
