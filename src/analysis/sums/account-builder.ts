import { isConversation, SUMMARY, UNATTRIBUTED } from "../../claude/query-source.js";
import { type Basis, weakest } from "../../claude/usage.js";
import type { Request } from "../../profile/profile.js";
import { isUncosted } from "../../profile/profile.js";
import type { SourceSpend } from "../../report/report.js";
import { addKnown, compareText, latest } from "../../util/collections.js";
import { type Plain, PlainMap } from "../../util/plain-data.js";
import { costliestFirst, Sum } from "./spend.js";

/** Some of the dollars of the requests for which such a thing can be told. */
export interface Part {
  usd: number | null;
  ofUsd: number;
  count: number;
  basis: Basis | null;
  /** One of its own requests has no known cost. */
  uncosted: boolean;
}

interface SourceSum {
  sum: Sum;
  isConversation: boolean;
  /** Null until a request comes for which that can be told. */
  unseen: boolean | null;
}

const newPart = (): Part => ({ usd: null, ofUsd: 0, count: 0, basis: null, uncosted: false });

/** All that an account needs from its requests, gathered in one pass: a large ledger does not fit the CPU's cache. */
export class AccountBuilder {
  readonly total: Sum;
  complete = 0;
  summariesSent = 0;
  mayLackCost = false;
  peakTokens: number | null = null;
  readonly sources = new PlainMap<string, SourceSum>();
  readonly summary = newPart();
  readonly unseen = newPart();
  anyUncosted = false;
  /** Of the requests for which transcripts were read. */
  readonly compared = { rows: 0, complete: 0, unseenRequests: 0 };

  /** `whole`: see `Sum`. */
  constructor(private readonly whole: boolean) {
    this.total = new Sum(whole);
  }

  add(request: Request): void {
    const { coverage, complete, inTranscript, source } = request;
    const ofSource = this.sources.get(source) ?? this.addSource(source);
    this.total.add(request);
    ofSource.sum.add(request);
    if (source === UNATTRIBUTED ? coverage.unseen !== null : coverage.transcripts)
      ofSource.unseen = ofSource.unseen !== false && !inTranscript;
    if (ofSource.isConversation && (request.promptTokens ?? 0) > (this.peakTokens ?? 0))
      this.peakTokens = request.promptTokens;
    if (complete) this.complete++;
    if (source === SUMMARY) this.summariesSent += request.count ?? 0;
    this.mayLackCost ||= coverage.total === null && (!complete || request.partial);
    this.anyUncosted ||= isUncosted(request);
    if (complete && coverage.share)
      this.addToPart(this.summary, request, weakest(coverage.share, coverage.total), source === SUMMARY);
    if (coverage.unseen) this.addToPart(this.unseen, request, coverage.unseen, !inTranscript);
    if (!coverage.transcripts) return;
    this.compared.rows++;
    if (complete) this.compared.complete++;
    if (!inTranscript) this.compared.unseenRequests += request.count ?? 0;
  }

  merge(other: Plain<AccountBuilder>): void {
    this.total.merge(other.total);
    for (const [source, { sum, unseen }] of other.sources) {
      const ofSource = this.sources.get(source) ?? this.addSource(source);
      ofSource.sum.merge(sum);
      if (unseen !== null) ofSource.unseen = ofSource.unseen !== false && unseen;
    }
    this.peakTokens = latest(this.peakTokens, other.peakTokens);
    this.complete += other.complete;
    this.summariesSent += other.summariesSent;
    this.mayLackCost ||= other.mayLackCost;
    this.anyUncosted ||= other.anyUncosted;
    mergePart(this.summary, other.summary);
    mergePart(this.unseen, other.unseen);
    for (const key of ["rows", "complete", "unseenRequests"] as const) this.compared[key] += other.compared[key];
  }

  summaryPart(): Part {
    const part = finished(this.summary);
    // Some of a group's dollars can be in another group's remainder.
    if (!this.whole && part.usd && this.anyUncosted) return { ...part, usd: null };
    return part.usd === 0 ? { ...part, basis: "reported" } : part;
  }

  unseenPart(): Part {
    return finished(this.unseen);
  }

  unseenRequests(): number | null {
    const { rows, complete, unseenRequests } = this.compared;
    return rows > 0 && complete === rows ? unseenRequests : null;
  }

  bySource(): SourceSpend[] {
    const rows: SourceSpend[] = [];
    for (const [source, { sum, unseen }] of this.sources) {
      const { requests, tokens, tokensIsFloor, costUsd, basis } = sum.spend();
      const isPartial = costUsd !== null && sum.gapRequests > 0;
      rows.push({
        source,
        requests,
        tokens,
        tokensIsFloor,
        costUsd,
        basis,
        unseen,
        ...(isPartial && { uncostedRequests: sum.gapRequests }),
      });
    }
    return rows.sort(
      (a, b) => costliestFirst(a, b) || (b.requests ?? 0) - (a.requests ?? 0) || compareText(a.source, b.source),
    );
  }

  private addSource(source: string): SourceSum {
    const ofSource = { sum: new Sum(false), isConversation: isConversation(source), unseen: null };
    this.sources.set(source, ofSource);
    return ofSource;
  }

  private addToPart(part: Part, request: Request, basis: Basis | null, belongs: boolean): void {
    part.count++;
    part.basis = weakest(part.basis, basis);
    part.ofUsd += request.costUsd ?? 0;
    part.usd = (part.usd ?? 0) + (belongs ? (request.costUsd ?? 0) : 0);
    if (this.whole || !belongs) return;
    part.uncosted ||= isUncosted(request);
    part.basis = weakest(part.basis, request.basis);
  }
}

function mergePart(part: Part, other: Part): void {
  part.usd = addKnown(part.usd, other.usd);
  part.ofUsd += other.ofUsd;
  part.count += other.count;
  part.basis = weakest(part.basis, other.basis);
  part.uncosted ||= other.uncosted;
}

function finished(part: Part): Part {
  return part.uncosted ? { ...part, usd: part.usd || null, basis: "estimated" } : part;
}
