/** Holds packed profiles until a report opens them. Past a limit they wait on disk, so that memory stays flat. */

import { closeSync, openSync, readSync, unlinkSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { MIB } from "../util/limits.js";

/** A text, or where the spool's file has it. */
export type Spooled = string | readonly [position: number, bytes: number];

const openFiles = new FinalizationRegistry(closeSync);

export class Spool {
  private fd: number | undefined;
  private written = 0;

  constructor(private room = 24 * MIB) {}

  put(text: string): Spooled {
    this.room -= text.length;
    if (this.room >= 0) return text;
    try {
      const bytes = Buffer.from(text);
      this.fd ??= this.openNamelessFile();
      writeFileSync(this.fd, bytes);
      this.written += bytes.length;
      return [this.written - bytes.length, bytes.length];
    } catch {
      // A full or read-only disk only costs memory.
      this.room = Number.POSITIVE_INFINITY;
      return text;
    }
  }

  get(spooled: Spooled): string {
    if (typeof spooled === "string") return spooled;
    const [position, length] = spooled;
    const bytes = Buffer.allocUnsafe(length);
    readSync(this.fd as number, bytes, 0, length, position);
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
