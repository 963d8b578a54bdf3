import { once } from "node:events";
import { readdirSync, readFileSync } from "node:fs";
import { connect, createServer } from "node:net";
import { dirname, join } from "node:path";
import { gzipSync } from "node:zlib";
import grpc from "@grpc/grpc-js";
import { OTLPLogExporter as GrpcExporter } from "@opentelemetry/exporter-logs-otlp-grpc";
import { OTLPLogExporter as JsonExporter } from "@opentelemetry/exporter-logs-otlp-http";
import { OTLPLogExporter as ProtobufExporter } from "@opentelemetry/exporter-logs-otlp-proto";
import { LoggerProvider, SimpleLogRecordProcessor } from "@opentelemetry/sdk-logs";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { startReceiver } from "../src/otlp/receiver.js";
import { logsRequest, requestAttributes, SESSION } from "./support/builders.js";
import { cli, expectSpend, IS_WINDOWS, json, recording, scratch, start } from "./support/cli.js";
import { expectedOf } from "./support/fixtures.js";
import { callGrpc, FREE_PORTS, LOGS_METHOD, post, receiver, receiverProcess } from "./support/receiver.js";

const PROTOBUF = { "content-type": "application/x-protobuf" };
const MIB = 1024 * 1024;
const batch = (sequence = 1) => logsRequest([requestAttributes(sequence)]);
const bodiesOf = (name) =>
  readdirSync(recording(name, "otlp")).map((file) => [
    file.includes("metrics") ? "metrics" : "logs",
    readFileSync(recording(name, "otlp", file)),
  ]);

/** A receiver with small limits, and whatever store the test needs. */
async function bare(limits, store = () => {}) {
  const running = await startReceiver({ host: "127.0.0.1", httpPort: 0, grpcPort: 0, limits, store });
  onTestFinished(() => running.close());
  return running;
}

async function halfSent({ httpPort }, body = JSON.stringify(batch())) {
  const socket = connect(httpPort, "127.0.0.1").on("error", () => {});
  onTestFinished(() => socket.destroy());
  socket.write(
    `POST /v1/logs HTTP/1.1\r\nHost: localhost\r\nContent-Type: application/json\r\nExpect: 100-continue\r\nContent-Length: ${body.length}\r\n\r\n`,
  );
  await once(socket, "data");
  return { socket, finish: () => socket.write(body), answer: once(socket, "data").then(String) };
}

describe.each(["none", "gzip"])("the official exporters, with compression %s", (compression) => {
  test.each([
    ["http/json", ({ url }) => new JsonExporter({ url: `${url}/v1/logs`, compression })],
    ["http/protobuf", ({ url }) => new ProtobufExporter({ url: `${url}/v1/logs`, compression })],
    ["grpc", ({ grpcPort }) => new GrpcExporter({ url: `http://127.0.0.1:${grpcPort}`, compression })],
  ])("%s", async (_protocol, exporterFor) => {
    const running = await receiver();
    const provider = new LoggerProvider({
      processors: [new SimpleLogRecordProcessor({ exporter: exporterFor(running) })],
    });
    for (const sequence of [1, 2, 3])
      provider.getLogger("test").emit({ body: "claude_code.api_request", attributes: requestAttributes(sequence) });
    await vi.waitFor(() => expect(running.eventsStored()).toBe(3), { timeout: 10_000 });
    await provider.shutdown();
    expectSpend(running.report().totals, {
      requests: 3,
      costUsd: 0.03,
      tokens: { input: 12_000, output: 600, cacheRead: 0, cacheWrite: 0 },
    });
  });
});

test.each([
  [
    "2.1.358-wire-protobuf",
    (running, signal, body) => post(running, body, { path: `/v1/${signal}`, headers: PROTOBUF }),
  ],
  [
    "2.1.358-wire-gzip",
    (running, signal, body) =>
      post(running, [body.subarray(0, 9), body.subarray(9)], {
        path: `/v1/${signal}`,
        headers: { ...PROTOBUF, "content-encoding": "gzip" },
      }),
  ],
  [
    "2.1.358-wire-grpc",
    (running, signal, body) =>
      callGrpc(running, body.subarray(5), {
        method: signal === "logs" ? LOGS_METHOD : "/opentelemetry.proto.collector.metrics.v1.MetricsService/Export",
      }),
  ],
])("%s, replayed twice, is stored once and read while the receiver runs", async (name, send) => {
  const running = await receiver();
  for (const [signal, body] of [...bodiesOf(name), ...bodiesOf(name)]) {
    const answer = await send(running, signal, body);
    expect(answer).toEqual(name.endsWith("grpc") ? grpc.status.OK : expect.objectContaining({ status: 200, text: "" }));
  }
  expectSpend((await json([running.store])).totals, expectedOf(name));
});

test("a success is {}, a partly bad batch a partial success, and the health route answers", async () => {
  const running = await receiver();
  expect(
    await post(running, batch(), { headers: { "content-type": "application/json; charset=utf-8" } }),
  ).toMatchObject({ status: 200, text: "{}" });
  const partly = await post(
    running,
    logsRequest([requestAttributes(2), requestAttributes(3, { input_tokens: -1, cost_usd: "much" })]),
  );
  expect([partly.status, JSON.parse(partly.text).partialSuccess.rejectedLogRecords]).toEqual([200, "1"]);
  expect((await post(running, { resourceSpans: [] }, { path: "/v1/traces" })).status).toBe(200);
  expect((await post(running, "", { path: "/health", method: "GET" })).status).toBe(200);
  expect(running.eventsStored()).toBe(2);
});

const nested = (depth) => {
  const field = (tag, bytes) =>
    Buffer.concat([Buffer.from([tag, (bytes.length & 127) | 128, bytes.length >> 7]), bytes]);
  let value = Buffer.alloc(0);
  for (let level = 0; level < depth; level++) value = field(0x2a, field(0x0a, value));
  return field(0x0a, field(0x12, field(0x12, field(0x2a, value))));
};

test.each([
  ["an Origin header", 403, batch(), { headers: { origin: "https://example.com" } }],
  ["a foreign Host", 403, batch(), { headers: { host: "example.com:4318" } }],
  ["an unknown path", 404, batch(), { path: "/v2/logs" }],
  ["GET", 405, "", { method: "GET" }],
  ["a form's content type", 415, batch(), { headers: { "content-type": "text/plain" } }],
  ["an unknown encoding", 415, batch(), { headers: { "content-encoding": "br" } }],
  ["broken JSON", 400, '{"resourceLogs":[', {}],
  ["JSON of another shape", 400, '{"resourceLogs":7}', {}],
  ["broken gzip", 400, "not gzip", { headers: { "content-encoding": "gzip" } }],
  ["broken protobuf", 400, Buffer.from([0x0a, 0x7f, 1]), { headers: PROTOBUF }],
  ["a million brackets", 400, `{"resourceLogs":${"[".repeat(1e6)}${"]".repeat(1e6)}}`, {}],
  ["deeply nested protobuf", 400, nested(1000), { headers: PROTOBUF }],
  ["a body over 16 MiB", 413, Buffer.alloc(16 * MIB + 1), {}],
  ["a chunked body over 16 MiB", 413, [Buffer.alloc(9 * MIB), Buffer.alloc(9 * MIB)], {}],
  ["a gzip bomb", 413, gzipSync(Buffer.alloc(17 * MIB)), { headers: { "content-encoding": "gzip" } }],
])(
  "%s gets %d in the request's encoding, and does not spoil the next request",
  async (_name, status, body, options) => {
    const running = await receiver({ grpcPort: null });
    const answer = await post(running, body, options);
    expect(answer.status).toBe(status);
    if (options.headers === PROTOBUF)
      expect([answer.headers["content-type"], answer.bytes[0]]).toEqual([PROTOBUF["content-type"], 0x12]);
    else expect(JSON.parse(answer.text).message).toBeTypeOf("string");
    expect((await post(running, batch())).status).toBe(200);
    expect(running.eventsStored()).toBe(1);
  },
);

test("gRPC has the same guards, and gives each call's place back", async () => {
  const running = await bare({ inFlight: 2 });
  const none = Buffer.alloc(0);
  expect(await callGrpc(running, Buffer.from([0x0a, 0x7f, 1]))).toBe(grpc.status.INVALID_ARGUMENT);
  expect(await callGrpc(running, none, { metadata: { origin: "https://example.com" } })).toBe(
    grpc.status.PERMISSION_DENIED,
  );
  expect(await callGrpc(running, none, { options: { "grpc.default_authority": "example.com" } })).toBe(
    grpc.status.PERMISSION_DENIED,
  );
  expect(
    await callGrpc(running, Buffer.alloc(17 * MIB), { options: { "grpc.default_compression_algorithm": 2 } }),
  ).toBe(grpc.status.RESOURCE_EXHAUSTED);
  for (let call = 0; call < 4; call++) expect(await callGrpc(running, none)).toBe(grpc.status.OK);
});

test("a token is required of both transports, and of any host but loopback", async () => {
  const running = await receiver({ token: "s3cret" });
  for (const [authorization, status, code] of [
    ["", 401, 16],
    ["Bearer s3cre", 401, 16],
    ["Bearer s3cret", 200, 0],
  ]) {
    expect((await post(running, batch(), { headers: { authorization } })).status).toBe(status);
    expect(await callGrpc(running, Buffer.alloc(0), { metadata: { authorization } })).toBe(code);
  }
  expect(await cli(["receive", "--host", "0.0.0.0", ...FREE_PORTS])).toMatchObject({
    status: 2,
    stderr: expect.stringContaining("--token"),
  });
});

test("a failing store gives 503 and UNAVAILABLE, so that the client retries", async () => {
  const running = await bare({}, () => {
    throw new Error("database or disk is full");
  });
  expect(await post(running, batch())).toMatchObject({ status: 503, headers: { "retry-after": "1" } });
  expect(await callGrpc(running, Buffer.alloc(0))).toBe(grpc.status.UNAVAILABLE);
});

test("a request that stalls fills a place until it times out", async () => {
  const running = await bare({ inFlight: 1, timeoutMs: 1500 });
  const { answer } = await halfSent(running);
  expect((await post(running, batch())).status).toBe(503);
  expect(await answer).toContain("408");
  await vi.waitFor(async () => expect((await post(running, batch())).status).toBe(200));
});

test.each(["--http-port", "--grpc-port"])("a busy %s is a clear error", async (flag) => {
  const holder = createServer().listen(0, "127.0.0.1");
  await once(holder, "listening");
  onTestFinished(() => holder.close());
  const { status, stderr } = await cli(["receive", ...FREE_PORTS, flag, `${holder.address().port}`]);
  expect(status).toBe(2);
  expect(stderr).toMatch(new RegExp(`already in use.*${flag}`));
});

test("nothing personal reaches the store but an attribute that was opted in", async () => {
  const running = await receiver({ keepAttributes: ["team"] });
  const personal = {
    "user.email": "SECRET@example.com",
    "user.id": "SECRET",
    "user.account_uuid": "SECRET",
    "organization.id": "SECRET",
    prompt: "SECRET",
    tool_input: "SECRET",
    error: "SECRET",
  };
  const names = [
    "api_request",
    "api_error",
    "tool_result",
    "compaction",
    "subagent_completed",
    "user_prompt",
    "api_request_body",
  ];
  const model = "arn:aws:bedrock:us-east-1:123456789012:application-inference-profile/x";
  await post(
    running,
    logsRequest(
      names.map((name, index) => requestAttributes(index, { "event.name": name, model, ...personal })),
      { team: "payments", "host.name": "SECRET" },
    ),
  );
  expect(running.eventsStored()).toBe(5);
  const bytes = readdirSync(dirname(running.store))
    .map((file) => readFileSync(join(dirname(running.store), file), "latin1"))
    .join("");
  expect(bytes).toContain(SESSION);
  expect(bytes).not.toMatch(/SECRET|123456789012/);
  expect((await json([running.store, "--by", "team"])).groups).toMatchObject([{ key: "payments", costUsd: 0.01 }]);
});

// On Windows, `kill` ends a process at once, whatever the signal.
test.skipIf(IS_WINDOWS).each(["SIGINT", "SIGTERM"])(
  "on %s it finishes what is in flight and prints the report; analyze then finds the default store",
  async (signal) => {
    const env = { HOME: scratch() };
    const running = await receiverProcess([], { env });
    const inFlight = await halfSent(running);
    running.child.kill(signal);
    await vi.waitFor(() => expect(post(running, batch())).rejects.toThrow(), { timeout: 3000 });
    inFlight.finish();
    expect(await inFlight.answer).toContain("200 OK");
    const { status, stdout } = await running.done;
    expect(status).toBe(0);
    for (const part of [
      `export OTEL_EXPORTER_OTLP_ENDPOINT=http://127.0.0.1:${running.httpPort}`,
      '$env:OTEL_LOGS_EXPORTER = "otlp"',
      '"CLAUDE_CODE_ENABLE_TELEMETRY": "1"',
      "$0.010 spent",
    ])
      expect(stdout).toContain(part);
    expect((await json([], { env: { ...env, CLAUDE_CONFIG_DIR: undefined } })).totals.requests).toBe(1);
  },
);

test("a terminal gets a live table, and the token is not printed", async () => {
  const { host, done } = start(["receive", ...FREE_PORTS], { tty: true, env: { CCUNSEEN_TOKEN: "s3cret" } });
  const httpPort = await vi.waitFor(() => Number(/127\.0\.0\.1:(\d+)/.exec(host.stdout.text)[1]), { timeout: 10_000 });
  await post({ httpPort }, batch(), { headers: { authorization: "Bearer s3cret" } });
  await vi.waitFor(() => expect(host.stdout.text).toMatch(/Last request[\s\S]*11111111[\s\S]*repl_main_thread/), {
    timeout: 10_000,
  });
  host.emit("SIGINT");
  expect(await done).toMatchObject({ status: 0, stdout: expect.not.stringContaining("s3cret") });
});
