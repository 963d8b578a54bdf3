import { isAscii } from "node:buffer";
import type { Warnings } from "../../facts/warnings.js";
import { GrowingBuffer } from "./growing-buffer.js";

export const NEWLINE = 0x0a;
const ESCAPE = 0x1b;
// biome-ignore lint/suspicious/noControlCharactersInRegex: colour codes start with ESC
const COLOUR_CODE = /\x1b\[[0-9;?]{0,64}[A-Za-z]/g;

export function withoutColours(text: string): string {
  return text.replace(COLOUR_CODE, "");
}

/** Copying ASCII is several times faster than decoding it as UTF-8. */
export function textOfBytes(bytes: Buffer, start: number, end: number): string {
  return bytes.toString(end - start > 2048 && isAscii(bytes.subarray(start, end)) ? "latin1" : "utf8", start, end);
}

const LEVEL_TAG = /^[^"{]{0,120}\[(?:TRACE|VERBOSE|DEBUG|INFO|NOTICE|WARN(?:ING)?|ERROR)\s*\]/i;

/** A line of a job's own log, which holds no JSON record. */
export function isForeignLine(line: string): boolean {
  return LEVEL_TAG.test(line) && !/\{\s*(?:"|$)|\[\s*$/.test(line);
}

const RECORD_START = /^\{\s*(?:"|\}?$)/;
const KEY = /(?:^|[,{])\s*"[^"]*"\s*:\s*(?:["\d[{-]|true|false|null|$)/;
const RECORD_END = /^[}\]]+,?$|(?:["\d\]}]|true|false|null)\},?$/;
/** Braces around words, as in `exit {code 0}`. */
const BRACED_WORDS = /\{[^"{}]+\}/g;
// biome-ignore lint/suspicious/noControlCharactersInRegex: they mark binary data
const BINARY = /[\0-\x06\x0e-\x1a]/;

/** A line that is no record, and no piece of one. */
export function isPlainText(line: string): boolean {
  return (
    ![RECORD_START, KEY, BINARY].some((part) => part.test(line)) && !RECORD_END.test(line.replace(BRACED_WORDS, "x"))
  );
}

/**
 * Regroups chunks into blocks of whole lines, without colour codes. Only byte 0x0A ends a line: U+2028 is legal
 * inside JSON strings. `terminated` is false for a last line that has no newline.
 */
export class LineBlocks {
  private readonly partial = new GrowingBuffer();

  constructor(
    private readonly warnings: Warnings,
    private readonly onBlock: (block: Buffer, terminated: boolean) => void,
  ) {}

  push(chunk: Buffer): void {
    const end = chunk.lastIndexOf(NEWLINE) + 1;
    let start = 0;
    if (end > 0 && !this.partial.isEmpty) {
      start = chunk.indexOf(NEWLINE) + 1;
      this.partial.append(chunk, 0, start);
      this.flushPartial(true);
    }
    if (end > start) this.emit(chunk.subarray(start, end), true);
    if (end < chunk.length) this.partial.append(chunk, end);
  }

  finish(): void {
    if (!this.partial.isEmpty) this.flushPartial(false);
  }

  private flushPartial(terminated: boolean): void {
    if (this.partial.overflowed) this.warnings.add("oversized-lines");
    else this.emit(this.partial.view(), terminated);
    this.partial.clear();
  }

  private emit(block: Buffer, terminated: boolean): void {
    const plain = block.includes(ESCAPE) ? Buffer.from(withoutColours(block.toString("latin1")), "latin1") : block;
    this.onBlock(plain, terminated);
  }
}
