// Plain JavaScript, since the benchmark uses it too.
import { mkdirSync, readdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { dirname, join, sep } from "node:path";
import { fileURLToPath } from "node:url";
import { gunzipSync } from "node:zlib";

export const ROOT = fileURLToPath(new URL("../..", import.meta.url));
export const FIXTURES = join(ROOT, "fixtures");
export const BIN = join(ROOT, "bin", "ccunseen.js");
/** Gzipped only to save space. A `.pb.gz` is as the client sent it. */
const PACKED = /\.(jsonl|log|record)\.gz$/;

/** With `/` on every platform, so that patterns and the order hold everywhere. */
export function filesIn(folder) {
  return readdirSync(folder, { recursive: true })
    .filter((path) => statSync(join(folder, path)).isFile())
    .map((path) => path.replaceAll(sep, "/"))
    .sort();
}

/** A recording's files as the client wrote them: `[path, bytes]`. */
export function recordedFiles(name) {
  return filesIn(join(FIXTURES, name)).map((path) => {
    const bytes = readFileSync(join(FIXTURES, name, path));
    return PACKED.test(path) ? [path.slice(0, -3), gunzipSync(bytes)] : [path, bytes];
  });
}

export function writeFiles(folder, files) {
  for (const [path, content] of files) {
    mkdirSync(dirname(join(folder, path)), { recursive: true });
    writeFileSync(join(folder, path), content);
  }
  return folder;
}

/** The right totals: counts and tokens from what was billed, dollars from the client's events. */
export function expectedOf(name) {
  return JSON.parse(readFileSync(join(FIXTURES, name, "expected.json"), "utf8"));
}

export function recordingsWith(...parts) {
  return readdirSync(FIXTURES).filter(
    (name) =>
      /^\d/.test(name) &&
      parts.every((part) => readdirSync(join(FIXTURES, name)).some((file) => file.startsWith(part))),
  );
}
