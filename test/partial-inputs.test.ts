// The recordings, cut, split, repeated and interleaved: the total is right, or it is marked and warned of.
import fc from "fast-check";
import { expect, test } from "vitest";
import { totalsOf } from "../src/analysis/cost/summary.js";
import { overviewOf } from "../src/analysis/sums/overview.js";
import { PriceTable } from "../src/claude/prices.js";
import { buildProfiles } from "../src/ledger/build.js";
import { joinLogParts } from "../src/sources/debug-log/parts.js";
import { factsOf } from "../src/sources/file-facts.js";
import { codes } from "./support/cli.js";
import { expectedOf, recordedFiles, recordingsWith } from "./support/fixtures.js";

const LOG = "claude-debug.log";
const TIME = /\d{4}-\d\d-\d\dT[\d:.]+Z/g;
const prices = new PriceTable();
const RECORDINGS = recordingsWith(LOG, "otlp", "projects").map((name) => ({
  name,
  want: expectedOf(name),
  files: recordedFiles(name).flatMap(([path, bytes]) =>
    /\.(?:log|jsonl|meta\.json)$/.test(path) ? [[path, bytes.toString()]] : [],
  ),
  [fc.toStringMethod]: () => name,
}));

const recordings = fc.constantFrom(...RECORDINGS);
const fractions = fc.noBias(fc.integer({ min: 0, max: 1000 })).map((thousandths) => thousandths / 1000);
const partOf = (files, start) => files.filter(([path]) => start && path.startsWith(start));
const logOf = (files) => partOf(files, LOG)[0][1];

function slice([path, text], from, to = 1) {
  const lines = text.split(/(?<=\n)/);
  return [path, lines.slice(Math.round(from * lines.length), Math.round(to * lines.length)).join("")];
}

/** Ways to hold one file, with `a` before `b`. */
const WHOLE = {
  split: (file, a, b) => [slice(file, b), slice(file, 0, a), slice(file, a, b)],
  overlapping: (file, a, b) => [slice(file, 0, b), slice(file, a)],
  repeated: (file, a, b) => [file, slice(file, a, b), slice(file, b), file],
};
const LOSSY = {
  head: (file, _a, b) => [slice(file, 0, b)],
  tail: (file, a) => [slice(file, a)],
  gap: (file, a, b) => [slice(file, 0, a), slice(file, b)],
  "cut inside a line": ([path, text], _a, b) => [[path, text.slice(0, Math.round(b * text.length))]],
};

async function overviewOfFiles(files) {
  const inputs = [];
  for (const [name, text] of files) {
    const { facts, warnings } = await factsOf([Buffer.from(text)], name, { detail: false, keepAttributes: [] });
    if (facts) inputs.push({ name, facts, warnings, discovered: false });
  }
  const profiles = buildProfiles(joinLogParts(inputs), { prices });
  return overviewOf(profiles, totalsOf(profiles));
}

/** A log rounds its totals to $0.0001. */
const slackOf = (usd) => Math.max(usd * 0.005, 0.00011);

function expectNoExcess({ totals }, usd) {
  if (totals.costIsFloor || totals.basis !== "estimated")
    expect(totals.costUsd ?? 0).toBeLessThanOrEqual(usd + slackOf(usd));
}

function expectRightOrMarked(overview, usd) {
  const { totals, warnings } = overview;
  expectNoExcess(overview, usd);
  if (totals.costUsd === null || Math.abs(totals.costUsd - usd) <= slackOf(usd)) return;
  expect(totals.costIsFloor || totals.basis === "estimated").toBe(true);
  expect(warnings).not.toEqual([]);
}

/** One file of the `part` is held in one of the `ways`, beside the rest of that part and all of `beside`. */
function holds(ways, part, besides, check) {
  const cases = [
    recordings,
    fc.constantFrom(...Object.keys(ways)),
    fractions,
    fractions,
    fc.nat(),
    fc.constantFrom(...besides),
  ];
  return fc.assert(
    fc.asyncProperty(...cases, async ({ files, want }, way, x, y, which, beside) => {
      const own = partOf(files, part);
      const lined = own.filter(([path]) => !path.endsWith(".json"));
      const file = lined[which % lined.length];
      const rest = [...own.filter((each) => each !== file), ...partOf(files, beside)];
      const overview = await overviewOfFiles([...ways[way](file, Math.min(x, y), Math.max(x, y)), ...rest]);
      expect(overview.totals.requests ?? 0).toBeLessThanOrEqual(want.requests);
      check(overview, want.costUsd);
    }),
  );
}

test.each([
  [LOG, ["", "projects", "otlp"]],
  ["projects", ["", LOG, "otlp"]],
  ["otlp", ["", LOG, "projects"]],
])("%s in parts that hold all of it counts once", (part, besides) => holds(WHOLE, part, besides, expectRightOrMarked));

test.each([
  [LOG, ["projects", "otlp"]],
  ["projects", [LOG, "otlp"]],
  ["otlp", [LOG, "projects"]],
])("what is lost of %s is made up for by another input, or warned of", (part, besides) =>
  holds(LOSSY, part, besides, expectRightOrMarked),
);

// A file that ends early looks like a shorter session.
test.each([LOG, "projects", "otlp"])("what is left of %s alone is never more than the truth", (part) =>
  holds(LOSSY, part, [""], expectNoExcess),
);

/** Two recordings as if the second had started during the first, with one --debug-file. */
function interleaved(first, second, fraction) {
  const [start, end] = [0, -1].map((at) => Date.parse(logOf(first.files).match(TIME).at(at)));
  const ms = Math.round(start + fraction * (end - start)) - Date.parse(logOf(second.files).match(TIME)[0]);
  const shifted = second.files.map(([path, text]) => [
    path,
    text
      .replace(TIME, (time) => new Date(Date.parse(time) + ms).toISOString())
      .replace(/(?<="startTime":)\d+/g, (time) => Number(time) + ms),
  ]);
  const lines = [first.files, shifted].flatMap((files) => logOf(files).split(/(?<=\n)(?=\d{4}-)/));
  const log = lines.map((line) => [Date.parse(line.slice(0, 24)), line]).sort(([a], [b]) => a - b);
  return { log: [LOG, log.map(([, line]) => line).join("")], files: [...first.files, ...shifted] };
}

test("two clients in one log give the right total, or a marked one", () =>
  fc.assert(
    fc.asyncProperty(
      recordings,
      recordings,
      fractions,
      fc.constantFrom("", "projects", "otlp"),
      async (a, b, at, beside) => {
        fc.pre(a !== b);
        const { log, files } = interleaved(a, b, at);
        expectRightOrMarked(await overviewOfFiles([log, ...partOf(files, beside)]), a.want.costUsd + b.want.costUsd);
      },
    ),
  ));

const named = (name) => RECORDINGS.find((each) => each.name === name);

test("a shared log is warned of, and with the events its total is right", async () => {
  const both = [named("2.1.358-busy-agent"), named("2.1.358-three-agents")];
  const { log, files } = interleaved(...both, 0.3);
  expect(codes((await overviewOfFiles([log])).warnings)).toContain("shared-log");
  const { totals } = await overviewOfFiles([log, ...partOf(files, "otlp")]);
  expect(totals.requests).toBe(both[0].want.requests + both[1].want.requests);
  expect(totals.costUsd).toBeCloseTo(both[0].want.costUsd + both[1].want.costUsd, 6);
});

test("a log cut mid-turn beside a fork's transcript, or beside its own tail, counts once", async () => {
  const { files, want } = named("2.1.358-clear-and-resume");
  const lines = logOf(files).split(/(?<=\n)/);
  for (const inputs of [
    [[LOG, lines.slice(0, 430).join("")], ...partOf(files, "projects")],
    [[LOG, lines.slice(1041).join("")], ...partOf(files, LOG)],
  ])
    expect((await overviewOfFiles(inputs)).totals.costUsd).toBeCloseTo(want.costUsd, 3);
});
