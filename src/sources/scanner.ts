/** Makes records of JSON lines, with only the wanted keys. The WebAssembly in scanner/ finds their values. */

import { isAscii } from "node:buffer";
import { readFileSync } from "node:fs";
import type { Json } from "../facts/values.js";

/** `true` wants a key's whole value. Nested keys hold for an object, and for each item of an array. */
export interface Keys {
  readonly [key: string]: true | Keys;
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
const [SMALL_NUMBER, WORD, SHORT_TEXT, OTHER_JSON, OBJECT] = [1, 2, 3, 4, 5];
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

type Maker = (scanner: Scanner, numbers: Int32Array, at: number) => Json;

export class Scanner {
  private readonly engine: Engine;
  private readonly makers: Maker[] = [];
  private readonly texts = new Array<string>(TEXTS).fill("");
  private readonly textCounts = new Int32Array(TEXTS);
  private bytes = Buffer.alloc(0);
  private numbers = new Int32Array(0);
  private free: number;

  constructor(keys: Keys) {
    const module = new WebAssembly.Module(readFileSync(new URL("./scanner.wasm", import.meta.url)));
    this.engine = new WebAssembly.Instance(module).exports;
    this.free = this.engine.firstFreeByte();
    this.addShape(keys);
  }

  /**
   * `block` must end with a newline. A wanted key that a line lacks is undefined. `record` is null for a line that is
   * no JSON object, and for a few that are, such as very deep ones.
   */
  scan(block: Buffer, onLine: (start: number, end: number, record: Json | null) => void): void {
    const [first, last] = [this.free, this.free + block.length];
    this.makeRoom(last + MARGIN);
    this.bytes.set(block, first);
    const firstRow = this.engine.firstRow() / 4;
    for (let start = first; start < last; ) {
      const count = this.engine.scan(start, last);
      for (let row = firstRow; row < firstRow + count * 2; row += 2) {
        const end = this.numbers[row] as number;
        const note = this.numbers[row + 1] as number;
        onLine(start - first, end - first, note === 0 ? null : (this.valueFor(note) as Json));
        start = end + 1;
      }
    }
  }

  valueFor(note: number): unknown {
    const { numbers } = this;
    const kind = note & 7;
    const at = note >> 3;
    if (kind === SHORT_TEXT) {
      const place = numbers[at + 2] as number;
      if (this.textCounts[place] !== numbers[at + 3]) {
        this.textCounts[place] = numbers[at + 3] as number;
        this.texts[place] = this.shortText(numbers[at] as number, numbers[at + 1] as number);
      }
      return this.texts[place];
    }
    if (kind === SMALL_NUMBER) return at;
    if (kind === WORD) return at === LETTER_N ? null : at === LETTER_T;
    if (kind === OBJECT) return (this.makers[numbers[at] as number] as Maker)(this, numbers, at);
    if (kind === OTHER_JSON) return this.parse(numbers[at] as number, numbers[at + 1] as number);
    const items: unknown[] = [];
    for (let item = numbers[at] as number; item !== 0; item = numbers[item] as number)
      items.push(this.valueFor(numbers[item + 1] as number));
    return items;
  }

  private shortText(start: number, end: number): string {
    const text = this.bytes.toString("utf8", start + 1, end - 1);
    return text.includes("\\") ? JSON.parse(`"${text}"`) : text;
  }

  private parse(start: number, end: number): unknown {
    return JSON.parse(this.bytes.toString(isAscii(this.bytes.subarray(start, end)) ? "latin1" : "utf8", start, end));
  }

  private addShape(keys: Keys): number {
    // Only an object literal is made this fast, and gives the readers records of one layout. The keys are our own.
    const fields = Object.keys(keys).map((key, place) => {
      const note = `numbers[at + ${place + 1}]`;
      return `${JSON.stringify(key)}: ${note} === 0 ? undefined : scanner.valueFor(${note})`;
    });
    const shape = this.makers.push(new Function("scanner", "numbers", "at", `return {${fields}};`) as Maker) - 1;
    for (const [key, wanted] of Object.entries(keys)) {
      const shapeOfValue = wanted === true ? WHOLE : this.addShape(wanted);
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
    this.bytes = Buffer.from(memory.buffer);
    this.numbers = new Int32Array(memory.buffer);
  }
}
