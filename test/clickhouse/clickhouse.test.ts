import { readFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, expect, test } from "vitest";
import { jsonl, logsRequest, requestAttributes } from "../support/builders.js";
import { expectSpend, json, realCli, recording, scratch } from "../support/cli.js";
import { expectedOf, recordingsWith } from "../support/fixtures.js";
import { mockServer } from "../support/mock-server.js";
import { clientBatches, OVERLAPPED, OVERLAPS } from "../support/overlaps.js";
import { asFarAsSumsShow, expectCausesOfSums, TIERED_PRICES } from "../support/sums.js";
import { LAYOUTS, PREFIX, startEngine } from "./engine.js";

const NAMES = recordingsWith("otlp", "projects");
const PERIOD = ["--since", "2026-11-01", "--until", "2026-12-31"];
const requestsOf = (name) =>
  readFileSync(recording(name, "otlp", "logs.jsonl"), "utf8")
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line));
const rounded = (value) =>
  JSON.parse(JSON.stringify(value, (_, item) => (typeof item === "number" ? Number(item.toFixed(7)) : item)));
let engine = null;
let tables = 0;

/** Every row goes in twice. */
function tableOf(requests, layout = "new", name = `logs_${tables++}`) {
  engine.run(`CREATE TABLE ${name} ${LAYOUTS[layout]}`);
  for (const copy of [requests, requests]) engine.insert(name, copy, layout);
  return name;
}

async function report(...args) {
  const { status, stdout, stderr } = await realCli([...args, "--clickhouse", engine.url, "--format", "json"]);
  expect(status, stderr).toBe(0);
  return JSON.parse(stdout);
}

beforeAll(async () => {
  engine = await startEngine(scratch());
  tableOf(NAMES.flatMap(requestsOf), "new", "otel_logs");
});
afterAll(() => engine?.close());

test.each(NAMES.map((name, index) => [name, Object.keys(LAYOUTS)[index % 3]]))(
  "%s gives its expected totals from the %s layout",
  async (name, layout) => {
    const [{ totals, sessions }, want] = [
      await report("--table", `default.${tableOf(requestsOf(name), layout)}`, ...PERIOD),
      expectedOf(name),
    ];
    expectSpend(totals, want);
    expect(totals.summaryShare).toBeCloseTo(want.summaryShare, 5);
    for (const [id, spend] of Object.entries(want.bySession))
      expectSpend(
        sessions.find((session) => session.id === id),
        spend,
      );
  },
);

test.each([
  "source",
  "agent",
  "model",
  "day",
  "hour",
  "week",
  "month",
  "version",
  "branch",
  "effort",
  "skill",
  "mcp",
  "terminal.type",
])("--by %s gives the report of the same events in files", async (by) => {
  const args = ["--by", by, "--timezone", "Pacific/Honolulu", "--keep-attribute", by, ...PERIOD];
  const [summed, itemised] = [
    await report(...args),
    await json([...NAMES.map((name) => recording(name, "otlp")), ...args]),
  ];
  expect(Object.keys(summed)).toEqual(Object.keys(itemised));
  const accounts = ({ totals, groups }) => rounded([totals, ...groups].map(asFarAsSumsShow));
  expect([accounts(summed), summed.models]).toEqual([accounts(itemised), itemised.models]);
  expectCausesOfSums(summed.totals, itemised.totals);
  expect(summed.warnings.map(({ code }) => code)).toContain("causes-from-sums");
  const sorted = (items) =>
    rounded(items)
      .map((item) => JSON.stringify(item))
      .sort();
  expect(sorted(summed.sessions.map(asFarAsSumsShow))).toEqual(sorted(itemised.sessions.map(asFarAsSumsShow)));
  expect(sorted(summed.findings)).toEqual(sorted(itemised.findings));
});

test.each(["new", "json"])(
  "odd values are read as in files, and other programs' rows are left out: %s",
  async (layout) => {
    const odd = [
      { cost_usd: undefined, model: "claude-haiku-5-5", input_tokens: 150_000 },
      { cost_usd: undefined, model: "claude-haiku-5-5" },
      { cost_usd: 0, model: "mystery" },
      { cost_usd: "NaN" },
      { cost_usd: undefined, cost_usd_micros: 250 },
      { input_tokens: -5, cost_usd: 1e30 },
    ];
    const request = logsRequest(odd.map((more, index) => requestAttributes(index, more)));
    const foreign = logsRequest([requestAttributes(99, { "session.id": undefined })], { "service.name": "other" });
    foreign.resourceLogs[0].scopeLogs[0].logRecords[0].body.stringValue = "other.api_request";
    const { totals, warnings } = await report("--table", tableOf([request, foreign], layout), ...PERIOD);
    const inFile = (await json([scratch({ file: jsonl(request) })])).totals;
    expect(rounded(asFarAsSumsShow(totals))).toEqual(rounded(asFarAsSumsShow(inFile)));
    expect(warnings).toContainEqual(expect.objectContaining({ code: "damaged-lines", count: 1 }));
  },
);

test.each(["new", "json"])("a renamed service is counted, and grouped by its attributes: %s", async (layout) => {
  const requests = ["claude-code", "our-bot"].map((name, index) =>
    logsRequest([requestAttributes(index)], { "service.name": name, "team.id": `t${index}` }),
  );
  const { groups } = await report("--table", tableOf(requests, layout), "--by", "team.id", ...PERIOD);
  expect(groups).toMatchObject(["t0", "t1"].map((key) => ({ key, costUsd: 0.01 })));
});

test.each([PREFIX, "/default", `${PREFIX}/default`])(
  "the path %s is a proxy's prefix, a database or both",
  async (path) => {
    const table = tableOf([logsRequest([requestAttributes(1)])]);
    expect((await json(["--clickhouse", engine.url + path, "--table", table, ...PERIOD])).totals.costUsd).toBe(0.01);
  },
);

test("sums follow the tiers of the user's prices", async () => {
  const request = (input, index) =>
    requestAttributes(index, { model: "house", input_tokens: input, output_tokens: 0, cost_usd: undefined });
  const prices = join(scratch({ prices: JSON.stringify(TIERED_PRICES) }), "prices");
  const table = tableOf([logsRequest([40_000, 60_000].map(request))]);
  expect((await report("--table", table, "--prices", prices, ...PERIOD)).totals.costUsd).toBeCloseTo(0.04 + 0.6, 9);
});

test.each(["model", "agent", "session", "team", "skill"])(
  "--redact --by %s leaves no name and no account",
  async (by) => {
    const model = "arn:aws:bedrock:us-east-1:123456789012:application-inference-profile/x1";
    const named = {
      "session.id": "MARKER",
      agent_id: "aMARKER-0123456789abcdef",
      team: "MARKER",
      "skill.name": "MARKER",
    };
    const events = [
      { ...named, model, query_source: "agent:custom" },
      { model, canonical_model: "claude-opus-5-5" },
    ];
    const table = tableOf([logsRequest(events.map((more, index) => requestAttributes(index, more)))]);
    const result = await report("--table", table, "--by", by, "--redact", ...PERIOD);
    expect(JSON.stringify(result)).not.toMatch(/MARKER|123456789012/);
    expect([result.totals.costUsd, result.models]).toEqual([0.02, expect.arrayContaining(["claude-opus-5-5"])]);
  },
);

test("the last 7 days apply unless given, and only the costliest sessions are listed", async () => {
  const daysAgo = (days, index) =>
    requestAttributes(index, {
      "event.timestamp": new Date(Date.now() - days * 86_400_000).toISOString(),
      "session.id": `s${index}`,
      cost_usd: index,
    });
  const table = tableOf([
    logsRequest([daysAgo(8, 1000), ...Array.from({ length: 600 }, (_, index) => daysAgo(6, index + 1))]),
  ]);
  const { totals, scope, sessions, groups } = await report("--table", table, "--by", "session");
  expect([totals.costUsd, scope.sessions, sessions.length, sessions[0].id]).toEqual([(600 * 601) / 2, 600, 50, "s600"]);
  expect((Date.now() - Date.parse(scope.since)) / 86_400_000).toBeCloseTo(7, 1);
  expect(groups.find(({ key }) => key === "(other)").costUsd).toBe((100 * 101) / 2);
});

test("values are bound, and the table's name is an identifier", async () => {
  const hostile = "x'] \\ ; DROP TABLE otel_logs --";
  const table = tableOf([logsRequest([requestAttributes(1, { "session.id": hostile })], { [hostile]: "found" })]);
  expect((await report("--table", table, "--by", hostile, "--session", hostile, ...PERIOD)).groups).toMatchObject([
    { key: "found", costUsd: 0.01 },
  ]);
  expect(await realCli(["--clickhouse", engine.url, "--table", "otel_logs; DROP TABLE otel_logs"])).toMatchObject({
    status: 2,
    stderr: expect.stringContaining("has no table"),
  });
  expect(engine.served.queries.join()).not.toContain("DROP");
});

test("an empty range is an error, and ci and compare work from the table", async () => {
  const run = (...args) => realCli([...args, "--clickhouse", engine.url]);
  expect(await run("--since", "2020-01-01", "--until", "2020-01-02")).toMatchObject({
    status: 2,
    stderr: expect.stringContaining("no Claude Code requests from 2020-01-01"),
  });
  expect([
    (await run("ci", "--max-cost", "50", ...PERIOD)).status,
    (await run("ci", "--max-summary-share", "1%", ...PERIOD)).status,
  ]).toEqual([0, 1]);
  const table = tableOf([logsRequest([requestAttributes(0), requestAttributes(86_400, { cost_usd: 0.03 })])]);
  expect(
    (await report("compare", "2026-12-01..2026-12-01", "2026-12-02..2026-12-02", "--table", table)).changes.costUsd
      .difference,
  ).toBe(0.02);
  const { changes, rates } = await report("compare", "--at", "2026-12-02", "--table", table);
  expect([changes.costUsd.difference, rates.map(({ name }) => name)]).toEqual([0.02, ["summaryShare"]]);
  expect(await run("--by", "window", ...PERIOD)).toMatchObject({
    status: 2,
    stderr: expect.stringContaining("--by day"),
  });
});

test.each(OVERLAPS)("%s counts once", async (_name, steps, summaries) => {
  const collector = await mockServer();
  const options = { cwd: recording(OVERLAPPED), env: { OTEL_EXPORTER_OTLP_PROTOCOL: "http/json" } };
  for (const step of steps.filter(Array.isArray))
    await json(["export", ...step, "--no-discover", "--endpoint", collector.url], options);
  const bodies = [
    ...steps.filter((step) => !Array.isArray(step)).flatMap(clientBatches),
    ...collector.requests.map(({ body }) => body),
  ];
  const { totals, scope } = await report("--table", tableOf(bodies.map((body) => JSON.parse(body))), ...PERIOD);
  expect([scope.sessions, totals.summaries.sent]).toEqual([1, summaries]);
  expect(totals.costUsd).toBeCloseTo(expectedOf(OVERLAPPED).costUsd, 7);
});

test("the plan is replayed from all sessions, or from a sample whose range holds the figure of all", async () => {
  const session = (index) => {
    const count = 10 + ((index * 37) % 70);
    return Array.from({ length: count }, (_, step) =>
      requestAttributes(index * 100 + step, {
        ...{
          "session.id": `s${index}`,
          model: "claude-opus-5-5",
          cost_usd: index % 5 ? (20 + 25_000 + step * 1000) / 1e6 : undefined,
        },
        ...{ input_tokens: 0, output_tokens: 1, cache_read_tokens: step * 5000, cache_creation_tokens: 5000 },
      }),
    );
  };
  const plans = async (count) => {
    const events = [logsRequest(Array.from({ length: count }, (_, index) => session(index)).flat())];
    const args = ["plan", "--try", "compact-window=130k", ...PERIOD];
    return [await report(...args, "--table", tableOf(events)), await json([...args, scratch({ e: jsonl(events) })])];
  };
  const [few, ofFiles] = await plans(20);
  expect(ofFiles.saving.usd).toBeGreaterThan(1);
  expect([few.sample, rounded(few.saving), few.command]).toEqual([null, rounded(ofFiles.saving), null]);
  const [sampled, all] = await plans(300);
  expect(sampled.sample).toEqual({ sessions: 60, of: 300 });
  expect([sampled.saving.low < all.saving.low, all.saving.high < sampled.saving.high]).toEqual([true, true]);
  expect(Math.abs(sampled.saving.usd / all.saving.usd - 1)).toBeLessThan(0.2);
});
