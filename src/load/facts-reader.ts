/** Reads sources into one list of inputs, for the commands that need all requests at once. */

import type { Input } from "../facts/input.js";
import type { FileFacts } from "../sources/file-facts.js";
import { pack, unpack } from "../sources/packed.js";
import { type FileOutline, inputOf, outlineOf, type Source, type SourceReader } from "../sources/source.js";
import { type Cache, type CacheEntry, identityOf } from "./cache.js";
import { byPlace, type Job } from "./job.js";
import { JOB_BYTES, planJobs } from "./plan.js";
import type { Pool } from "./pool.js";

export class FactsReader implements SourceReader {
  readonly inputs: Input[] = [];
  /** By path. */
  private readonly cached: Map<string, CacheEntry<null>>;
  private hasChanged = false;

  constructor(
    private readonly pool: Pool,
    private readonly cache: Cache<null> | null,
  ) {
    this.cached = new Map(cache?.load().map((entry) => [entry.files[0]?.path ?? "", entry]));
  }

  async read(
    sources: Source[],
    onKept?: (source: Source, text: string) => Promise<void>,
  ): Promise<[Source, FileOutline][]> {
    const read: { place: number; outline: FileOutline; facts: FileFacts | null }[] = [];
    const unread: Job["members"] = [];
    for (const [place, source] of sources.entries()) {
      const entry = source.keep ? undefined : this.cached.get(source.path);
      const facts = entry?.files[0]?.identity === identityOf(source) ? unpack(entry.lines[0] as string) : null;
      if (facts) read.push({ place, outline: outlineOf(facts), facts });
      else unread.push({ place, source });
    }
    await this.pool.run(planJobs(unread, "facts", JOB_BYTES), async ({ files }) => {
      for (const { place, outline, facts, kept } of files) {
        read.push({ place, outline, facts });
        if (facts) this.remember(sources[place] as Source, facts);
        if (kept !== null) await onKept?.(sources[place] as Source, kept);
      }
    });
    return read.sort(byPlace).map(({ place, outline, facts }) => {
      const source = sources[place] as Source;
      const input = facts && inputOf(source, facts);
      if (input) this.inputs.push(input);
      return [source, outline];
    });
  }

  /** `paths` are those of the files that are still there. */
  saveCache(paths: ReadonlySet<string>): void {
    const entries = [...this.cached].flatMap(([path, entry]) => (paths.has(path) ? entry : []));
    if (this.hasChanged || entries.length < this.cached.size) this.cache?.save(entries);
  }

  /** Logs change with every run, events can hold personal attributes, and the history is as quick as the cache. */
  private remember(source: Source, result: FileFacts): void {
    const kind = this.cache && !source.loader && result.kind === "facts" ? result.facts.kind : null;
    if (kind !== "transcript" && kind !== "agent-meta") return;
    const { path } = source;
    this.cached.set(path, { files: [{ path, identity: identityOf(source) }], head: null, lines: [pack(result)] });
    this.hasChanged = true;
  }
}
