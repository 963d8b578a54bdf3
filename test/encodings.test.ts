import { readFileSync } from "node:fs";
import { gzipSync } from "node:zlib";
import { describe, expect, test } from "vitest";
import { cli, json, recording, reportOf } from "./support/cli.js";
import { expectedOf, filesIn } from "./support/fixtures.js";

const NAME = "2.1.358-headless";
const text = (path) => readFileSync(recording(NAME, path), "utf8");
const eachLine = (change) => (input) => input.replace(/^.+$/gm, change);
const indented = (input) =>
  JSON.stringify(
    input
      .trim()
      .split("\n")
      .map((line) => JSON.parse(line)),
    null,
    2,
  );

const INPUTS = {
  "a debug log": () => text("claude-debug.log"),
  "OTLP JSON": () => text("otlp/logs.jsonl"),
  transcripts: () =>
    filesIn(recording(NAME))
      .filter((path) => /^projects.*jsonl$/.test(path))
      .map(text)
      .join(""),
  "stream-json": () => text("stream-json.jsonl"),
  "an execution file": () => `${indented(text("stream-json.jsonl"))}\n`,
};

const VARIANTS = {
  gzip: (input) => gzipSync(input),
  CRLF: (input) => input.replaceAll("\n", "\r\n"),
  "a BOM": (input) => `\ufeff${input}`,
  "UTF-16 from PowerShell": (input) => Buffer.from(`\ufeff${input.replaceAll("\n", "\r\n")}`, "utf16le"),
  "UTF-16 big-endian, gzipped": (input) => gzipSync(Buffer.from(`\ufeff${input}`, "utf16le").swap16()),
  "colour codes": eachLine((line) => `\x1b[2m${line.slice(0, 24)}\x1b[0m${line.slice(24)}\x1b[0m`),
  "GitHub's time prefix": eachLine((line, at) => `2026-12-25T09:00:00.${1_000_000 + at}Z ${line}`),
  "Jenkins's prefix": eachLine((line) => `[2026-12-25T09:00:00.000Z] ${line}`),
  "Docker Compose's prefix": eachLine((line) => `claude-1  | ${line}`),
  "blank lines": (input) => `\n\n${input.replaceAll("\n", "\n \n")}`,
  "no last newline": (input) => input.trimEnd(),
  "a cut last line": (input) => input + input.slice(0, 40).split("\n")[0],
};

describe.each(Object.entries(INPUTS))("%s", (_kind, input) => {
  const clean = async () => {
    const { totals } = await reportOf({ file: input() });
    expect(totals.costUsd).toBeCloseTo(expectedOf(NAME).costUsd, 4);
    return totals;
  };

  test.each(Object.entries(VARIANTS))("with %s gives the clean file's result", async (name, vary) => {
    const { totals, warnings } = await reportOf({ file: vary(input()) });
    expect(totals).toEqual(await clean());
    if (name !== "a cut last line") expect(warnings).toEqual([]);
  });

  test("as UTF-16 without a BOM is refused as unrecognised", async () => {
    const { status, stderr } = await cli(["-"], { stdin: [Buffer.from(input(), "utf16le")] });
    expect([status, stderr]).toEqual([2, expect.stringContaining("not a Claude Code debug log")]);
  });

  test("from standard input, in small pieces", async () => {
    const stdin = input()
      .match(/.{1,700}/gs)
      .map((piece) => Buffer.from(piece));
    expect((await json(["-"], { stdin })).totals).toEqual(await clean());
  });
});
