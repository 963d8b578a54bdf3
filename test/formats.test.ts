import { readFileSync } from "node:fs";
import { join } from "node:path";
import { parse } from "csv-parse/sync";
import { XMLValidator } from "fast-xml-parser";
import { describe, expect, test } from "vitest";
import { AGENT, assistant, jsonl, logsRequest, requestAttributes } from "./support/builders.js";
import { cli, realCli, recording, reportOf, scratch } from "./support/cli.js";
import { bash, conversation, edit, read } from "./support/conversation.js";
import { expectedOf } from "./support/fixtures.js";
import { HOSTILE, hostileFiles } from "./support/hostile.js";

const RUN = "2.1.312-three-agents";
const FORMATS = ["table", "json", "csv", "markdown", "html"];
const COMMANDS = {
  analyze: (path) => ["analyze", path, "--by", "branch"],
  context: (path) => ["context", path, "--all"],
  plan: (path) => ["plan", path, "--all"],
  compare: (path) => ["compare", path, path],
  ci: (path) => ["ci", path, "--per-session", "--max-cost", "0"],
};

test.each(FORMATS)("the real CLI writes %s with the right total", async (format) => {
  const { status, stdout } = await realCli([recording(RUN), "--format", format]);
  expect(status).toBe(0);
  if (format !== "csv") return expect(stdout).toContain(format === "json" ? '"costUsd": 0.28011481' : "$0.280 spent");
  const rows = parse(stdout, { columns: true, cast: true });
  expect(rows.reduce((sum, row) => sum + row.cost_usd, 0)).toBeCloseTo(expectedOf(RUN).costUsd, 8);
  expect(rows.find((row) => row.source === "agent_summary")).toMatchObject({
    requests: 7,
    cache_read_tokens: 89_127,
    unseen: "true",
  });
});

test("wide characters take two columns: a name is cut only when it must be, and no line is over 80", async () => {
  const tableOf = async (cwd, ...args) =>
    (await cli([...args, scratch({ t: jsonl(conversation([bash(`cat ${cwd}`, 6000)], { cwd })) })])).stdout;
  expect(await tableOf("/開発/在庫管理システム", "--by", "project")).toMatch(/^\/開発\/在庫管理システム /m);
  const long = `/${"在庫管理".repeat(20)}末尾`;
  const [grouped, context] = [await tableOf(long, "--by", "project"), await tableOf(long, "context")];
  expect(grouped).toMatch(/^….*末尾 /m);
  const columnsOf = (line) => line.length + (line.match(/\p{Script=Han}/gu)?.length ?? 0);
  expect(`${grouped}${context}`.split("\n").filter((line) => columnsOf(line) > 80)).toEqual([]);
});

test("CSV has one row for each group, and leaves the unknown empty", async () => {
  const { stdout } = await cli([recording("2.1.358-clear-and-resume", "projects"), "--by", "session", "-f", "csv"]);
  expect(parse(stdout, { columns: true }).map((row) => [row.summary_share, row.basis])).toEqual(
    Array(3).fill(["", "reported"]),
  );
});

describe.each(Object.entries(COMMANDS))("%s", (command, argsFor) => {
  test.each(FORMATS)("keeps hostile names inert in %s", async (format) => {
    const { status, stdout, stderr } = await cli([...argsFor(scratch(hostileFiles())), "--format", format]);
    expect(status).toBe(command === "ci" ? 1 : 0);
    // The rows of a plan name nothing of the inputs.
    expect(stdout.includes("=1+1")).toBe(command !== "plan" || format !== "csv");
    for (const text of ["\x1b", "\x9b", "\u202e", "##["]) expect(stdout + stderr).not.toContain(text);
    expect(stdout + stderr).not.toMatch(/^\s*::/m);
    if (format === "json") expect(JSON.stringify(JSON.parse(stdout))).toContain(JSON.stringify(HOSTILE).slice(1, -1));
    if (format === "csv")
      expect(
        parse(stdout)
          .flat()
          .filter((cell) => /^[=+@]|^-\D/.test(cell)),
      ).toEqual([]);
    const withoutOurScripts = stdout.replace(/^<script type=[^<]*<\/script>\n<script>.*<\/script>\n<\/body>/ms, "");
    if (format === "html" || format === "markdown") expect(withoutOurScripts).not.toMatch(/<img|<script/);
    if (format === "markdown") expect(stdout).not.toMatch(/[^\\]\]\(http|@me|y \| /);
  });

  test.each(FORMATS)("--redact leaves no path, project, branch, command or description in %s", async (format) => {
    const common = { cwd: "/home/SECRET/project", gitBranch: "SECRET-branch" };
    const launch = { tool: "Agent", input: { description: "SECRET plan", prompt: "SECRET" }, tokens: 50 };
    const steps = [
      read("/home/SECRET/a", 9000, { lines: 900 }),
      edit("/home/SECRET/a"),
      bash("grep SECRET", 6000),
      { tool: "Grep", input: { pattern: "SECRET" }, tokens: 6000 },
      launch,
    ];
    const folder = scratch({
      "SECRET/main": `${jsonl(conversation(steps, common))}damaged\n`,
      [`SECRET/agent-${AGENT}.jsonl`]: jsonl(
        assistant("a", { input: 5 }, { ...common, isSidechain: true, agentId: AGENT }),
      ),
      [`SECRET/agent-${AGENT}.meta.json`]: JSON.stringify({ agentType: "Explore", description: "SECRET plan" }),
    });
    const run = (...more) =>
      cli([...argsFor(join(folder, "SECRET")), "--format", format, ...more]).then(
        ({ stdout, stderr }) => stdout + stderr,
      );
    expect(await run()).toContain("SECRET");
    expect(await run("--redact")).not.toContain("SECRET");
  });
});

test("--redact numbers the values of kept attributes, and takes the account out of a model's id", async () => {
  const model = "arn:aws:bedrock:us-east-1:123456789012:inference-profile/us.anthropic.claude-opus-4-6-v1";
  const teams = ["SECRET-a", "SECRET-a", "SECRET-b", undefined];
  const events = jsonl(logsRequest(teams.map((team, index) => requestAttributes(index, { team, model }))));
  const report = await reportOf({ events }, "--redact", "--keep-attribute", "team", "--by", "team");
  expect(report.groups).toMatchObject([
    { key: "team-1", requests: 2 },
    { key: "(unknown)", requests: 1 },
    { key: "team-2", requests: 1 },
  ]);
  expect(report.models).toEqual([model.replace("123456789012", "")]);
  expect(JSON.stringify(report)).not.toMatch(/SECRET|123456789012/);
});

test("hostile names stay inert in JUnit and in GitHub's annotations", async () => {
  const cwd = scratch();
  const { stdout } = await cli([...COMMANDS.ci(scratch(hostileFiles())), "--junit", "junit.xml"], {
    cwd,
    env: { GITHUB_ACTIONS: "true" },
  });
  expect(XMLValidator.validate(readFileSync(join(cwd, "junit.xml"), "utf8"))).toBe(true);
  expect(stdout.match(/^\s*::.*?::/gm)).toEqual([
    "::error title=ccunseen budget exceeded::",
    "::notice title=ccunseen expensive-reader::",
  ]);
});

test("a page of thousands of sessions has each one's detail, and stays under 5 MB", async () => {
  const requests = Array.from({ length: 20_000 }, (_, index) =>
    requestAttributes(index * 900, {
      "session.id": `s${index % 5000}`,
      query_source: index % 3 ? "sdk" : "agent_summary",
    }),
  );
  const files = Object.fromEntries(
    [0, 1, 2, 3].map((part) => [part, jsonl(logsRequest(requests.slice(part * 5000, (part + 1) * 5000)))]),
  );
  const { stdout } = await cli([scratch(files), "--all", "--by", "session", "-f", "html"]);
  expect(stdout).toContain("$200.00 spent");
  expect(stdout.match(/\["session:s\d+",/g)).toHaveLength(5000);
  expect(Buffer.byteLength(stdout)).toBeLessThan(5e6);
});
