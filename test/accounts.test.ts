/** Claude folders stay apart, and the history yields to the files. */
import { cpSync, existsSync, readdirSync, readFileSync, renameSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { describe, expect, test } from "vitest";
import { analyze } from "../src/index.js";
import { assistant, jsonl, logsRequest, OTHER_SESSION, requestAttributes, SESSION } from "./support/builders.js";
import { cli, codes, environment, IS_WINDOWS, json, locationsIn, scratch } from "./support/cli.js";
import { expectedOf, FIXTURES, filesIn, writeFiles } from "./support/fixtures.js";
import { machine } from "./support/machine.js";
import { post, receiver } from "./support/receiver.js";

const THIRD = "33333333-3333-4333-8333-333333333333";
const pathOf = (id) => `projects/shop/${id}.jsonl`;
/** A session of one request. A million tokens cost $2. */
const session = (sessionId, usd) => [
  pathOf(sessionId),
  jsonl(assistant(sessionId, { input: usd * 5e5 }, { sessionId })),
];
const costIn = async ({ home }, folder = ".claude") =>
  (await json([], { env: { HOME: home, CLAUDE_CONFIG_DIR: join(home, folder) } })).totals.costUsd;

/** $1 in the history alone, and $2 also in the folder. */
async function used() {
  const here = machine([session(SESSION, 1), session(OTHER_SESSION, 2)]);
  await here.json();
  here.remove(pathOf(SESSION));
  return here;
}

describe("a Claude folder", () => {
  test("takes its sessions along when it is renamed, and leaves none to a new one at its path", async () => {
    const here = await used();
    renameSync(here.folder, join(here.home, "work"));
    here.write(session(THIRD, 4));
    expect([await costIn(here), await costIn(here, "work"), await costIn(here)]).toEqual([4, 3, 4]);
  });

  test.skipIf(IS_WINDOWS)("behind a link is the one that the link leads to", async () => {
    const here = await used();
    renameSync(here.folder, join(here.home, "work"));
    writeFiles(join(here.home, "own"), [session(THIRD, 4)]);
    const through = (name) => {
      rmSync(here.folder, { force: true });
      symlinkSync(name, here.folder);
      return costIn(here);
    };
    expect([await through("work"), await through("own"), await through("work")]).toEqual([3, 4, 3]);
  });

  test("with a copy of one transcript does not inherit from an absent one", async () => {
    const here = await used();
    writeFiles(join(here.home, "own"), [session(THIRD, 4), session(OTHER_SESSION, 2)]);
    renameSync(here.folder, join(scratch(), "unmounted"));
    expect(await costIn(here, "own")).toBe(6);
  });

  test("with only a copy of an absent one's last transcript does not inherit either", async () => {
    const here = await used();
    await here.json();
    writeFiles(join(here.home, "own"), [session(OTHER_SESSION, 2)]);
    renameSync(here.folder, join(scratch(), "unmounted"));
    expect(await costIn(here, "own")).toBe(2);
  });

  test("keeps its sessions from a copy that takes its path after a rename", async () => {
    const here = await used();
    await here.json();
    renameSync(here.folder, join(here.home, "work"));
    here.write(session(OTHER_SESSION, 2));
    expect([await costIn(here), await costIn(here, "work")]).toEqual([2, 3]);
  });

  test("that was copied to another disk keeps its sessions", async () => {
    const here = await used();
    here.write(session(THIRD, 4));
    await here.json();
    cpSync(here.folder, join(here.home, "moved"), { recursive: true });
    rmSync(here.folder, { recursive: true });
    expect(await costIn(here, "moved")).toBe(7);
  });

  test("named by CLAUDE_CONFIG_DIR gets only its own sessions from the default store", async () => {
    const here = machine([session(SESSION, 1)]);
    const running = await receiver({ grpcPort: null, store: locationsIn(here.home).defaultStore });
    await post(running, logsRequest([requestAttributes(1), requestAttributes(2, { "session.id": OTHER_SESSION })]));
    const { totals, warnings } = await here.json();
    expect([totals.costUsd, codes(warnings)]).toEqual([1.01, expect.arrayContaining(["other-sessions"])]);
    expect((await here.json("export", "--dry-run")).sessions).toBe(1);
    expect((await json([], { env: { ...here.env, CLAUDE_CONFIG_DIR: undefined } })).totals.costUsd).toBe(1.02);
  });
});

describe("the history", () => {
  const written = ({ home }) => readdirSync(home).filter((name) => name !== ".claude");

  test("is neither read nor written by ci", async () => {
    const here = await used();
    const before = readFileSync(here.history);
    here.write(session(THIRD, 4));
    expect((await here.json("ci", "--max-cost", "6", "--accept-floors")).report.totals.costUsd).toBe(6);
    expect(readFileSync(here.history)).toEqual(before);
  });

  test("is not written by a dry run, with the variable, or by the library unless asked", async () => {
    const here = machine([session(SESSION, 1)]);
    await here.json("export", "--dry-run");
    await cli(["history", "save"], { env: { ...here.env, CCUNSEEN_NO_HISTORY: "1" } });
    expect(written(here)).toEqual([]);
    await analyze([], { env: environment(here.env) });
    expect(existsSync(here.history)).toBe(false);
    await analyze([], { env: environment(here.env), history: true });
    here.remove();
    expect((await analyze([], { env: environment(here.env) })).totals.costUsd).toBe(1);
  });

  test("save fails where it finds no transcripts", async () => {
    const here = machine([["settings.json", "{}"]]);
    expect(await here.cli("history", "save")).toMatchObject({
      status: 2,
      stderr: expect.stringContaining("CLAUDE_CONFIG_DIR"),
    });
  });

  test("yields to a transcript that was corrected or repaired, also after the clean-up", async () => {
    const [path, whole] = session(SESSION, 1);
    const here = machine([[path, `${session(SESSION, 8)[1]}{"type":"assistant",\n{"type":"user"}\n`]]);
    expect(codes((await here.json()).warnings)).toContain("damaged-lines");
    here.write([path, whole]);
    for (const _step of ["with the file", "without it"]) {
      const { totals, warnings } = await here.json();
      expect([totals.costUsd, codes(warnings)]).toEqual([1, ["cost-is-floor"]]);
      here.remove();
    }
  });

  test("with any one page zeroed loses no more than that page's records, and says so", async () => {
    const ids = Array.from({ length: 40 }, (_, index) => `${index + 10}${SESSION.slice(2)}`);
    const here = machine(ids.map((id) => session(id, 1)));
    await here.json();
    here.remove();
    const whole = readFileSync(here.history);
    const size = whole.readUInt16BE(16);
    for (let start = 0; start < whole.length; start += size) {
      writeFileSync(here.history, Buffer.from(whole).fill(0, start, start + size));
      here.remove();
      const { totals, warnings } = await json([here.history, "--no-cache"], { env: here.env }).catch(() => here.json());
      // A record takes over 700 bytes.
      expect(totals.costUsd, `at ${start}`).toBeGreaterThanOrEqual(40 - size / 700);
      if (totals.costUsd < 40) expect(codes(warnings)).toContain("history-unread");
    }
  });

  test("forget also removes the status line's files", async () => {
    const here = machine([session(SESSION, 1)]);
    const input = {
      session_id: SESSION,
      transcript_path: join(here.folder, pathOf(SESSION)),
      cost: { total_cost_usd: 1 },
    };
    await here.json();
    await cli(["statusline"], { env: here.env, stdin: [JSON.stringify(input)] });
    const traces = () =>
      filesIn(here.home).filter(
        (file) =>
          !file.startsWith(".claude") && (file + readFileSync(join(here.home, file), "latin1")).includes(SESSION),
      );
    expect(traces().join()).toContain("status");
    await here.json("history", "forget", "--all");
    expect(traces()).toEqual([]);
  });
});

test("a relative XDG folder is ignored", async () => {
  const [here, cwd] = [machine([session(SESSION, 1)]), scratch()];
  await json([], { cwd, env: { ...here.env, XDG_DATA_HOME: "data", XDG_CACHE_HOME: "./cache" } });
  expect([readdirSync(cwd), existsSync(here.history), existsSync(here.cache)]).toEqual([[], true, true]);
});

test("worktrees count for their project, on any system", async () => {
  const folders = [
    "/a/shop",
    "/a/shop/.claude/worktrees/fix/src",
    "C:\\b\\.claude\\worktrees\\x",
    "/a/shop/worktrees/y",
  ];
  const files = folders.map((cwd, index) => [
    index,
    jsonl(assistant(`m${index}`, { input: 1e6 }, { cwd, sessionId: `s${index}` })),
  ]);
  const { groups } = await json([scratch(Object.fromEntries(files)), "--by", "project"]);
  expect(Object.fromEntries(groups.map(({ key, costUsd }) => [key, costUsd]))).toEqual({
    "/a/shop": 4,
    "C:\\b": 2,
    "/a/shop/worktrees/y": 2,
  });
});

test("a history of version 1 stays its folder's when it is migrated, and goes along with a rename", async () => {
  const { costUsd } = expectedOf("2.1.312-three-agents");
  const here = machine([session(THIRD, 4)]);
  writeFiles(dirname(here.history), [["history.db", readFileSync(join(FIXTURES, "saved", "history-v1.db"))]]);
  expect(await costIn(here)).toBeCloseTo(costUsd + 4, 3);
  renameSync(here.folder, join(here.home, "work"));
  here.write(session(SESSION, 1));
  expect(await costIn(here)).toBe(1);
  expect(await costIn(here, "work")).toBeCloseTo(costUsd + 4, 3);
});
