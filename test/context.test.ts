import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { assistant, entry, jsonl, OTHER_SESSION } from "./support/builders.js";
import { ofKind } from "./support/chat.js";
import { cli, codes, copyOf, expectNear, json, recording, scratch } from "./support/cli.js";
import { bash, conversation, edit, read } from "./support/conversation.js";
import { filesIn } from "./support/fixtures.js";

const sum = (items, field) => items.reduce((total, item) => total + item[field], 0);
/** A short reminder can come with a result, and only a transcript tells them apart. */
const isLessAReminder = (whole) => (tokens) => tokens <= whole && tokens > whole - 50;
const contextOf = (files, ...args) => json(["context", scratch(files), ...args]);

// Worked out by hand from the recordings' billed prompts: [what the prompt grew by, times re-read].
describe.each([
  {
    name: "2.1.312-context-bloat",
    startup: 15_229,
    parts: {
      "tool definitions": 8445,
      "system prompt": 1512,
      skills: 1551,
      "memory file /home/dev/shop/CLAUDE.md": 1045,
    },
    results: {
      pricing: [17_710, 12],
      logs: [10_259, 5],
      bash: [6450, 7],
      spill: [613, 8],
    },
    compaction: [56_396, 19_220, 0.0135],
    agent: { keptOut: 32_742, cost: 0.1196, extra: 0.01 },
    repeated: 1389,
    redone: 3018,
  },
  {
    name: "2.1.358-context-bloat",
    startup: 15_321,
    parts: {
      "tool definitions": 8640,
      "system prompt": 2156,
      skills: 1638,
      "memory file /home/dev/shop/CLAUDE.md": 1045,
    },
    results: {
      pricing: [17_691, 12],
      logs: [10_240, 5],
      bash: [6431, 7],
      spill: [594, 8],
    },
    compaction: [57_711, 16_383, 0.0158],
    agent: { keptOut: 32_698, cost: 0.1203, extra: 0.012 },
    repeated: 1370 + 1490,
    redone: 2980,
  },
])("$name", (want) => {
  test("gives the start-up, the results, the compaction and the subagent", async () => {
    const {
      sessions: [session],
      findings,
    } = await json(["context", recording(want.name)]);
    expect(session).toMatchObject({ startupTokens: want.startup, peakTokens: want.compaction[0] });
    expect(sum(session.startupParts, "tokens")).toBe(want.startup);
    for (const [name, tokens] of Object.entries(want.parts))
      expectNear(session.startupParts.find((part) => part.name === name).tokens, tokens, 0.02);
    expect(session.startupParts.filter((part) => part.name.includes("MCP server"))).toEqual([]);

    const main = session.results.filter((result) => result.agentId === null);
    const found = {
      pricing: main[0],
      logs: main[1],
      bash: main[2],
      spill: main.find((result) => result.spilledChars === 116_000),
    };
    for (const [name, [growth, times]] of Object.entries(want.results)) {
      const { addedTokens, rereadTokens, costUsd } = found[name];
      expect(addedTokens).toSatisfy(isLessAReminder(growth));
      expect(rereadTokens).toBe(addedTokens * times);
      // The last of those reads is the compaction's, and part of its cost.
      expectNear(costUsd, (addedTokens * (2.5 + (times - 1) * 0.1)) / 1e6, 0.02);
    }
    expect(main.flatMap((result) => result.spilledChars ?? []).sort()).toEqual([116_000, 186_000, 326_000]);
    expect(session.byServer).toMatchObject([{ name: "editor", calls: 3 }]);

    expect(session.compactions).toMatchObject([{ beforeTokens: want.compaction[0], afterTokens: want.compaction[1] }]);
    expectNear(session.compactions[0].costUsd, want.compaction[2], 0.02);
    expect(session.agents).toHaveLength(1);
    expect(want.agent.keptOut).toSatisfy(isLessAReminder(session.agents[0].keptOutTokens));
    expectNear(session.agents[0].costUsd, want.agent.cost, 0.02);
    expectNear(session.agents[0].savedUsd, -want.agent.extra, 0.15);
    expect(session.narrowEdits.count).toBe(1);
    // The file that was not read is as long as the one that was.
    expectNear(session.narrowEdits.savedTokens, want.results.pricing[0], 0.02);

    expect(findings[0]).toMatchObject({ code: "whole-file-read", target: "/home/dev/shop/src/pricing.js" });
    expect(findings.find(({ code }) => code === "repeated-read").tokens).toSatisfy(isLessAReminder(want.repeated));
    expect(findings.find(({ code }) => code === "redone-subagent-work").tokens).toSatisfy(isLessAReminder(want.redone));
  });

  test("events alone give the sizes and the costs, and say what needs transcripts", async () => {
    const {
      sessions: [session],
      warnings,
    } = await json(["context", recording(want.name, "otlp"), "--no-discover"]);
    expect(session).toMatchObject({
      startupTokens: want.startup,
      startupParts: null,
      compactions: [{ beforeTokens: want.compaction[0], afterTokens: want.compaction[1] }],
    });
    const [added, times] = want.results.pricing;
    expect(session.results[0]).toMatchObject({
      tool: "Read",
      target: null,
      addedTokens: added,
      rereadTokens: added * times,
    });
    expect(session.agents[0].keptOutTokens).toBe(want.agent.keptOut);
    expect(codes(warnings)).toEqual(["needs-transcripts"]);
  });
});

test("events without ids place each result by its time", async () => {
  const placesOf = async (part) => {
    const { sessions } = await json(["context", recording("2.1.312-gateway", part), "--no-discover"]);
    return sessions[0].results.map(({ tool, agentId, afterRequest }) => `${tool} ${agentId} ${afterRequest}`).sort();
  };
  expect(await placesOf("otlp")).toEqual(await placesOf("projects"));
});

test("a damaged transcript gives a warning and the rest of the report", async () => {
  const folder = join(copyOf("2.1.358-context-bloat"), "projects");
  const path = join(folder, filesIn(folder)[0]);
  const lines = readFileSync(path, "utf8").split("\n");
  const broken = lines.findLastIndex((line) => line.includes('"tool_result"') && line.includes('"type":"user"'));
  writeFileSync(path, lines.with(broken, lines[broken].slice(0, 300)).join("\n"));
  const { sessions, warnings } = await json(["context", folder]);
  expect(sessions[0].results[0].addedTokens).toBe(17_691);
  expect(codes(warnings)).toContain("damaged-lines");
});

test("a debug log alone says why it cannot show the context", async () => {
  expect(await json(["context", recording("2.1.358-context-bloat", "claude-debug.log")])).toMatchObject({
    sessions: [],
    warnings: [{ code: "no-request-sizes" }],
  });
});

test("with no path it shows the latest session, and with --all the causes across them", async () => {
  const claude = scratch({
    "projects/p/old.jsonl": jsonl(conversation([bash("make", 900)])),
    "projects/p/new.jsonl": jsonl(
      conversation([bash("make", 100)], { name: "new", sessionId: OTHER_SESSION, from: 500 }),
    ),
  });
  const env = { CLAUDE_CONFIG_DIR: claude };
  expect((await json(["context"], { env })).sessions).toMatchObject([{ id: OTHER_SESSION, continued: false }]);
  expect((await json(["context", "--all"], { env })).byTool).toMatchObject([
    { name: "Bash", calls: 2, addedTokens: 1000 },
  ]);
});

test("a reply whose output count is a placeholder is not blamed on its tool result", async () => {
  const content = [
    { type: "tool_use", id: "t", name: "Write", input: { file_path: "/a", content: "x".repeat(40_000) } },
  ];
  const result = entry("user", 1, {
    message: { content: [{ type: "tool_result", tool_use_id: "t", content: "Done" }] },
  });
  const { sessions, findings } = await contextOf({
    t: jsonl(
      assistant("a", { write: 1000, output: 1 }, { content }),
      result,
      assistant("b", { read: 1000, write: 10_001 }, { second: 2 }),
    ),
  });
  expect(sessions[0].results).toMatchObject([{ tool: "Write", addedTokens: 1 }]);
  expect(ofKind(sessions[0], "tool-input")).toMatchObject([{ addedTokens: 10_000, basis: "estimated" }]);
  expect(findings).toMatchObject([{ code: "large-addition", target: "/a", tokens: 10_000 }]);
});

test("an edit is narrow after a ranged Read or none, but not after a whole one", async () => {
  const steps = [
    read("/whole", 100),
    edit("/whole"),
    read("/ranged", 10, { lines: 1, totalLines: 1000 }),
    edit("/ranged"),
    edit("/ranged"),
    edit("/unread"),
  ];
  // A line of 40 characters, 1,000 times, at four characters a token, less the line that was read.
  expect((await contextOf({ t: jsonl(conversation(steps)) })).sessions[0].narrowEdits).toEqual({
    count: 3,
    savedTokens: 10_000 - 10,
  });
});

test("property: added tokens sum to the billed growth, and each is re-read by every later request", async () => {
  await fc.assert(
    fc.asyncProperty(fc.array(fc.integer({ min: 1, max: 3000 }), { minLength: 1, maxLength: 10 }), async (sizes) => {
      const {
        sessions: [
          {
            results,
            threads: [{ growth }],
          },
        ],
      } = await contextOf({ t: jsonl(conversation(sizes.map((tokens) => bash("make", tokens)))) });
      expect(growth.results + growth.prompts + growth.replies + growth.dropped).toBe(growth.billed);
      expect(results).toHaveLength(sizes.length);
      for (const { afterRequest, addedTokens, rereadTokens, costUsd } of results) {
        const [tokens, later] = [sizes[afterRequest - 1], sizes.length - afterRequest];
        expect([addedTokens, rereadTokens]).toEqual([tokens, tokens * later]);
        expect(costUsd).toBeCloseTo((tokens * (2.5 + later * 0.1)) / 1e6, 9);
      }
    }),
    { numRuns: 25 },
  );
});

test("--rules addresses just the findings that were seen", async () => {
  const { stdout } = await cli(["context", scratch({ t: jsonl(conversation([bash("make", 6000)])) }), "--rules"]);
  expect(stdout.match(/^- .*/gm)).toEqual([expect.stringContaining("Filter long output")]);
  expect((await cli(["context", scratch({ t: jsonl(conversation([bash("make", 60)])) }), "--rules"])).stdout).toBe("");
});

test("estimate meets the published figure, and scales with agents and mode", async () => {
  const job = ["estimate", "--model", "claude-haiku-5-5", "--context", "140k", "--minutes", "60"];
  const fork = await json([...job, "--mode", "fork"]);
  expect(fork.summaries).toBe(120);
  expect(await json(job)).toEqual(await json([...job, "--mode", "notes"]));
  expectNear(fork.costUsd, 0.88, 0.02);
  expect(fork.models.map(({ model }) => model)).toEqual([
    "claude-haiku-5-5",
    "claude-sonnet-5-6",
    "claude-opus-5-6",
    "claude-fable-5-2",
  ]);
  // 497 input tokens at $0.10 and 13 of output at $0.50, 360 times.
  expect((await json([...job, "--mode", "notes", "--agents", "3"])).costUsd).toBeCloseTo(
    (360 * (497 * 0.1 + 13 * 0.5)) / 1e6,
    9,
  );
  expect((await json(["estimate", "--model", "Haiku 5.5", "--mode", "fork"])).costUsd).toBe(fork.costUsd);
  for (const flag of [
    ["--model", "gpt"],
    ["--context", "big"],
    ["--minutes", "-1"],
    ["--agents", "1.5"],
  ])
    expect((await cli(["estimate", ...flag])).status).toBe(2);
});
