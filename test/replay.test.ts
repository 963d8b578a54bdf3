import fc from "fast-check";
import { expect, test } from "vitest";
import { USUAL } from "../src/analysis/replay/changes.js";
import { closedWork, OpenRows } from "../src/analysis/replay/packed-work.js";
import { Replayer } from "../src/analysis/replay/replayer.js";
import { workOf } from "../src/analysis/replay/work-of-profile.js";
import { readProfiles } from "../src/api/profiles.js";
import { AGENT, jsonl, logsRequest, requestAttributes } from "./support/builders.js";
import { environment, json, recording, scratch } from "./support/cli.js";
import { expectedOf, recordingsWith } from "./support/fixtures.js";
import { boundary, forAnHour, reply } from "./support/thread.js";

const GUESS = { ...USUAL, countsUnsure: false };
const MODELS = ["claude-opus-5-5", "claude-sonnet-4-6", "claude-haiku-5-5"];
const total = (rows, figure) => rows.reduce((sum, row) => sum + figure(row), 0);

const step = fc.record({
  growth: fc.oneof(fc.integer({ min: -30_000, max: 90_000 }), fc.integer({ min: 0, max: 3000 })),
  output: fc.nat(3000),
  pause: fc.constantFrom(2, 2, 2, 400, 4000),
  readShare: fc.constantFrom(1, 1, 1, 0.95, 0.1, 0),
  compaction: fc.constantFrom(null, null, null, null, null, null, "auto", "manual"),
  back: fc.constantFrom(1, 1, 1, 1, 3),
  miss: fc.constantFrom(undefined, undefined, "tools_changed"),
});
const thread = fc.record({
  startup: fc.integer({ min: 1000, max: 120_000 }),
  model: fc.constantFrom(...MODELS),
  cache: fc.constantFrom("5m", "5m", "1h", "none"),
  steps: fc.array(step, { minLength: 1, maxLength: 25 }),
});

function linesOf({ startup, model, cache, steps }, name, more) {
  const sizes = [];
  let second = 0;
  return steps.flatMap(({ growth, output, pause, readShare, compaction, back, miss }, index) => {
    const before = Math.max(0, index - back);
    const isCompacted = compaction && index > 0;
    sizes.push(index === 0 ? startup : isCompacted ? startup + 9000 : Math.max(500, sizes[before] + growth));
    const read = index === 0 || isCompacted ? 0 : Math.round(Math.min(sizes[before], sizes[index]) * readShare);
    const written = cache === "1h" ? forAnHour(sizes[index] - read) : { write: sizes[index] - read };
    const tokens = cache === "none" ? { input: sizes[index], output } : { read, output, ...written };
    second += pause;
    const parent = index === 0 ? null : `${name}${before}`;
    return [
      ...(isCompacted ? [boundary(`k${name}${index}`, parent, second, compaction, more)] : []),
      reply(`${name}${index}`, isCompacted ? `k${name}${index}` : parent, tokens, { second, model, miss, ...more }),
    ];
  });
}
const folder = fc.tuple(thread, thread).map(([main, agent]) => ({
  main: jsonl(linesOf(main, "m", {})),
  agent: jsonl(linesOf(agent, "a", { isSidechain: true, agentId: AGENT })),
}));

async function worksIn(path) {
  const { profiles } = await readProfiles([path], "requests", { cache: false, discover: false, env: environment() });
  const { prices } = profiles;
  return profiles.sessions.map(({ open }) => ({
    profile: open(),
    replayer: new Replayer(closedWork(workOf(open(), prices)), new OpenRows(), prices),
  }));
}

/** The rows are always worked out anew, so this also holds that a remembered outcome is the right one. */
function rowsOf({ replayer }, changes, guess = GUESS) {
  const rows = replayer.rows(changes, guess);
  expect(total(rows, (row) => row.usd)).toBeCloseTo(replayer.outcome(changes, guess).usd, 9);
  return rows;
}

test("property: with no change, each request has the tokens and the dollars that it was billed", async () => {
  await fc.assert(
    fc.asyncProperty(folder, async (files) => {
      const [session] = await worksIn(scratch(files));
      const listed = rowsOf(session, {}).filter(({ row }) => row.request !== null);
      expect(listed).toHaveLength(session.profile.requests.length);
      for (const { row, input, output, cacheRead, cacheWrite, usd } of listed) {
        const { usage, costUsd } = session.profile.requests[row.request];
        expect(usage).toMatchObject({ input, output, cacheRead, cacheWrite });
        expect(usd).toBeCloseTo(costUsd, 9);
      }
    }),
  );
});

test.each(recordingsWith("otlp", "expected.json"))("with no change, the events of %s give its bill", async (name) => {
  const rows = (await worksIn(recording(name, "otlp"))).flatMap((session) => rowsOf(session, {}));
  const { totals } = await json([recording(name, "otlp"), "--no-discover"]);
  expect(total(rows, ({ usd }) => usd)).toBeCloseTo(totals.costIsFloor ? totals.costUsd : expectedOf(name).costUsd, 5);
});

test("dollars that our prices do not explain are replayed in proportion, and make no lane of their own", async () => {
  const events = [0.5, 0.02, 0.07].map((cost_usd, step) =>
    requestAttributes(step, {
      model: "house",
      cost_usd,
      input_tokens: 0,
      cache_read_tokens: step * 1000,
      cache_creation_tokens: 1000,
    }),
  );
  const [session] = await worksIn(scratch({ e: jsonl(logsRequest(events)) }));
  expect(rowsOf(session, {}).map(({ usd }) => Number(usd.toFixed(9)))).toEqual([0.5, 0.02, 0.07]);
  expect(session.replayer.work.lanes).toHaveLength(1);
});

const choice = fc.constantFrom(...MODELS).map((id) => ({ id, family: null }));
const lifetime = fc.constantFrom(300_000, 3_600_000);
const changes = fc.record(
  {
    window: fc.integer({ min: 100_000, max: 1_000_000 }),
    cap: fc.constant(400_000),
    lifetime,
    subagentLifetime: lifetime,
    model: choice,
    subagentModel: choice,
    isForced: fc.boolean(),
    summaries: fc.constantFrom("off", "added"),
    suggestions: fc.constantFrom("off", "added"),
    usesCache: fc.boolean(),
    compactsBeforeBreaks: fc.boolean(),
    avoidsMisses: fc.boolean(),
  },
  { requiredKeys: [] },
);

test("property: no replayed count or price is negative, and the replies stay as they were", async () => {
  await fc.assert(
    fc.asyncProperty(folder, changes, changes, fc.nat(40_000), async (files, changed, more, reread) => {
      const [session] = await worksIn(scratch(files));
      rowsOf(session, changed);
      for (const [name, value] of Object.entries(more))
        rowsOf(session, { ...changed, [name]: value }, { ...GUESS, reread });
      for (const each of rowsOf(session, changed, { ...GUESS, reread })) {
        for (const key of ["input", "output", "cacheRead", "cacheWrite", "usd", "size", "rebuilt", "perNew", "perOld"])
          expect(each[key], key).toBeGreaterThanOrEqual(0);
        if (each.row.role === "step") expect(each.output).toBeGreaterThanOrEqual(each.row.output);
      }
    }),
    { numRuns: 150 },
  );
});

const TRIES = [
  "compact-window=150k",
  "cache-lifetime=1h",
  "subagent-cache-lifetime=5m",
  "model=sonnet",
  "subagent-model=haiku",
  "summaries=off",
];
const planOf = (path, tries) => json(["plan", path, "--no-cache", ...tries.flatMap((each) => ["--try", each])]);

test("property: the order of changes does not matter, and what each adds makes up the saving", async () => {
  await fc.assert(
    fc.asyncProperty(folder, fc.shuffledSubarray(TRIES, { minLength: 2 }), async (files, tries) => {
      const path = scratch(files);
      const plan = await planOf(path, tries);
      expect(await planOf(path, tries.toReversed())).toEqual(plan);
      expect(total(plan.changes, ({ savingUsd }) => savingUsd)).toBeCloseTo(plan.saving.usd, 8);
      expect([plan.saving.low <= plan.saving.usd, plan.saving.usd <= plan.saving.high]).toEqual([true, true]);
    }),
    { numRuns: 25 },
  );
});

test("property: a plan that has been set saves nothing more, and its saving is then stated apart", async () => {
  await fc.assert(
    fc.asyncProperty(
      folder,
      fc.subarray(
        TRIES.filter((each) => !each.startsWith("model")),
        { minLength: 1 },
      ),
      async (files, tries) => {
        const path = scratch({ "projects/-p/main.jsonl": files.main, "projects/-p/agent.jsonl": files.agent });
        const before = await planOf(path, tries);
        await json(["apply", path, "--yes", "--no-cache", ...tries.flatMap((each) => ["--try", each])]);
        const after = await planOf(path, tries);
        expect(after.saving).toEqual({ usd: 0, low: 0, high: 0 });
        // Summaries that nothing confirms count only in a saving, and cost under a cent each.
        if (tries.includes("summaries=off")) return;
        expect(after.alreadySavedUsd).toBeCloseTo(before.alreadySavedUsd + before.saving.usd, 8);
      },
    ),
    { numRuns: 25 },
  );
});
