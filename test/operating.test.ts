import { once } from "node:events";
import { connect } from "node:net";
import { join } from "node:path";
import grpc from "@grpc/grpc-js";
import Database from "libsql";
import { expect, onTestFinished, test, vi } from "vitest";
import { ReceiverLog } from "../src/cli/output/receiver-log.js";
import { startReceiver } from "../src/otlp/receiver.js";
import { jsonl, logsRequest, requestAttributes } from "./support/builders.js";
import { cli, IS_WINDOWS, json, recording, scratch } from "./support/cli.js";
import { callGrpc, post, receiver, receiverProcess, valueIn } from "./support/receiver.js";

const batch = (...sequences) => logsRequest(sequences.map((sequence) => requestAttributes(sequence)));
const get = (running, path) => post(running, "", { path, method: "GET" });
const refusedIn = ({ refused }) => Object.fromEntries(Object.entries(refused).filter(([, count]) => count > 0));

test("/health counts batches, events and refusals, and needs no token", async () => {
  const problems = [];
  const running = await receiver({ token: "secret", onProblem: (message) => problems.push(message) });
  const headers = { authorization: "Bearer secret" };
  const malformed = logsRequest([requestAttributes(3, { input_tokens: "many", cost_usd: "much" })]);
  for (const body of [batch(1, 2), batch(1, 2), malformed, "{"]) await post(running, body, { headers });
  await post(running, batch(4));
  await callGrpc(running, Buffer.alloc(0));
  await post(running, batch(4), { headers, path: "/logs" });
  const health = JSON.parse((await get(running, "/health")).text);
  expect(health).toMatchObject({ status: "ok", batchesAccepted: 3, eventsStored: 2, recordsRejected: 1 });
  expect(refusedIn(health)).toEqual({ invalid: 1, unauthenticated: 2, "not-found": 1 });
  expect([running.health(), problems.length]).toEqual([health, 5]);
});

test("what Node and the gRPC library refuse by themselves is counted too, once", async () => {
  const limits = { timeoutMs: 1000, requestBytes: 1000 };
  const running = await startReceiver({ host: "127.0.0.1", httpPort: 0, grpcPort: 0, limits, store: () => {} });
  onTestFinished(() => running.close());
  const head = "POST /v1/logs HTTP/1.1\r\nHost: localhost\r\nContent-Type: application/json\r\nContent-Length: ";
  const sent = ["\x16\x03\x01 a TLS greeting", "POST /v1/lo", `${head}9\r\n\r\n{`, `${head}5000\r\n\r\n{`, ""];
  await Promise.all(
    sent.map((text) => {
      const socket = connect(running.httpPort, "127.0.0.1").resume();
      socket.write(text);
      return once(socket, "close");
    }),
  );
  expect(await callGrpc(running, Buffer.alloc(200_000))).toBe(grpc.status.RESOURCE_EXHAUSTED);
  await vi.waitFor(() => expect(refusedIn(running.health())).toEqual({ invalid: 1, timeout: 2, "too-large": 2 }));
});

test.each([
  ["is locked", "BEGIN IMMEDIATE", "ROLLBACK"],
  ["rejects rows", "CREATE TRIGGER no BEFORE INSERT ON events BEGIN SELECT RAISE(FAIL, 'no'); END", "DROP TRIGGER no"],
])("/ready fails while the store %s, and recovers without a batch", async (_, fault, repair) => {
  const running = await receiver({ grpcPort: null });
  const statuses = async () => [(await get(running, "/health")).status, (await get(running, "/ready")).status];
  const other = new Database(running.store);
  other.exec(fault);
  expect(await statuses()).toEqual([200, 503]);
  expect((await post(running, batch(1))).status).toBe(503);
  expect(await statuses()).toEqual([200, 503]);
  other.exec(repair);
  expect(await statuses()).toEqual([200, 200]);
  expect(refusedIn(running.health())).toEqual({ "store-failed": 1 });
  expect(valueIn(running.store, "SELECT count(*) FROM events")).toBe(0);
});

test("the log has a refusal at once, and its repeats once a minute, each with the time", () => {
  vi.useFakeTimers({ now: Date.parse("2026-12-01T10:00:00Z") });
  onTestFinished(() => void vi.useRealTimers());
  const lines = [];
  const log = new ReceiverLog((line) => lines.push(line));
  for (const reason of ["busy", "busy", "busy", "invalid"]) log.refusal(reason, "No.");
  vi.advanceTimersByTime(70_000);
  log.refusal("busy", "No.");
  log.close();
  expect(lines).toEqual([
    "2026-12-01T10:00:00Z warning: refused 1 request (busy, 1 in all): No.",
    "2026-12-01T10:00:00Z warning: refused 1 request (invalid, 1 in all): No.",
    "2026-12-01T10:01:00Z warning: refused 2 requests (busy, 3 in all): No.",
    "2026-12-01T10:01:10Z warning: refused 1 request (busy, 4 in all): No.",
  ]);
});

test.skipIf(IS_WINDOWS)("the receiver goes on after SIGHUP, and logs the last refusals when it stops", async () => {
  const running = await receiverProcess([]);
  running.child.kill("SIGHUP");
  await vi.waitFor(() => expect(running.output.stderr).toContain("SIGHUP"), { timeout: 10_000 });
  for (const body of [batch(1), "{", "{"]) await post(running, body);
  running.child.kill("SIGTERM");
  const { status, stdout, stderr } = await running.done;
  expect([status, stdout]).toEqual([0, expect.stringContaining("$0.010 spent")]);
  expect(stderr).toMatch(/^(?:\d{4}-\d\d-\d\dT\d\d:\d\d:\d\dZ .*\n){3}$/);
  expect(stderr).toContain("(invalid, 2 in all)");
});

test("a store that VACUUM INTO copied takes batches while it is read", async () => {
  const first = await receiver({ grpcPort: null });
  await post(first, batch(1));
  const store = join(scratch(), "copy.db");
  new Database(first.store).prepare("VACUUM INTO ?").run([store]);
  const running = await receiver({ grpcPort: null, store });
  const reader = new Database(store);
  reader.exec("BEGIN; SELECT count(*) FROM events");
  expect((await post(running, batch(2))).status).toBe(200);
  reader.exec("ROLLBACK");
  expect(valueIn(store, "SELECT count(*) FROM requests")).toBe(2);
});

test("costly sessions show the attributes that were kept, and only those", async () => {
  const events = ["a", "b"].map((name, index) =>
    requestAttributes(index, { "session.id": name, "user.email": `${name}@example.com`, cost_usd: index + 1 }),
  );
  const file = scratch({ events: jsonl(logsRequest(events, { team: "payments" })) });
  const keep = ["--keep-attribute", "user.email", "--keep-attribute", "team"];
  expect((await json([file, ...keep])).sessions.map(({ attributes }) => attributes)).toEqual([
    { "user.email": "b@example.com", team: "payments" },
    { "user.email": "a@example.com", team: "payments" },
  ]);
  expect((await cli([file, ...keep])).stdout).toMatch(/^b +b@example.com +payments .*\$2\.00/m);
  expect((await cli([file, ...keep, "--session", "a"])).stdout).toContain("user.email=a@example.com");
  for (const args of [[], [...keep, "--redact"]])
    expect(JSON.stringify(await json([file, ...args]))).not.toMatch(/example\.com|payments/);
});

test.each([
  ["http/protobuf", "httpPort"],
  ["grpc", "grpcPort"],
])("an export over %s without the token is told where to give it", async (OTEL_EXPORTER_OTLP_PROTOCOL, port) => {
  const running = await receiver({ token: "secret" });
  const args = ["export", recording("2.1.358-headless"), "--endpoint", `http://127.0.0.1:${running[port]}`];
  expect(await cli(args, { env: { OTEL_EXPORTER_OTLP_PROTOCOL } })).toMatchObject({
    status: 2,
    stderr: expect.stringContaining('OTEL_EXPORTER_OTLP_HEADERS="Authorization=Bearer TOKEN"'),
  });
});
