import { CHARS_PER_TOKEN } from "../../claude/usage.js";
import { sum } from "../../util/collections.js";
import type { Thread } from "./thread.js";

/** Read puts the line's number and a tab before each line. */
const LINE_NUMBER_BYTES = 5;
/** Too little text says more about its framing than about the tokenizer. */
const LEAST_SAMPLE_BYTES = 4000;

interface KnownFile {
  seenWhole: boolean;
  totalLines: number | null;
  readTokens: number;
  readLineBytes: number | null;
  counted: boolean;
}

/** Edits to a file of which the thread had read only a range, or nothing. The saving counts once for each file. */
export function narrowEditsOf(threads: Thread[]): { count: number; savedTokens: number } {
  const editing = threads.filter(({ accesses }) => accesses.some(({ file }) => file.action === "edit"));
  const total = { count: 0, savedTokens: 0 };
  if (editing.length === 0) return total;
  const reads = threads.flatMap(({ incoming }) => incoming.filter(({ item }) => item.file?.action === "read"));
  const sampleBytes = sum(reads, ({ item }) => item.bytes);
  const tokensPerByte =
    sampleBytes >= LEAST_SAMPLE_BYTES ? sum(reads, (read) => read.item.tokens) / sampleBytes : 1 / CHARS_PER_TOKEN;
  for (const { accesses } of editing) {
    const files = new Map<string, KnownFile>();
    for (const { item, file } of accesses) {
      const known = files.get(file.path) ?? {
        seenWhole: false,
        totalLines: null,
        readTokens: 0,
        readLineBytes: null,
        counted: false,
      };
      files.set(file.path, known);
      if (file.action === "write" || (file.action === "read" && file.whole)) known.seenWhole = true;
      else if (file.action === "read") {
        known.totalLines = file.totalLines ?? known.totalLines;
        known.readTokens += item.tokens;
        known.readLineBytes = item.bytes / Math.max(1, file.lines);
      } else if (!known.seenWhole) {
        total.count++;
        const lineBytes = file.lineBytes === null ? known.readLineBytes : file.lineBytes + LINE_NUMBER_BYTES;
        const wholeTokens = (file.fileLines ?? known.totalLines ?? 0) * (lineBytes ?? 0) * tokensPerByte;
        if (!known.counted) total.savedTokens += Math.max(0, Math.round(wholeTokens) - known.readTokens);
        known.counted ||= wholeTokens > 0;
      }
    }
  }
  return total;
}
