import {
  copyFileSync,
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  renameSync,
  rmSync,
  statSync,
  symlinkSync,
  utimesSync,
  writeFileSync,
} from "node:fs";
import { dirname, join, relative } from "node:path";
import { setTimeout } from "node:timers/promises";
import fc from "fast-check";
import { expect, test } from "vitest";
import { ApiResponse } from "../src/facts/transcript.js";
import { KEPT_FIELDS } from "../src/sources/history/records.js";
import { SqliteFile } from "../src/store/file.js";
import { HISTORY } from "../src/store/history.js";
import { firstValue } from "../src/store/sqlite.js";
import { assistant, jsonl, OTHER_SESSION, SESSION, SONNET, T0 } from "./support/builders.js";
import { Chat, call } from "./support/chat.js";
import { cli, codes, expectSpend, IS_WINDOWS, json, realCli, scratch, spawnCli } from "./support/cli.js";
import { expectedOf, FIXTURES, filesIn, ROOT, recordingsWith, writeFiles } from "./support/fixtures.js";
import { claudeFiles, machine } from "./support/machine.js";
import { withStep } from "./support/sqlite.js";

const NAME = "2.1.312-three-agents";
const DAY = 86_400;
const pathOf = (id) => `projects/shop/${id}.jsonl`;
/** Each request costs $2. */
const replies = (count, more = {}) =>
  Array.from({ length: count }, (_, at) =>
    assistant(`${more.sessionId ?? "m"}_${at}`, { input: 1e6 }, { ...more, second: (more.second ?? 0) + at }),
  );
const session = (sessionId, count, second = 0) => [pathOf(sessionId), jsonl(replies(count, { sessionId, second }))];
const costOn = async (here, ...args) => (await here.json(...args)).totals.costUsd;
const figures = ({ totals, sessions, groups, findings, advice, limitHits }) => ({
  totals,
  sessions,
  groups,
  findings,
  advice,
  limitHits,
});
const sql = (path, text) => new SqliteFile(path, HISTORY).read(0, (db) => firstValue(db, text));
const change = (path, text) => new SqliteFile(path, HISTORY).write((db) => db.exec(text));

test.each(recordingsWith("projects"))("%s: the report is the same after the clean-up", async (name) => {
  const here = machine(claudeFiles(name));
  const before = await here.json("--by", "agent");
  here.remove();
  const after = await here.json("--by", "agent");
  expect(figures(after)).toEqual(figures(before));
  expect(codes(after.warnings)).toEqual(codes(before.warnings));
  expect(Object.keys(after.scope.inputs)).toEqual(["history"]);
});

const lines = (bytes) => bytes.toString("latin1").split(/(?<=\n)/);
const LOSSES = {
  none: (all) => all,
  gone: () => null,
  empty: () => [],
  "end lost": (all, at) => all.slice(0, at),
  "start lost": (all, at) => all.slice(at),
  "middle lost": (all, at) => [...all.slice(0, at), ...all.slice(at + 6)],
};

test("whatever is lost of whichever files, the figures stay, then and after the clean-up", async () => {
  const names = fc.constantFrom(NAME, "2.1.358-clear-and-resume", "2.1.358-context-bloat", "2.1.358-fork-and-return");
  const loss = fc.tuple(fc.constantFrom(...Object.keys(LOSSES)), fc.double({ min: 0, max: 1, noNaN: true }));
  await fc.assert(
    fc.asyncProperty(names, fc.array(loss, { minLength: 8, maxLength: 8 }), async (name, losses) => {
      const files = claudeFiles(name);
      const here = machine(files);
      const before = figures(await here.json());
      for (const [place, [path, bytes]] of files.entries()) {
        const [kind, fraction] = losses[place % losses.length];
        const left = LOSSES[kind](lines(bytes), Math.floor(fraction * lines(bytes).length));
        if (left) here.write([path, Buffer.from(left.join(""), "latin1")]);
        else here.remove(path);
      }
      expect(figures(await here.json())).toEqual(before);
      here.remove();
      expect(figures(await here.json())).toEqual(before);
    }),
    { numRuns: 25 },
  );
});

test("a file that grows replaces its record, and one that was cut or damaged does not", async () => {
  const here = machine([session(SESSION, 2)]);
  await here.json();
  here.write(session(SESSION, 3));
  expect([await costOn(here), sql(here.history, "SELECT count(*) FROM records")]).toEqual([6, 1]);
  here.write([pathOf(SESSION), session(SESSION, 3)[1].replace('"requestId"', "garbage")]);
  expect(await here.json()).toMatchObject({
    totals: { costUsd: 6 },
    warnings: expect.arrayContaining([expect.objectContaining({ code: "damaged-lines" })]),
  });
  // It starts again with other requests, and ends up longer than it was.
  here.write([pathOf(SESSION), jsonl(replies(5, { second: 60 }))]);
  expect(await costOn(here)).toBe(16);
  here.remove();
  expect(await costOn(here)).toBe(16);
});

test("a transcript that lost a reply from its middle does not change the causes", async () => {
  const chat = new Chat().start();
  for (const added of [1000, 2000, 3000]) chat.user("more").reply(added, undefined, { output: added });
  const here = machine([[pathOf(SESSION), jsonl(chat.records)]]);
  const before = figures(await here.json());
  here.write([pathOf(SESSION), jsonl(chat.records.toSpliced(3, 1))]);
  expect(figures(await here.json())).toEqual(before);
  expect(figures(await here.json(here.folder, here.history))).toEqual(before);
});

test("a change of the readers drops no record, and corrects those whose files are there", async () => {
  const here = machine([session(SESSION, 2), session(OTHER_SESSION, 3)]);
  await here.json();
  change(here.history, "UPDATE records SET reader = reader - 1");
  here.remove(pathOf(SESSION));
  // To the new reader, the same number of bytes hold less.
  here.write([pathOf(OTHER_SESSION), session(OTHER_SESSION, 3)[1].replaceAll("1000000", "500000 ")]);
  expect(await costOn(here)).toBe(4 + 3);
  expect(sql(here.history, "SELECT count(DISTINCT reader) || count(*) FROM records")).toBe("22");
});

test("new prices apply to it, and a period takes from it what the period's sessions need", async () => {
  const here = machine([session(SESSION, 2), session(OTHER_SESSION, 3, 2 * DAY)]);
  utimesSync(join(here.folder, pathOf(SESSION)), new Date(T0 + 5000), new Date(T0 + 5000));
  expect(await costOn(here, "--since", "2026-12-02")).toBe(6);
  here.remove();
  expect([
    await costOn(here),
    await costOn(here, "--since", "2026-12-02"),
    await costOn(here, "--until", "2026-12-01"),
  ]).toEqual([10, 6, 4]);
  const rates = { input: 7, cacheWrite5m: 0, cacheWrite1h: 0, cacheRead: 0, output: 0 };
  const prices = join(scratch({ prices: JSON.stringify({ models: { [SONNET]: rates } }) }), "prices");
  expect(await costOn(here, "--prices", prices)).toBe(35);
});

test("it says once where it is, and is one private file", async () => {
  const here = machine([session(SESSION, 1)]);
  const { stderr } = await here.cli();
  expect(stderr).toContain(here.history);
  expect(stderr).toContain("CCUNSEEN_NO_HISTORY=1");
  here.write(session(SESSION, 2));
  expect((await here.cli()).stderr).not.toContain("history");
  expect(readdirSync(dirname(here.history))).toEqual(["history.db"]);
  if (!IS_WINDOWS) expect(statSync(here.history).mode & 0o777).toBe(0o600);
  expect((await here.cli("--output", here.history)).stderr).toContain("will not be overwritten");
});

test("it is left alone with --no-history, the variable, paths, and for another Claude folder", async () => {
  const here = machine([session(SESSION, 1)]);
  const off = { env: { ...here.env, CCUNSEEN_NO_HISTORY: "1" } };
  for (const args of [["--no-history"], [here.folder], ["context", "--no-history"], ["history"]])
    await here.json(...args);
  await json([], off);
  expect(existsSync(here.history)).toBe(false);
  expect(await here.cli("history", "save")).toMatchObject({ status: 0, stdout: "" });
  here.remove();
  here.write(session(OTHER_SESSION, 2));
  expect([
    await costOn(here, "--no-history"),
    await costOn(here, here.folder),
    (await json([], off)).totals.costUsd,
  ]).toEqual([4, 4, 4]);
  const other = { env: { ...here.env, CLAUDE_CONFIG_DIR: machine([session("s3", 5)]).folder } };
  expect([(await json([], other)).totals.costUsd, await costOn(here), await costOn(here, here.history)]).toEqual([
    10, 6, 16,
  ]);
});

test("it holds no prompt, command or output, whichever command wrote it", async () => {
  const chat = new Chat().user("SECRET prompt").reply(1000, [call("t", "Bash", { command: "cat SECRET" })]);
  chat.result("t", "SECRET output").reply(100, [{ type: "text", text: "SECRET reply" }]);
  for (const args of [[], ["context", "--overview"], ["--format", "html"]]) {
    const here = machine([[pathOf(SESSION), jsonl(chat.records)]]);
    await here.cli(...args);
    expect(readFileSync(here.history, "latin1")).toContain(SESSION);
    expect(readFileSync(here.history, "latin1")).not.toContain("SECRET");
  }
  expect(Object.keys(new ApiResponse()).filter((field) => !KEPT_FIELDS.includes(field))).toEqual(["detail"]);
  const manual = readFileSync(join(ROOT, "docs", "data.md"), "utf8");
  expect(KEPT_FIELDS.filter((field) => !(field in new ApiResponse() && manual.includes(`\`${field}\``)))).toEqual([]);
});

test("context shows a gone session's sizes and says what is missing, and an overview leaves it out", async () => {
  const here = machine([[pathOf(SESSION), jsonl(new Chat().start().user("more").reply(500).records)]]);
  await here.json();
  here.remove();
  here.write([pathOf(OTHER_SESSION), jsonl(new Chat({ name: "b", sessionId: OTHER_SESSION }).start().records)]);
  const { sessions, warnings } = await here.json("context", "--session", SESSION);
  expect([sessions[0].threads[0].promptTokens, sessions[0].prompts, codes(warnings)]).toEqual([
    [20_000, 20_600],
    [],
    ["needs-transcripts"],
  ]);
  expect((await here.json("context", "--overview")).sessions.map(({ id }) => id)).toEqual([OTHER_SESSION]);
});

test("two machines' histories and a folder count each request once, and a copy works in a new home", async () => {
  const [laptop, desktop] = [machine([session(SESSION, 2), session("s3", 1)]), machine([session(SESSION, 3)])];
  for (const each of [laptop, desktop]) await each.json();
  const copy = join(scratch(), "from-laptop");
  copyFileSync(laptop.history, copy);
  expect(await costOn(desktop, copy, desktop.history, desktop.folder)).toBe(8);
  const moved = machine();
  mkdirSync(dirname(moved.history), { recursive: true });
  copyFileSync(copy, moved.history);
  expect(await costOn(moved)).toBe(6);
  expect(await cli(["-"], { stdin: [readFileSync(copy)] })).toMatchObject({
    status: 2,
    stderr: expect.stringContaining("cannot be piped"),
  });
});

test("a history of version 1 opens whole, also through a later step; a step that fails changes nothing", async () => {
  const path = join(scratch(), "history.db");
  copyFileSync(join(FIXTURES, "saved", "history-v1.db"), path);
  expect(() => new SqliteFile(path, withStep(HISTORY, "DELETE FROM records; NOT SQL")).create()).toThrow(/syntax/);
  const { totals, sessions } = await json([path]);
  expectSpend(totals, expectedOf(NAME));
  expect([totals.summaries.sent, sessions[0].title, sessions[0].activity.prompts]).toEqual([
    expectedOf(NAME).summaries.sent,
    "Check the ledgers",
    1,
  ]);
  const later = new SqliteFile(path, withStep(HISTORY, "ALTER TABLE records ADD COLUMN later TEXT"));
  expect(later.read(0, (db) => firstValue(db, "SELECT count(*) FROM records"))).toBe(claudeFiles(NAME).length);
});

test("a newer history, or another file in its place, is refused untouched, and the report still comes", async () => {
  const makers = [
    [(path) => new SqliteFile(path, withStep(HISTORY, "CREATE TABLE store.later (x)")).create(), "newer release"],
    [(path) => writeFileSync(path, "my notes"), "not a"],
  ];
  for (const [make, cause] of makers) {
    const here = machine([session(SESSION, 1)]);
    mkdirSync(dirname(here.history), { recursive: true });
    make(here.history);
    const before = readFileSync(here.history);
    const { totals, warnings } = await here.json();
    expect([totals.costUsd, warnings[0].code]).toEqual([2, "history-unread"]);
    for (const args of [[here.history], ["history"], ["history", "save"], ["history", "forget", "--all"]])
      expect(await here.cli(...args)).toMatchObject({ status: 2, stderr: expect.stringContaining(cause) });
    expect(readFileSync(here.history)).toEqual(before);
  }
});

test("a history that cannot be written, or a damaged record, gives a warning beside the report", async () => {
  const blocked = machine([session(SESSION, 1)]);
  writeFiles(blocked.home, [
    [relative(blocked.home, join(blocked.history, "..", "..")), "a file in the folder's place"],
  ]);
  expect(await blocked.json()).toMatchObject({ totals: { costUsd: 2 }, warnings: [{ code: "history-unsaved" }, {}] });

  const here = machine([session(SESSION, 1), session(OTHER_SESSION, 2)]);
  await here.json();
  change(here.history, "UPDATE records SET facts = replace(facts, '1000000', '9000000')");
  here.remove(pathOf(SESSION));
  expect(await here.json()).toMatchObject({ totals: { costUsd: 4 }, warnings: [{ code: "history-unread" }, {}] });
  expect((await here.cli("history", "forget", "--session", SESSION)).status).toBe(0);
  expect(codes((await here.json()).warnings)).toEqual(["cost-is-floor"]);
});

test("history save makes a damaged record again, and a damaged page costs only its own record", async () => {
  const here = machine([session(SESSION, 100), session(OTHER_SESSION, 100), session("s3", 1)]);
  await here.json();
  const bytes = readFileSync(here.history);
  for (const id of [SESSION, OTHER_SESSION]) {
    const page = Math.floor(bytes.indexOf(`${id}_50`) / 4096) * 4096;
    bytes.fill(0, page, page + 4096);
  }
  writeFileSync(here.history, bytes);
  expect(await costOn(here, here.history)).toBe(2);
  here.remove(pathOf(SESSION));
  expect(await here.cli("history", "save")).toMatchObject({ status: 0, stderr: "" });
  here.remove();
  expect(await here.json()).toMatchObject({ totals: { costUsd: 202 }, warnings: [{ code: "history-unread" }, {}] });
  expect(await here.json("history", "forget", "--all")).toMatchObject({ sessions: 0, warnings: [] });
  expect(readdirSync(dirname(here.history))).toEqual(["history.db"]);
});

test("a Claude folder keeps its records under a link, and when it is moved", async () => {
  const here = machine([session(SESSION, 1), session(OTHER_SESSION, 2)]);
  await here.json();
  here.remove(pathOf(SESSION));
  const [link, moved] = [join(here.home, "link"), join(here.home, "moved")];
  const costAt = async (folder) => (await json([], { env: { ...here.env, CLAUDE_CONFIG_DIR: folder } })).totals.costUsd;
  symlinkSync(here.folder, link, "junction");
  expect(await costAt(link)).toBe(6);
  renameSync(here.folder, moved);
  expect(await costAt(moved)).toBe(6);
  rmSync(join(moved, "projects"), { recursive: true });
  expect(await costAt(moved)).toBe(6);
});

test("history shows what it holds, and forget leaves no trace in the file", async () => {
  const here = machine([
    ...claudeFiles(NAME),
    session(SESSION, 2),
    session(OTHER_SESSION, 3, 2 * DAY),
    session("s3", 1, 4 * DAY),
  ]);
  const { id, title } = (await here.json()).sessions.find((each) => each.title);
  here.remove(pathOf(SESSION));
  expect(await here.json("history")).toMatchObject({
    path: here.history,
    sessions: 4,
    from: "2026-12-01T10:00:00.000Z",
    folders: [{ path: "~/.claude", files: claudeFiles(NAME).length + 3, goneFiles: 1 }],
  });
  const agentId = /agent-(\w+)/.exec(claudeFiles(NAME).join())[1];
  const steps = [
    [["--session", id.slice(0, 8)], 3, [id, title, agentId]],
    [["--before", "2026-12-03"], 2, [SESSION]],
    [["--all"], 0, [OTHER_SESSION, "/home/dev/shop"]],
  ];
  for (const [flags, left, traces] of steps) {
    expect(traces.filter((trace) => !readFileSync(here.history).includes(trace))).toEqual([]);
    expect(await here.json("history", "forget", ...flags)).toMatchObject({ sessions: left });
    expect(traces.filter((trace) => readFileSync(here.history).includes(trace))).toEqual([]);
    expect(readdirSync(dirname(here.history))).toEqual(["history.db"]);
  }
  expect(filesIn(here.cache)).toEqual([]);
});

test("forget spares the other sessions of a file, says when a session will come back, and needs one choice", async () => {
  const here = machine([[pathOf(SESSION), session(OTHER_SESSION, 1)[1] + session(SESSION, 2)[1]]]);
  await here.json();
  for (const flags of [[], ["--all", "--before", "today"], ["--session", "9"], ["--session", ""], ["--before", "soon"]])
    expect((await here.cli("history", "forget", ...flags)).status).toBe(2);
  expect((await here.cli("history", "forget", "--session", SESSION)).stdout).toContain("still has 1 of their files");
  expect(readFileSync(here.history).includes(SESSION)).toBe(false);
  expect(await costOn(here, here.history)).toBe(2);
});

test("runs at the same time, and runs that are killed, lose nothing", async () => {
  const here = machine([session("first", 50)]);
  const [rounds, perRound] = [6, 30];
  const reports = await Promise.all([0, 1, 2].map(() => realCli(["-f", "json"], here)));
  expect(reports.filter(({ stderr }) => stderr.includes("CCUNSEEN_NO_HISTORY"))).toHaveLength(1);
  expect(reports.map(({ stdout }) => codes(JSON.parse(stdout).warnings))).toEqual(Array(3).fill(["cost-is-floor"]));
  for (let round = 0; round < rounds; round++) {
    here.remove();
    here.write(...Array.from({ length: perRound }, (_, at) => session(`s${round}-${at}`, 50)));
    const [killed, spared] = [0, 1].map(() => spawnCli(["history", "save"], here));
    // The side file shows that a run has the history open.
    for (let waits = 0; waits < 1000 && !existsSync(`${here.history}-wal`); waits++) await setTimeout(1);
    await setTimeout(round * 15);
    killed.child.kill("SIGKILL");
    expect((await spared.done).status).toBe(0);
  }
  here.remove();
  expect(await costOn(here)).toBe((1 + rounds * perRound) * 100);
  expect(readdirSync(dirname(here.history))).toEqual(["history.db"]);
});
