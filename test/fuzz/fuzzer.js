// A seeded, mutation-based fuzzer over the built code: detection, every reader, the ledger and the reports.
import assert from "node:assert/strict";
import { gzipSync } from "node:zlib";
import { contextReportOf } from "../../dist/analysis/context/report.js";
import { chartsOf } from "../../dist/analysis/cost/charts.js";
import { buildReport } from "../../dist/analysis/cost/report.js";
import { PriceTable } from "../../dist/claude/prices.js";
import { buildProfiles } from "../../dist/ledger/build.js";
import { checkProfile } from "../../dist/profile/check.js";
import { renderHtml } from "../../dist/render/html/page.js";
import { analyzeView } from "../../dist/render/views/analyze.js";
import { contextView } from "../../dist/render/views/context.js";
import { factsOf } from "../../dist/sources/file-facts.js";
import { Calendar } from "../../dist/util/calendar.js";
import { recordedFiles } from "../support/fixtures.js";
import { randomOf } from "./random.js";

const TOKENS = [
  "null",
  "[]",
  "{}",
  "true",
  '""',
  '"__proto__"',
  "-1",
  "0",
  "1e999",
  "99999999999999999999",
  "0.5",
  "\n",
  "\\",
  '"',
  "\x1b[",
  "\x00",
  "{\n",
  "[\n",
  "\xff",
];
const KEPT_LOG_LINES = /API|Summary|engine\] turn|Forked|Stall|MDM|Cleared|FileHistory|cc_version/;

/** Recordings without their bulk, so that mutations hit what the readers look at. */
function slim(path, bytes) {
  if (!/\.(jsonl|log|record)$/.test(path)) return bytes;
  const isKept = (line) =>
    path.endsWith(".log") ? KEPT_LOG_LINES.test(line) : line.length < (path.includes("otlp") ? 9000 : 2600);
  return Buffer.from(
    bytes
      .toString()
      .split(/(?<=\n)/)
      .filter(isKept)
      .join(""),
  );
}

export function seedGroups() {
  const names = [
    "2.1.358-clear-and-resume",
    "2.1.358-context-bloat",
    "2.1.358-headless",
    "2.1.358-waiting-agent",
    "2.1.312-gateway",
    "2.1.358-wire-grpc",
    "2.1.358-wire-protobuf",
  ];
  return names.map((name) =>
    recordedFiles(name)
      .filter(([path]) => path !== "expected.json")
      .map(([path, bytes]) => slim(path, bytes)),
  );
}

function mutate(text, random) {
  const at = random(text.length);
  const token = TOKENS[random(TOKENS.length)];
  const [head, tail] = [text.slice(0, at), text.slice(at)];
  const mutations = [
    () => head + String.fromCharCode(random(256)) + tail.slice(1),
    () => head + token + tail,
    () => head + tail.slice(random(2000)),
    () => head + text.slice(random(text.length)).slice(0, random(3000)) + tail,
    () => head + tail.replace(/(?<=[:=$])("[^"]*"|[\d.]+|\[\]|null)/, () => token),
    () => head + tail.replace(/(?<=[:=$])\d+/, () => `${random(10 ** random(9))}`),
    () => head + tail.replace(/\n.*\n/, "\n"),
    () => (random(4) === 0 ? head : random(3) === 0 ? tail : text),
  ];
  return mutations[random(mutations.length)]();
}

/** A few files of one recording, mutated. The same seed always gives the same bytes. */
export function caseOf(groups, seed) {
  const random = randomOf(seed);
  const group = groups[random(groups.length)];
  return Array.from({ length: 1 + random(4) }, () => {
    let text = group[random(group.length)].toString("latin1");
    for (let count = random(12); count > 0; count--) text = mutate(text, random);
    const bytes = Buffer.from(text, "latin1");
    return random(20) === 0 ? Buffer.from(mutate(gzipSync(bytes).toString("latin1"), random), "latin1") : bytes;
  });
}

function assertSane(value, path) {
  if (typeof value === "number")
    assert.ok(Number.isFinite(value) && (value >= 0 || /growth|savedUsd|\.plan\./.test(path)), `${path} is ${value}`);
  if (typeof value === "number" && /[sS]hare$/.test(path)) assert.ok(value <= 1 + 1e-9, `${path} is ${value}`);
  if (value !== null && typeof value === "object")
    for (const [key, item] of Object.entries(value)) assertSane(item, `${path}.${key}`);
}

/** Throws unless every file is read or refused, and the reports hold only sane figures that add up. */
export async function checkCase(files, detail) {
  const inputs = [];
  for (const bytes of files) {
    const { kind, facts, warnings } = await factsOf([bytes], "input", { detail, keepAttributes: [] });
    if (kind === "facts") inputs.push({ name: "input", facts, warnings, discovered: false });
  }
  const profiles = buildProfiles(inputs, { prices: new PriceTable(), detail });
  for (const { open } of profiles.sessions) checkProfile(open());
  const options = { calendar: new Calendar("UTC"), period: { since: null, until: null }, by: "day" };
  const report = buildReport(profiles, options);
  const context = contextReportOf(profiles, options, { of: (subject) => subject.report });
  assertSane({ report, context }, "");
  for (const rows of [report.totals.bySource, report.totals.byCause, report.sessions, report.groups]) {
    const sum = rows.reduce((total, row) => total + (row.costUsd ?? 0), 0);
    assert.ok(Math.abs(sum - (report.totals.costUsd ?? 0)) < 1e-6, "the rows do not add up to the total");
  }
  const view = { all: true, charts: true };
  for (const page of [
    analyzeView(report, view, chartsOf(report, profiles, options.calendar)),
    contextView(context, view),
  ])
    assert.doesNotMatch(renderHtml(page), /NaN|Infinity/);
}
