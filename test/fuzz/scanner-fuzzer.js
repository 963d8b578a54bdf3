// A seeded fuzzer that holds the built scanner against JSON.parse.
import assert from "node:assert/strict";
import { Scanner } from "../../dist/sources/scanner.js";
import { randomOf } from "./random.js";

const INNER = { type: true, text: "later", id: true };
const KEYS = {
  type: true,
  a_rather_long_key_name: true,
  é: true,
  text: "later",
  message: { id: true, content: INNER },
};
const NAMES = [...Object.keys(KEYS), "id", "content", "", "typ", "types", "a_rather_LONG_key_name", "__proto__"];
const PIECES = String.raw`\n \r \t \" \\ \\\" \\n \/ \b \f \u0041 \u00E9 \ud83d\ude00 \ud800 é 😀 {"a":[1]} ] } , :`
  .replace('{"a"', String.raw`{\"a\"`)
  .split(" ");
const WORDS = "true false null 0 -0 7 12345678 99999999 123456789 -1 0.5 1e3 1E-2 -1.5e+300 1e999".split(" ");
const DAMAGE = [...'"\\{}[],: \t\r\x00\x1f\x7f\xff\xc3-+.0eEu', "\\u12", "\\x", "tru", "nulll", "01", "\\\\"];
const DEEPEST_SCANNED = 64;

/** The text of a line, and whether the scanner may leave it to `JSON.parse` although it is valid. */
function lineOf(random) {
  const pick = (list) => list[random(list.length)];
  const some = (most, make) => Array.from({ length: random(most + 1) }, make);
  const gap = () => (random(12) === 0 ? pick([" ", "\t", "\r", "  "]) : "");
  let isRare = false;
  const text = () =>
    `"${some(random(4) === 0 ? 30 : 3, () => "x".repeat(random(random(3) * 20)) + pick(PIECES.concat("", ""))).join("")}"`;
  const key = () => {
    if (random(200) > 0) return `"${pick(NAMES)}"`;
    isRare = true;
    return String.raw`"t\u0079pe"`;
  };
  const object = (depth) =>
    `{${gap()}${some(6 - depth, () => `${key()}${gap()}:${value(depth + 1)}`).join(`,${gap()}`)}}`;
  const nested = (depth) => {
    const levels = 55 + random(15);
    isRare ||= depth + levels > DEEPEST_SCANNED;
    return "[".repeat(levels) + "]".repeat(levels);
  };
  const array = (depth) => `[${gap()}${some(4 - depth, () => value(depth + 1)).join(",")}]`;
  const value = (depth) =>
    gap() + (random(150) === 0 ? nested : pick([text, text, () => pick(WORDS), object, object, array]))(depth) + gap();
  const line = Buffer.from(object(0) + gap()).toString("latin1");
  return { line, isRare };
}

function damaged(line, random) {
  const at = random(line.length);
  const [head, tail] = [line.slice(0, at), line.slice(at)];
  const damage = DAMAGE[random(DAMAGE.length)];
  return [head, tail, head + damage + tail, head + damage + tail.slice(1), head + tail.slice(1), line + line][
    random(6)
  ];
}

/** Some lines, each often a changed copy of the one before, since the scanner shares what neighbours repeat. */
export function linesOf(seed) {
  const random = randomOf(seed);
  let latest = lineOf(random);
  return Array.from({ length: 1 + random(20) }, () => {
    if (random(3) > 0) latest = lineOf(random);
    return random(2) === 0 ? latest : { line: damaged(latest.line, random), isRare: true };
  });
}

function wantedOf(value, keys, withLater) {
  if (Array.isArray(value)) return value.map((item) => wantedOf(item, keys, withLater));
  if (value === null || typeof value !== "object") return value;
  const own = (key) => (Object.hasOwn(value, key) ? value[key] : undefined);
  return Object.fromEntries(
    Object.entries(keys).map(([key, wanted]) => [
      key,
      typeof wanted === "object"
        ? wantedOf(own(key), wanted, withLater)
        : wanted === true || withLater
          ? own(key)
          : undefined,
    ]),
  );
}

function parsed(bytes) {
  try {
    return JSON.parse(bytes.toString());
  } catch {
    return undefined;
  }
}

/** One for all cases, so that what it remembers of earlier ones is tested too. */
const scanner = new Scanner(KEYS);

/** Throws unless each record is what `JSON.parse` makes of its line. Returns how many lines gave one. */
export function checkLines(lines) {
  let [place, records] = [0, 0];
  scanner.scan(Buffer.from(lines.map(({ line }) => `${line}\n`).join(""), "latin1"), {
    takeLine(block, start, end, record) {
      const { line, isRare } = lines[place++];
      assert.equal(block.toString("latin1", start, end), line, "a line has the wrong bounds");
      if (record === null) return assert.ok(isRare, `it gave up on ${line}`);
      const value = parsed(block.subarray(start, end));
      assert.deepStrictEqual(record, wantedOf(value, KEYS, false), `it misread ${line}`);
      assert.deepStrictEqual(scanner.fullRecord(), wantedOf(value, KEYS, true), `it misread ${line}`);
      records++;
    },
  });
  assert.equal(place, lines.length, "lines are missing");
  return records;
}
