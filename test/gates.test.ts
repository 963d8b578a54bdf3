// `ci` must not pass on input that was lost, and must not stumble over what is harmless.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { doubtAbout, HARMLESS } from "../src/analysis/budgets/harmless-warnings.js";
import {
  assistant,
  costState,
  jsonl,
  logsRequest,
  OTHER_SESSION,
  requestAttributes,
  SESSION,
  SONNET,
} from "./support/builders.js";
import { cli, codes, scratch } from "./support/cli.js";
import { ROOT } from "./support/fixtures.js";

const result = (session_id, usd, input) => ({
  type: "result",
  session_id,
  total_cost_usd: usd,
  modelUsage: costState(usd, { input }).modelUsage,
});
const GOOD = JSON.stringify(result(SESSION, 0.1, 50_000));
const OTHER = JSON.stringify(result(OTHER_SESSION, 0.1, 50_000));
const STARTED = { type: "system", subtype: "init", session_id: OTHER_SESSION };
const EVENTS = jsonl([1, 2].map((index) => logsRequest([requestAttributes(index, { "session.id": OTHER_SESSION })])));

async function verdictOn(files, limit = "5") {
  const { status, stdout } = await cli([
    "ci",
    scratch({ "1.json": GOOD, ...files }),
    "--max-cost",
    limit,
    "-f",
    "json",
  ]);
  return [status, codes(JSON.parse(stdout).report.warnings)];
}

test.each([
  ["events cut inside a line", { "2.jsonl": EVENTS.slice(0, -40) }, "cut-last-line"],
  ["an empty result", { "2.json": "" }, "empty-file"],
  ["an empty file that is named by its date", { "20261226-0900.jsonl": "" }, "empty-file"],
  ["an error's text", { "review.json": "Execution error" }, "no-result"],
  ["an error in JSON", { "later/2.json": '{"error":"overloaded"}' }, "no-result"],
  ["a crash after a good run", { "1.json": `${GOOD}\n${jsonl(STARTED)}` }, "no-result"],
  ["a cut result", { "2.json": OTHER.slice(0, -30) }, "cut-last-line"],
  ["a cut list", { "2.json": `[\n${OTHER}` }, "cut-last-line"],
  ["a result of zeros", { "2.json": JSON.stringify(result(OTHER_SESSION, 0, 0)) }, "no-result"],
  ["a run without a result", { "2.jsonl": jsonl(STARTED) }, "no-result"],
])("%s among good inputs blocks a pass, but not a failure", async (_name, files, code) => {
  expect(await verdictOn(files)).toEqual([2, expect.arrayContaining([code])]);
  expect((await verdictOn(files, "0.05"))[0]).toBe(1);
});

test.each([
  [".gitkeep", { ".gitkeep": "" }],
  ["an empty transcript", { [`${OTHER_SESSION}.jsonl`]: "" }],
  [
    "an empty transcript beside a full one",
    {
      "t/a.jsonl": jsonl(
        assistant("a", { input: 1000 }, { sessionId: OTHER_SESSION }),
        costState(0.002, { input: 1000 }, { sessionId: OTHER_SESSION }),
      ),
      "t/b.jsonl": "",
    },
  ],
  ["what else a job leaves", { "README.md": "# Results", "package.json": "{}", "stderr.txt": "", DONE: "" }],
  ["a model without a price, under the client's total", { "1.json": GOOD.replace(SONNET, "house") }],
])("%s is harmless", async (_name, files) => {
  expect((await verdictOn(files))[0]).toBe(0);
});

test("an empty path is refused, and the working folder is not read", async () => {
  expect(await cli(["ci", "", "--max-cost", "5"], { cwd: scratch({ "old.json": GOOD }) })).toMatchObject({
    status: 2,
    stderr: expect.stringContaining("empty"),
  });
});

test("a warning that is not listed blocks a pass, and the manual lists the same", () => {
  expect(doubtAbout("maxCost", [{ code: "of-a-later-release", message: "" }])).toContain("of-a-later-release");
  const budgets = {
    cost: ["maxCost", "maxIncrease"],
    "summary share": ["maxSummaryShare"],
    shares: ["maxSummaryShare", "maxHiddenShare"],
    context: ["maxContext"],
    none: [],
  };
  const all = [...budgets.cost, ...budgets.shares, ...budgets.context];
  const manual = readFileSync(join(ROOT, "docs", "warnings.md"), "utf8");
  const rows = manual
    .split("\n## Warnings of other")[0]
    .split("\n## ")
    .flatMap((section) =>
      [...section.matchAll(/^\| (`[^|]+)\|[^|]+\|[^|]+\|(?: ([^|]+) \|)?$/gm)].flatMap(([, codes, blocks]) =>
        codes
          .match(/[a-z-]+/g)
          .map((code) => [code, blocks ?? (section.startsWith("Warnings that block every") ? "all" : "none")]),
      ),
    );
  expect(rows.map(([code]) => code)).toEqual(expect.arrayContaining([...HARMLESS.keys()]));
  for (const [code, blocks] of rows) {
    const listed = blocks
      .toLowerCase()
      .split(", ")
      .flatMap((name) => ({ ...budgets, all })[name]);
    expect([code, ...all.filter((budget) => doubtAbout(budget, [{ code, message: "" }]))]).toEqual([code, ...listed]);
  }
});
