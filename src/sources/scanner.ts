/** Makes records of JSON lines, with only the wanted keys. The WebAssembly in scanner/ finds their values. */

import { readFileSync } from "node:fs";
import type { Json } from "../facts/values.js";
import { BACKSLASH, QUOTE } from "../util/json-shape.js";
import { MIB } from "../util/limits.js";
import { textOfBytes } from "./io/lines.js";

/** Beside the outermost keys: any text of over so many bytes may lose its end. */
export const LONGEST_TEXT = Symbol("longest text");

/**
 * `true` wants a key's whole value. `later` does too, but only where the reader asks again for a line. Nested keys hold
 * for an object, and for each item of an array.
 */
export interface Keys {
  readonly [key: string]: true | "later" | Keys;
  readonly [LONGEST_TEXT]?: number;
}

interface Engine {
  memory: { buffer: ArrayBuffer; grow(pages: number): number };
  firstRow(): number;
  firstFreeByte(): number;
  addKey(shape: number, key: number, length: number, shapeOfValue: number): void;
  scan(start: number, end: number): number;
}

declare const WebAssembly: {
  Module: new (bytes: Buffer) => object;
  Instance: new (module: object) => { exports: Engine };
};

/** scanner/scanner.ts describes these. */
const WHOLE = -2;
const [SMALL_NUMBER, WORD, SHORT_TEXT, OTHER_JSON, OBJECT, PLAIN_TEXT] = [1, 2, 3, 4, 5, 7];
const TEXTS = 1024;

const LETTER_N = 0x6e;
const LETTER_T = 0x74;
const PAGE_BYTES = 64 * 1024;
/** The engine reads this far past its data. */
const MARGIN = 64;

const scanners = new Map<Keys, Scanner | null>();

/** Null where Node cannot run it, as on a processor without SIMD. Every line is then parsed whole. */
export function scannerFor(keys: Keys): Scanner | null {
  try {
    if (!scanners.has(keys)) scanners.set(keys, new Scanner(keys));
  } catch {
    scanners.set(keys, null);
  }
  return scanners.get(keys) ?? null;
}

/** Parsing so many bytes whole takes less time than starting a scanner. */
let bytesUntilScanner = 2 * MIB;

/** For `JsonRecords`, which asks before each block. */
export function scannerOnceWorthwhile(keys: Keys): (blockBytes: number) => Scanner | null {
  return (blockBytes) => {
    bytesUntilScanner -= blockBytes;
    return bytesUntilScanner < 0 ? scannerFor(keys) : null;
  };
}

/** `toString` calls this, but first takes as long again to choose it. */
type Bytes = Buffer & { latin1Slice(start: number, end: number): string };

type Maker = (scanner: Scanner, numbers: Int32Array, at: number) => Json;

export class Scanner {
  /** Whether the keys for later are wanted now. */
  isFull = false;
  private readonly engine: Engine;
  private readonly longestText: number;
  private readonly makers: Maker[] = [];
  /** By shape: the latest object, and its note. */
  private readonly latest: unknown[] = [];
  private readonly latestNotes: number[] = [];
  private readonly texts = new Array<string>(TEXTS).fill("");
  private readonly textCounts = new Int32Array(TEXTS);
  private bytes = Buffer.alloc(0) as Bytes;
  private numbers = new Int32Array(0);
  private free: number;
  private lineNote = 0;

  constructor(keys: Keys) {
    this.longestText = keys[LONGEST_TEXT] ?? Number.POSITIVE_INFINITY;
    const module = new WebAssembly.Module(readFileSync(new URL("./scanner.wasm", import.meta.url)));
    this.engine = new WebAssembly.Instance(module).exports;
    this.free = this.engine.firstFreeByte();
    this.addShape(keys);
  }

  /**
   * `block` must end with a newline. A wanted key that a line lacks is undefined, and records can share their nested
   * objects. `record` is null for a line that is no JSON object, and for a few that are, such as very deep ones.
   */
  scan(
    block: Buffer,
    reader: { takeLine(block: Buffer, start: number, end: number, record: Json | null): void },
  ): void {
    const [first, last] = [this.free, this.free + block.length];
    this.makeRoom(last + MARGIN);
    this.bytes.set(block, first);
    const firstRow = this.engine.firstRow() / 4;
    for (let start = first; start < last; ) {
      const count = this.engine.scan(start, last);
      this.latestNotes.fill(0);
      for (let row = firstRow; row < firstRow + count * 2; row += 2) {
        const end = this.numbers[row] as number;
        this.lineNote = this.numbers[row + 1] as number;
        reader.takeLine(
          block,
          start - first,
          end - first,
          this.lineNote === 0 ? null : (this.valueFor(this.lineNote) as Json),
        );
        start = end + 1;
      }
    }
  }

  /** The current line again, with the keys for later. */
  fullRecord(): Json {
    this.latestNotes.fill(0);
    this.isFull = true;
    const record = this.valueFor(this.lineNote) as Json;
    this.isFull = false;
    this.latestNotes.fill(0);
    return record;
  }

  valueFor(note: number): unknown {
    const { numbers } = this;
    const kind = note & 7;
    const at = note >> 3;
    if (kind === PLAIN_TEXT || kind === SHORT_TEXT) {
      const place = numbers[at + 2] as number;
      if (this.textCounts[place] !== numbers[at + 3]) {
        const start = numbers[at] as number;
        const end = numbers[at + 1] as number;
        this.textCounts[place] = numbers[at + 3] as number;
        this.texts[place] =
          kind === PLAIN_TEXT
            ? this.bytes.latin1Slice(start + 1, end - 1)
            : JSON.parse(this.bytes.toString("utf8", start, end));
      }
      return this.texts[place];
    }
    if (kind === SMALL_NUMBER) return at;
    if (kind === WORD) return at === LETTER_N ? null : at === LETTER_T;
    if (kind === OBJECT) {
      const shape = numbers[at] as number;
      if (this.latestNotes[shape] !== note) this.latest[shape] = (this.makers[shape] as Maker)(this, numbers, at);
      this.latestNotes[shape] = note;
      return this.latest[shape];
    }
    if (kind === OTHER_JSON) return this.parse(numbers[at] as number, numbers[at + 1] as number);
    const items: unknown[] = [];
    for (let item = numbers[at] as number; item !== 0; item = numbers[item] as number)
      items.push(this.valueFor(numbers[item + 1] as number));
    return items;
  }

  private parse(start: number, end: number): unknown {
    const { bytes } = this;
    let cut = bytes[start] === QUOTE ? start + this.longestText : end;
    // An escape has up to six bytes, and must stay whole.
    while (cut < end && bytes.subarray(cut - 6, cut).includes(BACKSLASH)) cut += 6;
    return JSON.parse(cut < end ? `${textOfBytes(bytes, start, cut)}"` : textOfBytes(bytes, start, end));
  }

  private addShape(keys: Keys): number {
    // Only an object literal is made this fast, and gives the readers records of one layout. The keys are our own.
    const fields = Object.entries(keys).map(([key, wanted], place) => {
      const note = `numbers[at + ${place + 1}]`;
      return `${JSON.stringify(key)}: ${note} === 0 ${wanted === "later" ? "|| !scanner.isFull" : ""} ? undefined : scanner.valueFor(${note})`;
    });
    const shape = this.makers.push(new Function("scanner", "numbers", "at", `return {${fields}};`) as Maker) - 1;
    this.latest.push(null);
    this.latestNotes.push(0);
    for (const [key, wanted] of Object.entries(keys)) {
      const shapeOfValue = typeof wanted !== "object" ? WHOLE : this.addShape(wanted);
      this.makeRoom(this.free + Buffer.byteLength(key) + MARGIN);
      const length = this.bytes.write(key, this.free);
      this.engine.addKey(shape, this.free, length, shapeOfValue);
      this.free += length;
    }
    return shape;
  }

  private makeRoom(size: number): void {
    if (size <= this.bytes.length) return;
    const { memory } = this.engine;
    memory.grow(Math.max(0, Math.ceil((size - memory.buffer.byteLength) / PAGE_BYTES)));
    this.bytes = Buffer.from(memory.buffer) as Bytes;
    this.numbers = new Int32Array(memory.buffer);
  }
}
