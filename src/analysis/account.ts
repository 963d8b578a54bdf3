import type { PriceTable } from "../claude/prices.js";
import { isSubagent, UNKNOWN_SOURCE } from "../claude/query-source.js";
import type { SummaryTick } from "../facts/log.js";
import type { Agent, Entry } from "../ledger/ledger.js";
import type { Account, SummaryCounts } from "../report/report.js";
import { MINUTE } from "../util/calendar.js";
import { sum } from "../util/collections.js";
import { AccountBuilder, type Part } from "./account-builder.js";
import { CauseSum } from "./causes.js";
import { InferredSum } from "./inferred.js";
import { tidy } from "./spend.js";

/** A part of the ledger: a session, a group, or all of it. */
export interface Slice {
  entries: readonly Entry[];
  ticks: readonly SummaryTick[] | null;
  /** Null where agents cannot be assigned, as to a day. */
  agents: readonly Agent[] | null;
}

/** `whole`: see `Sum`. */
export function accountOf({ entries, ticks, agents }: Slice, whole: boolean, prices: PriceTable): Account {
  const builder = new AccountBuilder(whole);
  const [causes, inferred] = [new CauseSum(prices), new InferredSum()];
  for (const entry of entries) {
    builder.add(entry);
    causes.add(entry);
    inferred.add(entry);
  }
  const spend = builder.total.spend();
  const summary = builder.summaryPart();
  const unseen = builder.unseenPart();
  const bySource = builder.bySource();
  const hasSource = (test: (source: string) => boolean): boolean => bySource.some(({ source }) => test(source));
  const knowsSummaries = builder.complete > 0 && !hasSource((source) => source === UNKNOWN_SOURCE);
  const fraction = (part: Part): number =>
    part.count === entries.length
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
    requestsIsFloor: spend.requests !== null && builder.complete < entries.length,
    bySource,
    summaryShare: shareOf(summary),
    summaryShareBasis: shareOf(summary) === null ? null : summary.basis,
    summaries: Object.assign({ sent: knowsSummaries ? builder.summariesSent : null }, tickCounts(ticks)),
    hidden: {
      requests: builder.unseenRequests(),
      costUsd: unseen.usd === null ? null : tidy(unseen.usd),
      share: shareOf(unseen),
      basis: unseen.usd === null ? null : unseen.basis,
    },
    coverage: { summaries: fraction(summary), hidden: fraction(unseen) },
    peakTokens: builder.peakTokens,
    agentMinutes:
      agents === null || (agents.length === 0 && (hasSource(isSubagent) || entries.length === 0))
        ? null
        : tidy(sum(agents, minutesOf)),
    ...causes.result(spend.costUsd),
    ...inferred.result(whole),
  };
}

export function minutesOf({ start, end }: Agent): number | null {
  return start === null || end === null ? null : (end - start) / MINUTE;
}

function shareOf({ usd, ofUsd }: Part): number | null {
  return usd === null ? null : usd === 0 ? 0 : tidy(usd / ofUsd);
}

export function tickCounts(ticks: readonly SummaryTick[] | null): Omit<SummaryCounts, "sent"> {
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
