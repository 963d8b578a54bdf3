/** Holds packed profiles until a report opens them. Past a limit they wait on disk, so that memory stays flat. */

import { closeSync, openSync, readSync, unlinkSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { MIB } from "../util/limits.js";

/** A text, its bytes, or where the spool's file has those. */
export type Spooled = string | Buffer | { position: number; length: number };

/** A shorter text takes no more memory than its place in the file would. */
const LEAST_BYTES = 256;

const openFiles = new FinalizationRegistry(closeSync);

export class Spool {
  private fd: number | undefined;
  private written = 0;

  constructor(private room = 16 * MIB) {}

  /** It keeps no hold of the bytes that it is given. */
  put(text: string | Buffer): Spooled {
    if (text.length < LEAST_BYTES) return text.toString();
    const length = Buffer.byteLength(text);
    this.room -= length;
    try {
      if (this.room < 0) {
        this.fd ??= this.openNamelessFile();
        writeFileSync(this.fd, text);
        this.written += length;
        return { position: this.written - length, length };
      }
    } catch {
      // A full or read-only disk only costs memory.
      this.room = Number.POSITIVE_INFINITY;
    }
    // Bytes lie outside the heap, so the garbage collector need not move them.
    return Buffer.from(text);
  }

  get(spooled: Spooled): string {
    if (typeof spooled === "string" || !("position" in spooled)) return spooled.toString();
    const bytes = Buffer.allocUnsafe(spooled.length);
    readSync(this.fd as number, bytes, 0, bytes.length, spooled.position);
    return bytes.toString();
  }

  /** Deleted at once, so that nothing stays behind however the run ends. */
  private openNamelessFile(): number {
    const path = join(tmpdir(), `ccunseen-${crypto.randomUUID()}`);
    const fd = openSync(path, "ax+", 0o600);
    openFiles.register(this, fd);
    unlinkSync(path);
    return fd;
  }
}
