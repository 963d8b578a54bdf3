// A marker is planted in every text of every input, apart from the words of the client's own formats.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { assistant, jsonl, logsRequest, requestAttributes } from "./support/builders.js";
import { cli, json, locationsIn, scratch } from "./support/cli.js";
import { expectedOf, filesIn, recordedFiles } from "./support/fixtures.js";

const MARKER = "ZQMARKER";
const ACCOUNT = "123456789012";
/** What the readers go by, and the names that docs/data.md says are kept: of models, tools and agent types. */
const KEPT = new Set(
  `type subtype role stop_reason timestamp version model name key agentType attributionAgent subagent_type effort
   speed service_tier inference_geo entrypoint claude_code_version timeUnixNano observedTimeUnixNano intValue
   event.name event.timestamp query_source tool_name service.name service.version app.version mcp_server.name
   attributionMcpServer`.split(/\s+/),
);
/** Agents' and sessions' ids join the inputs, so they are marked alike everywhere. */
const IDS = /\b(?:a[0-9a-f]{16}|[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12})\b/g;
const markIds = (text) => text.replace(IDS, (id) => (id.length === 17 ? `a${MARKER}-${id.slice(1)}` : id));

function planted(value, key) {
  if (Array.isArray(value)) return value.map((each) => planted(each, key));
  if (typeof value === "string")
    return KEPT.has(key) || /id$/i.test(key) || /^claude_code\.|^[\d.]+$/.test(value)
      ? value
      : `${MARKER}${value} ${MARKER}`;
  if (value === null || typeof value !== "object") return value;
  // An attribute goes by its own key.
  const keyOf = (name) => (name === "value" && value.key) || (name === "stringValue" ? key : name);
  return Object.fromEntries(Object.entries(value).map(([name, each]) => [name, planted(each, keyOf(name))]));
}

function markedCopyOf(name) {
  const files = recordedFiles(name).flatMap(([path, bytes]) => {
    const text = markIds(bytes.toString());
    if (path.endsWith(".log")) return [[path, text.replaceAll("/home/dev", `/home/${MARKER}`)]];
    if (path === "expected.json" || !/\.jsonl?$/.test(path)) return [];
    const records = path.endsWith(".json") ? [text] : text.trim().split("\n");
    // The last line brings a warning, which names the file.
    return [
      [markIds(path), `${jsonl(records.map((line) => planted(JSON.parse(line), "")))}${records.length > 1 ? "{" : ""}`],
    ];
  });
  return join(scratch(Object.fromEntries(files.map(([path, text]) => [join(MARKER, path), text]))), MARKER);
}

const printed = (args) => cli(args).then(({ stdout, stderr }) => stdout + stderr);
const KEYS = ["project", "branch", "session", "agent", "source", "skill", "terminal.type"];

describe.each(["2.1.358-three-agents", "2.1.358-context-bloat", "2.1.358-headless"])("%s", (name) => {
  const folder = markedCopyOf(name);
  const baselineBy = async (by) => join(scratch({ saved: JSON.stringify(await json([folder, ...by])) }), "saved");

  test("the marked inputs are still read whole, and without --redact the marker shows", async () => {
    const report = await json([folder]);
    expect(report.totals.costUsd).toBeCloseTo(expectedOf(name).costUsd, 6);
    expect(JSON.stringify(report.sessions)).toContain(MARKER);
  });

  test.each(KEYS)("no command shows it with --redact --by %s", async (key) => {
    const by = ["--keep-attribute", "terminal.type", "--by", key];
    const baseline = await baselineBy(by);
    for (const command of [
      ["analyze", folder],
      ["compare", baseline, folder],
      ["ci", folder, "--baseline", baseline, "--max-increase", "1%", "--per-session", "--max-cost", "0"],
    ])
      expect(await printed([...command, ...by, "--redact", "-f", "json"])).toMatch(
        new RegExp(`^(?!.*${MARKER}).*"costUsd"`, "s"),
      );
  });

  test.each(["table", "json", "csv", "markdown", "html"])("nor does any part of the inputs in %s", async (format) => {
    for (const args of [
      ["context", folder, "--all"],
      ["context", folder, "--overview"],
      [join(folder, "otlp")],
      [join(folder, "claude-debug.log")],
    ])
      expect(await printed([...args, "--redact", "-f", format])).not.toMatch(new RegExp(`${MARKER}|^error`));
  });
});

test("compare --by day --redact keeps its groups", async () => {
  const [before, after] = [1, 2].map((millions) => scratch({ t: jsonl(assistant("a", { input: millions * 1e6 })) }));
  for (const [by, key] of [
    ["day", "2026-12-01"],
    ["project", "project-1"],
  ])
    expect((await json(["compare", before, after, "--by", by, "--redact"])).groups).toMatchObject([
      { key, costUsd: { difference: 2 } },
    ]);
});

test("the cache does not keep the account in an ARN", async () => {
  const model = `arn:aws:bedrock:us-east-1:${ACCOUNT}:application-inference-profile/x1`;
  const lines = Array.from({ length: 3000 }, (_, index) => assistant(`m${index}`, { input: 1 }, { model }));
  const HOME = scratch({
    ".claude/projects/p/t.jsonl": jsonl(lines),
    ".claude/projects/p/e.jsonl": jsonl(logsRequest([requestAttributes(1, { model })])),
  });
  await json([], { env: { HOME } });
  const { cacheFolder } = locationsIn(HOME);
  const cached = filesIn(cacheFolder)
    .map((path) => readFileSync(join(cacheFolder, path), "latin1"))
    .join();
  expect(cached).toContain("application-inference-profile");
  expect(cached).not.toContain(ACCOUNT);
});
