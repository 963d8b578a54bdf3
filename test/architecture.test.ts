import { readFileSync } from "node:fs";
import { join, posix } from "node:path";
import { expect, test } from "vitest";
import { CONTEXT_RULES } from "../src/analysis/findings/context/index.js";
import { COST_RULES } from "../src/analysis/findings/cost/index.js";
import { WORDINGS, warning } from "../src/facts/warnings.js";
import { COLUMN_NAMES } from "../src/store/rows.js";
import { filesIn, ROOT } from "./support/fixtures.js";

const SOURCE = join(ROOT, "src");
const LAYERS =
  "util claude facts report store otlp sources profile ledger analysis load api render page cli index.ts".split(" ");
const doc = (name) => readFileSync(join(ROOT, "docs", name), "utf8");
const textsIn = (folder, isWanted) =>
  filesIn(folder)
    .filter(isWanted)
    .map((path) => [path, readFileSync(join(folder, path), "utf8")]);
/** The files that each file of src/ imports, also for their types or on demand. */
const imports = new Map(
  textsIn(SOURCE, (path) => path.endsWith(".ts")).map(([path, text]) => [
    path,
    [...text.matchAll(/(?:from |import\()"(\.[^"]+)\.js"/g)].map(
      ([, target]) => `${posix.join(posix.dirname(path), target)}.ts`,
    ),
  ]),
);
const importsThat = (isWrong) =>
  [...imports].flatMap(([path, targets]) =>
    targets.filter((target) => isWrong(path, target)).map((target) => `${path} imports ${target}`),
  );

test("a folder imports only from those before it", () => {
  const layerOf = (path) => LAYERS.indexOf(path.split("/")[0]);
  expect([...imports.keys()].filter((path) => layerOf(path) < 0)).toEqual([]);
  expect(importsThat((path, target) => layerOf(target) > layerOf(path))).toEqual([]);
});

test("a stage of the ledger imports only from those before it", () => {
  const stageOf = (path) =>
    ["dedupe", "join", "families.ts", "reconcile"].findIndex((stage) => path.startsWith(`ledger/${stage}`));
  expect(importsThat((path, target) => stageOf(path) >= 0 && stageOf(target) > stageOf(path))).toEqual([]);
});

test("the analysis, the views and the commands know only profiles, and not the ledger", () => {
  expect(importsThat((path, target) => /^(analysis|render|cli)\//.test(path) && target.startsWith("ledger/"))).toEqual(
    [],
  );
});

test("no file imports itself through others", () => {
  const reachableFrom = (path) => {
    const reached = new Set([path]);
    for (const each of reached) for (const target of imports.get(each)) reached.add(target);
    return reached;
  };
  expect(importsThat((path, target) => reachableFrom(target).has(path))).toEqual([]);
});

test("a test names every warning code", () => {
  const tests = textsIn(join(ROOT, "test"), (path) => path.endsWith(".test.ts") && !path.includes("node_modules"));
  const codes = Object.keys(WORDINGS).map((key) => warning(key).code);
  expect(codes.filter((code) => !tests.some(([, text]) => text.includes(`"${code}"`)))).toEqual([]);
});

test("the docs have every finding and every column of the store", () => {
  for (const { code } of [...COST_RULES, ...CONTEXT_RULES]) expect(doc("findings.md")).toContain(`\`${code}\``);
  for (const column of COLUMN_NAMES) expect(doc("commands.md")).toContain(`\`${column}\``);
});
