import { existsSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { expect, test, vi } from "vitest";
import { continuesSession } from "../src/cli/client/arguments.js";
import { cli, codes, expectSpend, IS_WINDOWS, json, recording, scratch, spawnCli } from "./support/cli.js";
import { expectedOf, ROOT } from "./support/fixtures.js";

const NAME = "2.1.312-three-agents";
const CLIENT = [process.execPath, join(ROOT, "test", "support", "fake-client.js")];
const ANSWER = "the client's answer\n";
const ON = { CLAUDE_CODE_ENABLE_TELEMETRY: "1" };
const THEIRS = "http://127.0.0.1:1";

function run(ownArgs, clientArgs, env = {}, homeFiles = {}) {
  const HOME = scratch(homeFiles);
  const spawned = spawnCli(["run", ...ownArgs, "--", ...CLIENT, ...clientArgs], {
    cwd: HOME,
    env: { HOME, RECORDING: recording(NAME), ...env },
  });
  return { ...spawned, HOME, file: (name) => JSON.parse(readFileSync(join(HOME, name), "utf8")) };
}

test("it reports from all three inputs, passes on the exit status, and leaves no debug file", async () => {
  const { done, file, HOME } = run(["-o", "report.json", "--store", "kept.db"], ["--model", "opus"], {
    SEND_EVENTS: "1",
    STATUS: "7",
  });
  expect(await done).toEqual({ status: 7, stdout: ANSWER, stderr: "" });
  const { totals, scope } = file("report.json");
  expectSpend(totals, expectedOf(NAME));
  expect([scope.inputs, totals.hidden.requests, totals.summaries.timerFired]).toEqual([
    { "debug-log": 1, events: 1, transcript: 4 },
    8,
    8,
  ]);
  expect(file("seen.json").env).toMatchObject({ CLAUDE_CODE_ENABLE_TELEMETRY: "1", OTEL_LOGS_EXPORTER: "otlp" });
  expect(existsSync(file("seen.json").log)).toBe(false);
  expectSpend((await json([join(HOME, "kept.db")])).totals, expectedOf(NAME));
});

test("with -p, stdout stays the client's; without events, it says why and reports from the rest", async () => {
  const { status, stdout, stderr } = await run([], ["-p", "hello"]).done;
  expect({ status, stdout }).toEqual({ status: 0, stdout: ANSWER });
  expect(stderr).toMatch(/\$0\.280 spent[\s\S]*No telemetry events came.*Managed settings/);
});

test("the user's own debug file is used and kept", async () => {
  const { done, file, HOME } = run(["--format", "json"], ["--debug-file", "mine.log"]);
  const { totals, warnings } = JSON.parse((await done).stdout.slice(ANSWER.length));
  expectSpend(totals, expectedOf(NAME));
  expect(codes(warnings)).toEqual(["no-events"]);
  expect(file("seen.json").args).toEqual(["--debug-file", "mine.log"]);
  expect(existsSync(join(HOME, "mine.log"))).toBe(true);
});

test.each([
  ["the environment", { ...ON, OTEL_LOGS_EXPORTER: "otlp", OTEL_EXPORTER_OTLP_ENDPOINT: THEIRS }, {}],
  [
    "settings.json",
    {},
    {
      ".claude/settings.json": JSON.stringify({
        env: { CLAUDE_CODE_ENABLE_TELEMETRY: "1", OTEL_LOGS_EXPORTER: "otlp" },
      }),
    },
  ],
])("a collector set in %s is left alone, and the report says so", async (place, env, files) => {
  const { done, file } = run(["-o", "report.json"], [], env, files);
  expect((await done).stderr).toContain(place);
  expect(file("seen.json").env.OTEL_EXPORTER_OTLP_ENDPOINT).toBe(env.OTEL_EXPORTER_OTLP_ENDPOINT);
  expect(codes(file("report.json").warnings)).toEqual(["own-collector"]);
  expectSpend(file("report.json").totals, expectedOf(NAME));
});

test.each([
  ["traces only", { ...ON, OTEL_TRACES_EXPORTER: "otlp", OTEL_EXPORTER_OTLP_ENDPOINT: THEIRS }, THEIRS],
  [
    "telemetry off",
    { OTEL_LOGS_EXPORTER: "otlp", OTEL_EXPORTER_OTLP_ENDPOINT: THEIRS },
    expect.not.stringMatching(/:1$/),
  ],
])("with OTLP variables for %s, the events still come", async (_name, env, generalEndpoint) => {
  const { done, file } = run(["-o", "report.json"], [], { ...env, SEND_EVENTS: "1" });
  expect((await done).stderr).toBe("");
  expect(file("report.json").scope.inputs.events).toBe(1);
  expect(file("seen.json").env.OTEL_EXPORTER_OTLP_ENDPOINT).toEqual(generalEndpoint);
});

test.each([
  ["claude --from-pr 12", true],
  ["claude -pc next", true],
  ["npx @anthropic-ai/claude-code --resume=abc", true],
  ["claude-work -c", true],
  ["claude -p -- --continue", false],
  ["sh -c claude", false],
])("`%s` continues a session: %s", (command, continues) => {
  expect(continuesSession(command.split(" "))).toBe(continues);
});

test("telemetry is not turned on where that would start the user's own export, and the report says so", async () => {
  const settings = JSON.stringify({ env: { OTEL_TRACES_EXPORTER: "otlp" } });
  const { done, file } = run([], [], {}, { ".claude/settings.json": settings });
  expect((await done).stderr).toMatch(/start your own\s+export\s+\(OTEL_TRACES_EXPORTER/);
  expect(file("seen.json").env.CLAUDE_CODE_ENABLE_TELEMETRY).toBeUndefined();
});

test("the events are stored although the report cannot be written", async () => {
  const HOME = scratch({ "out/keep": "" });
  const { output, done } = spawnCli(["run", "--store", "kept.db", "-o", "out/report", "--", ...CLIENT], {
    cwd: HOME,
    env: { HOME, RECORDING: recording(NAME), SEND_EVENTS: "1", WAIT: "1" },
  });
  await vi.waitFor(() => expect(output.stdout).toBe(ANSWER), { timeout: 30_000 });
  rmSync(join(HOME, "out"), { recursive: true });
  process.kill(JSON.parse(readFileSync(join(HOME, "seen.json"), "utf8")).pid);
  expect((await done).stderr).toContain("cannot write");
  expectSpend((await json([join(HOME, "kept.db")])).totals, expectedOf(NAME));
});

// On Windows, `kill` ends a process at once, whatever the signal.
test.skipIf(IS_WINDOWS)("signals that come as the client ends lose no event, and leave no debug file", async () => {
  const { child, output, done, file, HOME } = run(["--store", "kept.db"], [], { SEND_EVENTS: "1" });
  await vi.waitFor(() => expect(output.stdout).toContain(ANSWER), { timeout: 30_000, interval: 1 });
  const signals = setInterval(() => child.kill("SIGTERM"), 2);
  await done;
  clearInterval(signals);
  expectSpend((await json([join(HOME, "kept.db")])).totals, expectedOf(NAME));
  expect(existsSync(file("seen.json").log)).toBe(false);
});

test.skipIf(IS_WINDOWS).each([
  ["SIGINT", 130],
  ["SIGTERM", 143],
])("%s is passed on, and the report still comes", async (signal, status) => {
  const { child, output, done } = run([], [], { WAIT: "1" });
  await vi.waitFor(() => expect(output.stdout).toBe(ANSWER), { timeout: 30_000 });
  child.kill(signal);
  expect(await done).toMatchObject({ status, stdout: expect.stringContaining("$0.280 spent") });
});

test.each([
  [["--", "no-such-client"], {}, "command not found"],
  [["-o", "nowhere/report", "--", "no-such-client"], {}, "cannot write"],
  [["-o", ".", "--", "no-such-client"], {}, "it is a folder"],
  [["--store", "a.db", "-o", "a.db", "--", "no-such-client"], {}, "will not be overwritten"],
  [["--", "no-such-client"], { TMPDIR: "/no/such/folder" }, "TMPDIR"],
])("%j fails before the session starts", async (args, env, cause) => {
  expect(await cli(["run", ...args], { env })).toMatchObject({ status: 2, stderr: expect.stringContaining(cause) });
});
