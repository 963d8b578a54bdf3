import { copyFileSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { parse } from "yaml";
import { environment, expectSpend, IS_WINDOWS, recording, scratch } from "./support/cli.js";
import { BIN, expectedOf, ROOT } from "./support/fixtures.js";
import { mockGithub } from "./support/mock-github.js";
import { commands, documented, example, filled, runAction, shell, textOf } from "./support/pipelines.js";

const HEADLESS = "2.1.358-headless";
const CONFIG = "ccunseen.config.json";
const { version } = JSON.parse(textOf("package.json"));
const repository = (config = example(CONFIG)) => scratch({ [CONFIG]: config });
const configsInDocs = () => [...textOf("docs", "ci.md").matchAll(/```json\n([^`]*)```/g)].map(([, block]) => block);

function withCommands(env = {}) {
  const folder = commands({
    ccunseen: `exec "${process.execPath}" "${BIN}" "$@"`,
    claude: `exec "${process.execPath}" "${join(ROOT, "test", "support", "fake-client.js")}" "$@"`,
  });
  return environment({ PATH: `${folder}:${process.env.PATH}`, RECORDING: recording(HEADLESS), ...env });
}

/** As the official Action writes it: one indented array. */
function executionFile() {
  const lines = readFileSync(recording(HEADLESS, "stream-json.jsonl"), "utf8").trim().split("\n");
  const file = "claude-execution-output.json";
  return join(
    scratch({
      [file]: JSON.stringify(
        lines.map((line) => JSON.parse(line)),
        null,
        2,
      ),
    }),
    file,
  );
}

async function githubJob(cwd, file = executionFile()) {
  const { steps } = parse(example("github-workflow.yml")).jobs.review;
  const ours = steps.find(({ uses }) => uses === `OWNER/ccunseen@v${version}`);
  const context = { "steps.claude.outputs.execution_file": file };
  const inputs = Object.fromEntries(Object.entries(ours.with).map(([name, value]) => [name, filled(value, context)]));
  const github = await mockGithub();
  return { ...(await runAction(inputs, { ...github, cwd })), comments: github.comments };
}

function gitlabJob(cwd, env = {}) {
  const { script } = parse(example("gitlab-ci.yml"))["claude-review"];
  return shell(script.join("\n"), { cwd, env: withCommands({ CI_JOB_ID: "5", SEND_EVENTS: "1", ...env }) });
}

test("the CI page shows the example configuration", () => {
  expect(configsInDocs()[0]).toBe(example(CONFIG));
});

test("the docs and the examples name this version's tarball and tag", () => {
  const texts = [textOf("README.md"), textOf("docs", "ci.md"), textOf("docs", "install.md"), example("gitlab-ci.yml")];
  const named = texts.flatMap((text) =>
    [...text.matchAll(/(?:ccunseen-|[@#]v)(\d+\.\d+\.\d+)/g)].map(([, each]) => each),
  );
  expect(new Set(named)).toEqual(new Set([version]));
});

describe.skipIf(IS_WINDOWS)("with the example configuration", () => {
  test("the GitHub workflow passes and comments, and fails if the Claude step was skipped", async () => {
    const { status, outputs, comments } = await githubJob(repository());
    expect([status, comments.length]).toEqual([0, 1]);
    expect(Number(outputs["cost-usd"])).toBeCloseTo(expectedOf(HEADLESS).costUsd, 7);
    expect((await githubJob(repository(), "")).status).toBe(2);
  });

  test("the GitLab job passes, and leaves the artifacts that it names", async () => {
    const cwd = repository();
    expect(await gitlabJob(cwd)).toMatchObject({ status: 0, stdout: expect.stringMatching(/^PASS/) });
    const { paths, reports } = parse(example("gitlab-ci.yml"))["claude-review"].artifacts;
    const [review, report, junit] = [...paths, reports.junit].map((name) => readFileSync(join(cwd, name), "utf8"));
    expect([review, junit]).toEqual(["the client's answer\n", expect.stringContaining('tests="2"')]);
    expectSpend(JSON.parse(report).totals, expectedOf(HEADLESS));
  });

  test("the GitLab job judges a run that failed, and still fails", async () => {
    const { status, stdout } = await gitlabJob(repository(), { STATUS: "7" });
    expect([status, stdout.slice(0, 4)]).toEqual([7, "PASS"]);
  });

  test("a job's report becomes the baseline, which both jobs then hold", async () => {
    const cwd = repository();
    copyFileSync((await githubJob(cwd)).outputs.report, join(cwd, "ccunseen-report.json"));
    const made = await shell(`git init -q\n${documented("docs/ci.md", "cost-baseline.json")}`, { cwd });
    expect(made.status, made.stderr).toBe(0);
    writeFileSync(join(cwd, CONFIG), configsInDocs()[1]);
    const statuses = async () => [(await githubJob(cwd)).status, (await gitlabJob(cwd)).status];
    expect(await statuses()).toEqual([0, 0]);
    const baseline = JSON.parse(readFileSync(join(cwd, "cost-baseline.json"), "utf8"));
    baseline.totals.costUsd /= 2;
    writeFileSync(join(cwd, "cost-baseline.json"), JSON.stringify(baseline));
    expect(await statuses()).toEqual([1, 1]);
  });
});
