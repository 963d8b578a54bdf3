// npm run fuzz -- [SECONDS] [FIRST_SEED]. Each failing case is saved in fuzz-failures/.
import { gzipSync } from "node:zlib";
import { writeFiles } from "../support/fixtures.js";
import { caseOf, checkCase, seedGroups } from "./fuzzer.js";
import { checkLines, linesOf } from "./scanner-fuzzer.js";

/** Its cases are far quicker than those of the readers. */
const SCANNER_CASES = 20;
const [seconds = 600, first = 1_000_000] = process.argv.slice(2).map(Number);
const groups = seedGroups();
const faults = new Set();

async function attempt(seed, files, check) {
  try {
    await check();
  } catch (error) {
    const kind = error.message
      .replace(/[-\d.e]*\d/g, "N")
      .split("{")[0]
      .slice(0, 120);
    if (faults.size === faults.add(kind).size) return;
    console.log(`seed ${seed}: ${error.stack.slice(0, 400)}`);
    writeFiles(
      `fuzz-failures/${seed}`,
      files.map((bytes, index) => [`${index}.gz`, gzipSync(bytes)]),
    );
  }
}

let [seed, scanned] = [first, 0];
for (const end = Date.now() + seconds * 1000; Date.now() < end; seed++) {
  const files = caseOf(groups, seed);
  await attempt(seed, files, () => checkCase(files, seed % 2 === 0));
  const lines = Array.from({ length: SCANNER_CASES }, (_, index) => linesOf(seed * SCANNER_CASES + index)).flat();
  await attempt(seed, [Buffer.from(lines.map(({ line }) => `${line}\n`).join(""), "latin1")], () => checkLines(lines));
  scanned += lines.length;
}
console.log(`${seed - first} cases and ${scanned} scanned lines from seed ${first}, ${faults.size} kinds of fault`);
process.exitCode = faults.size > 0 ? 1 : 0;
