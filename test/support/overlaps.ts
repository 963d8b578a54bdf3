import { readFileSync } from "node:fs";
import { recording } from "./cli.js";

export const OVERLAPPED = "2.1.358-suggestions";
const MIDWAY = "2026-12-25T09:03:50Z";
const [LOG, TRANSCRIPTS, EVENTS] = ["claude-debug.log", "projects", "otlp"];

/**
 * Ways in which one session reaches a collector more than once; each must give its true cost. A number is that many of
 * the client's own batches, a list is the arguments of an export. The last item is the number of summaries, if known.
 */
export const OVERLAPS = [
  [
    "the same export twice",
    [
      [LOG, TRANSCRIPTS],
      [LOG, TRANSCRIPTS],
    ],
    2,
  ],
  ["the client's events, then their export", [Infinity, [EVENTS]], 2],
  ["the client's events, then transcripts", [Infinity, [TRANSCRIPTS]], 2],
  ["the client's events, then the log and transcripts", [Infinity, [LOG, TRANSCRIPTS]], 2],
  ["the client's events, then a log that names no session", [Infinity, [LOG]], 2],
  ["the start of the client's events, then everything", [3, [LOG, TRANSCRIPTS]], 2],
  ["a log that names no session, then transcripts", [[LOG], [TRANSCRIPTS]], null],
  ["a rich export, then a poorer one", [[EVENTS], [TRANSCRIPTS]], 2],
  ["all of it, then a part", [[TRANSCRIPTS], [TRANSCRIPTS, "--since", MIDWAY]], null],
  [
    "two neighbouring periods",
    [
      [LOG, TRANSCRIPTS, "--until", MIDWAY],
      [LOG, TRANSCRIPTS, "--since", MIDWAY],
    ],
    2,
  ],
];

export function clientBatches(count) {
  return readFileSync(recording(OVERLAPPED, "otlp", "logs.jsonl"), "utf8")
    .trim()
    .split("\n")
    .slice(0, count);
}
