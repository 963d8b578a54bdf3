/** Inputs that lack something say so, and pass no gate. */
import { readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { assistant, jsonl, logsRequest, OTHER_SESSION, requestAttributes, SESSION } from "./support/builders.js";
import { cli, codes, copyOf, json, recording, reportOf, scratch } from "./support/cli.js";
import { expectedOf, filesIn, recordingsWith } from "./support/fixtures.js";
import { post, receiver } from "./support/receiver.js";

const NAME = "2.1.358-three-agents";
const linesOf = (path) => readFileSync(path, "utf8").trimEnd().split("\n");
const batchesOf = (name) => linesOf(recording(name, "otlp", "logs.jsonl"));
const text = (lines) => `${lines.join("\n")}\n`;
const gate = async (files, ...flags) => (await cli(["ci", scratch(files), ...flags])).status;
const attributeOf = ({ attributes }, name) => Object.values(attributes.find(({ key }) => key === name).value)[0];
const filtered = (lines, field, isKept) =>
  lines.map((line) => JSON.stringify(JSON.parse(line), (key, value) => (key === field ? value.filter(isKept) : value)));

describe("events", () => {
  const withJson = recordingsWith("otlp").filter((name) => !name.includes("wire"));

  test.each(withJson)("%s has lost none, also behind a filter", async (name) => {
    for (const dropped of [/^$/, /^(?!api_request)/, /^(?!api_request|tool_result)/, /user_prompt/, /tool_decision/]) {
      const lines = filtered(
        batchesOf(name),
        "logRecords",
        (record) => !dropped.test(attributeOf(record, "event.name")),
      );
      expect(codes((await reportOf({ events: text(lines) })).warnings), `${dropped}`).not.toContain("lost-events");
    }
  });

  test("property: without any batch from the middle, in any order, the cost is a floor", async () => {
    const all = batchesOf(NAME);
    const rest = fc
      .integer({ min: 1, max: all.length - 2 })
      .chain((place) => fc.shuffledSubarray(all.toSpliced(place, 1), { minLength: all.length - 1 }));
    await fc.assert(
      fc.asyncProperty(rest, async (lines) => {
        const files = { a: text(lines.slice(0, 5)), b: text(lines.slice(5)) };
        const { totals, warnings } = await reportOf(files);
        expect([totals.costIsFloor, codes(warnings)]).toEqual([true, expect.arrayContaining(["lost-events"])]);
        expect(await gate(files, "--max-cost", "5")).toBe(2);
      }),
      { numRuns: 12 },
    );
  });

  test.each([
    ["all of a session's requests", 1],
    ["the first requests after a resume", 6],
    ["all of a forked session's requests", 9],
  ])("without the batch that holds %s, the cost is a floor", async (_what, place) => {
    const files = { events: text(batchesOf("2.1.358-clear-and-resume").toSpliced(place, 1)) };
    const { totals, warnings } = await reportOf(files);
    expect([totals.costIsFloor, codes(warnings)]).toEqual([true, expect.arrayContaining(["lost-events"])]);
    expect(await gate(files, "--max-cost", "5")).toBe(2);
  });

  test("a store notices too, until the batch comes late", async () => {
    const running = await receiver({ grpcPort: null });
    const all = batchesOf(NAME);
    for (const line of all.toSpliced(2, 1)) await post(running, line);
    expect((await json([running.store])).totals.costIsFloor).toBe(true);
    await post(running, all[2]);
    const { totals, warnings } = await json([running.store]);
    expect([totals.costIsFloor, warnings]).toEqual([false, []]);
  });

  test.each(["claude-debug.log", "projects"])("%s makes up for the lost cost", async (part) => {
    const { totals } = await json([scratch({ events: text(batchesOf(NAME).toSpliced(2, 1)) }), recording(NAME, part)]);
    expect(totals).toMatchObject({ costIsFloor: false, costUsd: expect.closeTo(expectedOf(NAME).costUsd, 3) });
  });

  test("without cache counts give no size, and without dollars too no cost", async () => {
    const without = (keys) => ({ events: text(filtered(batchesOf(NAME), "attributes", ({ key }) => !keys.test(key))) });
    const { totals } = await reportOf(without(/^cache_/));
    expect(totals).toMatchObject({ costUsd: expect.closeTo(expectedOf(NAME).costUsd, 7), peakTokens: null });
    expect(await gate(without(/^cache_/), "--max-context", "150k")).toBe(2);
    expect((await reportOf(without(/^cache_|^cost_/))).totals.costUsd).toBeNull();
  });

  test("without a session id have no rebuilds where two conversations take turns", async () => {
    const turn = (sequence, cache_read_tokens, cache_creation_tokens) =>
      requestAttributes(sequence, {
        "session.id": undefined,
        input_tokens: 3,
        cache_read_tokens,
        cache_creation_tokens,
      });
    const turns = [turn(1, 0, 90_000), turn(2, 0, 30_000), turn(3, 90_000, 500), turn(4, 30_000, 500)];
    const { totals, findings } = await reportOf({ events: jsonl(logsRequest(turns)) });
    expect([totals.costUsd, totals.cacheRebuilds, findings]).toEqual([0.04, [], []]);
  });
});

describe("transcripts", () => {
  const fileOf = (folder, pattern) =>
    join(
      folder,
      filesIn(folder).find((file) => pattern.test(file)),
    );
  const [AGENT_FILE, MAIN_FILE] = [/agent-aa53\w+\.jsonl$/, /[0-9a-f]{12}\.jsonl$(?<!agent-\w+\.jsonl)/];
  const middle = (lines) => lines.findIndex((line, place) => place > 2 && line.includes('"type":"assistant"'));

  test.each([
    ["a subagent's end", AGENT_FILE, (lines) => lines.slice(0, lines.length >> 1)],
    ["a subagent's start", AGENT_FILE, (lines) => lines.slice(lines.length >> 1)],
    ["all of a subagent's but its task", AGENT_FILE, (lines) => lines.slice(0, 1)],
    [
      "the main thread's last reply",
      MAIN_FILE,
      (lines) =>
        lines.toSpliced(
          lines.findLastIndex((line) => line.includes('"type":"assistant"')),
          1,
        ),
    ],
    [
      "a subagent's reply",
      AGENT_FILE,
      (lines) => lines.filter((line) => !line.includes(JSON.parse(lines[middle(lines)]).message.id)),
    ],
  ])("without %s the unseen share is not exact", async (_what, pattern, cut) => {
    const folder = join(copyOf(NAME), "projects");
    const file = fileOf(folder, pattern);
    writeFileSync(file, text(cut(linesOf(file))));
    const { totals, warnings } = await json([folder]);
    expect(totals.costUsd).toBeCloseTo(expectedOf(NAME).costUsd, 7);
    expect(["estimated", null]).toContain(totals.hidden.basis);
    expect(codes(warnings)).toContain("transcripts-missing");
    // A whole copy stands in for it.
    const { totals: mended } = await json([folder, recording(NAME, "projects")]);
    expect(mended.hidden).toMatchObject({ basis: "priced", share: expect.closeTo(expectedOf(NAME).hidden.share, 3) });
  });

  test("without a subagent's small first requests the unseen share is not exact either", async () => {
    const folder = join(copyOf("2.1.358-context-bloat"), "projects");
    const file = fileOf(folder, /agent-\w+\.jsonl$/);
    const lines = linesOf(file);
    writeFileSync(file, text(lines.slice(lines.length >> 1)));
    const { totals, warnings } = await json([folder]);
    expect([totals.hidden.basis, codes(warnings)]).toEqual(["estimated", ["transcripts-missing"]]);
  });

  test("a warning counts the sessions that lack their main one", async () => {
    const folders = [NAME, "2.1.358-busy-agent"].map((name) => join(copyOf(name), "projects"));
    for (const folder of folders) rmSync(fileOf(folder, MAIN_FILE));
    const { warnings } = await json([...folders, recording("2.1.358-headless", "projects")]);
    expect(warnings).toContainEqual({
      code: "transcripts-missing",
      message: expect.stringContaining("main transcript"),
      count: 2,
    });
  });
});

describe("a gate with one session whose cost is a floor", () => {
  // A cent of events, and $2 of a transcript without a running total.
  const files = {
    events: jsonl(logsRequest([requestAttributes(1, { "session.id": OTHER_SESSION })])),
    killed: jsonl(assistant("a", { input: 1e6 })),
  };

  test.each([[[]], [["--per-session"]]])("with %j names it, and passes only if floors are accepted", async (scope) => {
    const judged = (...flags) => cli(["ci", scratch(files), ...scope, ...flags]);
    const [refused, accepted] = [await judged("--max-cost", "5"), await judged("--max-cost", "5", "--accept-floors")];
    expect([refused.status, accepted.status]).toEqual([2, 0]);
    for (const { stdout } of [refused, accepted]) expect(stdout).toMatch(/floor\sin\ssession\s11111111/);
    expect(accepted.stdout).toMatch(/^PASS.*floors accepted/);
    expect((await judged("--max-cost", "1", "--accept-floors")).status).toBe(1);
  });

  test("takes acceptFloors from the file, and still stops at damage", async () => {
    const cwd = scratch({ "ccunseen.config.json": '{"maxCost": 5, "acceptFloors": true}' });
    expect(await json(["ci", scratch(files)], { cwd })).toMatchObject({
      acceptedFloors: true,
      checks: [{ status: "within", valueIsFloor: true, floorSessions: [SESSION] }],
    });
    expect((await cli(["ci", scratch({ ...files, killed: `{"type"\n${files.killed}` })], { cwd })).status).toBe(2);
  });
});

test("a budget that is given twice is refused, as a flag or in the file", async () => {
  const events = recording(NAME, "otlp");
  for (const flag of ["--max-cost", "--max-context", "--max-summary-share", "--max-hidden-share", "--max-increase"])
    expect(await cli(["ci", events, flag, "0", flag, "0.9"])).toMatchObject({
      status: 2,
      stderr: expect.stringContaining("already"),
    });
  const withConfig = (config) => cli(["ci", events], { cwd: scratch({ "ccunseen.config.json": config }) });
  expect(await withConfig('{"maxCost": 0.01, "maxCost": 5}')).toMatchObject({
    status: 2,
    stderr: expect.stringContaining('"maxCost" is written twice'),
  });
  expect((await withConfig('{"maxCost": 5, "perSession": {"maxCost": 5}}')).status).toBe(0);
});
