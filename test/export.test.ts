import { promisify } from "node:util";
import grpc from "@grpc/grpc-js";
import { expect, onTestFinished, test } from "vitest";
import { assistant, jsonl, logsRequest, requestAttributes } from "./support/builders.js";
import { cli, expectSpend, json, realCli, recording, rowOf, scratch } from "./support/cli.js";
import { expectedOf } from "./support/fixtures.js";
import { mockServer } from "./support/mock-server.js";
import { clientBatches, OVERLAPPED, OVERLAPS } from "./support/overlaps.js";
import { LOGS_METHOD, post, receiver, valueIn } from "./support/receiver.js";

const AS_JSON = { OTEL_EXPORTER_OTLP_PROTOCOL: "http/json" };
const responses = (count) =>
  scratch({
    t: jsonl(
      Array.from({ length: count }, (_, index) =>
        assistant(`m${index}`, { input: 1000, output: 100 }, { second: index, sessionId: `s${index % 7}` }),
      ),
    ),
  });
const exportTo = ({ url }, args, options = {}) =>
  json(["export", ...args, "--endpoint", url, "--no-discover"], options);

test("10,000 requests reach our own receiver, and read back with the same totals", async () => {
  const running = await receiver();
  expect(await exportTo(running, [responses(10_000)])).toMatchObject({ records: 10_000, delivered: 10_000 });
  const { totals, sessions } = await json([running.store]);
  expectSpend(totals, {
    requests: 10_000,
    costUsd: 30,
    tokens: { input: 1e7, output: 1e6, cacheRead: 0, cacheWrite: 0 },
  });
  expect([sessions.length, totals.basis, totals.summaryShare, totals.costIsFloor]).toEqual([7, "priced", null, true]);
});

test.each(["http/protobuf", "http/json", "grpc"])(
  "over %s, what is estimated or unattributed stays marked",
  async (protocol) => {
    const running = await receiver();
    const log = recording("2.1.358-three-agents", "claude-debug.log");
    await json(["export", log], {
      env: {
        OTEL_EXPORTER_OTLP_PROTOCOL: protocol,
        OTEL_EXPORTER_OTLP_ENDPOINT: `http://127.0.0.1:${protocol === "grpc" ? running.grpcPort : running.httpPort}`,
      },
    });
    const [{ totals }, { totals: direct }] = [await json([running.store]), await json([log])];
    expect(totals).toMatchObject({
      requests: 40,
      costUsd: direct.costUsd,
      bySource: direct.bySource,
      summaryShareBasis: "estimated",
    });
    expect(rowOf(totals, "unattributed")).toMatchObject({ requests: null, basis: "estimated" });
  },
);

test.each(OVERLAPS)("%s counts once, in reports and in the store's view", async (_name, steps, summaries) => {
  const running = await receiver({ grpcPort: null });
  for (const step of steps) {
    if (Array.isArray(step)) await exportTo(running, step, { cwd: recording(OVERLAPPED) });
    else for (const body of clientBatches(step)) await post(running, body);
  }
  const { totals, sessions } = await json([running.store]);
  expect([sessions.length, totals.summaries.sent]).toEqual([1, summaries]);
  expect(totals.costUsd).toBeCloseTo(expectedOf(OVERLAPPED).costUsd, 7);
  expect(valueIn(running.store, "SELECT sum(cost_usd) FROM requests")).toBeCloseTo(expectedOf(OVERLAPPED).costUsd, 7);
});

test.each([
  ["projects", "claude-debug.log"],
  ["claude-debug.log", "projects"],
  ["otlp", "projects"],
  ["otlp", "claude-debug.log"],
  [".", "."],
])("an export of %s read beside %s counts once", async (exported, local) => {
  const running = await receiver({ grpcPort: null });
  await exportTo(running, [recording(OVERLAPPED, exported)]);
  const { totals, sessions, warnings } = await json([running.store, recording(OVERLAPPED, local), "--no-discover"]);
  expect([sessions.length, warnings]).toEqual([1, []]);
  expect(totals.costUsd).toBeCloseTo(expectedOf(OVERLAPPED).costUsd, 3);
});

test("it honours the standard variables, keeps times and sessions, and sends nothing personal", async () => {
  const server = await mockServer();
  const folder = scratch({
    events: jsonl(
      logsRequest([
        requestAttributes(1, { "user.email": "SECRET@example.com", "user.id": "SECRET", team: "payments" }),
      ]),
    ),
    transcript: jsonl(
      assistant(
        "1",
        { input: 4000, output: 200 },
        { cwd: "/SECRET", gitBranch: "SECRET", content: [{ type: "text", text: "SECRET" }] },
      ),
    ),
  });
  const env = {
    ...AS_JSON,
    OTEL_EXPORTER_OTLP_LOGS_ENDPOINT: `${server.url}/custom`,
    OTEL_EXPORTER_OTLP_HEADERS: "x-key=abc",
  };
  expect(
    (await realCli(["export", folder, "--keep-attribute", "team", "--attribute", "site=berlin"], { env })).status,
  ).toBe(0);
  expect(server.requests).toMatchObject([{ url: "/custom", headers: { "x-key": "abc" } }]);
  const [{ body }] = server.requests;
  expect(body).not.toContain("SECRET");
  for (const part of [
    '"timeUnixNano":"1796119201000000000"',
    "claude_code.api_request",
    "11111111-1111",
    "payments",
    "berlin",
    "reported",
  ])
    expect(body).toContain(part);
});

test("--dry-run sends nothing, and without an endpoint nothing is sent anywhere", async () => {
  const server = await mockServer();
  expect((await cli(["export", responses(3), "--dry-run", "--endpoint", server.url])).stdout).toContain(
    "would send 3 records",
  );
  expect(server.requests).toEqual([]);
  expect(await cli(["export", responses(3)])).toMatchObject({
    status: 2,
    stderr: expect.stringContaining("--endpoint"),
  });
});

test.each([
  ["a refusal", (count) => (count === 1 ? [200, "{}"] : [401, ""]), /500 of 1,200 records delivered.*401/],
  [
    "a partial success",
    () => [200, '{"partialSuccess":{"rejectedLogRecords":"3","errorMessage":"too \\"old\\""}}'],
    /1,191 of 1,200 .*rejected 9 records \(too "old"\)/,
  ],
  ["a bad request", () => [400, '{"code":3,"message":"tenant is missing"}'], /0 of 1,200 .*400 \(tenant is missing\)/],
  ["a reason in plain text", () => [400, "5 < 9 and 10 > 3"], /400 \(5 < 9 and 10 > 3\)/],
  ["a pause of a day", () => [429, "", { "retry-after": "86400" }], /0 of 1,200 .*429.*asks for a pause of/],
  ["a sign-in page", () => [200, "<html>Please sign in</html>"], /0 of 1,200 .*not OTLP/],
])("%s exits 2 with the count delivered", async (_name, answer, message) => {
  const { url } = await mockServer(answer);
  expect(await cli(["export", responses(1200), "--endpoint", url], { env: AS_JSON })).toMatchObject({
    status: 2,
    stderr: expect.stringMatching(message),
  });
});

test("an endpoint that is down exits 2", async () => {
  const { url, close } = await mockServer();
  close();
  const { status, stderr } = await realCli(["export", responses(3), "--endpoint", url], {
    env: { OTEL_EXPORTER_OTLP_TIMEOUT: "300" },
  });
  expect([status, stderr]).toEqual([2, expect.stringContaining("0 of 3 records delivered")]);
});

test("a Retry-After that is longer than the timeout is waited for", async () => {
  const { url, requests } = await mockServer((count) =>
    count === 1 ? [503, "", { "retry-after": "1" }] : [200, "{}"],
  );
  const env = { ...AS_JSON, OTEL_EXPORTER_OTLP_TIMEOUT: "900" };
  const { status, stderr } = await realCli(["export", responses(3), "--endpoint", url], { env });
  expect([status, requests.length, stderr]).toEqual([0, 2, expect.stringContaining("asks for a pause")]);
});

test.each([
  ["UNAVAILABLE", 0, 3],
  ["INVALID_ARGUMENT", 2, 1],
])("gRPC's %s gives exit status %d after %d tries", async (code, status, tries) => {
  let calls = 0;
  const server = new grpc.Server();
  const asIs = (bytes) => bytes;
  const answer = (_call, done) => (++calls < 3 ? done({ code: grpc.status[code] }) : done(null, Buffer.alloc(0)));
  server.register(LOGS_METHOD, answer, asIs, asIs, "unary");
  const port = await promisify(server.bindAsync.bind(server))("127.0.0.1:0", grpc.ServerCredentials.createInsecure());
  onTestFinished(() => server.forceShutdown());
  const env = { OTEL_EXPORTER_OTLP_PROTOCOL: "grpc" };
  const result = await cli(["export", responses(3), "--endpoint", `http://127.0.0.1:${port}`], { env });
  expect([result.status, calls]).toEqual([status, tries]);
});

const valuesOf = (attributes) => Object.fromEntries(attributes.map(({ key, value }) => [key, Object.values(value)[0]]));
const recordsIn = ({ body }) => JSON.parse(body).resourceLogs[0].scopeLogs[0].logRecords;

test("OTEL_RESOURCE_ATTRIBUTES is read, and --attribute wins", async () => {
  const server = await mockServer();
  const env = { ...AS_JSON, OTEL_RESOURCE_ATTRIBUTES: "team=a%20b, site=paris" };
  await exportTo(server, [responses(1), "--attribute", "site=berlin"], { env });
  const [{ resource }] = JSON.parse(server.requests[0].body).resourceLogs;
  expect(valuesOf(resource.attributes)).toMatchObject({ team: "a b", site: "berlin" });
});

test("a back-fill goes in order of time, and no batch has over 100 days", async () => {
  const server = await mockServer();
  const days = Array.from({ length: 300 }, (_, day) =>
    assistant(`m${day}`, { input: 1 }, { second: -day * 86_400, sessionId: `s${day % 3}` }),
  );
  await exportTo(server, [scratch({ t: jsonl(days.toReversed()) })], { env: AS_JSON });
  const batches = server.requests.map((each) => recordsIn(each).map(({ timeUnixNano }) => timeUnixNano / 1e6));
  expect(batches.flat()).toEqual(days.map(({ timestamp }) => Date.parse(timestamp)).toReversed());
  expect(Math.max(...batches.map(({ length }) => length))).toBeLessThan(100);
});

test("an attribute of one request is exported with that request alone", async () => {
  const server = await mockServer();
  const folder = scratch({
    events: jsonl(logsRequest([requestAttributes(1, { "agent.name": "reviewer", team: "payments" })])),
    transcript: jsonl(assistant("late", { input: 5 }, { second: 60 })),
  });
  await exportTo(server, [folder, "--keep-attribute", "agent.name", "--keep-attribute", "team"], { env: AS_JSON });
  const sent = recordsIn(server.requests[0]).map(({ attributes }) => valuesOf(attributes));
  expect(sent.map((each) => [each["agent.name"], each.team])).toEqual([
    ["reviewer", "payments"],
    [undefined, "payments"],
  ]);
});
