import { copyFileSync, readdirSync, readFileSync, rmSync, statSync } from "node:fs";
import { dirname, join } from "node:path";
import Database from "libsql";
import { expect, test } from "vitest";
import { summedReport } from "../src/analysis/summed-report.js";
import { PriceTable } from "../src/claude/prices.js";
import { firstValue, openForReading, openForWriting } from "../src/store/open.js";
import { readStore } from "../src/store/read.js";
import { MIGRATIONS } from "../src/store/schema.js";
import { sumEvents } from "../src/store/sums.js";
import { Calendar } from "../src/util/calendar.js";
import { logsRequest, requestAttributes, T0 } from "./support/builders.js";
import { cli, codes, expectSpend, json, recording, scratch } from "./support/cli.js";
import { expectedOf, FIXTURES } from "./support/fixtures.js";
import { FREE_PORTS, post, receiver, receiverProcess } from "./support/receiver.js";
import { asFarAsSumsShow, expectCausesOfSums } from "./support/sums.js";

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

test("the store and its side files are for their owner alone", async () => {
  const { store } = await filledWith("2.1.312-gateway");
  const modes = readdirSync(dirname(store)).map((file) => statSync(join(dirname(store), file)).mode & 0o777);
  expect(modes).toEqual([0o600, 0o600, 0o600]);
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
  const { report } = summedReport(sumEvents(openForReading(running.store), 0, 0), new PriceTable(), {}, options);
  const itemised = await json([running.store, "--timezone", "UTC"]);
  expect([report.totals, ...report.sessions].map(asFarAsSumsShow)).toEqual(
    [itemised.totals, ...itemised.sessions].map(asFarAsSumsShow),
  );
  expect(report.findings).toEqual(itemised.findings);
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
  await post(running, batch(0, 5000));
  expect(readStore(running.store, { since: T0 + 100_000, until: T0 + 4_600_000 })).toHaveLength(4500);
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

test("a locked store gives 503, and the retry is committed", async () => {
  const running = await receiver({ grpcPort: null });
  const other = new Database(running.store);
  other.exec("BEGIN IMMEDIATE");
  expect((await post(running, batch(1))).status).toBe(503);
  other.exec("ROLLBACK");
  expect((await post(running, batch(1))).status).toBe(200);
  expect(firstValue(other, "SELECT count(*) FROM requests")).toBe(1);
});

test("a store that is deleted is made again, so that no acknowledged batch goes nowhere", async () => {
  const running = await receiver({ grpcPort: null });
  rmSync(dirname(running.store), { recursive: true });
  expect((await post(running, batch(1))).status).toBe(200);
  expect((await json([running.store])).totals.requests).toBe(1);
});

test("--retention deletes what is older", async () => {
  const first = await receiver({ grpcPort: null });
  const daysAgo = (days) =>
    requestAttributes(days, { "event.timestamp": new Date(Date.now() - days * 86_400_000).toISOString() });
  await post(first, logsRequest([daysAgo(91), daysAgo(89)]));
  await receiver({ store: first.store, retention: "90d", grpcPort: null });
  expect((await json([first.store])).totals.requests).toBe(1);
});

test("a newer release's store, and any other file, is refused untouched", async () => {
  const [newer, foreign] = [newPath(), newPath()];
  openForWriting(newer, [...MIGRATIONS, "CREATE TABLE later (x)"]).exec("PRAGMA wal_checkpoint(TRUNCATE)");
  new Database(foreign).exec("CREATE TABLE notes (x)");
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
  expect(() => openForWriting(path, [...MIGRATIONS, "DELETE FROM events; NOT SQL"])).toThrow(/SQLite/);
  expectSpend((await json([path])).totals, expectedOf("2.1.312-three-agents"));
  const db = openForWriting(path, [...MIGRATIONS, "ALTER TABLE events ADD COLUMN later TEXT"]);
  expect([firstValue(db, "PRAGMA user_version"), firstValue(db, "SELECT count(*) FROM requests")]).toEqual([
    MIGRATIONS.length + 1,
    40,
  ]);
});
