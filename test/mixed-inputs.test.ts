import { readFileSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { codes, expectNear, expectSpend, json, recording, reportOf, rowOf } from "./support/cli.js";
import { expectedOf, filesIn, recordingsWith } from "./support/fixtures.js";

const LOG = "claude-debug.log";
const of = (name, parts, ...args) => json([...parts.map((part) => recording(name, part)), "--no-discover", ...args]);
const textsOf = (name, start) =>
  filesIn(recording(name))
    .filter((path) => path.startsWith(start))
    .map((path) => [path, readFileSync(recording(name, path), "utf8")]);
const linesOf = (name) => readFileSync(recording(name, LOG), "utf8").split(/(?<=\n)/);

function expectSessions({ sessions }, name) {
  const { bySession } = expectedOf(name);
  expect(sessions.map(({ id }) => id).sort()).toEqual(Object.keys(bySession).sort());
  for (const { id, requests, costUsd } of sessions) {
    expect(requests).toBe(bySession[id].requests);
    expectNear(costUsd, bySession[id].costUsd, 0.01);
  }
}

describe.each(recordingsWith("claude-debug", "projects"))("%s", (name) => {
  const want = expectedOf(name);
  const agentTypes = () =>
    textsOf(name, "projects")
      .filter(([path]) => path.endsWith(".meta.json"))
      .map(([path, text]) => [/agent-(\w+)/.exec(path)[1], JSON.parse(text).agentType]);

  test.each([[[LOG, "otlp"]], [["otlp", "projects"]]])("%j give each session and source exactly", async (parts) => {
    const { totals, sessions, warnings } = await of(name, parts);
    for (const session of sessions) expectSpend(session, want.bySession[session.id]);
    for (const [source, spend] of Object.entries(want.bySource))
      expectSpend(rowOf(totals, source) ?? totals.bySource.find((row) => row.source.startsWith(`${source}:`)), spend);
    expect(totals).toMatchObject({ basis: "reported", costIsFloor: false, summaryShareBasis: "reported" });
    expect(sessions.map(({ clientVersion }) => clientVersion)).toEqual(sessions.map(() => name.split("-")[0]));
    expect(warnings).toEqual([]);
  });

  test("the log tells each agent's type and summaries", async () => {
    for (const parts of [[LOG], [LOG, "otlp"]]) {
      const agents = (await of(name, parts)).sessions.flatMap((session) => session.agents);
      expect(agents.map(({ id, type }) => [id, type]).sort()).toEqual(agentTypes().sort());
      expect(agents.reduce((sent, { summaries }) => sent + summaries.requests, 0)).toBe(want.summaries.sent);
      for (const [id, { requests }] of Object.entries(want.summariesByAgent))
        expect(agents.find((agent) => agent.id === id).summaries.requests).toBe(requests);
    }
  });

  test("with the log and transcripts, unseen spend is right or unknown", async () => {
    const { totals } = await of(name, [LOG, "projects"]);
    // Those clients wrote no total, or saved their subagents' responses unfinished.
    if (/^2\.1\.(119|209|276-brief)/.test(name)) return expect(totals.hidden.costUsd).toBeNull();
    expect(Math.abs(totals.hidden.costUsd - want.hidden.costUsd)).toBeLessThan(0.0002);
    if (want.summaries.sent > 0 && !name.endsWith("gateway")) expectNear(totals.summaryShare, want.summaryShare, 0.02);
  });
});

test("summaries from notes take all that is left of their model's total, where nothing else is open", async () => {
  const name = "2.1.358-three-agents";
  const { sessions } = await of(name, [LOG, "projects"]);
  for (const { id, model, summaries } of sessions[0].agents.filter((agent) => !agent.model.includes("opus")))
    expect([model, summaries.tokens]).toEqual([model, expectedOf(name).summariesByAgent[id].tokens]);
});

test("a killed launch's requests come on top of the next launch's total, from transcripts alone too", async () => {
  const name = "2.1.358-kill-then-resume";
  const { totals, warnings } = await of(name, ["projects"]);
  const { tokens, costUsd, hidden } = expectedOf(name);
  expect(totals).toMatchObject({
    tokens,
    costUsd: expect.closeTo(costUsd, 7),
    costIsFloor: true,
    hidden: { costUsd: expect.closeTo(hidden.costUsd, 7), basis: "priced" },
  });
  expect(codes(warnings)).not.toContain("total-too-low");
  expectSessions(await of(name, [LOG, "projects"]), name);
});

test("a killed session takes its tokens from the log's last total", async () => {
  const name = "2.1.358-killed";
  expect((await of(name, [LOG, "projects"])).totals.tokens).toEqual(expectedOf(name).tokens);
});

test.each([[[LOG]], [[LOG, "otlp"]]])(
  "%j name a custom agent's source, and count each agent's requests",
  async (parts) => {
    const name = "2.1.358-three-agents";
    const { bySource } = expectedOf(name);
    const { totals, sessions } = await of(name, parts);
    expect(rowOf(totals, "agent:custom:auditor").requests).toBe(bySource["agent:custom"].requests);
    expect(sessions[0].agents.map(({ type, requests }) => [type, requests])).toEqual([
      ["general-purpose", bySource["agent:builtin:general-purpose"].requests],
      ["Explore", bySource["agent:builtin:Explore"].requests],
      ["auditor", bySource["agent:custom"].requests],
    ]);
  },
);

test("only a fork's context goes on from an earlier conversation", async () => {
  const { sessions } = await json(["context", recording("2.1.358-clear-and-resume", "projects")]);
  expect(sessions.filter(({ continued }) => continued).map(({ id }) => id.slice(0, 4))).toEqual(["e477"]);
});

describe.each(["2.1.358-clear-and-resume", "2.1.358-fork-and-return", "2.1.358-resume-inside"])("%s", (name) => {
  const without = (pattern, text) =>
    text
      .split(/(?<=\n)/)
      .filter((line) => !pattern.test(line))
      .join("");

  test("a log without tool ids finds its sessions, in either order of the files", async () => {
    const log = without(/\[Stall\]/, linesOf(name).join(""));
    for (const files of [textsOf(name, "projects"), textsOf(name, "projects").reverse(), textsOf(name, "otlp")])
      expectSessions(await reportOf({ log, ...files.map(([, text]) => text) }), name);
  });

  test("without cost-state records, the log's totals give each session's cost", async () => {
    const files = textsOf(name, "projects").map(([path, text]) => [path, without(/"cost-state"/, text)]);
    expectSessions(await reportOf({ log: linesOf(name).join(""), ...Object.fromEntries(files) }), name);
  });

  test("a fork that was killed goes on from its parent's cost-state", async () => {
    const files = textsOf(name, "projects").map(([path, text]) => [
      path,
      path.includes("5b1f") ? text : without(/"cost-state"/, text),
    ]);
    expectSessions(await reportOf({ log: linesOf(name).join(""), ...Object.fromEntries(files) }), name);
  });
});

test.each(["2.1.312-three-agents", "2.1.358-busy-agent"])(
  "%s: a log in three overlapping parts reads as the whole",
  async (name) => {
    const lines = linesOf(name);
    const part = (from, to) => lines.slice(lines.length * from, lines.length * to).join("");
    const { requests, summaries, summariesByAgent } = expectedOf(name);
    const { totals, sessions } = await reportOf({ a: part(0, 0.55), b: part(0.45, 0.8), c: part(0.7, 1) });
    expect(totals).toMatchObject({ requests, summaries });
    expect(sessions.map(({ agents }) => agents.map(({ id }) => id).sort())).toEqual([
      Object.keys(summariesByAgent).sort(),
    ]);
  },
);

test("a log whose filter hides the requests still gives its total to the right session", async () => {
  const name = "2.1.358-three-agents";
  const log = linesOf(name)
    .filter((line) => !line.includes("[API"))
    .join("");
  const want = expectedOf(name);
  const alone = await reportOf({ log });
  expect(alone.sessions).toMatchObject([
    { requests: null, costUsd: expect.closeTo(want.costUsd, 4), end: expect.any(String) },
  ]);
  expectNear(alone.totals.summaryShare, want.summaryShare, 0.01);
  expect(codes(alone.warnings)).not.toContain("summary-lines-hidden");
  for (const kind of ["projects", "otlp"])
    expectNear(
      (await reportOf({ log, ...Object.fromEntries(textsOf(name, kind)) })).totals.costUsd,
      want.costUsd,
      0.001,
    );
});

test("a bare result's usage is the main thread's part of its total", async () => {
  const name = "2.1.276-headless-chain";
  const [[, stream]] = textsOf(name, "stream-json-1");
  const result = stream.trim().split("\n").at(-1);
  const { total_cost_usd, usage } = JSON.parse(result);
  const { totals } = await reportOf({ result });
  expect(totals.bySource).toMatchObject([{ source: "sdk", requests: null, tokens: { output: usage.output_tokens } }]);
  expect(totals.costUsd).toBeCloseTo(total_cost_usd, 8);
});

test("the streams of a chain of runs inherit no total from outside it", async () => {
  const name = "2.1.276-headless-chain";
  const { totals, warnings } = await reportOf(Object.fromEntries(textsOf(name, "stream-json")));
  expectSpend(totals, expectedOf(name));
  expect(warnings).toEqual([]);
});

test("the scope counts the files of each kind, and a transcript that was found only if it was used", async () => {
  const name = "2.1.312-three-agents";
  const { scope } = await json([recording(name, LOG)], { env: { CLAUDE_CONFIG_DIR: recording(name) } });
  expect(scope.inputs).toEqual({ "debug-log": 1, transcript: 4 });
});
