import { closeSync, fstatSync, openSync, readSync, statSync } from "node:fs";
import { getBOMEncoding } from "@exodus/bytes/encoding-lite.js";
import type { Warnings } from "../../facts/warnings.js";
import { errorCode, UserError } from "../../util/errors.js";
import { MAX_GZIP_RATIO, UNCHECKED_GZIP_BYTES } from "../../util/limits.js";

/** Each chunk is valid only until the next one is asked for. */
export type Chunks = AsyncIterable<Buffer> | Iterable<Buffer>;

export const CHUNK_BYTES = 256 * 1024;
const LONGEST_MARK = 3;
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

/** Null if the file is empty or unreadable, which a full read will explain, or a pipe, whose head would be used up. */
export function firstChunk(path: string): Buffer | null {
  try {
    for (const chunk of statSync(path).isFile() ? fileChunks(path) : []) return Buffer.from(chunk);
  } catch {}
  return null;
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

/** The bytes without gzip. Text that starts with a byte order mark becomes UTF-8 without one. */
export async function* plainBytes(source: Chunks, warnings: Warnings): AsyncGenerator<Buffer> {
  const original = await peek(source, LONGEST_MARK);
  const isGzip = original.head[0] === 0x1f && original.head[1] === 0x8b;
  try {
    const { head, all } = isGzip ? await peek(gunzipped(original.all, warnings), LONGEST_MARK) : original;
    const encoding = getBOMEncoding(head);
    const decoder = encoding && new TextDecoder(encoding);
    for await (const chunk of all) yield decoder ? Buffer.from(decoder.decode(chunk, { stream: true })) : chunk;
  } finally {
    await original.all.return?.();
  }
}

async function* gunzipped(chunks: Chunks, warnings: Warnings): AsyncGenerator<Buffer> {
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
  warnings.add("damaged-gzip");
}
