import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { gunzipSync } from "node:zlib";
import { expect, test } from "vitest";
import { FIXTURES, filesIn } from "../support/fixtures.js";
import { caseOf, checkCase, seedGroups } from "./fuzzer.js";
import { checkLines, linesOf } from "./scanner-fuzzer.js";

const FOUND = join(FIXTURES, "fuzz");

test("mutated inputs are read or refused, and give sane reports", async () => {
  const groups = seedGroups();
  for (let seed = 1; seed <= 500; seed++)
    await expect(checkCase(caseOf(groups, seed), seed % 2 === 0), `seed ${seed}`).resolves.toBeUndefined();
});

test.each(readdirSync(FOUND))("the case %s, which once failed", async (name) => {
  const files = filesIn(join(FOUND, name)).map((file) => gunzipSync(readFileSync(join(FOUND, name, file))));
  for (const detail of [false, true]) await expect(checkCase(files, detail)).resolves.toBeUndefined();
});

test("the scanner reads what JSON.parse reads, with cut lines, escapes, deep nesting and duplicate keys", () => {
  const cases = Array.from({ length: 2000 }, (_, seed) => linesOf(seed + 1));
  const records = cases.reduce((count, lines) => count + checkLines(lines), 0);
  // Half of the lines are whole, and some of the damage does no harm.
  expect(records / cases.flat().length).toBeGreaterThan(0.5);
});
