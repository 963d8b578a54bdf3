import type { PriceTable } from "../../claude/prices.js";
import { isSubagent, UNKNOWN_SOURCE } from "../../claude/query-source.js";
import type { SummaryTick } from "../../facts/log.js";
import type { Agent, Request } from "../../profile/profile.js";
import type { Account, SummaryCounts } from "../../report/report.js";
import { MINUTE } from "../../util/calendar.js";
import { addKnown, sum } from "../../util/collections.js";
import type { Plain } from "../../util/plain-data.js";
import { AccountBuilder, type Part } from "./account-builder.js";
import { CauseSum } from "./causes.js";
import { InferredSum } from "./inferred.js";
import { tidy } from "./spend.js";

/** A session, or its part of a group. */
export interface Slice {
  requests: readonly Request[];
  ticks: readonly SummaryTick[] | null;
  /** Null where agents cannot be assigned, as to a day. */
  agents: readonly Agent[] | null;
}

type TickCounts = Omit<SummaryCounts, "sent">;

/** All that an account is made of. Those of several slices merge into that of all. */
export class AccountSums {
  readonly builder: AccountBuilder;
  readonly causes = new CauseSum();
  readonly inferred = new InferredSum();
  rows = 0;
  ticks: TickCounts | null = null;
  agents: { count: number; minutes: number } | null = null;

  /** `whole`: see `Sum`. */
  constructor(private readonly whole: boolean) {
    this.builder = new AccountBuilder(whole);
  }

  static of({ requests, ticks, agents }: Slice, whole: boolean, prices: PriceTable): AccountSums {
    const sums = new AccountSums(whole);
    for (const request of requests) {
      sums.builder.add(request);
      sums.causes.add(request, prices);
      sums.inferred.add(request);
    }
    sums.rows = requests.length;
    sums.ticks = ticks && tickCounts(ticks);
    sums.agents = agents && { count: agents.length, minutes: sum(agents, minutesOf) };
    return sums;
  }

  merge(other: Plain<AccountSums>): this {
    this.builder.merge(other.builder);
    this.causes.merge(other.causes);
    this.inferred.merge(other.inferred);
    this.rows += other.rows;
    this.ticks = addCounts(this.ticks, other.ticks);
    this.agents = addCounts(this.agents, other.agents);
    return this;
  }

  account(): Account {
    const { builder, causes, inferred, rows, agents } = this;
    const spend = builder.total.spend();
    const summary = builder.summaryPart();
    const unseen = builder.unseenPart();
    const bySource = builder.bySource();
    const hasSource = (test: (source: string) => boolean): boolean => bySource.some(({ source }) => test(source));
    const knowsSummaries = builder.complete > 0 && !hasSource((source) => source === UNKNOWN_SOURCE);
    const fraction = (part: Part): number =>
      part.count === rows
        ? Number(part.count > 0)
        : spend.costUsd
          ? Math.min(tidy(part.ofUsd / spend.costUsd), 0.999999)
          : 0;
    return {
      requests: spend.requests,
      tokens: spend.tokens,
      tokensIsFloor: spend.tokensIsFloor,
      costUsd: spend.costUsd,
      basis: spend.basis,
      costIsFloor: spend.costUsd !== null && (builder.total.hasGap || builder.mayLackCost),
      requestsIsFloor: spend.requests !== null && builder.complete < rows,
      bySource,
      summaryShare: shareOf(summary),
      summaryShareBasis: shareOf(summary) === null ? null : summary.basis,
      summaries: Object.assign({ sent: knowsSummaries ? builder.summariesSent : null }, this.ticks ?? tickCounts(null)),
      hidden: {
        requests: builder.unseenRequests(),
        costUsd: unseen.usd === null ? null : tidy(unseen.usd),
        share: shareOf(unseen),
        basis: unseen.usd === null ? null : unseen.basis,
      },
      coverage: { summaries: fraction(summary), hidden: fraction(unseen) },
      peakTokens: builder.peakTokens,
      agentMinutes:
        agents === null || (agents.count === 0 && (hasSource(isSubagent) || rows === 0)) ? null : tidy(agents.minutes),
      ...causes.result(spend.costUsd),
      ...inferred.result(this.whole),
    };
  }
}

/** Null stands for a slice that cannot tell. */
function addCounts<Counts extends Record<string, number | null>>(
  own: Counts | null,
  other: Counts | null,
): Counts | null {
  if (!own || !other) return own ?? other;
  const total: Record<string, number | null> = { ...own };
  for (const key in other) total[key] = addKnown(own[key] ?? null, other[key] ?? null);
  return total as Counts;
}

export function minutesOf({ start, end }: Agent): number | null {
  return start === null || end === null ? null : (end - start) / MINUTE;
}

function shareOf({ usd, ofUsd }: Part): number | null {
  return usd === null ? null : usd === 0 ? 0 : tidy(usd / ofUsd);
}

export function tickCounts(ticks: readonly SummaryTick[] | null): TickCounts {
  if (!ticks)
    return {
      timerFired: null,
      forked: null,
      fromNotes: null,
      skippedUnchanged: null,
      skippedOther: null,
      messagesReread: null,
    };
  const counts = { timerFired: 0, forked: 0, fromNotes: 0, skippedUnchanged: 0, skippedOther: 0, messagesReread: 0 };
  for (const { timerFired, outcome, messages } of ticks) {
    if (timerFired) counts.timerFired++;
    if (outcome !== "unknown") counts[outcome]++;
    counts.messagesReread += messages;
  }
  return counts;
}
