import type { Facts } from "../facts/input.js";
import type { Warnings } from "../facts/warnings.js";
import { MAX_JSON_DEPTH, MAX_RECORD_BYTES, MIB } from "../util/limits.js";

export interface ReadOptions {
  /** Also measure tool results and start-up parts, for `context`. */
  detail: boolean;
  keepAttributes: string[];
}

export interface ReadContext extends ReadOptions {
  /** Gives ids that the content lacks. It never decides the kind of a file. */
  path: string;
  warnings: Warnings;
}

export interface Reader {
  /** The chunk is reused after the call. */
  push(chunk: Buffer): void;
  /** Null when nothing in the input was of this reader's kind. */
  finish(): Facts | null;
}

const PROBLEMS = {
  "damaged-lines": "Damaged lines or records were skipped. Requests in them are missing from the figures.",
  "cut-last-line": "The last line or record is cut off and was skipped. The file may still be being written.",
  "oversized-lines": `Lines or records over ${MAX_RECORD_BYTES / MIB} MiB were skipped.`,
  "overnested-lines": `JSON nested over ${MAX_JSON_DEPTH} levels deep, or with over a million values, was skipped.`,
  "bad-values": "Token counts or costs that are negative, huge or not numbers were read as unknown.",
  "damaged-gzip": "The gzip data is cut off or damaged. What comes before the fault was read.",
  "unknown-summary-wording":
    "Some [AgentSummary] lines have a wording that this release does not know. Summaries sent are still counted; forks, notes and skips may be too low. Update ccunseen.",
} as const;

export function reportProblem(warnings: Warnings, code: keyof typeof PROBLEMS, count = 1): void {
  if (count > 0) warnings.add(code, PROBLEMS[code], count);
}
