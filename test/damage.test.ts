import { appendFileSync, rmSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import { expect, test } from "vitest";
import { analyze } from "../src/index.js";
import { assistant, debugLog, entry, jsonl, logsRequest, requestAttributes, requestLine } from "./support/builders.js";
import { cli, codes, environment, json, reportOf, scratch } from "./support/cli.js";
import { readChunks } from "./support/read.js";

const MIB = 1024 * 1024;
const response = (id) => jsonl(assistant(id, { input: 5 }));
const KINDS = [
  ["a transcript", response("a"), response("b")],
  ["events", jsonl(logsRequest([requestAttributes(1)])), jsonl(logsRequest([requestAttributes(2)]))],
];
const LOG = [
  "a debug log",
  debugLog([1, requestLine("sdk")]),
  debugLog([2, requestLine("sdk")])
    .split(/(?<=\n)/)
    .at(-1),
];

test.each([...KINDS, LOG])("in %s, a line over the limit is skipped with a warning", async (_kind, before, after) => {
  const stdin = [before, '{"a":"', ...Array(33).fill(Buffer.alloc(MIB, "x")), '"}\n', after].map((part) =>
    typeof part === "string" ? Buffer.from(part) : part,
  );
  const { totals, warnings } = await json(["-"], { stdin });
  expect(totals.requests).toBe(2);
  expect(codes(warnings)).toContain("oversized-lines");
});

test.each(KINDS)("in %s, a million brackets, noise and cut lines are each counted", async (_kind, before, after) => {
  const noise = Buffer.from(Array.from({ length: 999 }, (_, index) => 0x80 + ((index * 37) % 128)));
  const bad = [
    `{"a":${"[".repeat(1e6)}${"]".repeat(1e6)}}\n`,
    `{"a":[${"{},".repeat(1e6)}{}]}\n`,
    noise,
    "\n",
    '{"a":"cut\n',
    '{"message":{"id":"x",\n',
  ];
  const { totals, warnings } = await reportOf({
    file: Buffer.concat([before, ...bad, after].map((part) => Buffer.from(part))),
  });
  expect(totals.requests).toBe(2);
  expect(warnings.filter(({ file }) => file).map(({ code, count }) => [code, count])).toEqual([
    ["damaged-lines", 3],
    ["overnested-lines", 2],
  ]);
});

test("a response appended to a cut line is counted as damage, though the line's head says to skip it", async () => {
  const cutLine = jsonl(entry("user", 1, { message: { content: "x".repeat(500) } })).slice(0, 400);
  expect(codes((await reportOf({ t: response("a") + cutLine + response("b") })).warnings)).toContain("damaged-lines");
});

test("an indented document over the limit is skipped, and the next one is read", async () => {
  const { facts, warnings } = await readChunks(
    [`{\n"resourceLogs": [\n`, ...Array(33).fill(`"${"x".repeat(MIB)}",\n`), "0]\n}\n", KINDS[1][1]].map((part) =>
      Buffer.from(part),
    ),
  );
  expect([facts.events.map(({ name }) => name), codes(warnings)]).toEqual([
    ["api_request", "batch"],
    ["oversized-lines"],
  ]);
});

test("a gzip bomb is refused", async () => {
  const bomb = Buffer.concat([gzipSync(response("a")), ...Array(400).fill(gzipSync(Buffer.alloc(4 * MIB, "x")))]);
  expect(await cli([join(scratch({ bomb }), "bomb")])).toMatchObject({
    status: 2,
    stderr: expect.stringMatching(/bomb: it unpacks to over 500 times/),
  });
});

test("a gzip file that is cut off gives what came before", async () => {
  const { totals, warnings } = await reportOf({ cut: gzipSync(response("a") + response("b")).subarray(0, -4) });
  expect(totals.requests).toBe(2);
  expect(codes(warnings)).toContain("damaged-gzip");
});

test("links that loop or dangle, noise and an unreadable file do not stop a folder", async () => {
  const folder = scratch({
    "deep/t": response("a"),
    noise: Buffer.alloc(5000, "\x00\xff\x12", "latin1"),
    unreadable: Buffer.from("28b52ffd00", "hex"),
  });
  for (const [name, target] of [
    ["deep/up", ".."],
    ["self", "self"],
    ["dangling", "gone"],
    ["again", "deep/t"],
  ])
    symlinkSync(target, join(folder, name));
  const { totals, scope, warnings } = await json([folder]);
  expect([totals.requests, scope.inputs]).toEqual([1, { transcript: 1 }]);
  expect(warnings.filter(({ file }) => file)).toMatchObject([
    { code: "unreadable-file", file: join(folder, "unreadable") },
  ]);
  expect(await cli([join(folder, "self")])).toMatchObject({ status: 2, stderr: expect.stringContaining("loop") });
});

test("a file that grows is read as it was when opened, and one that vanishes is a warning", async () => {
  const folder = scratch({ a: response("a"), b: response("b") });
  const onProgress = () => {
    appendFileSync(join(folder, "a"), response(`more${Math.random()}`));
    rmSync(join(folder, "b"), { force: true });
  };
  const { totals, warnings } = await analyze([folder], { env: environment(), onProgress });
  expect(totals.requests).toBe(1);
  expect(warnings[0]).toMatchObject({ code: "unreadable-file", message: expect.stringContaining("vanished") });
});
