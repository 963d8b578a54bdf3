// npm run bench -- [CORPUS] [--runs 5] [--scale 1] [--only TEXT] [--against CHECKOUT]. Needs GNU time, grep and jq.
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
  options: { runs: text("5"), scale: text("1"), only: text(""), against: text("") },
});
const corpus = (kind, megabytes) => () => buildCorpus(WORK, kind, megabytes * Number(values.scale));
const typed = (path) => resolve(process.env.INIT_CWD ?? "", path);
const given = positionals[0] && copyCorpus(WORK, typed(positionals[0]));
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

const FIRST_RUN = ["analyze", "--no-cache"];
const SESSION = "COSTLIEST_SESSION";

/** Each has its name, its inputs, its arguments and its peer. With the cache, the inputs are the Claude folder. */
const CASES = [
  ["Bare `ccunseen`, one session changed", transcripts, [], "ccusage"],
  ["`why SESSION`", transcripts, ["why", SESSION], "ccusage"],
  ["`plan --try`", transcripts, ["plan", "--try", "compact-window=150k"], "ccusage"],
  ["`--by window`", transcripts, ["--by", "window"], "ccusage"],
  ["`context --overview`", transcripts, ["context", "--overview"], "ccusage"],
  ["The page", transcripts, ["--format", "html"], "ccusage"],
  ["`analyze`, no cache", transcripts, FIRST_RUN, "ccusage"],
  ["`context`, no cache", transcripts, ["context", "--no-cache"], "ccusage"],
  ["One transcript", corpus("one-transcript", 700), FIRST_RUN, "ccusage"],
  ["Debug log", corpus("debug-log", 300), FIRST_RUN, "grep twice"],
  ["OTLP JSON", corpus("otlp", 100), FIRST_RUN, "jq"],
  ["One recording", sample, FIRST_RUN, "node -e 0"],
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
  const isCached = !args.includes("--no-cache");
  const run = (bin, words, env = {}) =>
    isCached
      ? measure([process.execPath, bin, ...words], { CLAUDE_CONFIG_DIR: truth.folder, ...env })
      : measure([process.execPath, bin, ...words, truth.folder], env);
  rmSync(HOME, { recursive: true, force: true });
  // These runs also warm the page cache, and fill our cache and history.
  const report = JSON.parse((await run(BIN, [...(isCached ? [] : args), ...JSON_FORMAT])).output());
  checkTotals(name, report, truth);
  const words = args.map((word) => (word === SESSION ? report.sessions[0].id : word));
  const ours = () => run(BIN, words);
  // Another build needs a cache and a history of its own.
  const theirs = () =>
    values.against
      ? run(join(typed(values.against), "bin", "ccunseen.js"), words, { HOME: join(HOME, "other") })
      : measure(...PEERS[peer](truth.folder));
  for (const warm of [ours, theirs]) await warm();
  const session = args.length === 0 ? growing(truth.folder) : null;
  const [us, them] = [[], []];
  // A short run varies more.
  for (let pair = 0; pair < Number(values.runs) * (truth.bytes ? 1 : 9); pair++) {
    session?.grow(pair);
    us.push(await ours());
    them.push(await theirs());
  }
  session?.undo();
  const [ourSeconds, theirSeconds] = [us, them].map((runs) => median(runs.map((run) => run.seconds)));
  const figures = (seconds, runs) =>
    `${seconds.toPrecision(2)} s, ${median(runs.map((run) => run.mib)).toFixed(0)} MiB`;
  rows.push([
    name,
    truth.bytes ? `${Math.round(truth.bytes / 1e6)} MB` : "1 MB",
    figures(ourSeconds, us),
    `${values.against || peer}: ${figures(theirSeconds, them)}`,
    `${(ourSeconds / theirSeconds).toFixed(2)} ×`,
  ]);
}
printTable(["Work", "Size", "ccunseen", "Peer", "Ratio"], rows);
