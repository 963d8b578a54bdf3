// Threads and the cache work on each family apart. These tests hold that against one ledger of all inputs.
import { appendFileSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { expect, test } from "vitest";
import { contextReportOf } from "../src/analysis/context/report.js";
import { analyzeSelection } from "../src/api/analyze.js";
import { readProfiles } from "../src/api/profiles.js";
import { allGroups } from "../src/ledger/ties/groups.js";
import { tiesOf } from "../src/ledger/ties/ties.js";
import { GROUP_KEYS } from "../src/report/group-keys.js";
import { assistant, jsonl, logsRequest, requestAttributes } from "./support/builders.js";
import { cli, environment, expectSpend, json, recording, scratch } from "./support/cli.js";
import { expectedOf, FIXTURES, recordedFiles, recordingsWith, writeFiles } from "./support/fixtures.js";
import { inputsIn, oneLedger } from "./support/one-ledger.js";
import { post, receiver } from "./support/receiver.js";
import { TIERED_PRICES } from "./support/sums.js";

const filesOf = new Map(
  recordingsWith().map((name) => [name, recordedFiles(name).filter(([path]) => path !== "expected.json")]),
);

/** All that the commands work out from profiles of this depth. */
async function answersOf(selection, { depth, ...options }) {
  const { report, sources, charts } = analyzeSelection(selection, options);
  if (depth === "summary") return report;
  if (depth === "requests") return { ...report, csv: sources() };
  const context = contextReportOf(selection.profiles, selection, {
    shortAs: "all",
    of: (session) => ({ ...session.report, title: null }),
  });
  return { ...report, charts: await charts(), context };
}

const withDepth = ({ depth = "summary", ...options }) => ({
  ...options,
  depth: depth === "summary" && options.by ? "requests" : depth,
});

async function reportOf(paths, given) {
  const options = withDepth({ env: environment(), cache: false, ...given });
  return answersOf(await readProfiles(paths, options.depth, options), options);
}

async function ofOneLedger(paths, given) {
  const options = withDepth(given);
  return answersOf(await oneLedger(paths, options.depth, options), options);
}

/** Some of the files of some recordings, a few of them twice. */
const someFiles = fc
  .uniqueArray(fc.constantFrom(...filesOf.keys()), { minLength: 1, maxLength: 4 })
  .map((names) => names.flatMap((name) => filesOf.get(name).map(([path, bytes]) => [join(name, path), bytes])))
  .chain((all) =>
    fc.tuple(fc.subarray(all, { minLength: Math.ceil(all.length / 2) }), fc.subarray(all, { maxLength: 1 })),
  )
  .map(([files, again]) => [...files, ...again.map(([path, bytes]) => [join("copy", path), bytes])]);
const someTime = fc
  .integer({ min: 0, max: 900 })
  .map((seconds) => new Date(Date.parse("2026-12-25T09:00Z") + seconds * 1000).toISOString());
const someOptions = fc.record(
  {
    depth: fc.constantFrom("requests", "items", "items"),
    redact: fc.boolean(),
    since: someTime,
    by: fc.constantFrom(...GROUP_KEYS),
    timezone: fc.constantFrom("UTC", "Pacific/Honolulu", "Pacific/Marquesas", "Asia/Kathmandu"),
    prices: fc.constant(join(scratch({ "p.json": JSON.stringify(TIERED_PRICES) }), "p.json")),
  },
  { requiredKeys: [] },
);
const someThreads = fc.integer({ min: 1, max: 3 });
const jobSizes = fc.constantFrom(1e4, 1e5, 1e6, undefined);

test("property: threads and jobs of any size give the report of one ledger", async () => {
  await fc.assert(
    fc.asyncProperty(someFiles, someOptions, jobSizes, someThreads, async (files, options, jobBytes, threads) => {
      const paths = [writeFiles(scratch(), files)];
      expect(await reportOf(paths, { ...options, jobBytes, threads })).toEqual(await ofOneLedger(paths, options));
    }),
    { numRuns: 40 },
  );
});

test("property: so does the cache, with any threads, while questions change and files grow, shrink and go", async () => {
  const changes = {
    none: () => {},
    grow: (path) => path.includes("projects") && appendFileSync(path, jsonl(assistant("more", { input: 7 }))),
    shrink: (path) =>
      writeFileSync(path, `${readFileSync(path, "latin1").split("\n").slice(0, 20).join("\n")}\n`, "latin1"),
    go: (path) => rmSync(path),
  };
  const step = fc.tuple(fc.constantFrom(...Object.keys(changes)), fc.option(someOptions, { freq: 2 }), someThreads);
  await fc.assert(
    fc.asyncProperty(
      someFiles,
      jobSizes,
      fc.array(step, { minLength: 3, maxLength: 5 }),
      fc.nat(),
      async (files, jobBytes, steps, first) => {
        fc.pre(files.length > steps.length);
        const [folder, env] = [writeFiles(scratch(), files), environment()];
        let options = {};
        for (const [place, [change, changed, threads]] of steps.entries()) {
          changes[change](join(folder, files[(first + place) % files.length][0]));
          options = changed ?? options;
          expect(await reportOf([folder], { ...options, jobBytes, threads, env, cache: true })).toEqual(
            await ofOneLedger([folder], options),
          );
        }
      },
    ),
    { numRuns: 30 },
  );
});

test.each(GROUP_KEYS)(
  "--by %s is the same from the cache after a change of time zone, prices and period",
  async (by) => {
    const paths = ["2.1.358-clear-and-resume", "2.1.312-three-agents"].map((name) => recording(name));
    const prices = join(scratch({ "p.json": JSON.stringify(TIERED_PRICES) }), "p.json");
    const env = environment();
    for (const options of [{}, { timezone: "Pacific/Honolulu" }, { prices }, { since: "2026-12-25T09:02:00Z" }, {}])
      expect(await reportOf(paths, { ...options, by, env, cache: true, jobBytes: 1e5 })).toEqual(
        await ofOneLedger(paths, { ...options, by }),
      );
  },
);

test("property: a log of many launches is the same in parts as whole, also where launches overlap or repeat", async () => {
  const logs = recordingsWith("claude-debug").map((name) =>
    readFileSync(recording(name, "claude-debug.log"), "latin1"),
  );
  const later = (log, minutes) =>
    log.replace(/^\d{4}-[\dT:.-]+Z/gm, (time) => new Date(Date.parse(time) + minutes * 60_000).toISOString());
  const launch = fc.tuple(fc.nat(logs.length - 1), fc.constantFrom(0, 1, 600, 600));
  await fc.assert(
    fc.asyncProperty(
      fc.array(launch, { minLength: 2, maxLength: 6 }),
      fc.constantFrom(2e4, 2e5),
      async (launches, jobBytes) => {
        const text = launches.map(([place, minutes], index) => later(logs[place], minutes * index)).join("");
        const paths = [scratch({ "claude-debug.log": Buffer.from(text, "latin1") })];
        expect(await reportOf(paths, { jobBytes })).toEqual(await ofOneLedger(paths, {}));
      },
    ),
    { numRuns: 30 },
  );
});

test("a log in parts has the recordings' dollars", async () => {
  const names = ["2.1.312-three-agents", "2.1.358-busy-agent", "2.1.358-context-bloat"];
  const log = Buffer.concat(names.map((name) => readFileSync(recording(name, "claude-debug.log"))));
  const { totals } = await reportOf([scratch({ "claude-debug.log": log })], { jobBytes: 2e4, threads: 2 });
  expect(totals.costUsd).toBeCloseTo(
    names.reduce((usd, name) => usd + expectedOf(name).costUsd, 0),
    3,
  );
});

test("a store that is read in slices counts each event once, and joins it with its transcript", async () => {
  const name = "2.1.358-three-agents";
  const running = await receiver({ grpcPort: null });
  for (const line of readFileSync(recording(name, "otlp", "logs.jsonl"), "utf8")
    .trim()
    .split("\n"))
    await post(running, line);
  // 12,000 events of one cent, in 24 sessions.
  for (let session = 0; session < 24; session++) {
    const events = Array.from({ length: 500 }, (_, index) =>
      requestAttributes(session * 500 + index, { "session.id": `s${session}` }),
    );
    await post(running, logsRequest(events));
  }
  const { totals, sessions, scope } = await json([running.store, recording(name, "projects")]);
  expect([totals.requests, sessions.length, scope.inputs.store]).toEqual([expectedOf(name).requests + 12_000, 25, 1]);
  expect(totals.costUsd).toBeCloseTo(expectedOf(name).costUsd + 120, 7);
  expectSpend(
    sessions.find(({ id }) => !id.startsWith("s")),
    expectedOf(name),
  );
});

test("events that share a request id are read apart, unless a transcript has that id", async () => {
  const eventsOf = (session) => [requestAttributes(1, { "session.id": session, request_id: "req_a" })];
  const files = Object.fromEntries(["s1", "s2"].map((id) => [`${id}.json`, JSON.stringify(logsRequest(eventsOf(id)))]));
  const groupsIn = async (folder) => {
    const { inputs } = await inputsIn([folder]);
    return allGroups(inputs.map((input) => ({ ties: tiesOf(input) }))).length;
  };
  const withTranscript = scratch({ ...files, "t.jsonl": jsonl(assistant("a", { input: 4000, output: 200 })) });
  expect([await groupsIn(scratch(files)), await groupsIn(withTranscript)]).toEqual([2, 1]);
  // The reply is one of the two events.
  expect((await reportOf([withTranscript], { jobBytes: 100 })).totals.requests).toBe(2);
});

test.each([[FIXTURES], [recording("2.1.358-context-bloat")]])(
  "a screen of context shows what the whole report holds: %#",
  async (path) => {
    const [{ stdout }, { sessions }] = await Promise.all([cli(["context", path]), json(["context", path])]);
    const items = sessions
      .flatMap((session) => session.items)
      .filter(({ kind }) => sessions.length === 1 || kind !== "startup");
    const [, rows, more] = /^Costliest items.*\n((?:.+\n)+?)([\d,]+) more with --all/m.exec(stdout);
    expect(rows.trim().split("\n").length + Number(more.replaceAll(",", ""))).toBe(items.length);
    expect(rows.split("\n")[0]).toContain(`$${Math.max(...items.map(({ costUsd }) => costUsd)).toFixed(3)}`);
  },
);
