/** Decides what a reconciled session's figures can claim. */

import { isAtLeast, RELEASE } from "../../claude/client-version.js";
import { isConversation, isSubagent, SUMMARY, UNATTRIBUTED, UNKNOWN_SOURCE } from "../../claude/query-source.js";
import { type Basis, promptTokens, usageOf, weakestOf } from "../../claude/usage.js";
import type { WarningKey } from "../../facts/warnings.js";
import { concat, sum } from "../../util/collections.js";
import type { JoinedSession } from "../join/joined.js";
import { type Coverage, type Entry, isUncosted, type JoinedEntry, type NewEntry } from "../ledger.js";
import { basisOf } from "./client-total.js";
import type { PriceFit } from "./remainders.js";
import type { Span } from "./spans.js";

/** With more of the requests uncosted than this, a share would mislead. */
const MOST_UNCOSTED = 0.1;
/** Tokens. A thread's system prompt and tools alone are more. */
const LEAST_PROMPT = 2000;

/** A span whose entries, remainders included, add up to its total. */
export interface FittedSpan extends Span<NewEntry> {
  fit: PriceFit;
}

export function withCoverage(
  spans: FittedSpan[],
  exported: Entry[],
  joined: JoinedSession,
): { entries: Entry[]; warnings: WarningKey[] } {
  const { hasTranscript, hasEvents, segments } = joined;
  const entries = concat<JoinedEntry>([...spans.map((span) => span.entries), exported]);
  const share = shareBasis(entries, spans, hasEvents);
  const countable = hasTranscript || hasEvents || segments.every((segment) => segment.showsRequests);
  const transcripts = hasTranscript && !lacksAgentTranscripts(joined, entries);
  const cut = new Set(transcripts ? spans.filter((span) => mayHoldLostLines(span, joined)) : []);
  for (const span of spans) {
    const unseen = transcripts ? unseenBasis(span, joined.session.version) : null;
    // Requests that a transcript has lost would pass for unseen ones.
    const hasLost = joined.isDamaged || cut.has(span) || span.entries.some(isMissing);
    const coverage: Coverage = {
      total: span.total && basisOf(span.total),
      transcripts,
      unseen: unseen && hasLost ? "estimated" : unseen,
      share,
      countable,
    };
    for (const entry of span.entries) entry.coverage = coverage;
  }
  const warnings: (WarningKey | false)[] = [
    spans.some(({ fit }) => fit === "scaled") && "price-gap",
    entries.some((entry) => entry.source === UNKNOWN_SOURCE) && "sources-unknown",
    joined.costStates.some((state) => state.guessedPrice) && "guessed-price",
    entries.some((entry) => entry.partial && entry.inTranscript) && "unfinished-usage",
    joined.lacksMain
      ? "transcripts-missing:main"
      : hasTranscript && (!transcripts || entries.some(isMissing)) && "transcripts-missing",
    cut.size > 0 && "transcripts-missing:cut",
    joined.lostEvents && "lost-events",
    segments.some((segment) => segment.sharedTotals) && "shared-log",
    segments.some((segment) => segment.showsRequests && !segment.showsTicks) && "summary-lines-hidden",
  ];
  return { entries: entries as Entry[], warnings: warnings.filter((key) => key !== false) };
}

function isMissing({ inTranscript, basis, source }: JoinedEntry): boolean {
  return !inTranscript && basis === "reported" && isConversation(source);
}

/** A subagent that was stopped leaves a transcript like a cut one. So the rest of the total must have room for a lost request. */
function mayHoldLostLines({ entries }: FittedSpan, { cutThreads, session }: JoinedSession): boolean {
  if (cutThreads.length === 0) return false;
  const room = promptTokens(usageOf(entries.filter(({ source }) => source === UNATTRIBUTED)));
  return cutThreads.some(({ id, lacksStart }) => {
    const isOwn = ({ agentId, inTranscript }: JoinedEntry): boolean => agentId === id && inTranscript;
    const first = session.entries.find(isOwn);
    const least = Math.max(LEAST_PROMPT, lacksStart ? 0 : (first?.promptTokens ?? 0) / 2);
    return (!first || entries.some(isOwn)) && room > least;
  });
}

/** A subagent ran, or the main thread did, and its transcript was not read: it would pass for unseen spend. */
function lacksAgentTranscripts({ responses, session, lacksAgentFile }: JoinedSession, entries: JoinedEntry[]): boolean {
  const transcribed = new Set(
    entries.filter((entry) => entry.inTranscript && entry.requests === 1).map((entry) => entry.agentId),
  );
  const isUntranscribed = ({ source, agentId, costUsd }: JoinedEntry): boolean =>
    agentId !== null && costUsd !== null && !transcribed.has(agentId) && isSubagent(source);
  if (lacksAgentFile || entries.some(isUntranscribed)) return true;
  if (transcribed.size > 1 && session.agents.some(({ id, requests }) => requests && !transcribed.has(id))) return true;
  const listed = responses.filter((response) => response.inTranscript);
  if (listed.some(({ sidechain }) => sidechain))
    return listed.every(({ sidechain }) => sidechain) && entries.length > listed.length;
  return entries.some((entry) => isSubagent(entry.source));
}

function unseenBasis({ entries, total, fit, inherits }: FittedSpan, version: string | null): Basis | null {
  const unseen = entries.filter((entry) => !entry.inTranscript);
  if (!total) {
    if (!entries.every((entry) => entry.complete))
      return entries.some((entry) => entry.complete && entry.basis === "reported") ? "estimated" : null;
    if (unseen.every((entry) => entry.costUsd !== null)) return weakestOf(unseen, "reported");
    return entries.some((entry) => entry.basis === "reported") ? "estimated" : null;
  }
  // The total minus the listed requests.
  const listed = entries.filter((entry) => entry.inTranscript);
  if (inherits || fit === "unknown" || listed.some((entry) => entry.costUsd === null)) return null;
  if (listed.some((entry) => entry.partial) && !isAtLeast(version, RELEASE.finalSubagentUsage)) return null;
  return weakestOf(listed, basisOf(total));
}

export function shareBasis(
  all: readonly JoinedEntry[],
  spans: Pick<Span, "entries" | "total">[],
  hasEvents: boolean,
): Basis | null {
  const summaries = all.filter((entry) => entry.source === SUMMARY);
  if (all.some((entry) => entry.source === UNKNOWN_SOURCE)) return null;
  if (summaries.length === 0) return "reported";
  // Where events or usage lines price the others, a summary without either was cut short when its agent ended.
  if (
    summaries.every(isUncosted) ||
    summaries.filter((entry) => isUncosted(entry) && entry.usage).length > summaries.length * MOST_UNCOSTED
  )
    return null;
  // The complete requests' dollars would be in one remainder with those of requests that nothing shows.
  const isMixed = ({ entries }: Pick<Span, "entries">): boolean =>
    entries.some((entry) => entry.among && !entry.complete) &&
    entries.some((entry) => entry.complete && isUncosted(entry) && isConversation(entry.source));
  if (spans.some(isMixed)) return null;
  const outside = spans.flatMap(({ entries, total }) =>
    total ? [] : entries.filter((entry) => entry.complete && isUncosted(entry)),
  );
  const steps = (entries: readonly JoinedEntry[]): number =>
    sum(entries, (entry) => (isConversation(entry.source) ? entry.requests : 0));
  const hasWhole = spans.some(({ total }) => total) || steps(all) > 0 || hasEvents;
  if (!hasWhole || steps(outside) > steps(all) * MOST_UNCOSTED) return null;
  if (outside.length > 0 || summaries.some(isUncosted)) return "estimated";
  return weakestOf(summaries);
}
