import { appendFileSync, readFileSync, writeFileSync } from "node:fs";
import { basename, join } from "node:path";
import fc from "fast-check";
import { afterEach, beforeEach, expect, test, vi } from "vitest";
import { assistant, costState, entry, jsonl, SESSION, SONNET, T0, usage } from "./support/builders.js";
import { call } from "./support/chat.js";
import { cli, recording, scratch, spawnCli } from "./support/cli.js";
import { expectedOf, filesIn, recordedFiles, writeFiles } from "./support/fixtures.js";

beforeEach(() => vi.useFakeTimers({ toFake: ["Date"], now: T0 }));
afterEach(() => vi.useRealTimers());

const run = (input, args = [], env = {}) =>
  cli(["statusline", ...args], { stdin: [typeof input === "string" ? input : JSON.stringify(input)], env });
const line = async (...args) => (await run(...args)).stdout.replace(/\n$/, "");

/** A running session, with a home that remembers it. */
function live(path = join(scratch(), `${SESSION}.jsonl`)) {
  const env = { HOME: scratch() };
  const append = (file, records) => {
    writeFiles(join(path, ".."), [[`${SESSION}/subagents/notes.txt`, ""]]);
    appendFileSync(file, jsonl(records));
  };
  return {
    path,
    env,
    main: (...records) => append(path, records),
    agent: (...records) =>
      append(
        path.replace(/\.jsonl$/, "/subagents/agent-a1.jsonl"),
        records.map((each) => ({ ...each, isSidechain: true, agentId: "a1" })),
      ),
    async status(second, total, tokens) {
      if (second !== null) vi.setSystemTime(T0 + second * 1000);
      const input = {
        transcript_path: path,
        model: { id: SONNET },
        cost: { total_cost_usd: total },
        context_window: { current_usage: tokens && usage(tokens) },
      };
      return JSON.parse(await line(input, ["--format", "json"], env));
    },
    async unseen(...args) {
      return (await this.status(...args)).hidden?.costUsd ?? null;
    },
  };
}

/** A reply of that many dollars. */
const dollars = (usd) => ({ input: usd * 500_000 });
const reply = (second, usd, more) => assistant(`m${second}`, dollars(usd), { second, ...more });
const working = (second, usd, name = "Read") =>
  reply(second, usd, { stop: "tool_use", content: [call(`t${second}`, name)] });

const LARGE = {
  model: { id: "claude-opus-5[1m]" },
  cost: { total_cost_usd: 4.123 },
  context_window: { current_usage: usage({ input: 3, read: 309_000, write: 997, output: 50 }) },
  prompt_cache: { warm: true, ttl: "1h", expires_at: T0 / 1000 + 32 * 60, recache_tokens_if_cold: 310_000 },
};

test("the step is the context at the read price, and the rebuild at the write price of its lifetime", async () => {
  const cache = (more) => ({ ...LARGE, prompt_cache: { ...LARGE.prompt_cache, ...more } });
  expect(await line({ ...LARGE, fast_mode: true })).toBe("$4.12 · 310k: $0.31 a step · cache until 10:32, then $6.20");
  expect(await line(cache({ ttl: "5m" }), ["--show", "cache,cost", "--timezone", "Asia/Tokyo"])).toBe(
    "cache until 19:32, then $1.94 · $4.12",
  );
  expect(await line(cache({ expires_at: T0 / 1000 - 1 }), ["--show", "step,cache"])).toBe(
    "310k: cache expired, $3.10 to rebuild",
  );
  expect(await line({ ...LARGE, model: { id: "house" } })).toBe("$4.12");
  const small = {
    ...cache({ recache_tokens_if_cold: 9000 }),
    context_window: { current_usage: usage({ read: 9000 }) },
  };
  expect([await line(small), await line(small, ["--show", "step"])]).toEqual(["$4.12", ""]);
});

test("without the client's word on its cache, the expiry is estimated from the transcript", async () => {
  const session = live();
  const tokens = { read: 100_000, write: 100_000, cache_creation: { ephemeral_1h_input_tokens: 100_000 } };
  session.main(assistant("a", tokens));
  expect((await session.status(60, 0.41, tokens)).cache).toEqual({
    isWarm: true,
    expiresAt: "2026-12-01T11:00:00.000Z",
    isEstimate: true,
    rebuildUsd: 0.8,
  });
});

test("it fits any width, and cuts no figure", async () => {
  const whole = await line(LARGE);
  for (let columns = 1; columns < 80; columns++) {
    const text = await line(LARGE, [], { COLUMNS: `${columns}` });
    expect(text.length).toBeLessThanOrEqual(columns);
    expect(text === "…" || text.match(/\$[\d.]+/g).every((figure) => whole.split(" ").includes(figure))).toBe(true);
  }
  expect(await line(LARGE, ["--width", "30"])).toBe("$4.12 · $3.10 after 10:32");
});

test("any input and any flag gives one line and exit 0", async () => {
  const fields = ["transcript_path", "model", "cost", "context_window", "prompt_cache"];
  const odd = fc.record(
    Object.fromEntries(fields.map((key) => [key, fc.oneof(fc.jsonValue(), fc.constant(LARGE[key] ?? scratch()))])),
  );
  const flags = fc.constantFrom(
    [],
    ["--nope"],
    ["--width"],
    ["--show", "x"],
    ["--prices", "gone"],
    ["--timezone", "x"],
  );
  await fc.assert(
    fc.asyncProperty(fc.oneof(fc.string(), odd), flags, async (input, args) => {
      expect(await run(input, args)).toEqual({ status: 0, stdout: expect.stringMatching(/^.+\n$/), stderr: "" });
    }),
  );
});

test("the bin runs it, and --help has a setting that can be pasted", async () => {
  const { child, done } = spawnCli(["statusline", "--show", "cost"]);
  child.stdin.end(JSON.stringify(LARGE));
  expect(await done).toEqual({ status: 0, stdout: "$4.12\n", stderr: "" });
  const setting = JSON.parse(`{${/"statusLine":[^}]+\}/.exec(await line("", ["--help"]))[0]}}`);
  expect(setting).toEqual({ statusLine: { type: "command", command: "ccunseen statusline", refreshInterval: 5 } });
});

const FINISHED = [
  "2.1.312-busy-agent",
  "2.1.312-three-agents",
  "2.1.358-three-agents",
  "2.1.358-suggestions",
  "2.1.358-context-bloat",
];
const mainOf = (name) => filesIn(recording(name, "projects")).find((path) => /^[^/\\]+[/\\][^/\\]+\.jsonl$/.test(path));

test.each(FINISHED)("%s: in whatever pieces the transcripts come, the last figure is the recording's", async (name) => {
  const { costUsd, hidden } = expectedOf(name);
  const files = recordedFiles(name).filter(([path]) => /^projects.*jsonl$/.test(path));
  await fc.assert(
    fc.asyncProperty(fc.array(fc.noBias(fc.integer({ min: 0, max: 1000 })), { maxLength: 5 }), async (cuts) => {
      const folder = scratch();
      const session = live(join(folder, "projects", mainOf(name)));
      for (const cut of cuts.toSorted((a, b) => a - b)) {
        writeFiles(
          folder,
          files.map(([path, bytes]) => [path, bytes.subarray(0, (bytes.length * cut) / 1000)]),
        );
        await session.status(null, undefined);
      }
      writeFiles(folder, files);
      expect(await session.unseen(null, costUsd)).toBeCloseTo(hidden.costUsd, 7);
      const remembered = filesIn(session.env.HOME).map((path) => readFileSync(join(session.env.HOME, path), "utf8"));
      expect(remembered.join()).not.toContain("ledgers");
    }),
    { numRuns: 6 },
  );
});

test("an old client's placeholders, or a missing subagent file, leave the unseen spend unknown", async () => {
  const old = "2.1.209-busy-agent-background";
  expect(await live(recording(old, "projects", mainOf(old))).unseen(null, expectedOf(old).costUsd)).toBeNull();
  const [name] = FINISHED;
  const path = join(scratch(), basename(mainOf(name)));
  writeFileSync(path, readFileSync(recording(name, "projects", mainOf(name))));
  expect(await live(path).unseen(null, expectedOf(name).costUsd)).toBeNull();
});

test("a main reply that is billed and not yet written is not unseen spend", async () => {
  const session = live();
  session.main(reply(0, 1));
  expect(await session.unseen(1, 1.1, dollars(1))).toBe(0.1);
  session.main(entry("user", 5, { message: { content: "more" } }));
  // After a rewind, a reply can have the very counts of the one before.
  expect(await session.unseen(9, 2.1, dollars(1))).toBe(0.1);
  expect([await session.unseen(10, 3.1, dollars(2)), await session.unseen(15, 3.1, dollars(2))]).toEqual([0.1, 0.1]);
  session.main(reply(10, 2));
  expect(await session.unseen(16, 3.1, dollars(2))).toBe(0.1);
});

test("while a subagent works, its late replies are not unseen spend, and its summaries show a call later", async () => {
  const session = live();
  session.main(working(0, 1, "Agent"), reply(1, 1));
  session.agent(working(2, 1));
  const unseen = (second, total) => session.unseen(second, total, dollars(1));
  expect([await unseen(5, 3), await unseen(10, 3)]).toEqual([null, 0]);
  expect(await unseen(15, 5)).toBe(0);
  session.agent(working(14.9, 2));
  expect(await unseen(20, 5.5)).toBe(0);
  session.agent(working(22, 3));
  expect(await unseen(25, 8.5)).toBe(0.5);
  // Now the total trails the transcript.
  session.agent(reply(27, 1));
  expect([await unseen(27.5, 8.75), await unseen(28, 9.75)]).toEqual([0.5, 0.75]);
});

test("a total that starts again, and a fork's inherited total, are counted from there", async () => {
  const resumed = live();
  resumed.main(reply(0, 1), reply(1, 1));
  expect(await resumed.unseen(100, 0)).toBeNull();
  resumed.main(reply(110, 3));
  expect((await resumed.status(111, 4, dollars(3))).hidden).toEqual({ costUsd: 1, share: 0.25, isEstimate: false });

  const fork = live();
  fork.main({ type: "ai-title", sessionId: SESSION, aiTitle: "Fork" });
  await fork.status(90, 7);
  fork.main(reply(0, 1, { requestRef: "of-the-parent" }));
  expect(await fork.unseen(100, 7, dollars(1))).toBeNull();
  fork.main(reply(110, 3));
  expect((await fork.status(111, 11, dollars(3))).hidden).toEqual({ costUsd: 1, share: 0.25, isEstimate: true });
});

test("the requests of a killed launch, which the total lacks, hide no unseen spend", async () => {
  const session = live();
  session.main(reply(0, 1), costState(3, dollars(3)), reply(50, 1));
  await session.status(100, 3, dollars(1));
  session.main(reply(110, 2));
  expect(await session.unseen(111, 5.5, dollars(2))).toBe(0.5);
});

test("a transcript that was rewritten is read again, and counts each request once", async () => {
  const session = live();
  session.main(reply(0, 1), reply(1, 2));
  await session.status(2, 3, dollars(2));
  writeFileSync(session.path, jsonl(reply(1, 2), reply(3, 4), reply(4, 5)));
  expect(await session.unseen(5, 12.5, dollars(5))).toBe(0.5);
});

test("a first reply that launches a subagent, whose file is not there yet, is no reason to count from later", async () => {
  const session = live();
  session.main(working(0, 1, "Agent"));
  await session.status(0.3, 1.5, dollars(1));
  session.agent(reply(5, 1));
  session.main(reply(6, 2));
  expect((await session.status(7, 5, dollars(2))).hidden).toEqual({ costUsd: 1, share: 0.2, isEstimate: false });
});

test("a fork that is first seen just after a reply counts that reply once", async () => {
  const fork = live();
  fork.main(reply(0, 1, { requestRef: "of-the-parent" }), reply(100, 2));
  await fork.status(100.3, 9, dollars(2));
  fork.main(reply(110, 3));
  expect(await fork.unseen(110.3, 13, dollars(3))).toBe(1);
});

test("a reply whose counts a compaction zeroed is restored from the lines of an earlier call", async () => {
  const session = live();
  session.main({ ...assistant("a", { write: 400_000 }), uuid: "a" });
  await session.status(1, 1);
  const zeroed = assistant("b", { cache_creation: { ephemeral_5m_input_tokens: 400_000 } }, { second: 2 });
  session.main({ ...zeroed, uuid: "b", parentUuid: "a" }, reply(3, 1));
  expect((await session.status(60, 4.04, dollars(1))).hidden).toMatchObject({ costUsd: 1, isEstimate: true });
});

test("a total that trails by several quick replies does not make them unseen spend", async () => {
  const session = live();
  session.main(reply(0, 1), reply(0.5, 2), reply(1, 3));
  await session.status(1.3, 0, dollars(3));
  session.main(reply(4, 4));
  expect(await session.unseen(5, 10.5, dollars(4))).toBe(0.5);
});
