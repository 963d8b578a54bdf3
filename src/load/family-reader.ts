/**
 * Reads sources into digests, family by family. Each job digests what it has read as if nothing else were tied to it,
 * which is mostly so. Where the ties then show otherwise, those sources are read again as one job.
 */

import type { Warning } from "../facts/warnings.js";
import { allGroups } from "../ledger/ties/groups.js";
import { tiesOf } from "../ledger/ties/ties.js";
import type { FileFacts } from "../sources/file-facts.js";
import { reportFault } from "../sources/results.js";
import { type FileOutline, inputOf, type Source, type SourceReader } from "../sources/source.js";
import { concat, getOrAdd } from "../util/collections.js";
import type { FamilyCache } from "./family-cache.js";
import { byPlace, type Job, type Member, type Outcome } from "./job.js";
import { JOB_BYTES, planJobs } from "./plan.js";
import { type Pool, sizeOf } from "./pool.js";
import type { PackedDigest } from "./task.js";

const CHANGED = "it changed while it was read. Run again.";

const hasLaunches = ({ members }: Outcome): boolean => members.some(({ range }) => range);

export class FamilyReader implements SourceReader {
  private readonly sources: Source[] = [];
  private readonly outlines: FileOutline[][] = [];
  /** Of small sources, so that they are never read twice. */
  private readonly held = new Map<number, FileFacts[]>();
  private outcomes: Outcome[] = [];

  constructor(
    private readonly pool: Pool,
    private readonly cache: FamilyCache | null,
    private readonly warnings: Warning[],
    private readonly jobBytes: number = JOB_BYTES,
  ) {}

  async read(
    sources: Source[],
    onKept?: (source: Source, text: string) => Promise<void>,
  ): Promise<[Source, FileOutline][]> {
    const members = sources.map((source) => ({ place: this.sources.push(source) - 1, source }));
    const cached = this.cache?.outlinesOf(members);
    for (const member of members) this.outlines.push(cached?.get(member) ?? []);
    const unread = members.filter((member) => !cached?.has(member));
    const makes = sizeOf({ members: unread }) < this.jobBytes ? "facts" : "families";
    const jobs = planJobs(unread, makes, this.jobBytes, ({ source }) => this.cache?.familyOf(source.path));
    await this.pool.run(jobs, async ({ files, outcomes }) => {
      for (const outcome of outcomes) this.outcomes.push(outcome);
      for (const { place, outline, facts, kept } of files) {
        this.outlines[place]?.push(outline);
        if (facts) this.hold(place, facts);
        if (kept !== null) await onKept?.(this.sources[place] as Source, kept);
      }
    });
    return members.flatMap(({ place, source }) =>
      (this.outlines[place] ?? []).map((outline): [Source, FileOutline] => [source, outline]),
    );
  }

  /** Once all sources are known. `paths` are those of the files that are still there. */
  async digests(paths: ReadonlySet<string>): Promise<PackedDigest[]> {
    this.outcomes = this.outcomes.concat(this.cache?.outcomes() ?? []);
    for (let groups = this.unfinished(); groups.length > 0; groups = this.unfinished()) {
      const redone = new Set(concat(groups));
      this.outcomes = this.outcomes.filter((outcome) => !redone.has(outcome));
      await this.pool.run(
        groups.map((group) => this.jobOf(group)),
        ({ files, outcomes }) => {
          for (const outcome of outcomes) this.outcomes.push(outcome);
          for (const { place, outline } of files)
            if (outline.kind !== "facts")
              reportFault(
                this.sources[place] as Source,
                outline.kind === "failed" ? outline.problem : CHANGED,
                this.warnings,
              );
        },
      );
    }
    const outcomes = this.outcomes.filter(({ members }) => members.length > 0);
    outcomes.sort((a, b) => byPlace(a.members[0] as Member, b.members[0] as Member));
    this.cache?.save(outcomes, (place) => [this.sources[place] as Source, this.outlines[place] ?? []], paths);
    return outcomes.map(({ digest }) => digest as PackedDigest);
  }

  private hold(place: number, facts: FileFacts): void {
    const input = inputOf(this.sources[place] as Source, facts);
    if (!input) return;
    getOrAdd(this.held, place, () => []).push(facts);
    this.outcomes.push({ members: [{ place }], ties: tiesOf(input), digest: null });
  }

  /** The groups of outcomes that must be digested as one. */
  private unfinished(): Outcome[][] {
    const ofCutLogs = this.outcomes.filter(hasLaunches);
    if (ofCutLogs.some(({ digest }) => !digest)) return [ofCutLogs];
    return allGroups(this.outcomes).filter(([first, second]) => second || !first?.digest);
  }

  private jobOf(group: Outcome[]): Job {
    // Where launches cannot be read apart, the logs are read whole.
    const isEntangled = group.some((outcome) => !outcome.digest && hasLaunches(outcome));
    const all = concat(group.map(({ members }) => members)).map(({ place, range }) => ({
      place,
      range: isEntangled ? undefined : range,
    }));
    const members = all
      .sort(byPlace)
      .filter((member, at) => at === 0 || byPlace(member, all[at - 1] as Member) !== 0)
      .map((member) => ({ ...member, source: this.sourceAgain(member.place) }));
    return { makes: "family", members };
  }

  private sourceAgain(place: number): Source {
    const source = { ...(this.sources[place] as Source), keep: false };
    const held = this.held.get(place);
    return held
      ? {
          ...source,
          loader: async (own) => own.flatMap((each) => held.map((facts): [Source, FileFacts] => [each, facts])),
        }
      : source;
  }
}
