// npm run bench:status -- [FOLDER]: the status line on the folder's largest session, after each appended reply.
import assert from "node:assert/strict";
import { appendFileSync, cpSync, existsSync, readFileSync, rmSync, statSync } from "node:fs";
import { basename, join, resolve } from "node:path";
import { assistant, jsonl } from "../test/support/builders.js";
import { BIN, filesIn } from "../test/support/fixtures.js";
import { buildCorpus } from "./corpus.js";
import { HOME, measure, median, printTable, WORK } from "./measure.js";

const RUNS = 31;
const REPLY = { input: 3, read: 300_000, write: 1000, output: 200 };
/** By Sonnet 5.5's prices. */
const REPLY_USD = (3 * 2 + 300_000 * 0.1 + 1000 * 2.5 + 200 * 10) / 1e6;

const source = process.argv[2] ? resolve(process.argv[2]) : buildCorpus(WORK, "one-transcript", 10).folder;
const sizes = new Map();
for (const file of filesIn(source).filter((each) => each.endsWith(".jsonl"))) {
  const session = join(source, file.replace(/[/\\]subagents[/\\].*|\.jsonl$/, ""));
  if (existsSync(`${session}.jsonl`)) sizes.set(session, (sizes.get(session) ?? 0) + statSync(join(source, file)).size);
}
const [largest, bytes] = [...sizes].sort((a, b) => b[1] - a[1])[0];
const copy = join(WORK, "status", basename(largest));
for (const stale of [join(WORK, "status"), join(HOME, ".cache")]) rmSync(stale, { recursive: true, force: true });
for (const ending of [".jsonl", ""])
  if (existsSync(largest + ending)) cpSync(largest + ending, copy + ending, { recursive: true });
const path = `${copy}.jsonl`;
const [, sessionId] = [...readFileSync(path, "utf8").matchAll(/"sessionId":"([^"]+)"/g)].at(-1);

let [replies, total] = [0, 10_000];
async function call(...flags) {
  const reply = assistant(`bench_${replies++}`, REPLY, { sessionId, timestamp: new Date().toISOString() });
  appendFileSync(path, jsonl(reply));
  total += REPLY_USD;
  const input = {
    transcript_path: path,
    model: { id: reply.message.model },
    cost: { total_cost_usd: total },
    context_window: { current_usage: reply.message.usage },
  };
  const run = await measure([process.execPath, BIN, "statusline", ...flags], {}, JSON.stringify(input));
  assert.match(run.output(), /301k: \$0\.03 a step/);
  return run.seconds;
}

const first = await call();
const [plain, flagged, bare] = [[], [], []];
for (let run = 0; run < RUNS; run++) {
  plain.push(await call());
  flagged.push(await call("--show", "step"));
  bare.push((await measure([process.execPath, "-e", "0"])).seconds);
}
const row = (name, seconds) => [name, `${(seconds * 1000).toFixed(0)} ms`, `${(seconds / median(bare)).toFixed(2)} ×`];
printTable(
  [`A session of ${(bytes / 1e6).toFixed(1)} MB`, "Time", "Over `node -e 0`"],
  [
    row("The first call", first),
    row("After a new reply", median(plain)),
    row("The same, with a flag", median(flagged)),
  ],
);
