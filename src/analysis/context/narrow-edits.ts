import { CHARS_PER_TOKEN } from "../../claude/usage.js";
import { sum } from "../../util/collections.js";
import type { Step } from "../threads.js";
import type { Thread } from "./thread.js";

/** Read puts the line's number and a tab before each line. */
const LINE_NUMBER_CHARS = 5;
/** Too little text says more about its framing than about the tokenizer. */
const LEAST_SAMPLE_CHARS = 4000;

interface KnownFile {
  seenWhole: boolean;
  totalLines: number | null;
  readTokens: number;
  readLineChars: number | null;
  counted: boolean;
}

/** Edits to a file of which the thread had read only a range, or nothing. The saving counts once for each file. */
export function narrowEditsOf(threads: Thread[]): { count: number; savedTokens: number } {
  const edits = ({ detail }: Step): boolean => detail?.additions.some(({ file }) => file?.action === "edit") === true;
  const editing = threads.filter(({ steps }) => steps.some(edits));
  const total = { count: 0, savedTokens: 0 };
  if (editing.length === 0) return total;
  const reads = threads.flatMap(({ carried }) => carried.filter(({ addition }) => addition.file?.action === "read"));
  const sampleChars = sum(reads, ({ addition }) => addition.chars);
  const tokensPerChar =
    sampleChars >= LEAST_SAMPLE_CHARS ? sum(reads, (read) => read.addedTokens) / sampleChars : 1 / CHARS_PER_TOKEN;
  for (const { steps, carried } of editing) {
    const files = new Map<string, KnownFile>();
    const tokensOf = new Map(carried.map(({ addition, addedTokens }) => [addition, addedTokens]));
    for (const addition of steps.flatMap((step) => step.detail?.additions ?? [])) {
      const { file } = addition;
      if (!file) continue;
      const known = files.get(file.path) ?? {
        seenWhole: false,
        totalLines: null,
        readTokens: 0,
        readLineChars: null,
        counted: false,
      };
      files.set(file.path, known);
      if (file.action === "write" || (file.action === "read" && file.whole)) known.seenWhole = true;
      else if (file.action === "read") {
        known.totalLines = file.totalLines ?? known.totalLines;
        known.readTokens += tokensOf.get(addition) ?? 0;
        known.readLineChars = addition.chars / Math.max(1, file.lines);
      } else if (!known.seenWhole) {
        total.count++;
        const lineChars = file.lineChars === null ? known.readLineChars : file.lineChars + LINE_NUMBER_CHARS;
        const wholeTokens = (file.fileLines ?? known.totalLines ?? 0) * (lineChars ?? 0) * tokensPerChar;
        if (!known.counted) total.savedTokens += Math.max(0, Math.round(wholeTokens) - known.readTokens);
        known.counted ||= wholeTokens > 0;
      }
    }
  }
  return total;
}
