import { closeSync, fstatSync, openSync, readSync } from "node:fs";
import type { Warnings } from "../../facts/warnings.js";
import { errorCode, UserError } from "../../util/errors.js";
import { MAX_GZIP_RATIO, UNCHECKED_GZIP_BYTES } from "../../util/limits.js";
import { reportProblem } from "../reader.js";

/** Each chunk is valid only until the next one is asked for. */
export type Chunks = AsyncIterable<Buffer> | Iterable<Buffer>;

export const CHUNK_BYTES = 256 * 1024;
const spareBuffers: Buffer[] = [];

/** Stops at the size that the file had when opened, so that a growing file ends too. */
export function* fileChunks(path: string, onBytes?: (count: number) => void): Generator<Buffer> {
  const fd = openSync(path, "r");
  const buffer = spareBuffers.pop() ?? Buffer.allocUnsafeSlow(CHUNK_BYTES);
  try {
    const stats = fstatSync(fd);
    for (let left = stats.isFile() ? stats.size : Number.POSITIVE_INFINITY; left > 0; ) {
      const count = readSync(fd, buffer, 0, Math.min(buffer.length, left), null);
      if (count === 0) return;
      left -= count;
      onBytes?.(count);
      yield buffer.subarray(0, count);
    }
  } finally {
    spareBuffers.push(buffer);
    closeSync(fd);
  }
}

/** The same bytes, but the first chunk is at least `size` long unless the input is shorter. */
export async function peek(
  chunks: Chunks,
  size: number,
): Promise<{ head: Buffer; all: AsyncIterableIterator<Buffer> }> {
  const source = Symbol.asyncIterator in chunks ? chunks[Symbol.asyncIterator]() : chunks[Symbol.iterator]();
  const parts: Buffer[] = [];
  for (let length = 0; length < size; ) {
    const { done, value } = await source.next();
    if (done) break;
    length += value.length;
    parts.push(length < size ? Buffer.from(value) : value);
  }
  const head = parts.length === 1 ? (parts[0] as Buffer) : Buffer.concat(parts);
  let headIsDue = true;
  const all: AsyncIterableIterator<Buffer> = {
    [Symbol.asyncIterator]: () => all,
    async next(): Promise<IteratorResult<Buffer>> {
      if (!headIsDue) return source.next();
      headIsDue = false;
      return { done: false, value: head };
    },
    async return(): Promise<IteratorResult<Buffer>> {
      await source.return?.(undefined);
      return { done: true, value: undefined };
    },
  };
  return { head, all };
}

export function isGzip(head: Buffer): boolean {
  return head[0] === 0x1f && head[1] === 0x8b;
}

export async function* gunzipped(chunks: Chunks, warnings: Warnings): AsyncGenerator<Buffer> {
  const [{ createGunzip, constants }, { pipeline }] = await Promise.all([import("node:zlib"), import("node:stream")]);
  // Sync flushing hands over everything before a cut; the missing trailer still raises an error.
  const gunzip = createGunzip({ chunkSize: 64 * 1024, flush: constants.Z_SYNC_FLUSH });
  async function* copies(): AsyncGenerator<Buffer> {
    for await (const chunk of chunks) yield Buffer.from(chunk);
  }
  const ready: Buffer[] = [];
  let ended: { error: unknown } | undefined;
  let wake = (): void => {};
  // Not `for await`: that discards buffered output as soon as the stream fails.
  gunzip.on("data", (chunk: Buffer) => {
    ready.push(chunk);
    gunzip.pause();
    wake();
  });
  const end = (error: unknown): void => {
    for (let chunk = gunzip.read(); chunk; chunk = gunzip.read()) if (ready.at(-1) !== chunk) ready.push(chunk);
    ended ??= { error };
    wake();
  };
  gunzip.on("end", end).on("error", end);
  pipeline(copies(), gunzip, (error) => error && end(error));
  try {
    for (let size = 0; ready.length > 0 || !ended; ) {
      const chunk = ready.shift();
      if (!chunk) {
        await new Promise<void>((resolve) => {
          wake = resolve;
          gunzip.resume();
        });
        continue;
      }
      size += chunk.length;
      if (size > UNCHECKED_GZIP_BYTES && size > (gunzip.bytesWritten + CHUNK_BYTES) * MAX_GZIP_RATIO) {
        throw new UserError(`it unpacks to over ${MAX_GZIP_RATIO} times its size. If that is right, unpack it first.`);
      }
      yield chunk;
    }
  } finally {
    gunzip.destroy();
  }
  if (!ended.error) return;
  if (!errorCode(ended.error)?.startsWith("Z_")) throw ended.error;
  reportProblem(warnings, "damaged-gzip");
}

/** By its byte order mark, or by the zero bytes between ASCII characters. */
export function utf16Order(head: Buffer): "utf-16le" | "utf-16be" | null {
  if (head[0] === 0xff && head[1] === 0xfe) return "utf-16le";
  if (head[0] === 0xfe && head[1] === 0xff) return "utf-16be";
  const zerosAt = (parity: number): boolean =>
    head.length >= 16 && head.subarray(0, 16).every((byte, at) => (byte === 0) === (at % 2 === parity));
  return zerosAt(1) ? "utf-16le" : zerosAt(0) ? "utf-16be" : null;
}

export async function* asUtf8(chunks: Chunks, encoding: string): AsyncGenerator<Buffer> {
  const decoder = new TextDecoder(encoding);
  for await (const chunk of chunks) yield Buffer.from(decoder.decode(chunk, { stream: true }));
}
