/** What `context` prints and advises. */
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { commandLabel } from "../src/sources/transcript/shell-commands.js";
import { jsonl } from "./support/builders.js";
import { Chat, call, contextOf, folderOf, words } from "./support/chat.js";
import { cli, json, recording, scratch } from "./support/cli.js";

/** Each call gets a result of 6,000 tokens. */
function calling(...calls) {
  const chat = new Chat().user("go");
  for (const [index, [tool, input]] of calls.entries())
    chat
      .reply(index === 0 ? 20_000 : 6000, [call(`t${index}`, tool, input)])
      .result(`t${index}`, `${index}${words(6000)}`);
  return chat.reply(6000);
}
const file = (filename) => ({ type: "file", filename, content: { file: { content: words(6000) } } });
const adviceOn = async (chat) => (await contextOf(chat)).findings.map(({ advice }) => advice);

describe("commands", () => {
  test.each([
    ["cd /a/b && npm test", "npm test"],
    ['cd "D:\\my files" && cd src; make', "make"],
    ["cd /a 2>/dev/null || exit 1\nOUT=/tmp/x\n# why\necho '=== a ==='\ngrep -n x $OUT", "grep -n x $OUT"],
    ["export TOKEN=secret; CI=1 npm test", "npm test"],
    ['Set-Location C:\\a; $f = "b c"; Get-Content $f', "Get-Content $f"],
    ["for f in \\\n  a b; do wc $f; done", "for f in a b; do wc $f; done"],
    ["cd /a && cat > f <<EOF\nthe file's text\nEOF", "cat > f <<EOF"],
    ["n=$(git log | wc -l); echo $n", "n=$(git log | wc -l); echo $n"],
    ["echo text > f; ls", "echo text > f; ls"],
    ["cd $(git rev-parse --show-toplevel) 2>&1 && . venv/bin/activate; sleep 5; pytest", "pytest"],
    ["cd /a", "cd /a"],
  ])("with its text, %j is labelled %j", async (command, target) => {
    const { sessions } = await json(["context", folderOf(calling(["Bash", { command }])), "--with-text"]);
    expect(sessions[0].results).toMatchObject([{ target }]);
  });

  test("property: no preamble changes a label", () => {
    const preamble = fc.array(fc.constantFrom("cd /a && ", "cd 'b c'; ", "X=1 ", "X=y\n", "set -e\n", "# note\n", " "));
    fc.assert(
      fc.property(preamble, fc.string(), (parts, rest) => {
        expect(commandLabel(`${parts.join("")}make ${rest}`)).toBe(`make ${rest}`);
      }),
    );
  });

  test("PowerShell is a shell, with advice in its own words", async () => {
    const reads = Array(10).fill(["PowerShell", { command: "Get-ChildItem src | Sort-Object" }]);
    const { findings } = await contextOf(calling(...reads));
    expect(findings.map(({ code }) => code)).toContain("undelegated-exploration");
    expect(findings.find(({ code }) => code === "large-tool-result").advice).toMatch(/Select-String/);
    expect(JSON.stringify(findings)).not.toMatch(/grep|tail|Explore/);
  });

  test("a call is not advised to do what it does", async () => {
    expect(await adviceOn(calling(["Bash", { command: "make" }], ["Read", { file_path: "/a" }]))).toEqual([
      expect.stringContaining("tail"),
      expect.stringContaining("range"),
    ]);
    const limited = calling(
      ["Bash", { command: "cd a\nmake 2>&1 | tail -300" }],
      ["PowerShell", { command: "make | Select-Object -Last 300" }],
      ["Read", { file_path: "/a", offset: 1, limit: 400 }],
    );
    expect(await adviceOn(limited)).toEqual(Array(3).fill(expect.not.stringMatching(/tail|head|range|Select/)));
  });
});

describe("large-addition", () => {
  const hook = { type: "hook_additional_context", content: [words(2000)] };

  test("a paste from 5,000 tokens, with the cost of three quarters of it", async () => {
    const pasting = (tokens) => contextOf(new Chat().start().user(words(tokens)).reply(tokens).user("on").reply(1));
    expect((await pasting(5000)).findings).toMatchObject([
      { code: "large-addition", tokens: 5000, savingUsd: 0.00975, advice: expect.stringContaining("in a file") },
    ]);
    expect((await pasting(4999)).findings).toEqual([]);
  });

  test("a skill is to be split", async () => {
    const chat = new Chat().start([call("t", "Skill", { skill: "big" })]).result("t", "");
    const { findings } = await contextOf(chat.user(words(9000), { isMeta: true }).reply(9000));
    expect(findings).toMatchObject([{ target: "big", tokens: 9000, advice: expect.stringContaining("Split") }]);
  });

  test("a hook's small additions add up", async () => {
    const chat = new Chat().start();
    for (const tool of ["Read", "Edit", "Bash"])
      chat
        .user("")
        .attach({ ...hook, hookName: `PostToolUse:${tool}` })
        .reply(2000);
    expect((await contextOf(chat)).findings).toMatchObject([
      { target: "PostToolUse", tokens: 6000, advice: expect.stringContaining("Quieten") },
    ]);
  });

  test("what the client attaches or loads by itself gets no advice", async () => {
    const compacted = new Chat().start().compact().user("sum", { isCompactSummary: true });
    expect(await adviceOn(compacted.attach(file("/a")).reply(26_000))).toEqual([]);
    const loading = (tool_name) =>
      adviceOn(
        new Chat()
          .start([call("t", "ToolSearch")])
          .result("t", [{ type: "tool_reference", tool_name }])
          .reply(6000),
      );
    expect([await loading("Monitor"), await loading("mcp__jira__x")]).toEqual([[], [expect.stringContaining("MCP")]]);
  });

  test("the unexplained gets no advice", async () => {
    expect(await adviceOn(new Chat().start().user("a").reply(50_000))).toEqual([]);
  });
});

test.each([
  [["/a", "/b", "/c", "/d"].map(file), /without @/],
  [[{ type: "instructions", files: [{ path: "/CLAUDE.md", content: words(24_000) }] }], /Shorten CLAUDE\.md/],
  [[{ type: "hook_additional_context", hookName: "SessionStart", content: [words(24_000)] }], /Quieten/],
  [[{ type: "skill_listing", content: words(24_000) }], /plugins/],
  [[{ type: "mcp_resource", content: words(24_000) }], /Leave out/],
  [[], /Run \/context/],
])("heavy-startup names the true cause: %#", async (attachments, advice) => {
  const chat = new Chat().user("go").attach({ type: "nested_memory", path: "/x/CLAUDE.md", content: words(1000) });
  for (const attachment of attachments) chat.attach(attachment);
  const { findings, instructions } = await contextOf(chat.reply(45_000));
  expect(findings).toMatchObject([{ code: "heavy-startup", advice: expect.stringMatching(advice) }]);
  expect(instructions).toHaveLength(Number(advice.source.includes("CLAUDE")));
});

describe("--rules", () => {
  test("names the user's own files, commands and MCP tools, with the figures beside the block", async () => {
    const chat = calling(
      ["Read", { file_path: "/home/dev/shop/src/big.js" }],
      ["Bash", { command: "cd /a && npm test -- --token=secret" }],
      ["mcp__jira__search", {}],
      ["Read", { file_path: "/tmp/once.txt" }],
    );
    const { stdout, stderr } = await cli(["context", folderOf(chat), "--rules"]);
    expect(stdout.match(/`[^`]*`/g)).toEqual(["`src/big.js`", "`npm test`", "`mcp__jira__search`"]);
    expect(stdout).not.toMatch(/secret|\$|Grep|Glob|Explore/);
    // 4,500 tokens written at $2.50 a million and read twice at $0.10, less one more request of about 16,000.
    expect(stderr).toContain("Rule 2, npm test: 1 case, 6.0k tokens, saves ~$0.010.");
  });

  test.each(["ls src && cat a", "ls\ncat a", "for f in a; do cat $f; done", "KEY=$(cat k)", "sudo -u bob psql"])(
    "blames no program for %j",
    async (command) => {
      const { instructions } = await contextOf(calling(["Bash", { command }]));
      expect(instructions).toMatchObject([{ text: expect.stringContaining("output of commands") }]);
    },
  );

  test("asks for no limit from a tool that takes none, or was given one", async () => {
    const { findings, instructions } = await contextOf(calling(["ExitPlanMode", {}], ["Grep", { head_limit: 20 }]));
    expect([findings.length, instructions.length]).toEqual([2, 0]);
  });

  test("a name stays inside its code span", async () => {
    const chat = calling(["Read", { file_path: "/home/dev/shop/a` @b \x1b[2J$&" }]);
    expect((await cli(["context", folderOf(chat), "--rules"])).stdout).toContain("`a? @b ?[2J$&`");
  });
});

describe("the screen", () => {
  test("one session: the curve, kinds that add up to 100%, items, prompts and advice", async () => {
    const { stdout } = await cli(["context", recording("2.1.358-context-bloat")]);
    expect(stdout).toMatch(/Main thread.*What filled it.*Costliest items.*Costliest prompts.*Habits/s);
    const kinds = stdout.slice(stdout.indexOf("What filled it"), stdout.indexOf("Costliest items"));
    expect(kinds.match(/(?<=[ ~])[\d.]+(?=%)/g).reduce((sum, share) => sum + Number(share), 0)).toBeCloseTo(100, 6);
    expect(stdout.split("\n").filter((line) => [...line].length > 80)).toEqual([]);
  });

  test("--overview reads every session and stays short, where --all lists everything", async () => {
    const files = Array.from({ length: 40 }, (_, index) => {
      const chat = new Chat({ name: `s${index}`, sessionId: `session-${index}` });
      return [`projects/p/${index}.jsonl`, jsonl(chat.start().user(words(9000)).reply(9000).records)];
    });
    const env = { CLAUDE_CONFIG_DIR: scratch(Object.fromEntries(files)) };
    const linesOf = async (flag) => (await cli(["context", flag], { env })).stdout.split("\n");
    expect((await linesOf("--overview")).length).toBeLessThanOrEqual(70);
    expect((await linesOf("--all")).filter((line) => line.startsWith("session-"))).toHaveLength(40);
    const { byKind } = await json(["context", "--overview"], { env });
    expect(byKind.map(({ addedTokens }) => addedTokens)).toEqual([40 * 20_000, 40 * 9000, 40 * 100]);
  });

  test("the page's curve has a layer for each kind", async () => {
    const { stdout } = await cli(["context", folderOf(calling(["Bash", { command: "make" }])), "--format", "html"]);
    const layers = [...stdout.matchAll(/<path class="kind ([\w-]+)"/g)].map(([, kind]) => kind);
    expect([...new Set(layers)]).toEqual(["tool-input", "result", "startup"]);
  });
});
