import type { Facts } from "../../facts/input.js";
import { type Json, parseObject } from "../../facts/values.js";
import type { Warnings } from "../../facts/warnings.js";
import {
  CLOSE_BRACE,
  CLOSE_BRACKET,
  COMMA,
  closingQuote,
  hasSafeShape,
  OPEN_BRACE,
  OPEN_BRACKET,
  QUOTE,
} from "../../util/json-shape.js";
import { UNCHECKED_JSON_BYTES } from "../../util/limits.js";
import type { Reader } from "../reader.js";
import type { Keys, Scanner } from "../scanner.js";
import { GrowingBuffer } from "./growing-buffer.js";
import { isForeignLine, isPlainText, LineBlocks, NEWLINE, textOfBytes } from "./lines.js";

export type Need = "later keys" | "whole line" | null;

export interface RecordHandler {
  /** If it names the keys that it reads, its records may lack the others. */
  readonly keys?: Keys;
  /** Its records are a program's output, so any other program's plain lines can stand between them. */
  readonly sharesStream?: boolean;
  /** What more it needs of a line that it has only those keys of. */
  needs?(record: Json): Need;
  /** A fast path. True if it took the record from these bytes; false to have them parsed. */
  takeBytes?(bytes: Buffer, start: number, end: number): boolean;
  take(record: Json): void;
  finish(): Facts | null;
}

const SPACE = 0x20;
const LONGEST_PREFIX = 256;
const LONGEST_PLAIN_LINE = 16_384;

/** Finds the JSON objects in JSON Lines, in indented documents and in top-level arrays, in any mix. */
export class JsonRecords implements Reader {
  private readonly lines: LineBlocks;
  /** The object that is open across lines, if `depth` is over 0. */
  private readonly open = new GrowingBuffer();
  private depth = 0;
  private inArray = false;
  private scanner: Scanner | null = null;

  /** `prefix` matches what a CI system put before each line. */
  constructor(
    private readonly handler: RecordHandler,
    private readonly warnings: Warnings,
    private readonly prefix: RegExp | null = null,
    scannerFor?: (blockBytes: number) => Scanner | null,
  ) {
    this.lines = new LineBlocks(warnings, (block, terminated) => {
      this.scanner ??= scannerFor?.(block.length) ?? null;
      if (this.scanner && terminated && !prefix) this.scanner.scan(block, this);
      else this.readBlock(block, terminated);
    });
  }

  push(chunk: Buffer): void {
    this.lines.push(chunk);
  }

  finish(): Facts | null {
    this.lines.finish();
    if (this.depth > 0 || this.inArray) this.warnings.add("cut-last-line");
    return this.handler.finish();
  }

  /** For the scanner. */
  takeLine(block: Buffer, start: number, end: number, record: Json | null): void {
    const need = record && this.depth === 0 && !this.inArray ? (this.handler.needs?.(record) ?? null) : "whole line";
    if (need === "whole line") this.readBlock(block.subarray(start, end), true);
    else this.handler.take(need === null ? (record as Json) : (this.scanner as Scanner).fullRecord());
  }

  private readBlock(block: Buffer, terminated: boolean): void {
    for (let next = 0; next < block.length; ) {
      let start = next;
      let end = block.indexOf(NEWLINE, start);
      if (end < 0) end = block.length;
      next = end + 1;
      if (this.prefix) {
        start +=
          this.prefix.exec(block.toString("latin1", start, Math.min(end, start + LONGEST_PREFIX)))?.[0].length ?? 0;
      }
      const margin = start;
      while (start < end && (block[start] as number) <= SPACE) start++;
      while (end > start && (block[end - 1] as number) <= SPACE) end--;
      if (start < end) this.readLine(block, start, end, start === margin, terminated);
    }
  }

  private readLine(bytes: Buffer, start: number, end: number, atMargin: boolean, terminated: boolean): void {
    const [first, last] = [bytes[start], bytes[end - 1]];
    const looksWhole = first === OPEN_BRACE && last === CLOSE_BRACE;
    // A new record at the margin shows that the open one was cut short.
    if (
      this.depth > 0 &&
      !this.inArray &&
      atMargin &&
      first === OPEN_BRACE &&
      this.startsRecord(looksWhole, end - start)
    ) {
      this.warnings.add("damaged-lines");
      this.depth = 0;
      this.open.clear();
    }
    if ((first !== OPEN_BRACE || bytes[start + 1] !== QUOTE) && this.depth === 0 && this.isForeign(bytes, start, end))
      this.warnings.add("foreign-lines");
    else if (this.depth > 0 || this.inArray || opensArray(bytes, start, end)) this.follow(bytes, start, end);
    else if (first === OPEN_BRACE && (last === OPEN_BRACE || last === OPEN_BRACKET || last === COMMA))
      this.follow(bytes, start, end);
    else this.readRecord(bytes, first === OPEN_BRACE ? start : afterPrefix(bytes, start, end), end, terminated);
  }

  private isForeign(bytes: Buffer, start: number, end: number): boolean {
    if (isForeignLine(bytes.toString("latin1", start, Math.min(end, start + 400)))) return true;
    if (!this.handler.sharesStream || this.inArray || end - start > LONGEST_PLAIN_LINE) return false;
    return !opensArray(bytes, start, end) && isPlainText(bytes.toString("latin1", start, end));
  }

  /** Indented JSON starts with a lone brace; anything longer that stayed open was probably a cut line. */
  private startsRecord(looksWhole: boolean, length: number): boolean {
    return looksWhole || (length === 1 && this.open.view().at(-1) !== OPEN_BRACKET) || this.open.overflowed;
  }

  /** Follows brackets through one line of a document. Strings never span lines. */
  private follow(bytes: Buffer, start: number, end: number): void {
    let from = start;
    for (let at = start; at < end; at++) {
      const byte = bytes[at] as number;
      if (this.depth > 0) {
        if (byte === QUOTE) at = closingQuote(bytes, at, end);
        else if (byte === OPEN_BRACE || byte === OPEN_BRACKET) this.depth++;
        else if ((byte === CLOSE_BRACE || byte === CLOSE_BRACKET) && --this.depth === 0)
          this.close(bytes, from, at + 1);
      } else if (byte === OPEN_BRACE) {
        this.depth = 1;
        from = at;
      } else if (byte === (this.inArray ? CLOSE_BRACKET : OPEN_BRACKET)) this.inArray = !this.inArray;
      else if (byte > SPACE && byte !== COMMA) {
        this.warnings.add("damaged-lines");
        this.inArray = false;
        return;
      }
    }
    if (this.depth > 0) this.open.append(bytes, from, end);
  }

  private close(bytes: Buffer, from: number, end: number): void {
    this.open.append(bytes, from, end);
    if (this.open.overflowed) this.warnings.add("oversized-lines");
    else this.readRecord(this.open.view(), 0, this.open.length, true);
    this.open.clear();
  }

  private readRecord(bytes: Buffer, start: number, end: number, terminated: boolean): void {
    const looksWhole = bytes[start] === OPEN_BRACE && bytes[end - 1] === CLOSE_BRACE;
    if (looksWhole && this.handler.takeBytes?.(bytes, start, end)) return;
    if (end - start > UNCHECKED_JSON_BYTES && !hasSafeShape(bytes, start, end)) {
      this.warnings.add("overnested-lines");
      return;
    }
    const record = looksWhole ? parseObject(textOfBytes(bytes, start, end)) : null;
    if (record) this.handler.take(record);
    else this.warnings.add(terminated ? "damaged-lines" : "cut-last-line");
  }
}

function opensArray(bytes: Buffer, start: number, end: number): boolean {
  return (
    bytes[start] === OPEN_BRACKET && /^\[\s*(\{|\]?$)/.test(bytes.toString("latin1", start, Math.min(end, start + 16)))
  );
}

/** Skips a line prefix that differs from the first line's. Text with a quote in it is a cut record, not a prefix. */
function afterPrefix(bytes: Buffer, start: number, end: number): number {
  const prefix = /^[^"{]*(?=\{)/.exec(bytes.toString("latin1", start, Math.min(end, start + LONGEST_PREFIX)));
  return start + (prefix?.[0].length ?? 0);
}
