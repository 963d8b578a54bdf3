import { availableParallelism } from "node:os";
import { type Warning, warning } from "../facts/warnings.js";
import { sum } from "../util/collections.js";
import { errorCode } from "../util/errors.js";
import { MIB } from "../util/limits.js";
import type { FactCache } from "./cache.js";
import { type FileFacts, factsOf } from "./file-facts.js";
import type { InputFile } from "./find-files.js";
import { fileChunks } from "./io/bytes.js";
import { unpack } from "./packed.js";
import type { ReadOptions } from "./reader.js";

/** Below this, starting a worker costs more than it saves. */
const BYTES_PER_THREAD = 100 * MIB;
const MOST_THREADS = 3;
export const FILES_PER_MESSAGE = 64;
const NEXT_FILE = 0;
const KIB_READ = 1;

export interface ReadingJob {
  paths: string[];
  options: ReadOptions;
  /** Shared by all threads: the next file to take, and the progress. */
  counters: Int32Array;
}

export interface ThreadOptions {
  /** Overrides the choice by size. */
  threads?: number;
  onProgress?: (bytesRead: number, bytesInAll: number) => void;
}

/** Takes files from the shared queue until it is empty. */
export async function work(
  { paths, options, counters }: ReadingJob,
  onFile: (index: number, facts: FileFacts) => void,
  onBytes?: () => void,
  takesMessages = false,
): Promise<void> {
  const progress = (count: number): void => {
    Atomics.add(counters, KIB_READ, Math.round(count / 1024));
    onBytes?.();
  };
  let done = 0;
  for (
    let index = Atomics.add(counters, NEXT_FILE, 1);
    index < paths.length;
    index = Atomics.add(counters, NEXT_FILE, 1)
  ) {
    const path = paths[index] as string;
    onFile(index, await factsOf(fileChunks(path, progress), path, options));
    // Reads are synchronous, so the workers' messages would otherwise pile up until the end.
    if (takesMessages && ++done % FILES_PER_MESSAGE === 0) await new Promise(setImmediate);
  }
}

/** Each file's facts, in the order of `files`, whether the cache or any thread gave them. */
export async function readFiles(
  files: InputFile[],
  options: ReadOptions,
  { threads, onProgress, cache, warnings }: ThreadOptions & { cache: FactCache | null; warnings: Warning[] },
): Promise<Map<InputFile, FileFacts>> {
  const results = new Map(files.map((file) => [file, cache?.get(file)]));
  const unread = files.filter((file) => !results.get(file));
  const keep = (index: number, facts: FileFacts): void => {
    results.set(unread[index] as InputFile, facts);
    cache?.set(unread[index] as InputFile, facts);
  };
  const bytes = sum(unread, (file) => file.size);
  const job: ReadingJob = {
    paths: unread.map((file) => file.path),
    options,
    counters: new Int32Array(new SharedArrayBuffer(8)),
  };
  const report = (): void => onProgress?.(Atomics.load(job.counters, KIB_READ) * 1024, bytes);
  const worthwhile = Math.min(MOST_THREADS, Math.floor(bytes / BYTES_PER_THREAD));
  const wanted = threads ?? (worthwhile > 1 ? Math.min(worthwhile, availableParallelism()) : 1);
  const helpers: Promise<unknown>[] = [];
  for (let count = 1; count < Math.min(wanted, unread.length); count++) {
    const { Worker } = await import("node:worker_threads");
    const worker = new Worker(new URL("./worker.js", import.meta.url), {
      workerData: job,
      execArgv: [],
      resourceLimits: { maxYoungGenerationSizeMb: 8 },
    });
    worker.on("message", (batch: [number, string][]) => {
      for (const [index, packed] of batch) keep(index, unpack(packed));
      report();
    });
    worker.on("error", (error) => warnings.push(warning("thread-failed", { detail: errorCode(error) ?? error.name })));
    helpers.push(new Promise((resolve) => worker.on("exit", resolve)));
  }
  await work(job, keep, report, helpers.length > 0);
  await Promise.all(helpers);
  // What a failed worker left unread.
  for (const [index, file] of unread.entries())
    if (!results.get(file)) keep(index, await factsOf(fileChunks(file.path), file.path, options));
  return results as Map<InputFile, FileFacts>;
}
