import { readFileSync } from "node:fs";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { jsonl } from "./support/builders.js";
import { cli, codes, expectSpend, json, recording, reportOf, rowOf, scratch } from "./support/cli.js";
import { expectedOf } from "./support/fixtures.js";

const NAME = "2.1.358-headless";
const messagesOf = (name, file) =>
  readFileSync(recording(name, file), "utf8")
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line));
const messages = () => messagesOf(NAME, "stream-json.jsonl");
const runsOf = (name) => [1, 2, 3, 4].map((number) => messagesOf(name, `stream-json-${number}.jsonl`));

test.each([
  ["stream-json", (all) => jsonl(all)],
  ["one array", (all) => JSON.stringify(all)],
  ["the Action's indented file", (all) => JSON.stringify(all, null, 2)],
])("%s gives the cumulative total once", async (_shape, write) => {
  const { totals, sessions } = await reportOf({ file: write(messages()) });
  expectSpend(totals, expectedOf(NAME));
  expect(totals).toMatchObject({ basis: "reported", summaryShare: null, hidden: { costUsd: null } });
  expect(rowOf(totals, "agent:builtin:general-purpose").requests).toBe(8);
  expect(sessions[0].clientVersion).toBe("2.1.358");
});

test("a bare result gives the total, with the number of requests unknown", async () => {
  const { totals } = await reportOf({ file: JSON.stringify(messages().at(-1)) });
  expectSpend(totals, { ...expectedOf(NAME), requests: null });
});

test.each(["claude-debug.log", "otlp", "projects"])(
  "a stream or a bare result joins %s without doubling",
  async (part) => {
    for (const stdin of [jsonl(messages()), JSON.stringify(messages().at(-1))]) {
      const { totals, sessions } = await json(["-", recording(NAME, part), "--no-discover"], {
        stdin: [Buffer.from(stdin)],
      });
      expectSpend(totals, expectedOf(NAME));
      expect(sessions).toHaveLength(1);
    }
  },
);

test.each(["2.1.358-headless-chain", "2.1.276-headless-chain"])(
  "%s: resumed and forked runs count once, whether or not totals carry over",
  async (name) => {
    for (const keep of [(run) => run, (run) => run.slice(-1)]) {
      const { sessions } = await reportOf(
        Object.fromEntries(runsOf(name).map((run, index) => [index, jsonl(keep(run))])),
      );
      for (const [id, { costUsd }] of Object.entries(expectedOf(name).bySession))
        expect(sessions.find((session) => session.id === id).costUsd).toBeCloseTo(costUsd, 8);
    }
  },
);

describe("a resumed run alone", () => {
  const [first, resumed] = runsOf("2.1.358-headless-chain");
  const ownUsd = resumed.at(-1).total_cost_usd - first.at(-1).total_cost_usd;
  /** As clients from 2.1.277 wrote it, before they said what a run added. */
  const untold = (run) => run.map(({ model_usage_since_last_result, ...message }) => message);

  test("costs what it added", async () => {
    const { totals, warnings } = await reportOf({ file: jsonl(resumed) });
    expect(totals.costUsd).toBeCloseTo(ownUsd, 8);
    expect([totals.basis, warnings]).toEqual(["reported", []]);
  });

  test("that does not say so is priced as a floor, and a first run is still reported", async () => {
    const { totals, warnings } = await reportOf({ file: jsonl(untold(resumed)) });
    expect(totals.costUsd).toBeCloseTo(ownUsd, 8);
    expect([totals.costIsFloor, codes(warnings)]).toEqual([true, ["inherited-total", "cost-is-floor"]]);
    for (const run of [first, messages(), messages().slice(-1)])
      expect((await reportOf({ file: jsonl(untold(run)) })).totals).toMatchObject({
        basis: "reported",
        costUsd: expect.closeTo(run.at(-1).total_cost_usd, 8),
      });
  });

  test("as a bare result shows by a wait for the API that is longer than the run", async () => {
    const result = { ...untold(resumed).at(-1), duration_ms: 1000, duration_api_ms: 9000 };
    const basisWith = async (spawned) =>
      (await reportOf({ file: jsonl({ ...result, subagent_stats: { spawned } }) })).totals.basis;
    expect([await basisWith(0), await basisWith(2)]).toEqual(["priced", "reported"]);
  });
});

describe("a wrapper's plain lines", () => {
  const lines = () => messages().map((message) => JSON.stringify(message));
  const gate = async (all) => (await cli(["ci", scratch({ file: all.join("\n") }), "--max-cost", "5"])).status;

  test.each([
    'Warning: "x" is old',
    "[wrapper] step 2 of 3",
    "done: status=0",
    "Using {HOME}",
    "✓ ready",
    '"review": started',
    "{wrapper} start",
    "exit {code 0}",
    'tags: "a", "b": fine',
  ])("%j before, between and after the records changes nothing", async (plain) => {
    const noisy = [plain, ...lines().flatMap((line) => [line, plain])];
    expectSpend((await reportOf({ file: noisy.join("\n") })).totals, expectedOf(NAME));
    expect(await gate(noisy)).toBe(0);
  });

  test("property: a record that lost its start or its end still blocks ci", async () => {
    const all = lines();
    const cut = fc.tuple(fc.integer({ min: 1, max: all.length - 1 }), fc.integer({ min: 2, max: 150 }), fc.boolean());
    await fc.assert(
      fc.asyncProperty(cut, async ([place, length, keepsStart]) => {
        const piece = keepsStart ? all[place].slice(0, length) : all[place].slice(-length);
        expect(await gate(all.with(place, piece))).toBe(2);
      }),
      { numRuns: 40 },
    );
  });
});

test("after a crash, a result of zeros or none at all leaves a floor", async () => {
  const streamed = messages().filter((message) => message.type !== "result");
  const zeros = { ...messages().at(-1), total_cost_usd: 0, modelUsage: {} };
  for (const file of [jsonl(streamed), jsonl(streamed, zeros)])
    expect((await reportOf({ file })).totals).toMatchObject({ requests: 11, costIsFloor: true, basis: "estimated" });
  expect((await reportOf({ file: jsonl(zeros) })).totals.costUsd).toBeNull();
});
