/** Decides what a reconciled session's figures can claim. */

import { isAtLeast, RELEASE } from "../../claude/client-version.js";
import { isConversation, isSubagent, SUMMARY, UNATTRIBUTED, UNKNOWN_SOURCE } from "../../claude/query-source.js";
import { type Basis, promptTokens, usageOf, weakestOf } from "../../claude/usage.js";
import type { WarningKey } from "../../facts/warnings.js";
import type { Coverage } from "../../profile/profile.js";
import { isUncosted } from "../../profile/profile.js";
import { concat, sum } from "../../util/collections.js";
import type { JoinedSession } from "../join/joined.js";
import type { JoinedRequest, NewRequest, ReconciledRequest } from "../ledger.js";
import { basisOf } from "./client-total.js";
import type { PriceFit } from "./remainders.js";
import type { Span } from "./spans.js";

/** With more of the requests uncosted than this, a share would mislead. */
const MOST_UNCOSTED = 0.1;
/** Tokens. A thread's system prompt and tools alone are more. */
const LEAST_PROMPT = 2000;

/** A span whose requests, remainders included, add up to its total. */
export interface FittedSpan extends Span<NewRequest> {
  fit: PriceFit;
}

export function withCoverage(
  spans: FittedSpan[],
  exported: ReconciledRequest[],
  joined: JoinedSession,
): { requests: ReconciledRequest[]; warnings: WarningKey[] } {
  const { hasTranscript, hasEvents, segments } = joined;
  const requests = concat<JoinedRequest>([...spans.map((span) => span.requests), exported]);
  const share = shareBasis(requests, spans, hasEvents);
  const countable = hasTranscript || hasEvents || segments.every((segment) => segment.showsRequests);
  const transcripts = hasTranscript && !lacksAgentTranscripts(joined, requests);
  const cut = new Set(transcripts ? spans.filter((span) => mayHoldLostLines(span, joined)) : []);
  for (const span of spans) {
    const unseen = transcripts ? unseenBasis(span, joined.session.version) : null;
    // Requests that a transcript has lost would pass for unseen ones.
    const hasLost = joined.isDamaged || cut.has(span) || span.requests.some(isMissing);
    const coverage: Coverage = {
      total: span.total && basisOf(span.total),
      transcripts,
      unseen: unseen && hasLost ? "estimated" : unseen,
      share,
      countable,
    };
    for (const request of span.requests) request.coverage = coverage;
  }
  const warnings: (WarningKey | false)[] = [
    spans.some(({ fit }) => fit === "scaled") && "price-gap",
    requests.some((request) => request.source === UNKNOWN_SOURCE) && "sources-unknown",
    joined.costStates.some((state) => state.guessedPrice) && "guessed-price",
    requests.some((request) => request.partial && request.inTranscript) && "unfinished-usage",
    joined.lacksMain
      ? "transcripts-missing:main"
      : hasTranscript && (!transcripts || requests.some(isMissing)) && "transcripts-missing",
    cut.size > 0 && "transcripts-missing:cut",
    joined.lostEvents && "lost-events",
    segments.some((segment) => segment.sharedTotals) && "shared-log",
    segments.some((segment) => segment.showsRequests && !segment.showsTicks) && "summary-lines-hidden",
  ];
  return { requests: requests as ReconciledRequest[], warnings: warnings.filter((key) => key !== false) };
}

function isMissing({ inTranscript, basis, source }: JoinedRequest): boolean {
  return !inTranscript && basis === "reported" && isConversation(source);
}

/** A subagent that was stopped leaves a transcript like a cut one. So the rest of the total must have room for a lost request. */
function mayHoldLostLines({ requests }: FittedSpan, { cutThreads, session }: JoinedSession): boolean {
  if (cutThreads.length === 0) return false;
  const room = promptTokens(usageOf(requests.filter(({ source }) => source === UNATTRIBUTED)));
  return cutThreads.some(({ id, lacksStart }) => {
    const isOwn = ({ agentId, inTranscript }: JoinedRequest): boolean => agentId === id && inTranscript;
    const first = session.requests.find(isOwn);
    const least = Math.max(LEAST_PROMPT, lacksStart ? 0 : (first?.promptTokens ?? 0) / 2);
    return (!first || requests.some(isOwn)) && room > least;
  });
}

/** A subagent ran, or the main thread did, and its transcript was not read: it would pass for unseen spend. */
function lacksAgentTranscripts(
  { responses, session, lacksAgentFile }: JoinedSession,
  requests: JoinedRequest[],
): boolean {
  const transcribed = new Set(
    requests.filter((request) => request.inTranscript && request.count === 1).map((request) => request.agentId),
  );
  const isUntranscribed = ({ source, agentId, costUsd }: JoinedRequest): boolean =>
    agentId !== null && costUsd !== null && !transcribed.has(agentId) && isSubagent(source);
  if (lacksAgentFile || requests.some(isUntranscribed)) return true;
  if (transcribed.size > 1 && session.agents.some(({ id, requests }) => requests && !transcribed.has(id))) return true;
  const listed = responses.filter((response) => response.inTranscript);
  if (listed.some(({ sidechain }) => sidechain))
    return listed.every(({ sidechain }) => sidechain) && requests.length > listed.length;
  return requests.some((request) => isSubagent(request.source));
}

function unseenBasis({ requests, total, fit, inherits }: FittedSpan, version: string | null): Basis | null {
  const unseen = requests.filter((request) => !request.inTranscript);
  if (!total) {
    if (!requests.every((request) => request.complete))
      return requests.some((request) => request.complete && request.basis === "reported") ? "estimated" : null;
    if (unseen.every((request) => request.costUsd !== null)) return weakestOf(unseen, "reported");
    return requests.some((request) => request.basis === "reported") ? "estimated" : null;
  }
  // The total minus the listed requests.
  const listed = requests.filter((request) => request.inTranscript);
  if (inherits || fit === "unknown" || listed.some((request) => request.costUsd === null)) return null;
  if (listed.some((request) => request.partial) && !isAtLeast(version, RELEASE.finalSubagentUsage)) return null;
  return weakestOf(listed, basisOf(total));
}

export function shareBasis(
  all: readonly JoinedRequest[],
  spans: Pick<Span, "requests" | "total">[],
  hasEvents: boolean,
): Basis | null {
  const summaries = all.filter((request) => request.source === SUMMARY);
  if (all.some((request) => request.source === UNKNOWN_SOURCE)) return null;
  if (summaries.length === 0) return "reported";
  // Where events or usage lines price the others, a summary without either was cut short when its agent ended.
  if (
    summaries.every(isUncosted) ||
    summaries.filter((request) => isUncosted(request) && request.usage).length > summaries.length * MOST_UNCOSTED
  )
    return null;
  // The complete requests' dollars would be in one remainder with those of requests that nothing shows.
  const isMixed = ({ requests }: Pick<Span, "requests">): boolean =>
    requests.some((request) => request.among && !request.complete) &&
    requests.some((request) => request.complete && isUncosted(request) && isConversation(request.source));
  if (spans.some(isMixed)) return null;
  const outside = spans.flatMap(({ requests, total }) =>
    total ? [] : requests.filter((request) => request.complete && isUncosted(request)),
  );
  const steps = (requests: readonly JoinedRequest[]): number =>
    sum(requests, (request) => (isConversation(request.source) ? request.count : 0));
  const hasWhole = spans.some(({ total }) => total) || steps(all) > 0 || hasEvents;
  if (!hasWhole || steps(outside) > steps(all) * MOST_UNCOSTED) return null;
  if (outside.length > 0 || summaries.some(isUncosted)) return "estimated";
  return weakestOf(summaries);
}
