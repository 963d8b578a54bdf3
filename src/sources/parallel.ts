import { availableParallelism } from "node:os";
import { sum } from "../util/collections.js";
import { MIB } from "../util/limits.js";
import type { InputFile } from "./find-files.js";
import { unpack } from "./packed.js";
import { type FileReading, readFile } from "./read-file.js";
import type { ReadOptions } from "./reader.js";

/** Below this, starting a worker costs more than it saves. */
const BYTES_PER_THREAD = 100 * MIB;
const MOST_THREADS = 3;
export const FILES_PER_MESSAGE = 64;
const NEXT_FILE = 0;
const KIB_READ = 1;

export interface Job {
  paths: string[];
  options: ReadOptions;
  /** Shared by all threads: the next file to take, and the progress. */
  counters: Int32Array;
}

export interface ParallelOptions extends ReadOptions {
  /** Overrides the choice by size. */
  threads?: number;
  onProgress?: (bytesRead: number, bytesInAll: number) => void;
}

/** Takes files from the shared queue until it is empty. */
export async function work(
  { paths, options, counters }: Job,
  onFile: (index: number, reading: FileReading) => void,
  onBytes?: () => void,
  takesMessages = false,
): Promise<void> {
  let done = 0;
  for (
    let index = Atomics.add(counters, NEXT_FILE, 1);
    index < paths.length;
    index = Atomics.add(counters, NEXT_FILE, 1)
  ) {
    const reading = await readFile(paths[index] as string, options, (count) => {
      Atomics.add(counters, KIB_READ, Math.round(count / 1024));
      onBytes?.();
    });
    onFile(index, reading);
    // Reads are synchronous, so the workers' messages would otherwise pile up until the end.
    if (takesMessages && ++done % FILES_PER_MESSAGE === 0) await new Promise(setImmediate);
  }
}

/** The readings, in the order of `files` whichever thread read them. */
export async function readFiles(
  files: InputFile[],
  { threads, onProgress, ...options }: ParallelOptions,
): Promise<FileReading[]> {
  const bytes = sum(files, (file) => file.size);
  const worthwhile =
    bytes < 2 * BYTES_PER_THREAD
      ? 1
      : Math.min(availableParallelism(), MOST_THREADS, Math.floor(bytes / BYTES_PER_THREAD));
  const job: Job = {
    paths: files.map((file) => file.path),
    options,
    counters: new Int32Array(new SharedArrayBuffer(8)),
  };
  const readings = new Array<FileReading>(files.length);
  const keep = (index: number, reading: FileReading): void => {
    readings[index] = reading;
  };
  const report = (): void => onProgress?.(Atomics.load(job.counters, KIB_READ) * 1024, bytes);
  const helpers: Promise<void>[] = [];
  for (let count = 1; count < Math.min(threads ?? worthwhile, files.length); count++) {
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
    // Whatever a failed worker leaves unread is read below.
    helpers.push(new Promise((resolve) => worker.on("error", () => {}).on("exit", () => resolve())));
  }
  await work(job, keep, report, helpers.length > 0);
  await Promise.all(helpers);
  for (const [index, path] of job.paths.entries()) readings[index] ??= await readFile(path, options, report);
  return readings;
}
