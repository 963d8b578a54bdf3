import { MAX_RECORD_BYTES } from "../../util/limits.js";

const SMALL = 1024 * 1024;

/** Collects one record across chunks. Past the size limit it keeps nothing and only remembers that. */
export class GrowingBuffer {
  length = 0;
  overflowed = false;
  private bytes = Buffer.alloc(0);

  constructor(private readonly limit: number = MAX_RECORD_BYTES) {}

  get isEmpty(): boolean {
    return this.length === 0 && !this.overflowed;
  }

  append(source: Buffer, start = 0, end: number = source.length): void {
    const needed = this.length + end - start;
    if (needed > this.limit) this.overflowed = true;
    if (this.overflowed) return;
    if (needed > this.bytes.length) {
      // One step to the limit: untouched pages cost nothing, while repeated doubling leaves copies behind.
      const larger = Buffer.allocUnsafe(needed > SMALL ? this.limit : needed * 2);
      this.bytes.copy(larger, 0, 0, this.length);
      this.bytes = larger;
    }
    source.copy(this.bytes, this.length, start, end);
    this.length = needed;
  }

  view(): Buffer {
    return this.bytes.subarray(0, this.length);
  }

  clear(): void {
    this.length = 0;
    this.overflowed = false;
  }
}
