/** Runs jobs, in several threads if there is enough to read. */

import { availableParallelism } from "node:os";
import type { Worker } from "node:worker_threads";
import { type Warning, warning } from "../facts/warnings.js";
import { sum } from "../util/collections.js";
import { errorCode } from "../util/errors.js";
import { MIB } from "../util/limits.js";
import { type Job, type JobResult, runJob, type Setup } from "./job.js";

/** Below this, starting a worker costs more than it saves. */
const BYTES_PER_THREAD = 50 * MIB;
const LONG_RUN_BYTES = 20 * MIB;
const MOST_THREADS = 3;
const NEXT_JOB = 0;
const KIB_READ = 1;

export interface ThreadOptions {
  /** Overrides the choice by size. */
  threads?: number | undefined;
  /** Called once if there is much to read, when all threads have loaded their code. */
  onLongRun?: (() => void) | undefined;
  onProgress?: ((bytesRead: number, bytesInAll: number) => void) | undefined;
}

export interface Queue {
  jobs: Job[];
  /** Shared by all threads: the next job to take, and the progress. */
  counters: Int32Array;
}

/** `ready` comes first. Then a job's result, or null once the queue is empty. */
export type Message = "ready" | Done | null;
type Done = { place: number; result: JobResult };

/** Takes jobs from the queue until it is empty. */
export async function work(
  { jobs, counters }: Queue,
  setup: Setup,
  onResult: (place: number, result: JobResult) => Promise<void> | void,
  onBytes?: () => void,
): Promise<void> {
  const progress = (count: number): void => {
    Atomics.add(counters, KIB_READ, Math.round(count / 1024));
    onBytes?.();
  };
  for (let place = Atomics.add(counters, NEXT_JOB, 1); place < jobs.length; place = Atomics.add(counters, NEXT_JOB, 1))
    await onResult(place, await runJob(jobs[place] as Job, setup, progress));
}

export function sizeOf({ members }: Pick<Job, "members">): number {
  return sum(members, ({ range, source }) => (range ? range[1] - range[0] : source.size));
}

export class Pool {
  private readonly workers = new Set<Worker>();
  private hasStarted = false;
  private readonly starts: Promise<unknown>[] = [];
  private announced: Promise<unknown> | undefined;

  constructor(
    private readonly setup: Setup,
    private readonly options: ThreadOptions,
    private readonly warnings: Warning[],
  ) {}

  /** `onResult` gets each job's result once, in any order, and is awaited before it gets the next. */
  async run(all: Job[], onResult: (result: JobResult) => Promise<void> | void): Promise<void> {
    // Facts do not cross threads, and only this one has loaders.
    const isLocal = ({ members, makes }: Job): boolean =>
      makes === "facts" || members.some(({ source }) => source.loader);
    // The largest first, so that no thread is left alone with one at the end.
    const shared = all.filter((job) => !isLocal(job)).sort((a, b) => sizeOf(b) - sizeOf(a));
    const queue: Queue = { jobs: shared, counters: new Int32Array(new SharedArrayBuffer(8)) };
    const bytes = sum(shared, sizeOf);
    const report = (): void => this.options.onProgress?.(Atomics.load(queue.counters, KIB_READ) * 1024, bytes);
    if (shared.length > 1) await this.startWorkers(bytes, shared.length);
    if (sum(all, sizeOf) > LONG_RUN_BYTES) this.announced ??= Promise.all(this.starts).then(this.options.onLongRun);

    const due = new Set(shared);
    const inbox: [number, JobResult][] = [];
    let wake = (): void => {};
    const busy = new Set(shared.length > 1 ? this.workers : []);
    for (const worker of busy)
      this.lend(worker, queue, (message) => {
        if (message) inbox.push([message.place, message.result]);
        else busy.delete(worker);
        wake();
      });
    const takeInbox = async (): Promise<void> => {
      for (let next = inbox.shift(); next; next = inbox.shift())
        if (due.delete(shared[next[0]] as Job)) await onResult(next[1]);
    };
    const runHere = async (job: Job): Promise<void> => onResult(await runJob(job, this.setup, report));

    for (const job of all.filter(isLocal)) await runHere(job);
    const take = async (place: number, result: JobResult): Promise<void> => {
      inbox.push([place, result]);
      // Reads are synchronous, so the workers' messages would otherwise pile up until the end.
      if (busy.size > 0) await new Promise(setImmediate);
      await takeInbox();
    };
    await work(queue, this.setup, take, report);
    while (busy.size + inbox.length > 0) {
      if (inbox.length === 0)
        await new Promise<void>((resolve) => {
          wake = resolve;
        });
      report();
      await takeInbox();
    }
    // What a failed worker left undone.
    for (const job of due) await runHere(job);
  }

  async close(): Promise<void> {
    // Their memory must be free before the report takes its own.
    await Promise.all([...[...this.workers].map((worker) => worker.terminate()), this.announced]);
  }

  private async startWorkers(bytes: number, jobs: number): Promise<void> {
    const worthwhile = Math.min(MOST_THREADS, Math.floor(bytes / BYTES_PER_THREAD));
    const wanted = Math.min(
      jobs,
      this.options.threads ?? (worthwhile > 1 ? Math.min(worthwhile, availableParallelism()) : 1),
    );
    if (this.hasStarted || wanted < 2) return;
    this.hasStarted = true;
    const { Worker } = await import("node:worker_threads");
    for (let count = 1; count < wanted; count++) {
      const worker = new Worker(new URL("./worker.js", import.meta.url), {
        workerData: this.setup,
        execArgv: [],
        resourceLimits: { maxYoungGenerationSizeMb: 24 },
      });
      worker.on("error", (error) =>
        this.warnings.push(warning("thread-failed", { detail: errorCode(error) ?? error.name })),
      );
      worker.on("exit", () => this.workers.delete(worker));
      this.workers.add(worker);
      this.starts.push(new Promise((resolve) => worker.once("message", resolve).once("exit", resolve)));
    }
  }

  private lend(worker: Worker, queue: Queue, onMessage: (message: Done | null) => void): void {
    const onExit = (): void => listener(null);
    const listener = (message: Message): void => {
      if (message === "ready") return;
      if (!message) worker.off("message", listener).off("exit", onExit);
      onMessage(message);
    };
    worker.on("message", listener).on("exit", onExit).postMessage(queue);
  }
}
