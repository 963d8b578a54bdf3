// Clones recorded sessions, with fresh ids and later times, into a corpus of a given size, and keeps its true totals.
import { createHash } from "node:crypto";
import { appendFileSync, cpSync, existsSync, mkdirSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { expectedOf, filesIn, recordedFiles } from "../test/support/fixtures.js";

const RECORDINGS = ["2.1.312", "2.1.358"].flatMap((version) =>
  ["busy-agent", "three-agents", "context-bloat"].map((scenario) => `${version}-${scenario}`),
);
/** Longer than any recording, so that no two copies overlap. */
const SPACING_MS = 900_000;
const VARYING =
  /([0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}|(?:msg|req|toolu)_\w{20,}|\ba[0-9a-f]{16}\b|\d{4}-\d\d-\d\dT[\d:.]{12}Z|\b1\d{12}(?:\d{6})?\b)/;

/** Where each kind puts a recording's file; null to leave it out. */
const PLACES = {
  transcripts: (path) => (path.startsWith("projects") ? path : null),
  "one-transcript": (path) => (/^projects.*\.jsonl$/.test(path) ? "projects/shop/all.jsonl" : null),
  "debug-log": (path) => (path === "claude-debug.log" ? path : null),
  otlp: (path) => (path.endsWith("logs.jsonl") ? "logs.jsonl" : null),
};

function varied(value, copy) {
  const shift = copy * SPACING_MS;
  if (value.endsWith("Z") && value[4] === "-") return new Date(Date.parse(value) + shift).toISOString();
  if (/^\d+$/.test(value)) return `${Number(value.slice(0, 13)) + shift}${value.slice(13)}`;
  const digits = createHash("sha256").update(`${value}/${copy}`).digest("hex");
  const kept = value.includes("-") ? 0 : Math.max(1, value.indexOf("_") + 1);
  return [...value].map((character, at) => (at < kept || character === "-" ? character : digits[at])).join("");
}

/** Returns the folder and its true totals. A corpus that is already there is used again. */
export function buildCorpus(parent, kind, megabytes) {
  const folder = join(parent, `${kind}-${megabytes}`);
  const totalsFile = `${folder}.json`;
  if (existsSync(totalsFile)) return { folder, ...JSON.parse(readFileSync(totalsFile, "utf8")) };
  rmSync(folder, { recursive: true, force: true });
  const templates = RECORDINGS.map((name) => ({
    expected: expectedOf(name),
    files: recordedFiles(name).flatMap(([path, bytes]) =>
      PLACES[kind](path) ? [[PLACES[kind](path).split(VARYING), bytes.toString("latin1").split(VARYING)]] : [],
    ),
  }));
  const totals = { bytes: 0, sessions: 0, requests: 0, summaries: 0, costUsd: 0 };
  for (; totals.bytes < megabytes * 1e6; totals.sessions++) {
    const { expected, files } = templates[totals.sessions % templates.length];
    const fresh = new Map();
    const freshFor = (value) => fresh.get(value) ?? fresh.set(value, varied(value, totals.sessions)).get(value);
    const fill = (parts) => parts.map((part, index) => (index % 2 ? freshFor(part) : part)).join("");
    for (const [path, text] of files.map((file) => file.map(fill))) {
      mkdirSync(dirname(join(folder, path)), { recursive: true });
      appendFileSync(join(folder, path), text, "latin1");
      totals.bytes += text.length;
    }
    totals.requests += expected.requests;
    totals.summaries += expected.summaries.sent;
    totals.costUsd += expected.costUsd;
  }
  writeFileSync(totalsFile, JSON.stringify(totals));
  return { folder, ...totals };
}

/** A Claude folder with an `expected.json` of its `requests` and `costUsd`. It is copied, since a session is changed. */
export function copyCorpus(parent, source) {
  const totalsFile = join(source, "expected.json");
  if (!existsSync(totalsFile)) throw new Error(`${totalsFile} is missing. It must give the true requests and costUsd.`);
  const { requests, costUsd } = JSON.parse(readFileSync(totalsFile, "utf8"));
  const folder = join(parent, "given");
  rmSync(folder, { recursive: true, force: true });
  cpSync(join(source, "projects"), join(folder, "projects"), { recursive: true });
  const bytes = filesIn(folder).reduce((sum, file) => sum + statSync(join(folder, file)).size, 0);
  return { folder, bytes, requests, costUsd };
}
