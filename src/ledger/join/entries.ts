/** What each kind of fact puts into an entry. Events outrank transcripts, which outrank the debug log. */

import { isAtLeast, RELEASE } from "../../claude/client-version.js";
import { NO_LABELS } from "../../claude/dimensions.js";
import { agentSource, HEADLESS_MAIN, UNKNOWN_SOURCE } from "../../claude/query-source.js";
import { allTokens, promptTokens, samePrompt, type Usage, usageOf } from "../../claude/usage.js";
import type { RequestEvent } from "../../facts/events.js";
import type { LogRequest, LogSegment } from "../../facts/log.js";
import type { HeadlessResult } from "../../facts/totals.js";
import type { AgentMeta, ApiResponse } from "../../facts/transcript.js";
import { apportion } from "../../util/collections.js";
import { fromCoverageWords } from "../coverage-words.js";
import { type JoinedEntry, type NewEntry, newEntry } from "../ledger.js";

/** A gateway that reports no usage at all leaves zeros. */
export function billedUsage({ usage }: ApiResponse): Usage | null {
  return usage && allTokens(usage) > 0 ? usage : null;
}

export function hasCounts(response: ApiResponse): boolean {
  return !response.lacksCount && billedUsage(response) !== null;
}

export function entryOfResponse(response: ApiResponse, meta: AgentMeta | undefined): NewEntry {
  const source = response.source ?? agentSource(meta?.type ?? response.agentType, meta?.builtIn ?? null);
  const entry = newEntry(source, response.endedAt);
  entry.sentAt = response.sentAt;
  entry.model = response.model;
  entry.agentId = response.agentId;
  entry.requestId = response.requestId;
  entry.usage = billedUsage(response);
  entry.promptTokens = response.promptTokens || null;
  entry.fast = response.fast;
  entry.usOnly = response.usOnly;
  entry.costUsd = response.costUsd;
  entry.basis = response.costUsd === null ? null : "reported";
  entry.partial = response.costUsd === null && entry.usage !== null && isUnfinished(response);
  entry.inTranscript = response.inTranscript;
  entry.compactedAfter = response.compactedAfter;
  entry.recapsAfter = response.recapsAfter;
  entry.prompted = response.prompted;
  entry.tools = response.tools;
  entry.version = response.version;
  entry.labels = response.labels;
  entry.detail = response.detail;
  return entry;
}

/** As a reply that the user interrupted is. Old main transcripts have no stop reasons, so there one's absence says nothing. */
function isUnfinished({ restored, lacksCount, stopped, sidechain, inTranscript, version }: ApiResponse): boolean {
  if (restored || lacksCount) return true;
  return !stopped && (sidechain || !inTranscript || isAtLeast(version, RELEASE.stopReasons) === true);
}

/** An advisor or a declined attempt is billed at its own model's price, inside another model's request. */
export function entriesOfOtherModels({ otherModels }: ApiResponse, entry: JoinedEntry): NewEntry[] {
  const apart = {
    requests: 0,
    costUsd: null,
    basis: null,
    requestId: null,
    fast: false,
    partial: false,
    compactedAfter: false,
    recapsAfter: 0,
    prompted: false,
    tools: null,
    detail: null,
  };
  return (otherModels ?? []).map(({ model, usage }) => ({
    ...entry,
    ...apart,
    model,
    usage,
    promptTokens: promptTokens(usage),
  }));
}

export function addEvent(entry: NewEntry, event: RequestEvent): void {
  const { usage, costUsd, exported } = event;
  entry.endedAt = event.time || entry.endedAt;
  if (event.time && event.durationMs !== null) entry.sentAt = event.time - event.durationMs;
  entry.source = preferredSource(event.source, entry.source);
  entry.model = event.model ?? entry.model;
  entry.agentId ??= event.agentId;
  entry.requestId ??= event.requestId;
  entry.sequence = event.sequence;
  entry.version ??= event.version;
  // Events can hide a name as `custom`, which a transcript gives.
  entry.labels = entry.labels === NO_LABELS ? event.labels : { ...event.labels, ...entry.labels };
  entry.attributes = event.attributes;
  entry.fast ||= event.fast;
  entry.complete = true;
  if (usage) {
    entry.usage =
      usage.cacheWrite1h === null && entry.usage ? { ...usage, cacheWrite1h: entry.usage.cacheWrite1h } : usage;
    if (entry.partial || entry.promptTokens === null) entry.promptTokens = promptTokens(usage);
    entry.partial = false;
  }
  // A cost of 0 for real tokens means that the client had no price.
  if (costUsd !== null && (costUsd > 0 || exported || (usage && allTokens(usage) === 0))) {
    entry.costUsd = costUsd;
    entry.basis = exported ? (exported.basis ?? "estimated") : "reported";
  }
  if (!exported) return;
  entry.requests = exported.requests;
  if (exported.requests !== 1) entry.promptTokens = null;
  Object.assign(entry, fromCoverageWords(exported.coverageWords));
}

export function addLogRequest(entry: NewEntry, request: LogRequest, segment: LogSegment): void {
  // A transcript's source is our own guess, unless it also records the request being sent.
  entry.source =
    entry.complete || (entry.inTranscript && entry.sentAt !== null)
      ? preferredSource(entry.source, request.source)
      : preferredSource(request.source, entry.source);
  entry.complete = true;
  entry.sentAt ??= request.sentAt;
  entry.model ??= request.model;
  entry.agentId ??= request.agentId;
  entry.version ??= segment.version;
  if (entry.usage === null && request.usage) {
    entry.usage = request.usage;
    entry.promptTokens = request.pooled ? null : promptTokens(request.usage);
  }
}

/** The better input's spelling, unless the other adds to it: events say `agent:custom` for `agent:custom:auditor`. */
function preferredSource(better: string, other: string): string {
  return other.startsWith(`${better}:`) || better === UNKNOWN_SOURCE ? other : better;
}

/** A stream's replies hold a placeholder for their output. Its result has their sum. */
export function completeOutput(replies: readonly NewEntry[], { mainUsage }: HeadlessResult): void {
  const [known, open] = [usageOf(replies), replies.filter((entry) => entry.partial)];
  if (!mainUsage || !samePrompt(known, mainUsage) || known.output > mainUsage.output) return;
  const parts = apportion(
    mainUsage.output - known.output,
    open.map(() => 1),
  );
  for (const [index, entry] of open.entries()) {
    const usage = entry.usage as Usage;
    entry.usage = { ...usage, output: usage.output + (parts[index] ?? 0) };
    entry.partial = false;
    entry.sharesOutput = open.length > 1;
  }
}

/** Where headless results are all there is, their `usage` still tells the main thread's part. */
export function entriesOfResults(results: readonly HeadlessResult[]): NewEntry[] {
  // A later result's `usage` leaves out the turns before it.
  const partial = !results.some((result) => result.isFirstOfRun);
  return results.flatMap(({ mainUsage: usage, models, time }) => {
    if (!usage?.output) return [];
    const [only, another] = models.filter(
      ({ usage: all }) =>
        all.output >= usage.output && all.cacheRead >= usage.cacheRead && all.cacheWrite >= usage.cacheWrite,
    );
    return only && !another
      ? [{ ...newEntry(HEADLESS_MAIN, time), model: only.model, usage, requests: null, partial }]
      : [];
  });
}
