import { spawn } from "node:child_process";
import { once } from "node:events";
import { copyFileSync, readdirSync, readFileSync, renameSync, rmSync, statSync } from "node:fs";
import { dirname, join } from "node:path";
import { setTimeout } from "node:timers/promises";
import { expect, onTestFinished, test } from "vitest";
import { buildReport } from "../src/analysis/cost/report.js";
import { PriceTable } from "../src/claude/prices.js";
import { analyze } from "../src/index.js";
import { profilesOfSums } from "../src/ledger/from-sums.js";
import { SqliteFile } from "../src/store/file.js";
import { Gathering } from "../src/store/gathering.js";
import { StoredSessions } from "../src/store/read.js";
import { STORE } from "../src/store/schema.js";
import { connect, firstValue } from "../src/store/sqlite.js";
import { sumEvents } from "../src/store/sums.js";
import { Calendar } from "../src/util/calendar.js";
import { logsRequest, requestAttributes, T0 } from "./support/builders.js";
import { cli, codes, environment, expectSpend, IS_WINDOWS, json, realCli, recording, scratch } from "./support/cli.js";
import { expectedOf, FIXTURES, ROOT } from "./support/fixtures.js";
import { FREE_PORTS, post, receiver, receiverProcess, valueIn } from "./support/receiver.js";
import { withStep } from "./support/sqlite.js";
import { asFarAsSumsShow, expectCausesOfSums, TIERED_PRICES } from "./support/sums.js";

const batch = (first, count = 1) =>
  logsRequest(Array.from({ length: count }, (_, index) => requestAttributes(first + index)));
const newPath = () => join(scratch(), "events.db");

async function filledWith(...names) {
  const running = await receiver({ grpcPort: null });
  for (const name of names)
    for (const line of readFileSync(recording(name, "otlp", "logs.jsonl"), "utf8")
      .trim()
      .split("\n"))
      await post(running, line);
  return running;
}

function readStore(path, period) {
  const sessions = new StoredSessions(path, period);
  return sessions.eventsOf(sessions.all);
}

test("the store is one file between writes, for its owner alone", async () => {
  const { store } = await filledWith("2.1.312-gateway");
  const modes = readdirSync(dirname(store)).map((file) => statSync(join(dirname(store), file)).mode & 0o777);
  expect(modes).toEqual([IS_WINDOWS ? expect.any(Number) : 0o600]);
});

test("a store gives the same cost and context reports as the events in a file", async () => {
  const { store } = await filledWith("2.1.358-context-bloat");
  for (const command of ["analyze", "context"]) {
    expect((await json([command, store])).sessions).toEqual(
      (await json([command, recording("2.1.358-context-bloat", "otlp")])).sessions,
    );
  }
});

test("sums made in SQL give the figures of the events themselves", async () => {
  const running = await filledWith("2.1.312-three-agents", "2.1.358-clear-and-resume", "2.1.119-busy-agent-background");
  await post(
    running,
    logsRequest(
      [99_000, 101_000].map((input, index) =>
        requestAttributes(index, { model: "claude-haiku-5-5", input_tokens: input, cost_usd: undefined }),
      ),
    ),
  );
  const options = { calendar: new Calendar("UTC"), period: { since: null, until: null } };
  const prices = new PriceTable();
  const sums = new SqliteFile(running.store, STORE).read(0, (db) => sumEvents(db, 0, 0, prices.tiers));
  const report = buildReport(profilesOfSums(sums, prices, {}), options);
  const itemised = await json([running.store, "--timezone", "UTC"]);
  expect([report.totals, ...report.sessions].map(asFarAsSumsShow)).toEqual(
    [itemised.totals, ...itemised.sessions].map(asFarAsSumsShow),
  );
  // Sums cannot show an unused cache, and mending that leaves less to save on Haiku's long prompt.
  const alike = ({ findings }) => findings.filter(({ code }) => !["cache-not-used", "haiku-over-100k"].includes(code));
  expect(alike(report)).toEqual(alike(itemised));
  expect(codes(report.findings)).toContain("haiku-over-100k");
  expectCausesOfSums(report.totals, itemised.totals);
  expect(report.totals.cacheRebuilds).toBeNull();
});

test("past 20,000 events the receiver's report is summed in SQL: all of the cost, and the costliest sessions", async () => {
  const running = await receiver({ grpcPort: null, by: "day" });
  const send = (first, count) =>
    post(
      running,
      logsRequest(
        Array.from({ length: count }, (_, index) =>
          requestAttributes(first + index, { "session.id": `s${index % 25}` }),
        ),
      ),
    );
  for (let first = 0; first < 20_000; first += 5000) await send(first, 5000);
  expect(running.report()).toMatchObject({ sessions: { length: 25 }, by: "day", warnings: [] });
  await send(20_000, 1);
  const { totals, scope, sessions, warnings } = running.report();
  expect([totals.requests, scope.sessions, sessions.length]).toEqual([20_001, 25, 20]);
  expect(totals.costUsd).toBeCloseTo(200.01, 7);
  expect(sessions[0]).toMatchObject({ id: "s0", requests: 801 });
  expect(codes(warnings)).toEqual(["causes-from-sums", "groups-left-out"]);
});

test("a period is a range of the query, over any number of pages", async () => {
  const running = await receiver({ grpcPort: null });
  // A page has 10,000 rows.
  for (let first = 0; first < 25_000; first += 5000) await post(running, batch(first, 5000));
  const [since, until] = [T0 + 100_000, T0 + 20_600_000];
  const inside = readStore(running.store, { since, until }).filter(
    ({ name, time }) => name !== "batch" && time >= since,
  );
  expect(inside.map(({ sequence }) => sequence)).toEqual(Array.from({ length: 20_500 }, (_, place) => 100 + place));
});

test("a text keeps all but what SQLite cannot hold", async () => {
  const running = await receiver({ grpcPort: null });
  await post(running, logsRequest([requestAttributes(1, { query_source: "a\\u0000\\\ud800😀b" })]));
  expect(readStore(running.store, {}).at(-1).source).toBe("a\\u0000\\\ufffd😀b");
});

test("batches that arrive together share a write, and its failure", async () => {
  const writes = [];
  const gathering = new Gathering(async (items) => {
    if (writes.push(items) === 1) throw new Error("locked");
  });
  const together = await Promise.allSettled([gathering.add([1, 2]), gathering.add([3])]);
  expect(together.map(({ status }) => status)).toEqual(["rejected", "rejected"]);
  await gathering.add([4]);
  expect(writes).toEqual([[1, 2, 3], [4]]);
});

test("two receivers share one store, and what both get is stored once", async () => {
  const store = newPath();
  const both = await Promise.all([0, 1].map(() => receiverProcess(["--store", store])));
  const answers = await Promise.all(
    both.flatMap((running, which) =>
      Array.from({ length: 30 }, (_, index) => post(running, batch((which * 20 + index) * 10, 10))),
    ),
  );
  expect(new Set(answers.map((answer) => answer.status))).toEqual(new Set([200]));
  expect((await json([store])).totals.requests).toBe(500);
});

test("kill -9 in mid-stream loses nothing that was acknowledged", async () => {
  const store = newPath();
  const running = await receiverProcess(["--store", store]);
  const acknowledged = [];
  const send = async (lane) => {
    for (let first = lane * 100_000; first < lane * 100_000 + 5000; first += 20) {
      if ((await post(running, batch(first, 20)).catch(() => null))?.status !== 200) return;
      if (acknowledged.push(first) === 25) running.child.kill("SIGKILL");
    }
  };
  await Promise.all([0, 1, 2, 3].map(send));
  await running.done;
  const stored = new Set(readStore(store, { since: null, until: null }).map((event) => event.sequence));
  expect(acknowledged.length).toBeGreaterThanOrEqual(25);
  expect(acknowledged.filter((first) => !stored.has(first) || !stored.has(first + 19))).toEqual([]);
  expect(stored.size % 20).toBe(0);
});

test("while the store is locked the receiver answers, a batch gets 503, and its retry is committed", async () => {
  const running = await receiver({ grpcPort: null });
  const other = connect(running.store);
  other.exec("BEGIN IMMEDIATE");
  const waiting = post(running, batch(1));
  await setTimeout(50);
  const health = post(running, "", { path: "/health", method: "GET" });
  expect((await Promise.race([waiting, health])).status).toBe(200);
  expect((await waiting).status).toBe(503);
  const retry = post(running, batch(1));
  other.exec("ROLLBACK");
  expect((await retry).status).toBe(200);
  expect(firstValue(other, "SELECT count(*) FROM requests")).toBe(1);
});

test("a program that reads its own live store loses nothing", async () => {
  const running = await receiver({ grpcPort: null });
  await post(running, batch(0, 40));
  readFileSync(running.store);
  expect((await analyze([running.store], { env: environment() })).totals.requests).toBe(40);
  // Without our locks, another process would take itself for the last user, and delete the write-ahead log.
  await realCli([running.store]);
  await post(running, batch(40, 29));
  expect(JSON.parse((await realCli([running.store, "-f", "json"])).stdout).totals.requests).toBe(69);
});

test.each([
  ["moved", 0],
  ["replaced", 40],
])("a store that is %s keeps what was acknowledged, and so does the one at its path", async (_how, held) => {
  const problems = [];
  const running = await receiver({ grpcPort: null, onProblem: (message) => problems.push(message) });
  const moved = newPath();
  await post(running, batch(0, 3));
  renameSync(running.store, moved);
  if (held) copyFileSync(join(FIXTURES, "saved", "store-v1.db"), running.store);
  await post(running, batch(3, 2));
  expect([moved, running.store].map((path) => valueIn(path, "SELECT count(*) FROM requests"))).toEqual([3, held + 2]);
  expect(problems).toEqual([expect.stringContaining("moved, replaced or deleted")]);
});

// Windows does not let an open database be moved.
test.skipIf(IS_WINDOWS).each([
  ["moved", 0],
  ["replaced", 40],
])("a store that is %s while another program reads it loses nothing", async (_how, held) => {
  const running = await receiver({ grpcPort: null });
  await post(running, batch(0, 3));
  const script = `const db = new (require("libsql"))(process.argv[1]); db.exec("BEGIN; SELECT * FROM events"); console.log(); setTimeout(() => db, 30000)`;
  const reader = spawn(process.execPath, ["-e", script, running.store], { cwd: ROOT });
  onTestFinished(() => reader.kill());
  await once(reader.stdout, "data");
  expect((await post(running, batch(3, 20))).status).toBe(200);
  const moved = newPath();
  renameSync(running.store, moved);
  if (held) copyFileSync(join(FIXTURES, "saved", "store-v1.db"), running.store);
  await running.close();
  expect([moved, running.store].map((path) => valueIn(path, "SELECT count(*) FROM requests"))).toEqual([3, held + 20]);
});

test("a store that is deleted is made again, so that no acknowledged batch goes nowhere", async () => {
  const running = await receiver({ grpcPort: null });
  rmSync(dirname(running.store), { recursive: true });
  expect((await post(running, batch(1))).status).toBe(200);
  expect((await json([running.store])).totals.requests).toBe(1);
});

async function storeOfAges(...ages) {
  const running = await receiver({ grpcPort: null });
  const daysAgo = (days) =>
    requestAttributes(days, { "event.timestamp": new Date(Date.now() - days * 86_400_000).toISOString() });
  await post(running, logsRequest(ages.map(daysAgo)));
  return running.store;
}

test.each([
  ["90d", 90],
  ["6mo", 180],
  ["1y", 365],
  ["2 Weeks", 14],
])("--retention %s deletes what is older than %d days", async (retention, days) => {
  const store = await storeOfAges(days + 1, days - 1);
  await receiver({ store, retention, grpcPort: null });
  expect(readStore(store, { since: null, until: null })).toMatchObject([{ sequence: days - 1 }]);
});

test("the receiver prints its retention and what it deletes, and refuses 6M", async () => {
  const store = await storeOfAges(200, 190, 1);
  expect(await cli(["receive", ...FREE_PORTS, "--store", store, "--retention", "6M"])).toMatchObject({
    status: 2,
    stderr: expect.stringMatching(/ambiguous.*6mo.*6m /),
  });
  const { child, done } = await receiverProcess(["--store", store, "--retention", "6mo"]);
  child.kill();
  expect(await done).toMatchObject({
    stdout: expect.stringContaining("Retention: 6 months"),
    stderr: expect.stringContaining("Deleted 2 events"),
  });
});

test("sums made in SQL follow the tiers of the user's prices", async () => {
  const running = await receiver({ grpcPort: null });
  const request = (input, index) =>
    requestAttributes(index, { model: "house", input_tokens: input, output_tokens: 0, cost_usd: undefined });
  await post(running, logsRequest([40_000, 60_000].map(request)));
  const prices = new PriceTable(TIERED_PRICES);
  const sums = new SqliteFile(running.store, STORE).read(0, (db) => sumEvents(db, 0, 0, prices.tiers));
  const options = { calendar: new Calendar("UTC"), period: { since: null, until: null } };
  expect(buildReport(profilesOfSums(sums, prices, {}), options).totals.costUsd).toBeCloseTo(0.04 + 0.6, 9);
});

test("where libsql has no build, the error says so", async () => {
  const preload = `Object.defineProperty(process, "arch", { value: "mips" });`;
  const env = { NODE_OPTIONS: `--require ${join(scratch({ "preload.cjs": preload }), "preload.cjs")}` };
  const { status, stderr } = await realCli([await storeOfAges(1)], { env });
  expect([status, stderr]).toEqual([2, expect.stringMatching(/needs libsql.*mips/s)]);
  expect(stderr).not.toContain("bug");
});

test("a newer release's store, and any other file, is refused untouched", async () => {
  const [newer, foreign] = [newPath(), newPath()];
  new SqliteFile(newer, withStep(STORE, "CREATE TABLE store.later (x)")).create();
  connect(foreign).exec("CREATE TABLE notes (x)");
  const text = join(scratch({ notes: "my notes" }), "notes");
  for (const [path, cause] of [
    [newer, "newer release"],
    [foreign, "not a ccunseen store"],
    [text, "not a"],
  ]) {
    const before = readFileSync(path);
    for (const args of [[path], ["receive", ...FREE_PORTS, "--store", path]])
      expect(await cli(args)).toMatchObject({ status: 2, stderr: expect.stringContaining(cause) });
    expect(readFileSync(path)).toEqual(before);
  }
});

test("a store of version 1 opens whole, also through a later step; a step that fails changes nothing", async () => {
  const path = newPath();
  copyFileSync(join(FIXTURES, "saved", "store-v1.db"), path);
  expect(() => new SqliteFile(path, withStep(STORE, "DELETE FROM events; NOT SQL")).create()).toThrow(/syntax/);
  expectSpend((await json([path])).totals, expectedOf("2.1.312-three-agents"));
  const later = new SqliteFile(path, withStep(STORE, "ALTER TABLE events ADD COLUMN later TEXT"));
  const queries = ["PRAGMA store.user_version", "SELECT count(*) FROM requests"];
  expect(later.read(0, (db) => queries.map((sql) => firstValue(db, sql)))).toEqual([STORE.migrations.length + 1, 40]);
});

test("a new store has all that one of version 1 is brought to, in its file", () => {
  const [made, saved] = [newPath(), newPath()];
  new SqliteFile(made, STORE).create();
  copyFileSync(join(FIXTURES, "saved", "store-v1.db"), saved);
  const schemaOf = (path) =>
    new SqliteFile(path, STORE).read(0, (db) => firstValue(db, "SELECT group_concat(sql) FROM store.sqlite_master"));
  expect(schemaOf(made)).toContain("CREATE VIEW requests");
  expect(schemaOf(made)).toBe(schemaOf(saved));
});
