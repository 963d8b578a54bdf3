import { readFileSync } from "node:fs";
import { join } from "node:path";
import { gunzipSync } from "node:zlib";
import fc from "fast-check";
import protobuf from "protobufjs";
import { describe, expect, test } from "vitest";
import { contextReportOf } from "../src/analysis/context/report.js";
import { buildReport } from "../src/analysis/cost/report.js";
import { costOf } from "../src/analysis/samples/sample.js";
import { Sampler } from "../src/analysis/samples/samples.js";
import { Tree } from "../src/analysis/samples/tree.js";
import { SamplePacker, unpackSamples } from "../src/render/html/packed-samples.js";
import { frameOf } from "../src/report/frames.js";
import { assistant, at, entry, jsonl } from "./support/builders.js";
import { cli, codes, json, realCli, recording, reportOf, scratch } from "./support/cli.js";
import { expectedOf, recordingsWith } from "./support/fixtures.js";
import { carried, twoDays } from "./support/midnight.js";
import { oneLedger } from "./support/one-ledger.js";

const sum = (rows, amountOf) => rows.reduce((total, row) => total + (amountOf(row) ?? 0), 0);
const usdOf = (samples, isWanted = () => true) => sum(samples.filter(isWanted), ({ usd }) => usd);

/** The samples against the reports that add up whole requests, and against the items of `context`. */
async function expectToAddUp(paths, options = {}) {
  const selection = await oneLedger(paths, "items", { timezone: "UTC", ...options });
  const { profiles, calendar } = selection;
  const sampler = new Sampler(profiles.prices, calendar);
  const samples = profiles.sessions.flatMap((closed) => sampler.of(closed));
  const { totals, groups } = buildReport(profiles, { ...selection, by: "day" });
  expect(usdOf(samples)).toBeCloseTo(totals.costUsd ?? 0, 8);
  expect(sum(samples, ({ tokens }) => tokens)).toBeCloseTo(sum(Object.values(totals.tokens ?? {}), Number), -1);
  for (const day of groups) {
    const own = samples.filter(({ payer }) => payer.day.name === day.key);
    const tree = new Tree();
    for (const sample of own) tree.add(sample, []);
    if (day.costUsd) expect(costOf(tree, ["day"]).costIsFloor).toBe(day.costIsFloor);
    for (const { cause, costUsd } of day.byCause)
      expect(usdOf(own, ({ stack }) => stack.frames[0].name === cause)).toBeCloseTo(costUsd, 8);
  }
  if (options.since) return samples;
  const items = contextReportOf(profiles, selection, { of: ({ report }) => report.items }).sessions.flat();
  const calls = items.filter(({ kind }) => kind === "result" || kind === "tool-input");
  for (const tool of new Set(calls.map(({ type }) => type)))
    expect(usdOf(samples, ({ stack }) => stack.frames[1].key === `tool:${tool ?? "unknown"}`)).toBeCloseTo(
      sum(calls, ({ type, costUsd }) => (type === tool ? costUsd : 0)),
      7,
    );
  return samples;
}

describe("every level adds up", () => {
  test.each(recordingsWith("projects", "claude-debug"))("in %s, from any of its inputs", async (name) => {
    expect(usdOf(await expectToAddUp([recording(name)]))).toBeCloseTo(expectedOf(name).costUsd, 6);
    await expectToAddUp([recording(name, "projects")]);
    await expectToAddUp([recording(name, "claude-debug.log")]);
  });

  test("property: with branches, compactions, unpriced requests, several days and a period", async () => {
    const step = fc.record({
      back: fc.constantFrom(0, 0, 0, 1, 3),
      added: fc.integer({ min: -400, max: 9000 }),
      output: fc.nat(3000),
      hours: fc.constantFrom(0, 0, 0, 9, 30),
      tool: fc.constantFrom("Read", "Bash"),
      event: fc.constantFrom("", "", "", "", "compaction", "unpriced"),
    });
    await fc.assert(
      fc.asyncProperty(fc.array(step, { minLength: 1, maxLength: 12 }), fc.nat(60), async (steps, sinceHours) => {
        const [lines, sizes] = [[], []];
        let second = 0;
        for (const [index, { back, added, output, hours, tool, event }] of steps.entries()) {
          second += 2 + hours * 3600;
          const parent = index === 0 ? null : Math.max(0, index - 1 - back);
          let parentUuid = parent === null ? null : `result${parent}`;
          if (event === "compaction") {
            lines.push(
              entry("system", second, {
                uuid: `c${index}`,
                logicalParentUuid: parentUuid,
                subtype: "compact_boundary",
              }),
            );
            parentUuid = `c${index}`;
          }
          const before = event === "compaction" ? 0 : (sizes[parent] ?? 0);
          sizes.push(Math.max(5000, before + added));
          const read = hours > 0 ? 0 : Math.min(before, sizes[index]);
          const input = { file_path: `/p/${index % 3}.ts`, command: "make" };
          lines.push(
            assistant(
              `r${index}`,
              { read, write: sizes[index] - read, output },
              {
                ...{ second, uuid: `r${index}`, parentUuid, ...(event === "unpriced" && { model: "other" }) },
                content: [{ type: "tool_use", id: `t${index}`, name: tool, input }],
              },
            ),
            entry("user", second + 1, {
              ...{ uuid: `result${index}`, parentUuid: `r${index}` },
              message: {
                role: "user",
                content: [{ type: "tool_result", tool_use_id: `t${index}`, content: "x".repeat(9000) }],
              },
            }),
          );
        }
        const paths = [scratch({ "t.jsonl": jsonl(lines) })];
        await expectToAddUp(paths);
        await expectToAddUp(paths, { since: at(sinceHours * 3600) });
      }),
      { numRuns: 150 },
    );
  });
});

describe("--by tool", () => {
  test("a tool's dollars are those of carrying its calls and results, and the rest is one group", async () => {
    const { groups, totals } = await reportOf(twoDays(), "--by", "tool");
    const wanted = {
      Read: carried(40_050, 3) + carried(1050, 1),
      Bash: carried(2050, 2) + carried(1050, 1) + carried(550, 0),
      Edit: carried(90, 0),
    };
    const byKey = Object.fromEntries(groups.map((group) => [group.key, group]));
    expect(Object.keys(byKey)).toEqual(["Read", "(all but tools)", "Bash", "Edit"]);
    for (const [tool, usd] of Object.entries(wanted)) expect(byKey[tool].costUsd).toBeCloseTo(usd, 9);
    expect(sum(groups, ({ costUsd }) => costUsd)).toBeCloseTo(totals.costUsd, 9);
    expect(byKey.Bash).toMatchObject({ calls: 3, requests: null, tokens: null, costIsFloor: false });
  });

  test("in a period, a tool pays for what it added before", async () => {
    const { groups } = await reportOf(twoDays(), "--by", "tool", "--since", "2026-12-02");
    expect(groups.find(({ key }) => key === "Read")).toMatchObject({
      calls: 0,
      costUsd: expect.closeTo((40_050 * 0.3) / 1e6, 9),
    });
  });

  test("without transcripts, a tool's cost is a floor, and a warning says why", async () => {
    const { groups, warnings } = await json([
      recording("2.1.358-context-bloat", "otlp"),
      "--by",
      "tool",
      "--no-discover",
    ]);
    expect(groups.find(({ key }) => key === "Read").costIsFloor).toBe(true);
    expect(codes(warnings)).toContain("needs-transcripts");
  });
});

describe("a table that is cut short", () => {
  const spending = (secondsApart) =>
    Array.from({ length: 90 }, (_, index) =>
      assistant(`m${index}`, { output: index === 3 ? 900_000 : 100 }, { second: index * secondsApart }),
    );

  test.each([
    ["hour", 3600, "2026-12-01 13:00", "2026-12-05 03:00"],
    ["day", 86_400, "2026-12-04", "2027-02-28"],
    ["week", 7 * 86_400, "2026-12-21", "2028-08-14"],
    ["window", 86_400, "2026-12-04 10:00", "2027-02-28 10:00"],
  ])("keeps its costliest %s and its latest, and its why leads to that cost", async (by, apart, costliest, latest) => {
    const cwd = scratch({ t: jsonl(spending(apart)) });
    const { stdout } = await cli(["t", "--by", by], { cwd });
    expect(stdout).toMatch(new RegExp(`^.?${costliest}.* \\$9\\.00`, "m"));
    expect(stdout).toMatch(new RegExp(`^.?${latest}.* \\$0\\.001`, "m"));
    const [, args] = /ccunseen (why .*)/.exec(stdout.replaceAll("\\\n", ""));
    expect((await json(args.split(/ +/), { cwd })).costUsd).toBeCloseTo(9, 9);
  });

  test("has a why that keeps to the report's own period", async () => {
    const cwd = scratch({ t: jsonl(spending(86_400)) });
    const { stdout } = await cli(["t", "--by", "month", "--since", "2026-12-03"], { cwd });
    expect(stdout).toContain("ccunseen why all t --since 2026-12-03 --until 2026-12-31");
  });
});

describe("--format pprof", () => {
  // From the field numbers of github.com/google/pprof/proto/profile.proto.
  const Profile = protobuf
    .parse(`syntax = "proto3";
      message Profile { repeated Type types = 1; repeated Sample samples = 2; repeated Location locations = 4;
        repeated Function functions = 5; repeated string strings = 6; }
      message Type { int32 type = 1; int32 unit = 2; }
      message Sample { repeated int32 locations = 1; repeated int32 values = 2; }
      message Location { int32 id = 1; repeated Line lines = 4; }
      message Line { int32 function = 1; }
      message Function { int32 id = 1; int32 name = 2; }`)
    .root.lookupType("Profile");

  test("has microdollars and tokens for each stack, from the item up to the project", async () => {
    const path = join(scratch(), "cost.pb.gz");
    expect((await realCli([scratch(twoDays()), "--output", path])).status).toBe(0);
    const { types, samples, locations, functions, strings } = Profile.decode(gunzipSync(readFileSync(path)));
    expect(types.map(({ type, unit }) => `${strings[type]} ${strings[unit]}`)).toEqual([
      "tokens count",
      "cost microdollars",
    ]);
    const nameOf = (location) => {
      const [line] = locations.find(({ id }) => id === location).lines;
      return strings[functions.find(({ id }) => id === line.function).name];
    };
    const stack =
      "/home/dev/shop/src/a.ts;/home/dev/shop/src/*;Read;Re-reading tool results, prompts and skills;Main thread;11111111;/home/dev/shop";
    const own = samples.filter((sample) => sample.locations.map(nameOf).join(";") === stack);
    expect([0, 1].map((column) => sum(own, ({ values }) => values[column]))).toEqual([
      160_000,
      Math.round(carried(40_000, 3) * 1e6),
    ]);
  });

  test("is refused for a terminal, and by other commands", async () => {
    const folder = scratch(twoDays());
    expect(await cli([folder, "-f", "pprof"], { tty: true })).toMatchObject({ status: 2, stdout: "" });
    expect((await cli(["context", folder, "-o", "a.pb.gz"])).stderr).toContain("only analyze writes pprof");
  });
});

test("a page with too many names adds up the cheapest items, keeps the total, and marks items as floors", () => {
  const payer = Object.fromEntries(["project", "session", "day", "thread"].map((kind) => [kind, frameOf(kind, "x")]));
  const samples = Array.from({ length: 4000 }, (_, index) => ({
    ...{ payer, usd: index + 1, tokens: 0, addedTokens: 0, count: 1, marks: 0 },
    stack: {
      frames: [frameOf("cause", "incoming"), frameOf("tool", "Read"), frameOf("item", `${index}`.padEnd(2000))],
      file: null,
    },
  }));
  const packer = new SamplePacker(0);
  packer.add(samples);
  const packed = packer.packed();
  expect(JSON.stringify(packed).length).toSatisfy((size) => size > 3e6 && size <= 3.5e6);
  const kept = unpackSamples(packed).samples;
  expect(usdOf(kept)).toBe((4000 * 4001) / 2);
  const costliest = kept.find(({ stack }) => stack.frames[2].name.startsWith("3999"));
  expect([costOf(costliest, ["item"]).costIsFloor, costOf(costliest, ["tool"]).costIsFloor]).toEqual([true, false]);
});
