import { readFileSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { expect, test } from "vitest";
import { ApiResponse } from "../src/facts/transcript.js";
import { asTime } from "../src/facts/values.js";
import { CompactJson } from "../src/otlp/compact-json.js";
import { EventExtractor, USED_ATTRIBUTES } from "../src/otlp/events.js";
import { JsonRecords } from "../src/sources/io/json-records.js";
import { OtlpHandler } from "../src/sources/otlp/json-handler.js";
import { pack, unpack } from "../src/sources/packed.js";
import { LONGEST_TEXT, scannerFor } from "../src/sources/scanner.js";
import { TranscriptHandler } from "../src/sources/transcript/handler.js";
import { COST_KEYS, DETAIL_KEYS } from "../src/sources/transcript/keys.js";
import { assistant, jsonl, logsRequest, requestAttributes } from "./support/builders.js";
import { Chat, call } from "./support/chat.js";
import { realCli, recording, scratch } from "./support/cli.js";
import { filesIn, ROOT, recordingsWith } from "./support/fixtures.js";
import { context, cut, cuts, plain, readChunks } from "./support/read.js";

const recordsOf = (path) =>
  readFileSync(path, "utf8")
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line));
const transcriptsOf = (name) =>
  filesIn(recording(name))
    .filter((path) => /^projects.*\.(jsonl|record)$/.test(path))
    .map((path) => recording(name, path));

/** The reference: every line is parsed, and no fast path is asked. */
function parseEverything(Handler, text, options) {
  const given = context(options);
  const handler = new Handler(given);
  for (const line of text.split("\n")) if (line.trim()) handler.take(JSON.parse(line));
  return plain([handler.finish(), given.warnings.list()]);
}

function readFast(Handler, chunks, options) {
  const given = context(options);
  const handler = new Handler(given);
  const reader = new JsonRecords(handler, given.warnings, null, handler.keys && (() => scannerFor(handler.keys)));
  for (const chunk of chunks) reader.push(chunk);
  return plain([reader.finish(), given.warnings.list()]);
}

/** The same value, with its keys' order and its spacing changed here and there. */
function respell(value, chance) {
  const gap = () => (chance() ? " " : "");
  if (Array.isArray(value)) return `[${value.map((item) => respell(item, chance)).join(`,${gap()}`)}]`;
  if (value === null || typeof value !== "object") return JSON.stringify(value);
  const entries = Object.entries(value);
  if (chance()) entries.reverse();
  if (chance()) entries.push(...entries.splice(0, 1));
  return `{${gap()}${entries.map(([key, item]) => `${JSON.stringify(key)}:${gap()}${respell(item, chance)}`).join(",")}}`;
}

const chances = fc
  .tuple(fc.constantFrom(0, 0.002, 0.02, 0.5), fc.integer({ min: 1, max: 2 ** 30 }))
  .map(([rate, seed]) => {
    let state = seed;
    return () => {
      state = (state * 48_271) % 2_147_483_647;
      return state / 2_147_483_647 < rate;
    };
  });

test.each(recordingsWith("projects"))("%s reads the same by the fast paths as by parsing everything", (name) => {
  for (const path of transcriptsOf(name)) {
    const bytes = readFileSync(path);
    for (const detail of [false, true])
      expect(readFast(TranscriptHandler, [bytes], { detail })).toEqual(
        parseEverything(TranscriptHandler, `${bytes}`, { detail }),
      );
  }
  const events = readFileSync(recording(name, "otlp", "logs.jsonl"));
  expect(readFast(OtlpHandler, [events], {})).toEqual(parseEverything(OtlpHandler, `${events}`, {}));
});

test("the fast paths are really taken on the client's own lines", () => {
  const bytes = Buffer.concat(
    transcriptsOf("2.1.358-three-agents").flatMap((path) => (path.endsWith(".jsonl") ? readFileSync(path) : [])),
  );
  for (const keys of [COST_KEYS, DETAIL_KEYS]) {
    const types = [];
    scannerFor(keys).scan(bytes, { takeLine: (_block, _start, _end, record) => types.push(record?.type) });
    expect(types).toEqual(
      `${bytes}`
        .trim()
        .split("\n")
        .map((line) => JSON.parse(line).type),
    );
  }
  const body = Buffer.from(JSON.stringify(logsRequest([requestAttributes(1)])));
  expect(new CompactJson(new EventExtractor([])).extract(body, 0, body.length, [])).not.toBeNull();
});

test.each([false, true])("the handler asks for no key that the scanner drops (detail: %s)", (detail) => {
  const missing = new Set();
  const watched = (value, keys) => {
    if (Array.isArray(value)) return value.map((item) => watched(item, keys));
    if (value === null || typeof value !== "object" || typeof keys !== "object") return value;
    return new Proxy(value, {
      get(target, key) {
        if (!(key in keys)) missing.add(key);
        return watched(target[key], keys[key]);
      },
    });
  };
  for (const path of recordingsWith("projects").flatMap(transcriptsOf)) {
    const handler = new TranscriptHandler(context({ detail }));
    scannerFor(handler.keys).scan(Buffer.from(`${readFileSync(path, "utf8").trim()}\n`), {
      takeLine(_block, _start, _end, record) {
        if (record && handler.needs(record) !== "whole line") handler.take(watched(record, handler.keys));
      },
    });
    handler.finish();
  }
  expect([...missing]).toEqual([]);
});

test("property: a long text that the scanner cuts keeps its start, whatever escape stands at the cut", () => {
  const scanner = scannerFor({ text: true, [LONGEST_TEXT]: 400 });
  const piece = fc.constantFrom("a", "abcdefgh", "é", "😀", "\\", '"', "\n", "\u0001");
  let cutTexts = 0;
  fc.assert(
    fc.property(fc.array(piece, { minLength: 200, maxLength: 400 }), (pieces) => {
      const whole = pieces.join("");
      scanner.scan(Buffer.from(`${JSON.stringify({ text: whole })}\n`), {
        takeLine(_block, _start, _end, { text }) {
          // The cut can spoil the last character.
          expect(whole.startsWith(text.slice(0, -1))).toBe(true);
          expect(text.length).toBeGreaterThanOrEqual(Math.floor(400 / 6));
          cutTexts += Number(text.length < whole.length);
        },
      });
    }),
  );
  expect(cutTexts).toBeGreaterThan(0);
});

test("long prompts and commands give the same facts as when they are read whole", () => {
  const long = (start) => `${start} ${"\u0001 \\ é".repeat(9000)}`;
  const chat = new Chat().user(long("go")).reply(9, [call("t", "Bash", { command: long("cat") })]);
  const text = jsonl(chat.result("t", "").user(long("<task-notification>")).reply(9).records);
  expect(readFast(TranscriptHandler, [Buffer.from(text)], {})).toEqual(parseEverything(TranscriptHandler, text, {}));
});

test("without WebAssembly, plain parsing gives the same reports", async () => {
  // The largest file is read first, and the scanner starts only after some megabytes.
  const large = scratch({ "large.jsonl": jsonl(assistant("a", { input: 1 })) + "\n".padStart(1000).repeat(3000) });
  for (const command of ["analyze", "context"]) {
    const run = (env) =>
      realCli([command, recording("2.1.358-context-bloat"), large, "--no-cache", "-f", "json"], { env });
    const preload = join(
      scratch({
        "off.cjs":
          "WebAssembly.Module = function () { console.error('no SIMD'); throw new WebAssembly.CompileError(); };",
      }),
      "off.cjs",
    );
    const [plainly, scanned] = await Promise.all([
      run({ NODE_OPTIONS: `--require ${JSON.stringify(preload)}` }),
      run({}),
    ]);
    expect(plainly).toEqual({ ...scanned, stderr: `no SIMD\n${scanned.stderr}` });
  }
});

test("property: transcripts, with keys in any order, any spacing, odd values and cuts at any byte", () => {
  const records = transcriptsOf("2.1.358-fork-and-return")
    .flatMap(recordsOf)
    .filter((record) => JSON.stringify(record).length < 13_000);
  const text = fc.oneof(
    fc.string({ unit: "grapheme", maxLength: 12 }),
    fc.constantFrom('"type":"user"', '],"stop_reason":', "\\", ""),
  );
  const change = fc.record({
    at: fc.nat(records.length - 1),
    key: fc.constantFrom(
      "cwd",
      "gitBranch",
      "slug",
      "requestId",
      "agentId",
      "forkedFrom",
      "isApiErrorMessage",
      "newField",
    ),
    value: fc.oneof(text, fc.boolean()),
  });
  fc.assert(
    fc.property(
      fc.array(change, { maxLength: 60 }),
      chances,
      cuts,
      fc.boolean(),
      (changes, chance, fractions, detail) => {
        const changed = [...records];
        for (const { at, key, value } of changes)
          if ("cwd" in changed[at]) changed[at] = { ...changed[at], [key]: value };
        const input = changed.map((record) => `${respell(record, chance)}\n`).join("");
        expect(readFast(TranscriptHandler, cut(Buffer.from(input), fractions), { detail })).toEqual(
          parseEverything(TranscriptHandler, input, { detail }),
        );
      },
    ),
  );
});

test("property: OTLP JSON, likewise", () => {
  const text = fc.oneof(
    fc.string({ unit: "grapheme", maxLength: 12 }),
    fc.constantFrom('{"key":"cost_usd","value":{"intValue":9}}', '"logRecords":[', "tool_result", "user_prompt"),
  );
  const value = fc.oneof(
    text,
    fc.nat(),
    fc.double({ noNaN: true, noDefaultInfinity: true }),
    fc.constantFrom({ intValue: "12" }, { doubleValue: {} }, { arrayValue: { values: [{ stringValue: "a" }] } }),
  );
  const event = fc
    .tuple(fc.nat(1000), fc.dictionary(fc.constantFrom(...USED_ATTRIBUTES, "team", "prompt"), value, { maxKeys: 3 }))
    .map(([sequence, more]) => requestAttributes(sequence, more));
  const request = fc
    .array(fc.tuple(fc.array(event, { maxLength: 4 }), text), { minLength: 1, maxLength: 2 })
    .map((resources) => ({
      resourceLogs: resources.flatMap(([events, team]) => logsRequest(events, { team }).resourceLogs),
    }));
  fc.assert(
    fc.property(fc.array(request, { minLength: 1, maxLength: 3 }), chances, cuts, (requests, chance, fractions) => {
      const input = requests.map((each) => `${respell(each, chance)}\n`).join("");
      const options = { keepAttributes: ["team"] };
      expect(readFast(OtlpHandler, cut(Buffer.from(input), fractions), options)).toEqual(
        parseEverything(OtlpHandler, input, options),
      );
    }),
    { numRuns: 300 },
  );
});

test("the list of used attributes has every one that the extractor reads", () => {
  const source = readFileSync(`${ROOT}/src/otlp/events.ts`, "utf8");
  const read = [...source.matchAll(/(?:own\.(?:get|has)|shared|time)\("([\w.]+)"\)|idOf\(own, "([\w.]+)"\)/g)].map(
    (match) => match[1] ?? match[2],
  );
  expect(new Set(read)).toEqual(new Set(USED_ATTRIBUTES));
});

test("property: a debug log reads the same with a prefix, which turns off the fast reading of times", async () => {
  const log = readFileSync(recording("2.1.358-clear-and-resume", "claude-debug.log"), "utf8");
  const expected = await readChunks([Buffer.from(log.replace(/^(?=.)/gm, "job | "))]);
  await fc.assert(
    fc.asyncProperty(cuts, async (fractions) => {
      expect(await readChunks(cut(Buffer.from(log), fractions))).toEqual(expected);
    }),
    { numRuns: 20 },
  );
});

test("property: times read as Date.parse reads them", () => {
  const date = fc.date({ min: new Date("2000-01-01"), max: new Date("2199-01-01"), noInvalidDate: true });
  fc.assert(
    fc.property(date, (each) => asTime(each.toISOString()) === each.getTime()),
    { numRuns: 1000 },
  );
  for (const text of ["2026-13-01T00:00:00.000Z", "2026-12-01T00:00:61.000Z", "2026-12-01T00:00:0x.000Z"])
    expect(asTime(text)).toBeNull();
});

test("packing loses nothing", async () => {
  for (const path of [...transcriptsOf("2.1.358-context-bloat"), ...transcriptsOf("2.1.358-resume-inside")]) {
    const reading = await readChunks([readFileSync(path)], { detail: true });
    expect(unpack(pack(reading, Object.keys(new ApiResponse())))).toStrictEqual(reading);
  }
});
