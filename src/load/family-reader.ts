/**
 * Reads sources into profiles, family by family. Each job takes what it has read to have no tie to anything else, which
 * is mostly so. Where the ties then show otherwise, as between a session and its fork, both are read again as one job.
 */

import type { Warning } from "../facts/warnings.js";
import { allGroups } from "../ledger/ties/groups.js";
import { tiesOf } from "../ledger/ties/ties.js";
import type { FileFacts } from "../sources/file-facts.js";
import { reportFault } from "../sources/results.js";
import { type FileOutline, inputOf, type Source, type SourceReader } from "../sources/source.js";
import { concat, getOrAdd } from "../util/collections.js";
import type { FamilyCache } from "./family-cache.js";
import { byPlace, type Family, type Job, type Member } from "./job.js";
import type { PackedFamily } from "./packed.js";
import { JOB_BYTES, planJobs } from "./plan.js";
import { type Pool, sizeOf } from "./pool.js";
import type { Spool, Spooled } from "./spool.js";

const CHANGED = "it changed while it was read. Run again.";

const hasLaunches = ({ members }: Family): boolean => members.some(({ range }) => range);

export class FamilyReader implements SourceReader {
  private readonly sources: Source[] = [];
  private readonly outlines: FileOutline[][] = [];
  /** Of small sources, so that they are never read twice. */
  private readonly held = new Map<number, FileFacts[]>();
  private families: Family[] = [];
  private readonly written: string[] = [];

  constructor(
    private readonly pool: Pool,
    private readonly cache: FamilyCache | null,
    private readonly spool: Spool,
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
    // A few files are mostly of one family. Beside cached ones they seldom are, and a round of ties would be wasted.
    const makes = sizeOf({ members: unread }) < this.jobBytes && !cached?.size ? "facts" : "families";
    const jobs = planJobs(unread, makes, this.jobBytes, ({ source }) => this.cache?.familyOf(source.path));
    await this.pool.run(jobs, async ({ files, families }) => {
      this.take(families);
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
  async finish(paths: ReadonlySet<string>): Promise<PackedFamily[]> {
    this.families = this.families.concat(this.cache?.families() ?? []);
    for (let groups = this.unfinished(); groups.length > 0; groups = this.unfinished()) {
      const redone = new Set(concat(groups));
      this.families = this.families.filter((family) => !redone.has(family));
      await this.pool.run(
        groups.map((group) => this.jobOf(group)),
        ({ files, families }) => {
          this.take(families);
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
    const families = this.families.filter(({ members }) => members.length > 0);
    families.sort((a, b) => byPlace(a.members[0] as Member, b.members[0] as Member));
    this.cache?.tidy(families, this.written, paths);
    return families.map(({ packed }) => packed as PackedFamily);
  }

  /** The files that hold each session's lines, by its id. A main transcript comes before its subagents'. */
  transcripts(): Map<string | null, string[]> {
    const paths = new Map<string | null, string[]>();
    for (const [place, { path, loader }] of this.sources.entries())
      for (const file of loader ? [] : (this.outlines[place] ?? []))
        if (file.kind === "facts" && file.outline.kind === "transcript")
          for (const { id } of file.outline.sessions) getOrAdd(paths, id, () => []).push(path);
    for (const own of paths.values()) own.sort((a, b) => a.length - b.length);
    return paths;
  }

  private take(families: Family[]): void {
    for (const family of families) {
      for (const lines of [
        family.packed?.summaries,
        family.packed?.works,
        family.packed?.requests,
        family.packed?.items,
      ])
        for (const [place, text] of lines?.entries() ?? [])
          (lines as Spooled[])[place] = this.spool.put(text as string);
      this.families.push(family);
      if (family.cachedAs) this.written.push(family.cachedAs);
    }
  }

  private hold(place: number, facts: FileFacts): void {
    const input = inputOf(this.sources[place] as Source, facts);
    if (!input) return;
    getOrAdd(this.held, place, () => []).push(facts);
    this.families.push({ members: [{ place }], ties: tiesOf(input), packed: null, cachedAs: null });
  }

  /** The groups of families that must be read again as one. */
  private unfinished(): Family[][] {
    const ofCutLogs = this.families.filter(hasLaunches);
    if (ofCutLogs.some(({ packed }) => !packed)) return [ofCutLogs];
    return allGroups(this.families).filter(([first, second]) => second || !first?.packed);
  }

  private jobOf(group: Family[]): Job {
    // Where launches cannot be read apart, the logs are read whole.
    const isEntangled = group.some((family) => !family.packed && hasLaunches(family));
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
