import { appendFileSync, readFileSync, rmSync, statSync, truncateSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { expect, test } from "vitest";
import { Answers } from "../src/load/answers.js";
import { Cache, cacheFolderFor } from "../src/load/cache.js";
import { Spool } from "../src/load/spool.js";
import { assistant, jsonl, OTHER_SESSION, SESSION } from "./support/builders.js";
import { Chat, call, words } from "./support/chat.js";
import { cli, scratch } from "./support/cli.js";
import { filesIn } from "./support/fixtures.js";

function setUp() {
  const root = scratch();
  const cache = new Cache(cacheFolderFor(root, []));
  return {
    paths: () => filesIn(root).map((name) => join(root, name)),
    /** Asks `[stamp, question, terms]` as one run does. Each answer quotes what was asked. */
    async run(asked, { current = asked.map(([stamp]) => stamp), padding = 0 } = {}) {
      const answers = new Answers(cache, new Spool(1000), new Set(current));
      const worked = [];
      for (const each of asked) {
        const answer = { each, padding: "é".repeat(padding) };
        const work = () => worked.push(each) && answer;
        expect(answers.about(each[0])(each[1], each[2], work)).toEqual(answer);
      }
      await Promise.resolve();
      return worked;
    },
  };
}

test.each([0, 600])(
  "an answer is worked out once for a profile, a question and its terms: %i more",
  async (padding) => {
    const { run } = setUp();
    const first = ["s1", "q", "a"];
    expect(await run([first], { padding })).toEqual([first]);
    const others = [
      ["s2", "q", "a"],
      ["s1", "r", "a"],
      ["s1", "q", "b"],
    ];
    expect(await run([first, ...others], { padding })).toEqual(others);
    expect(await run(others, { padding })).toEqual([]);
  },
);

test("property: no order of runs gives one question another's answer", async () => {
  const asked = fc.tuple(fc.constantFrom("s1", "s2", "s3"), fc.constantFrom("q", "r"), fc.constantFrom("", "a", "b"));
  await fc.assert(
    fc.asyncProperty(fc.array(fc.array(asked)), fc.constantFrom(0, 600), async (runs, padding) => {
      const { run } = setUp();
      for (const each of runs) await run(each, { padding });
    }),
    { numRuns: 30 },
  );
});

test("a session that changes a hundred times does not fill its question's file", async () => {
  const { run, paths } = setUp();
  const sizes = [];
  for (let version = 0; version < 100; version++) {
    const asked = ["steady", `changed ${version}`].map((stamp) => [stamp, "q", ""]);
    expect(await run(asked, { padding: 600 })).toHaveLength(version === 0 ? 2 : 1);
    sizes.push(statSync(paths()[0]).size);
  }
  expect(Math.max(...sizes)).toBeLessThan(2 * sizes[0]);
});

test("a file that was cut keeps the answers before the cut, and takes new ones", async () => {
  const { run, paths } = setUp();
  const asked = ["s1", "s2"].map((stamp) => [stamp, "q", ""]);
  await run(asked.slice(0, 1));
  await run(asked);
  truncateSync(paths()[0], statSync(paths()[0]).size - 3);
  expect(await run(asked)).toEqual(asked.slice(1));
  expect(await run(asked)).toEqual([]);
});

test("each report is the same from the cache, after other questions and a new reply, and none leaves words there", async () => {
  const chatOf = (sessionId, second) => {
    const chat = new Chat({ name: sessionId, sessionId, second }).start([
      call("t", "Bash", { command: "echo SECRET" }),
    ]);
    chat.result("t", `SECRET ${words(900)}`).reply(900);
    for (let turn = 0; turn < 30; turn++) chat.user(`SECRET ${words(9000)}`).reply(9000);
    return jsonl(chat.records, { type: "ai-title", sessionId, aiTitle: "SECRET title" });
  };
  const path = `projects/p/${SESSION}.jsonl`;
  // The second runs over midnight in UTC.
  const folder = scratch({ [path]: chatOf(SESSION, 0), "projects/p/other.jsonl": chatOf(OTHER_SESSION, 50_370) });
  const env = { HOME: scratch() };
  const questions = [
    ["analyze"],
    ["analyze", "--by", "window"],
    ["analyze", "--by", "day"],
    ["analyze", "--by", "tool"],
    ["analyze", "--format", "html"],
    ["context"],
    ["context", "--session", SESSION],
    ["why", SESSION],
    ["why", "all"],
    ["plan"],
    ["plan", "--try", "compact-window=130k"],
  ];
  const variants = [[], ["--timezone", "Asia/Tokyo"], ["--since", "2026-12-02"], ["--redact"]];
  for (const round of ["first", "changed"]) {
    for (const args of questions)
      for (const more of variants) {
        const run = (...flags) => cli([...args, folder, ...more, ...flags], { env, cwd: folder });
        const afresh = await run("--no-cache");
        if (more.length === 0) expect(afresh.status, afresh.stderr).toBe(0);
        for (const _ of ["filling", "filled"]) expect(await run(), [...args, ...more].join(" ")).toEqual(afresh);
      }
    appendFileSync(join(folder, path), jsonl(assistant(round, { input: 1e6 }, { second: 90_000 })));
  }
  const stored = filesIn(env.HOME);
  expect(stored.filter((name) => name.endsWith(".answers")).length).toBeGreaterThan(10);
  expect(stored.filter((name) => readFileSync(join(env.HOME, name), "utf8").includes("SECRET"))).toEqual([]);
});

test("no answer about a deleted session stays, whichever question comes next", async () => {
  const chatOf = (sessionId, file_path) =>
    jsonl(
      new Chat({ name: sessionId, sessionId })
        .start([call("t", "Read", { file_path })])
        .result("t", words(900))
        .reply(900).records,
    );
  const folder = scratch({ "a.jsonl": chatOf(SESSION, "/p/gone.ts"), "b.jsonl": chatOf(OTHER_SESSION, "/p/kept.ts") });
  const env = { HOME: scratch() };
  const stored = () =>
    filesIn(env.HOME)
      .map((name) => readFileSync(join(env.HOME, name), "utf8"))
      .join();
  await cli(["why", "all", folder], { env });
  expect(stored()).toContain("gone.ts");
  rmSync(join(folder, "a.jsonl"));
  await cli([folder], { env });
  expect(stored()).not.toContain("gone.ts");
});
