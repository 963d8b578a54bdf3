import { expect, test } from "vitest";
import { AGENT, assistant, jsonl, logsRequest, OTHER_SESSION, requestAttributes, SESSION } from "./support/builders.js";
import { cli, codes, json, recording, reportOf, rowOf, scratch } from "./support/cli.js";
import { growing, reply } from "./support/thread.js";

const RUN = "2.1.312-three-agents";
const madeTitle = (aiTitle, sessionId = SESSION) => ({ type: "ai-title", aiTitle, sessionId });
const orderIn = (text, ...parts) =>
  parts.toSorted((a, b) => text.indexOf(a) - text.indexOf(b)).filter((part) => text.includes(part));

/** Forty days of long sessions, with rebuilds of both kinds and many kinds of subagent. */
const busyFolder = () =>
  scratch({
    t: jsonl(
      Array.from({ length: 40 }, (_, day) => {
        const [sessionId, from, name] = [`session-${day}`, day * 86_400, `d${day}-`];
        return [
          madeTitle(`Work on the long matter of day ${day}`, sessionId),
          ...growing([20_000, ...Array(20).fill(250_000)], { sessionId, from, name }),
          reply(`${name}x`, `${name}20`, { write: 250_000 }, { sessionId, second: from + 4000 }),
          reply(`${name}y`, `${name}x`, { write: 250_000 }, { sessionId, second: from + 4001, miss: "tools_changed" }),
          assistant(
            `${name}z`,
            { input: 10 },
            { sessionId, second: from, isSidechain: true, agentId: `a${day}`, attributionAgent: `kind${day}` },
          ),
        ];
      }),
    ),
  });

test("a folder's screen answers first, fits 50 lines, has no question marks and calls the total a floor once", async () => {
  const { stdout, stderr } = await cli([busyFolder()]);
  const parts = [
    "At least $",
    "Where it went",
    "Put in settings.json",
    "Costliest sessions",
    "Work on the long matter of day",
    "Source ",
  ];
  expect(orderIn(stdout.replace(/Worst: .*/g, ""), ...parts)).toEqual(parts);
  expect((stdout + stderr).trimEnd().split("\n").length).toBeLessThanOrEqual(50);
  expect(stdout).not.toContain("?");
  expect((stdout + stderr).match(/More was spent/g)).toHaveLength(1);
  expect(codes((await json([busyFolder()])).warnings)).toContain("cost-is-floor");
});

test("the table of --by comes first, and --all is not cut to the screen", async () => {
  const { stdout } = await cli([busyFolder(), "--by", "day"]);
  expect(orderIn(stdout, "By day", "Where it went", "Put in settings.json")).toEqual([
    "By day",
    "Where it went",
    "Put in settings.json",
  ]);
  expect(stdout.trimEnd().split("\n").length).toBeLessThanOrEqual(50);
  expect((await cli([busyFolder(), "--by", "day", "--all"])).stdout.match(/^202\d-\d\d-\d\d {2}/gm)).toHaveLength(40);
});

test("one session with summaries leads with their share and the sources", async () => {
  const parts = ["Summary share: 10.8%", "Source ", "Where it went", "Put in settings.json"];
  for (const format of ["table", "markdown"])
    expect(orderIn((await cli([recording(RUN), "--format", format])).stdout, ...parts)).toEqual(parts);
});

test("a debug log alone shows the sources without dollars of their own as one group", async () => {
  const { stdout } = await cli([recording(RUN, "claude-debug.log"), "--no-discover"]);
  // 40 requests and $0.280, less 7 summaries for $0.030.
  expect(stdout).toMatch(/\nknown only together +33 +\$0\.250 .*\n {2}agent:builtin:general-purpose +13\n/);
  expect(stdout).not.toContain("?");
});

test("a source with a known cost for only some requests has the others in that group", async () => {
  const log = recording("2.1.358-clear-and-resume", "claude-debug.log");
  const { stdout } = await cli([log, "--no-discover"]);
  const [, grouped, alone] = /\n {2}repl_main_thread +(\d+)\n.*?\nrepl_main_thread, in part +(\d+) /s.exec(stdout);
  const { totals } = await json([recording("2.1.358-clear-and-resume", "otlp"), "--no-discover"]);
  expect(Number(grouped) + Number(alone)).toBe(rowOf(totals, "repl_main_thread").requests);
});

test("events alone show extra requests in place of unseen spend", async () => {
  const events = [RUN, "2.1.358-busy-agent"].map((name) => recording(name, "otlp"));
  expect((await cli([events[0], "--no-discover"])).stdout).toContain(
    "$0.034 (12.2%) went to 8 extra requests, such as summaries",
  );
  const { stdout } = await cli([...events, "--no-discover"]);
  expect(stdout).toMatch(/Summaries +Extra\n66dec045 .* 10\.8% +12\.2%\n/);
  expect(stdout).not.toMatch(/Unseen|\?/);
});

test("a session's title is the last that the user gave it, or else the last that the client made", async () => {
  const titleOf = async (...records) =>
    (await reportOf({ t: jsonl(assistant("a", { input: 1 }), records) })).sessions[0].title;
  const given = { type: "custom-title", customTitle: "Mine", sessionId: SESSION };
  expect(await titleOf(madeTitle("Old"), madeTitle("New"))).toBe("New");
  expect(await titleOf(given, madeTitle("New"))).toBe("Mine");
  expect(await titleOf(madeTitle("Not this one's", OTHER_SESSION))).toBeNull();
});

test("--redact replaces titles and skills, and ci and export never carry a title", async () => {
  const folder = scratch({
    t: jsonl(
      madeTitle("SECRET"),
      growing([20_000, ...Array(40).fill(250_000)], { attributionSkill: "HIDDEN" }),
      assistant("o", { input: 1 }, { sessionId: OTHER_SESSION }),
    ),
  });
  for (const format of ["table", "json", "html", "markdown"]) {
    const printed = async (...args) => (await cli([...args, folder, "--format", format, "--all"])).stdout;
    expect(await printed("analyze")).toContain("SECRET");
    expect(await printed("analyze", "--redact", "--by", "skill")).toMatch(/^(?!.*(SECRET|HIDDEN)).*title-1/s);
    expect(await printed("ci", "--max-cost", "9")).toMatch(/^(?!.*SECRET).*autoCompactWindow/s);
  }
  expect((await cli(["export", folder, "--dry-run", "--format", "json"])).stdout).toMatch(/^(?!.*SECRET).*"records"/s);
});

test("--session keeps no warning of another session, and a period none of a session outside it", async () => {
  const unfinished = { sessionId: OTHER_SESSION, second: 86_400, isSidechain: true, agentId: AGENT, stop: null };
  const folder = scratch({
    mine: jsonl(assistant("a", { input: 1 })),
    other: `${jsonl(assistant("b", { input: 1 }, unfinished))}{"type":"assistant",\n${jsonl(assistant("c", { input: 1 }, unfinished))}`,
    [`${OTHER_SESSION}.jsonl.gz`]: Buffer.from([0x1f, 0x8b, 8, 0, 0, 0, 0, 0, 0, 3, 0xff, 0xff]),
  });
  const warned = async (...args) =>
    codes((await json([folder, ...args])).warnings).filter((code) => code !== "cost-is-floor");
  expect(await warned("--session", OTHER_SESSION)).toEqual([
    "damaged-gzip",
    "damaged-lines",
    "transcripts-missing",
    "unfinished-usage",
  ]);
  expect(await warned("--session", SESSION)).toEqual([]);
  expect(await warned("--until", "2026-12-01")).toEqual(["damaged-gzip", "damaged-lines"]);
});

test("a skill or an MCP server of one request never spreads to its session", async () => {
  const costs = async (files, ...args) =>
    Object.fromEntries((await reportOf(files, "--by", ...args)).groups.map(({ key, costUsd }) => [key, costUsd]));
  const call = [{ type: "tool_use", id: "t", name: "mcp__jira__search", input: {} }];
  const t = jsonl(
    assistant("a", { input: 1e6 }, { attributionSkill: "audit", content: call }),
    assistant("b", { input: 2e6 }, { second: 1 }),
    assistant("c", { input: 4e6 }, { second: 2, attributionMcpServer: "editor" }),
  );
  expect(await costs({ t }, "skill")).toEqual({ audit: 2, "(none named)": 12 });
  expect(await costs({ t }, "mcp")).toEqual({ "(none named)": 2, jira: 4, editor: 8 });
  const e = jsonl(
    logsRequest([
      requestAttributes(1, { "skill.name": "audit", "mcp_server.name": "custom", request_id: "req_c" }),
      requestAttributes(2),
    ]),
  );
  expect(await costs({ e }, "skill")).toEqual({ audit: 0.01, "(none named)": 0.01 });
  expect(await costs({ e }, "mcp_server.name", "--keep-attribute", "mcp_server.name")).toEqual({
    custom: 0.01,
    "(unknown)": 0.01,
  });
  expect(await costs({ e, t }, "mcp")).toMatchObject({ editor: 0.01 });
});
