import { createHash } from "node:crypto";
import {
  appendFileSync,
  cpSync,
  existsSync,
  readFileSync,
  rmSync,
  statSync,
  symlinkSync,
  utimesSync,
  writeFileSync,
} from "node:fs";
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import { expect, test } from "vitest";
import { readProfiles } from "../src/api/profiles.js";
import { PriceTable } from "../src/claude/prices.js";
import { ApiResponse } from "../src/facts/transcript.js";
import { Cache, cacheFolderFor } from "../src/load/cache.js";
import { READER_VERSION } from "../src/sources/cache-version.js";
import { factsOf } from "../src/sources/file-facts.js";
import { pack } from "../src/sources/packed.js";
import { assistant, costState, jsonl, OTHER_SESSION, SESSION, T0 } from "./support/builders.js";
import { Chat, words } from "./support/chat.js";
import { cli, codes, environment, expectSpend, json, realCli, recording, scratch } from "./support/cli.js";
import { expectedOf, FIXTURES, filesIn, ROOT, recordedFiles, recordingsWith } from "./support/fixtures.js";

const text = [
  { type: "text", text: "SECRET" },
  { type: "tool_use", id: "t", name: "Bash", input: { command: "echo SECRET" } },
];

function setUp() {
  const folder = scratch({
    "a.jsonl": jsonl(assistant("a", { input: 1_000_000 }, { content: text })),
    "b.jsonl": jsonl(assistant("b", { input: 5 })),
  });
  const cache = join(scratch(), "ccunseen");
  const files = () => (existsSync(cache) ? filesIn(cache).map((name) => join(cache, name)) : []);
  return {
    folder,
    cache,
    files,
    cached: () =>
      files()
        .map((path) => readFileSync(path, "utf8"))
        .join(""),
    totals: async (...args) => (await json([folder, ...args], { env: { XDG_CACHE_HOME: join(cache, "..") } })).totals,
    /** Changes the cache, with valid checksums, so that a use of the cache shows. */
    forge(change) {
      const own = new Cache(cacheFolderFor(cache, [new PriceTable().fingerprint, [folder]]));
      for (const name of own.names(".profiles")) {
        const blocks = [];
        own.read(name, (parts) =>
          blocks.push(parts.map((part) => Buffer.from(change(part.toString("latin1")), "latin1"))),
        );
        own.write(name, blocks);
      }
    },
  };
}

test("the cache is used, and gives way to a changed file and --no-cache", async () => {
  const { folder, cached, totals, forge } = setUp();
  await totals("--no-cache");
  expect(cached()).toBe("");
  expect((await totals()).tokens.input).toBe(1_000_005);
  forge((line) => line.replaceAll('"input":1000005', '"input":2000005'));
  expect([(await totals()).tokens.input, (await totals("--no-cache")).tokens.input]).toEqual([2_000_005, 1_000_005]);
  appendFileSync(join(folder, "a.jsonl"), jsonl(assistant("c", { input: 10 })));
  expect((await totals()).tokens.input).toBe(1_000_015);
});

test("one cache answers other questions too, without reading a transcript", async () => {
  const [folder, env] = [recording("2.1.358-context-bloat", "projects"), environment()];
  // Each reading of a session replaces its file in the cache.
  const writtenAfter = async (depth, options = {}) => {
    await readProfiles([folder], depth, { ...options, env });
    return filesIn(env.HOME).map((path) => statSync(join(env.HOME, path), { bigint: true }).mtimeNs);
  };
  const [withoutItems, written] = [await writtenAfter("summary"), await writtenAfter("items")];
  expect(written).not.toEqual(withoutItems);
  const questions = [{}, { by: "window" }, { timezone: "Asia/Tokyo" }, { redact: true }, { since: "2026-12-01" }];
  for (const options of questions)
    for (const depth of ["summary", "requests", "items"]) expect(await writtenAfter(depth, options)).toEqual(written);
});

test.each([
  ["plain", "s.jsonl", (text) => text],
  ["compressed", "s.jsonl.gz", gzipSync],
  ["escaped in another way", "s.jsonl", (text) => text.replaceAll("SECRET", "\\u0053ECRET")],
])("the cache holds no prompt, title or argument, and a screen still shows them: %s", async (_, name, saved) => {
  const chat = new Chat().start(text).result("t", "SECRET result").reply(9);
  chat.user(`SECRET prompt ${words(9000)}`).reply(9000);
  const title = { type: "ai-title", sessionId: SESSION, aiTitle: "SECRET title" };
  const [folder, home] = [scratch({ [name]: saved(jsonl(chat.records, title)) }), scratch()];
  const screens = async () => {
    const run = async (...args) => (await cli([...args, folder], { env: { HOME: home }, tty: true })).stdout;
    return (await run("analyze")) + (await run("context"));
  };
  const first = await screens();
  for (const shown of ["SECRET title", "SECRET prompt"]) expect(first).toContain(shown);
  expect(await screens()).toBe(first);
  const stored = filesIn(home).map((path) => readFileSync(join(home, path), "utf8"));
  expect(stored.join()).not.toContain("ECRET");
  expect(stored.length > 0).toBe(_ === "plain");
});

test("a change of prices takes effect, and the rows of deleted files go", async () => {
  const { folder, cached, totals } = setUp();
  await totals();
  expect(cached()).toContain("b.jsonl");
  rmSync(join(folder, "b.jsonl"));
  await totals();
  expect(cached()).not.toContain("b.jsonl");
  const rates = { input: 7, cacheWrite5m: 0, cacheWrite1h: 0, cacheRead: 0, output: 0 };
  expect(
    (await totals("--prices", join(scratch({ p: JSON.stringify({ models: { "claude-sonnet-5-5": rates } }) }), "p")))
      .costUsd,
  ).toBe(7);
});

test("a damaged or unwritable cache is only slower", async () => {
  const { cache, files, totals } = setUp();
  await totals();
  for (const path of files())
    writeFileSync(path, readFileSync(path, "latin1").replaceAll('"input":1000005', '"input":9000005'), "latin1");
  expect((await totals()).tokens.input).toBe(1_000_005);
  rmSync(cache, { recursive: true });
  writeFileSync(cache, "a file in the folder's place");
  expect((await totals()).tokens.input).toBe(1_000_005);
});

test("runs at the same time, with and without worker threads, give the same report", async () => {
  const env = { HOME: scratch() };
  const run = (...args) => realCli([...args, FIXTURES, "-f", "json"], { env });
  const [first, ...others] = await Promise.all([
    run("--threads", "1"),
    run("--threads", "3"),
    run("--threads", "2", "--no-cache"),
  ]);
  expect(JSON.parse(first.stdout).totals.requests).toBeGreaterThan(400);
  for (const other of [...others, await run()]) expect(other).toEqual(first);
  expect(await run("context", "--threads", "3")).toEqual(await run("context", "--threads", "1"));
});

test("a worker thread that dies at its start is reported, and its files are still read", async () => {
  const installed = scratch();
  for (const folder of ["bin", "dist/bundle"]) cpSync(join(ROOT, folder), join(installed, folder), { recursive: true });
  symlinkSync(join(ROOT, "node_modules"), join(installed, "node_modules"), "junction");
  const name = "2.1.312-three-agents";
  // Padding gives the threads several jobs.
  const padding = scratch({ "a.jsonl": " ".repeat(3e6), "b.jsonl": " ".repeat(3e6) });
  const run = async () => {
    const args = [recording(name), padding, "--threads", "2", "--no-cache", "-f", "json"];
    return JSON.parse((await realCli(args, { bin: join(installed, "bin", "ccunseen.js") })).stdout);
  };
  expect((await run()).warnings).toEqual([]);
  writeFileSync(join(installed, "dist", "bundle", "worker.js"), "throw new Error('broken');");
  const { totals, warnings } = await run();
  expectSpend(totals, expectedOf(name));
  expect(codes(warnings)).toEqual(["thread-failed"]);
});

test("--since leaves older files closed, but opens those that a session in the period needs", async () => {
  const agent = `${SESSION}/subagents/agent-a1.jsonl`;
  const folder = scratch({
    [`${SESSION}.jsonl`]: jsonl(
      assistant("a", { input: 1e6 }),
      assistant("c", { input: 1e6 }, { second: 172_800 }),
      costState(6, { input: 3e6 }),
    ),
    [agent]: jsonl(assistant("b", { input: 1e6 }, { isSidechain: true, agentId: "a1" })),
    [`old/${OTHER_SESSION}.jsonl`]: Buffer.from("28b52ffd00", "hex"),
  });
  for (const path of [agent, `old/${OTHER_SESSION}.jsonl`]) utimesSync(join(folder, path), new Date(T0), new Date(T0));
  expect(codes((await json([folder])).warnings)).toContain("unreadable-file");
  expect(await json([folder, "--since", "2026-12-02"])).toMatchObject({
    totals: { costUsd: 2, hidden: { costUsd: 0 } },
    warnings: [],
  });
});

test("--since does not charge a fork for a parent whose file is older", async () => {
  const name = "2.1.358-clear-and-resume";
  const folder = recording(name, "projects", "-home-dev-shop");
  const [fork] = Object.keys(expectedOf(name).bySession).filter((id) => id.startsWith("e477"));
  for (const file of filesIn(folder))
    if (!file.startsWith(fork))
      utimesSync(join(folder, file), new Date("2026-12-25T09:03:42Z"), new Date("2026-12-25T09:02:42Z"));
  expect((await json([folder, "--since", "2026-12-25T09:03:50Z"])).totals.costUsd).toBeCloseTo(
    expectedOf(name).bySession[fork].costUsd,
    8,
  );
});

test("READER_VERSION is raised whenever the cached facts change", async () => {
  const hash = createHash("sha256");
  for (const name of recordingsWith("projects").sort())
    for (const [path, bytes] of recordedFiles(name).filter(([path]) => path.startsWith("projects")))
      hash.update(
        pack(await factsOf([bytes], path, { detail: false, keepAttributes: [] }), Object.keys(new ApiResponse())),
      );
  // After a change of the readers, raise the version in src/sources/cache-version.ts. Then record both here.
  expect([READER_VERSION, hash.digest("hex").slice(0, 12)]).toEqual([9, "26f5d22a9c62"]);
});
