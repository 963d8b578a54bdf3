import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { assistant, jsonl } from "./support/builders.js";
import { expectSpend, IS_WINDOWS, recording, scratch } from "./support/cli.js";
import { expectedOf, FIXTURES } from "./support/fixtures.js";
import { mockGithub } from "./support/mock-github.js";
import { ACTION, runAction } from "./support/pipelines.js";

const RUN = "2.1.312-three-agents";
const within = () => ({ paths: recording(RUN), "max-cost": "$5" });
const over = () => ({ paths: recording(RUN), "max-cost": "0.28" });

test("no expression stands in a script of the Action", () => {
  expect(ACTION.runs.steps.filter(({ run }) => run.includes("${{"))).toEqual([]);
});

describe.skipIf(IS_WINDOWS)("the Action's steps", () => {
  test("within its budgets it passes, with the figures as outputs and the report as a file", async () => {
    const paths = `${recording(RUN, "otlp")}\r\n\n  ${recording(RUN, "projects")}\n`;
    const { status, outputs, summary } = await runAction({ ...within(), paths });
    const expected = expectedOf(RUN);
    expect([status, outputs]).toMatchObject([
      0,
      { status: "within", "cost-basis": "reported", "cost-is-floor": "false" },
    ]);
    expect(Number(outputs["cost-usd"])).toBeCloseTo(expected.costUsd, 7);
    expect(Number(outputs["summary-share"])).toBeCloseTo(expected.summaryShare, 4);
    expect(Number(outputs["unseen-share"])).toBeCloseTo(expected.hidden.share, 4);
    expectSpend(JSON.parse(readFileSync(outputs.report, "utf8")).totals, expected);
    expect(summary).toMatch(/^\n## PASS/);
  });

  test.each([
    { "max-cost": "0.28" },
    { "max-context": "26929" },
    { "max-summary-share": "10.8%" },
    { "max-hidden-share": "12.1%" },
    { config: "budgets.json" },
    { "max-cost": "0.2", "per-session": "True" },
    { baseline: "cheap.json", "max-increase": "20%" },
  ])("it fails over %j", async (budget) => {
    const cwd = scratch({
      "budgets.json": '{ "maxCost": 0.1 }',
      "cheap.json": JSON.stringify({ schemaVersion: 1, totals: { costUsd: 0.2, basis: "reported" } }),
    });
    expect(await runAction({ paths: recording(RUN), ...budget }, { cwd })).toMatchObject({
      status: 1,
      outputs: { status: "over" },
      log: expect.stringContaining("::error title=ccunseen budget exceeded::"),
      summary: expect.stringContaining("per-session" in budget ? "Cost per session" : "## FAIL"),
    });
  });

  test("a saved report of version 1 is a baseline", async () => {
    const baseline = join(FIXTURES, "saved", "report-v1.json");
    expect((await runAction({ paths: recording(RUN), baseline, "max-increase": "1%" })).status).toBe(0);
  });

  test("what is unknown is empty, and a floor says so", async () => {
    const paths = scratch({ t: jsonl(assistant("a", { input: 1e6 })) });
    expect(await runAction({ paths, "max-cost": "5" })).toMatchObject({
      status: 2,
      outputs: { status: "unknown", "cost-usd": "2", "cost-is-floor": "true", "summary-share": "", "unseen-share": "" },
    });
  });

  test.each([
    [{ paths: " \n" }, /Claude step was probably skipped/],
    [{ paths: "gone.json" }, /gone.json: no such file/],
    [{ comment: "yes" }, /Write true or false/],
    [{ "max-cost": "" }, /no budget is set/],
  ])("%j gives no verdict and says why, though the Claude folder has a cheap session", async (inputs, why) => {
    const env = { CLAUDE_CONFIG_DIR: recording(RUN) };
    const { status, outputs, summary, log } = await runAction({ ...within(), ...inputs }, { env });
    expect([status, Object.entries(outputs).filter(([, value]) => value)]).toEqual([2, [["status", "unknown"]]]);
    expect(summary).toContain("## NO VERDICT");
    expect(summary).toMatch(why);
    expect(/^::error .*/m.exec(log)[0]).toMatch(why);
  });

  test("no input is run by the shell, or obeyed by the runner", async () => {
    const cwd = scratch();
    const text = "$(touch ran) `touch ran` \"; touch ran; ' \n::notice::obeyed";
    const inputs = Object.keys(ACTION.inputs).filter((name) => ACTION.inputs[name].default !== "false");
    const { status, log } = await runAction(Object.fromEntries(inputs.map((name) => [name, text])), { cwd });
    expect([status, existsSync(join(cwd, "ran")), /^\s*::notice/m.test(log)]).toEqual([2, false, false]);
  });

  test("redact keeps the project's name out of the report", async () => {
    const holdsName = async (redact) =>
      readFileSync((await runAction({ ...within(), redact })).outputs.report, "utf8").includes("shop");
    expect([await holdsName(false), await holdsName(true)]).toEqual([true, false]);
  });
});

describe.skipIf(IS_WINDOWS)("the comment", () => {
  test("it is written only when asked, and then replaced, also by a run without a verdict", async () => {
    const others = Array.from({ length: 150 }, (_, index) => ({ id: index + 1, body: "Looks good", user: null }));
    const github = await mockGithub(others);
    const afterRun = async (inputs) => {
      await runAction(inputs, github);
      return github.comments.slice(150).map(({ body }) => /^## ([A-Z ]+)/m.exec(body)[1]);
    };
    expect(await afterRun(over())).toEqual([]);
    expect(await afterRun({ ...over(), comment: true })).toEqual(["FAIL"]);
    expect(await afterRun({ ...within(), comment: true })).toEqual(["PASS"]);
    expect(await afterRun({ ...within(), comment: true, paths: "" })).toEqual(["NO VERDICT"]);
  });

  test("each job and each key has its own", async () => {
    const github = await mockGithub();
    const inputs = { ...within(), comment: true };
    await runAction(inputs, github);
    await runAction(inputs, { ...github, env: { ...github.env, GITHUB_JOB: "other" } });
    await runAction({ ...inputs, "comment-key": "--> @all" }, github);
    expect(github.comments.map(({ body }) => body.includes("@all"))).toEqual([false, false, false]);
  });

  test("a person's copy of it is left alone, unless the token is theirs", async () => {
    const github = await mockGithub();
    const personal = { comment: true, "github-token": "personal-token" };
    await runAction({ ...within(), ...personal }, github);
    await runAction({ ...over(), ...personal }, github);
    await runAction({ ...within(), comment: true }, github);
    expect(github.comments).toMatchObject([
      { user: { type: "User" }, body: expect.stringContaining("## FAIL") },
      { user: { type: "Bot" }, body: expect.stringContaining("## PASS") },
    ]);
  });

  test.each([
    [{ issue: { number: 7, pull_request: {} } }, 1],
    [{ issue: { number: 7 } }, 0],
    [{ ref: "refs/heads/main" }, 0],
  ])("the event %j gets %d", async (event, count) => {
    const github = await mockGithub();
    const { status } = await runAction({ ...within(), comment: true }, { ...github, event });
    expect([status, github.comments.length]).toEqual([0, count]);
  });

  test("a token that may not write gives a warning, and the verdict stands", async () => {
    const { status, log } = await runAction(
      { ...within(), comment: true, "github-token": "of-a-fork" },
      await mockGithub(),
    );
    expect([status, log.includes("of-a-fork")]).toEqual([0, false]);
    expect(log).toMatch(/^::warning .*403.*pull-requests: write/m);
  });
});
