// npm run bench -- [CORPUS] [--runs 5] [--scale 1] [--only TEXT]. Needs GNU time, grep and jq.
import assert from "node:assert/strict";
import { appendFileSync, rmSync, statSync, truncateSync } from "node:fs";
import { basename, join, resolve } from "node:path";
import { parseArgs } from "node:util";
import { assistant, jsonl } from "../test/support/builders.js";
import { BIN, expectedOf, filesIn, ROOT, recordedFiles, writeFiles } from "../test/support/fixtures.js";
import { buildCorpus, copyCorpus } from "./corpus.js";
import { HOME, measure, median, printTable, WORK } from "./measure.js";

const text = (value) => ({ type: "string", default: value });
const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: { runs: text("5"), scale: text("1"), only: text("") },
});
const corpus = (kind, megabytes) => () => buildCorpus(WORK, kind, megabytes * Number(values.scale));
const given = positionals[0] && copyCorpus(WORK, resolve(process.env.INIT_CWD ?? "", positionals[0]));
const transcripts = given ? () => given : corpus("transcripts", 1000);
const SAMPLE = "2.1.312-three-agents";
const GROUP_BY_SOURCE = `[inputs | .resourceLogs[].scopeLogs[].logRecords[].attributes | from_entries
  | select(.["event.name"].stringValue == "api_request") | {source: .query_source.stringValue, usd: .cost_usd.doubleValue}]
  | group_by(.source) | map({source: .[0].source, usd: map(.usd) | add})`;

const PEERS = {
  ccusage: (folder) => [
    [join(ROOT, "bench", "node_modules", ".bin", "ccusage"), "claude", "daily", "--json", "--offline"],
    { CLAUDE_CONFIG_DIR: folder },
  ],
  "grep twice": (folder) => [
    [
      "sh",
      "-c",
      'grep -c "Forking for summary" "$0"; grep -c "transcript unchanged" "$0"',
      join(folder, "claude-debug.log"),
    ],
  ],
  jq: (folder) => [["jq", "-n", GROUP_BY_SOURCE, join(folder, "logs.jsonl")]],
  "node -e 0": () => [[process.execPath, "-e", "0"]],
};
const sample = () => ({
  folder: writeFiles(join(WORK, SAMPLE), recordedFiles(SAMPLE)),
  sessions: 1,
  costUsd: expectedOf(SAMPLE).costUsd,
});

const JSON_FORMAT = ["--format", "json"];

/** Each has its name, its inputs, its arguments and its peer. Without arguments, the inputs are the Claude folder. */
const CASES = [
  ["`analyze`, no cache", transcripts, ["analyze", "--no-cache"], "ccusage"],
  ["Bare `ccunseen` again, one session changed", transcripts, [], "ccusage"],
  ["`context`, no cache", transcripts, ["context", "--no-cache"], "ccusage"],
  ["`context` again", transcripts, ["context"], "ccusage"],
  ["`context` again, as JSON", transcripts, ["context", ...JSON_FORMAT], "ccusage"],
  ["One transcript", corpus("one-transcript", 700), ["analyze", "--no-cache"], "ccusage"],
  ["Debug log", corpus("debug-log", 300), ["analyze", "--no-cache"], "grep twice"],
  ["OTLP JSON", corpus("otlp", 100), ["analyze", "--no-cache"], "jq"],
  ["One recording", sample, ["analyze", "--no-cache"], "node -e 0"],
];

function checkTotals(name, { sessions, totals }, truth) {
  const costUsd = sessions.reduce((sum, session) => sum + session.costUsd, 0);
  if (truth.sessions) assert.equal(sessions.length, truth.sessions, `${name}: sessions`);
  // A log gives each session's total to four decimals.
  const tolerance = sessions.length * (name === "Debug log" ? 1e-4 : 1e-5);
  assert.ok(Math.abs(costUsd - truth.costUsd) <= tolerance, `${name}: $${costUsd}, not $${truth.costUsd}`);
  // The recordings' count includes the requests that no transcript holds.
  if (totals && truth.requests && (totals.summaries.sent || !truth.summaries))
    assert.deepEqual([totals.requests, totals.summaries.sent ?? 0], [truth.requests, truth.summaries ?? 0], name);
}

/** Adds a reply to a session of median size before each run. Returns what undoes that. */
function growing(folder) {
  const paths = filesIn(folder).flatMap((file) => (/[0-9a-f-]{36}\.jsonl$/.test(file) ? join(folder, file) : []));
  const [path, size] = paths.map((each) => [each, statSync(each).size]).sort((a, b) => a[1] - b[1])[paths.length >> 1];
  const sessionId = basename(path, ".jsonl");
  return {
    grow: (run) => appendFileSync(path, jsonl(assistant(`bench_${run}`, { input: 1 }, { sessionId }))),
    undo: () => truncateSync(path, size),
  };
}

const rows = [];
for (const [name, prepare, args, peer] of CASES.filter(([each]) => each.includes(values.only))) {
  const truth = prepare();
  const isBare = args.length === 0;
  const ours = (...more) =>
    measure(
      [process.execPath, BIN, ...(isBare ? [] : [...args, truth.folder]), ...more],
      isBare ? { CLAUDE_CONFIG_DIR: truth.folder } : {},
    );
  for (const stale of [".cache", ".local"]) rmSync(join(HOME, stale), { recursive: true, force: true });
  // These runs also warm the page cache, and fill our cache and history.
  checkTotals(name, JSON.parse((await ours(...JSON_FORMAT)).output()), truth);
  await ours();
  const session = isBare ? growing(truth.folder) : null;
  const [us, them] = [[], []];
  // A short run varies more.
  for (let run = 0; run < Number(values.runs) * (truth.bytes ? 1 : 9); run++) {
    session?.grow(run);
    us.push(await ours());
    them.push(await measure(...PEERS[peer](truth.folder)));
  }
  session?.undo();
  const [ourSeconds, theirSeconds] = [us, them].map((runs) => median(runs.map((run) => run.seconds)));
  const figures = (seconds, runs) =>
    `${seconds.toPrecision(2)} s, ${median(runs.map((run) => run.mib)).toFixed(0)} MiB`;
  rows.push([
    name,
    truth.bytes ? `${Math.round(truth.bytes / 1e6)} MB` : "1 MB",
    figures(ourSeconds, us),
    `${peer}: ${figures(theirSeconds, them)}`,
    `${(ourSeconds / theirSeconds).toFixed(2)} ×`,
  ]);
}
printTable(["Work", "Size", "ccunseen", "Peer", "Ratio"], rows);
