import fc from "fast-check";
import { Warnings } from "../../src/facts/warnings.js";
import { factsOf } from "../../src/sources/file-facts.js";

export const context = (more = {}) => ({
  path: "input",
  detail: false,
  keepAttributes: [],
  warnings: new Warnings(),
  ...more,
});

export function readChunks(chunks, options = {}) {
  return factsOf(chunks, "input", { detail: false, keepAttributes: [], ...options });
}

/** Where to cut bytes into chunks, as fractions of their length. */
export const cuts = fc.array(fc.double({ min: 0, max: 1, noNaN: true }), { maxLength: 12 });

export function cut(bytes, fractions) {
  const ends = [...new Set([...fractions.map((fraction) => Math.floor(fraction * bytes.length)), bytes.length])].sort(
    (a, b) => a - b,
  );
  return ends.map((end, index) => bytes.subarray(ends[index - 1] ?? 0, end)).filter((chunk) => chunk.length > 0);
}

/** Without classes and undefined values, for comparing. */
export const plain = (value) => JSON.parse(JSON.stringify(value));
