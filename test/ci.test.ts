import { readFileSync } from "node:fs";
import { join } from "node:path";
import Ajv from "ajv";
import { XMLParser, XMLValidator } from "fast-xml-parser";
import { expect, test } from "vitest";
import { CONFIG_ENTRIES } from "../src/api/budget-config.js";
import { assistant, jsonl, logsRequest, OTHER_SESSION, requestAttributes } from "./support/builders.js";
import { cli, json, realCli, recording, scratch } from "./support/cli.js";
import { FIXTURES, ROOT } from "./support/fixtures.js";

// $0.2801, of which 10.85% summaries and 12.18% unseen; its largest prompt is 26,930 tokens.
const RUN = "2.1.312-three-agents";
const SAVED = join(FIXTURES, "saved", "report-v1.json");
const statusOf = async (args, options = {}) => (await cli(["ci", ...args], options)).status;
const events = (...costs) =>
  jsonl(logsRequest(costs.map((cost_usd, index) => requestAttributes(index, { cost_usd, "session.id": `s${index}` }))));

test.each([
  [0, "PASS", ["--max-cost", "$5"]],
  [1, "FAIL", ["--max-cost", "0.28"]],
  [2, "NO VERDICT", ["--max-cost", "5", "--since", "2030-01-01"]],
])("the real CLI exits %d, with the verdict first and in JUnit", async (status, verdict, args) => {
  const cwd = scratch();
  expect(await realCli(["ci", recording(RUN), ...args, "--junit", "junit.xml"], { cwd })).toMatchObject({
    status,
    stdout: expect.stringMatching(new RegExp(`^${verdict}`)),
  });
  const xml = readFileSync(join(cwd, "junit.xml"), "utf8");
  expect(XMLValidator.validate(xml)).toBe(true);
  const { testsuite } = new XMLParser({ ignoreAttributes: false, attributeNamePrefix: "" }).parse(xml).testsuites;
  expect(testsuite).toMatchObject({
    tests: "1",
    failures: `${Number(status === 1)}`,
    errors: `${Number(status === 2)}`,
    testcase: { name: "Cost" },
  });
});

test.each([
  ["--max-summary-share", "10.9%", "10.8%"],
  ["--max-summary-share", "0.11", "0.1"],
  ["--max-hidden-share", "12.2%", "12.1%"],
  ["--max-cost", "$1,000", "$0.28"],
  ["--max-context", "27k", "26929"],
])("%s passes at %s and fails at %s", async (flag, within, over) => {
  expect([await statusOf([recording(RUN), flag, within]), await statusOf([recording(RUN), flag, over])]).toEqual([
    0, 1,
  ]);
});

test.each([
  [["--max-summary-share", "10"], /ambiguous.*10%/],
  [["--max-summary-share", "150%"], /more than the whole/],
  [["--max-cost", ""], /shell eats the \$/],
  [["--max-cost", "0,500"], /ambiguous.*0\.500/],
  [["--max-context", "1.5"], /150k/],
  [["--max-increase", "20%"], /needs --baseline/],
  [["--baseline", SAVED], /--max-increase/],
  [["--baseline", join(ROOT, "package.json"), "--max-increase", "1%"], /not a saved report/],
  [["--max-cost", "5", "--junit", "x", "-o", "x"], /its own file/],
  [[], /no budget is set/],
])("%j is refused", async (args, message) => {
  expect(await cli(["ci", recording(RUN), ...args])).toMatchObject({
    status: 2,
    stderr: expect.stringMatching(message),
  });
});

test("a gate never passes for lack of data", async () => {
  const only = (part, ...args) => statusOf([recording(RUN, part), "--no-discover", ...args]);
  expect(await only("projects", "--max-summary-share", "99%")).toBe(2);
  expect(await only("otlp", "--max-hidden-share", "99%")).toBe(2);
  expect(await only("claude-debug.log", "--max-context", "1M")).toBe(2);
  expect(
    await statusOf([recording(RUN, "otlp"), recording("2.1.312-busy-agent", "projects"), "--max-summary-share", "20%"]),
  ).toBe(2);
  expect(await statusOf([scratch({ events: `${events(1)}{"resourceLogs": lost}\n` }), "--max-cost", "5"])).toBe(2);
  const floor = scratch({ t: jsonl(assistant("a", { input: 1e6 })) });
  expect([await statusOf([floor, "--max-cost", "3"]), await statusOf([floor, "--max-cost", "1"])]).toEqual([2, 1]);
  expect(await only("projects", "--max-summary-share", "99%", "--max-cost", "0.1")).toBe(1);
});

test("budgets come from the configuration file, for the total or per session, and flags win", async () => {
  const cwd = scratch({
    events: events(3, 4),
    "ccunseen.config.json": JSON.stringify({ maxCost: "$10", perSession: { maxCost: 3.5 } }),
  });
  const { status, stdout } = await cli(["ci", "events", "-f", "json"], { cwd });
  expect([status, JSON.parse(stdout).checks]).toMatchObject([
    1,
    [
      { scope: "total", value: 7, status: "within" },
      { scope: "session", sessionId: "s1", value: 4, status: "over" },
    ],
  ]);
  expect(await statusOf(["events", "--per-session", "--max-cost", "4"], { cwd })).toBe(0);
});

test("the schema and the validator agree, and a misspelt key gets a suggestion", async () => {
  const schema = JSON.parse(readFileSync(join(ROOT, "docs", "config.schema.json"), "utf8"));
  const isValid = new Ajv({ allowUnionTypes: true }).compile(schema);
  expect(Object.keys(schema.properties).sort()).toEqual(Object.keys(CONFIG_ENTRIES).sort());
  const run = (config) =>
    cli(["ci", recording(RUN), "--max-cost", "5"], {
      cwd: scratch({ "ccunseen.config.json": JSON.stringify(config) }),
    });
  const configs = [
    { maxSummaryShare: "20%" },
    { maxSummaryShare: 0.2 },
    { maxSummaryShare: 20 },
    { maxSummaryShare: "20" },
    { maxContext: "150k" },
    { maxCost: -1 },
    { perSession: { maxcost: 1 } },
    { baseline: SAVED, maxIncrease: "200%" },
  ];
  for (const config of configs) expect((await run(config)).status === 0, JSON.stringify(config)).toBe(isValid(config));
  expect((await run({ maxSumaryShare: "10%" })).stderr).toContain('Did you mean "maxSummaryShare"?');
});

test("--baseline holds the cost against a saved report of version 1", async () => {
  const against = (cost) => statusOf([scratch({ events: events(cost) }), "--baseline", SAVED, "--max-increase", "20%"]);
  expect([await against(0.336), await against(0.337)]).toEqual([0, 1]);
});

test("on GitHub Actions it appends to the step summary and annotates, keeping JSON whole", async () => {
  const summary = join(scratch({ summary: "earlier step\n" }), "summary");
  const env = { GITHUB_ACTIONS: "true", GITHUB_STEP_SUMMARY: summary };
  const args = ["ci", recording(RUN), "--max-summary-share", "10%"];
  expect((await cli(args, { env })).stdout).toContain(
    "\n::error title=ccunseen budget exceeded::Summary share is 10.8%25, over the limit of 10%25.\n",
  );
  expect(readFileSync(summary, "utf8")).toMatch(
    /^earlier step\n\n## FAIL[\s\S]*\| Summary share \| 10\.8% \| 10% \| OVER \|/,
  );
  const { stdout, stderr } = await cli([...args, "-f", "json"], { env });
  expect([JSON.parse(stdout).status, stderr]).toEqual(["over", expect.stringMatching(/^::error/)]);
});

test("compare shows which settings stop summaries", async () => {
  const sentAfter = async (name) =>
    (await json(["compare", recording("2.1.312-busy-agent"), recording(`2.1.312-${name}`)])).changes.summariesSent;
  expect([
    await sentAfter("fork-off"),
    await sentAfter("background-off"),
    await sentAfter("agent-view-off"),
  ]).toMatchObject([{ before: 6, after: 0 }, { after: 0 }, { after: 2 }]);
});

test("compare shows the share fall between two versions, at the same rate of summaries", async () => {
  const sides = [recording("2.1.312-busy-agent"), recording("2.1.358-busy-agent")];
  expect((await cli(["compare", ...sides])).stdout).toContain("fell from 16.2% to 3.7%");
  const { comparable, clientVersions, changes } = await json(["compare", ...sides]);
  expect([comparable, clientVersions]).toEqual([true, { before: ["2.1.312"], after: ["2.1.358"] }]);
  // Six summaries in 188 seconds.
  expect(changes.summariesPerAgentMinute).toMatchObject({
    before: expect.closeTo(1.91, 1),
    after: expect.closeTo(1.91, 1),
  });
});

test("compare says when runs are too unlike, takes a saved report, and groups", async () => {
  expect(await json(["compare", recording("2.1.312-busy-agent"), recording("2.1.312-fork-off")])).toMatchObject({
    comparable: false,
    unlike: [{ code: "different-work" }],
  });
  const { before, after, changes } = await json(["compare", SAVED, recording(RUN)]);
  // It was saved before reports had causes.
  const unknown = { byCause: [], costByTokenKind: null, cacheRebuilds: null, inferredSummaries: null, recaps: null };
  expect([before, changes.costUsd.difference]).toEqual([{ ...after, ...unknown }, 0]);
  const savedNow = scratch({ "now.json": JSON.stringify(await json([recording(RUN)])) });
  expect((await json(["compare", join(savedNow, "now.json"), recording(RUN)])).before).toEqual(after);
  const [first, second] = [1, 2].map((millions) =>
    scratch({ t: jsonl(assistant("a", { input: millions * 1e6 }, { sessionId: OTHER_SESSION })) }),
  );
  expect((await json(["compare", first, second, "--by", "branch"])).groups).toMatchObject([
    { key: "main", costUsd: { difference: 2 } },
  ]);
});

test("a run's result alone does not differ from its whole output, though it lists only the last turn", async () => {
  const whole = join(recording("2.1.358-headless"), "stream-json.jsonl");
  const result = readFileSync(whole, "utf8")
    .split("\n")
    .findLast((line) => line.includes('"type":"result"'));
  const alone = join(scratch({ "result.json": result }), "result.json");
  expect((await json(["compare", alone, whole])).unlike).toEqual([]);
  expect((await json(["compare", whole, alone])).unlike).toEqual([]);
});

test.each([
  [1000, 1500, []],
  [1000, 1600, ["60.0% more tokens"]],
  [1600, 1000, ["37.5% fewer tokens"]],
])("runs of %d and %d tokens differ by %j", async (before, after, differences) => {
  const runs = [before, after].map((input) => scratch({ t: jsonl(assistant("a", { input, output: 0 })) }));
  expect((await json(["compare", ...runs])).unlike).toEqual(
    differences.map((text) => ({ code: "different-work", message: expect.stringContaining(`used ${text}`) })),
  );
});

test("a floor is marked in the table, and its session is named", async () => {
  const killed = join(recording("2.1.358-killed"), "projects");
  const [{ id }] = (await json([killed])).sessions;
  const { stdout } = await cli(["ci", recording(RUN), killed, "--max-cost", "5", "--max-context", "150k"]);
  expect(stdout).toMatch(/^Cost +≥\$0\.\d+ +\$5\.00 +UNKNOWN$/m);
  expect(stdout).toMatch(/^Peak context +26,930/m);
  expect(stdout.replaceAll("\n", " ")).toContain(`in session ${id.slice(0, 8)}`);
});
