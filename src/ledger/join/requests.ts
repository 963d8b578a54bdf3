/** What each kind of fact puts into a request. Events outrank transcripts, which outrank the debug log. */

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
import { type JoinedRequest, type NewRequest, newRequest } from "../ledger.js";

/** A gateway that reports no usage at all leaves zeros. */
export function billedUsage({ usage }: ApiResponse): Usage | null {
  return usage && allTokens(usage) > 0 ? usage : null;
}

export function hasCounts(response: ApiResponse): boolean {
  return !response.lacksCount && billedUsage(response) !== null;
}

export function requestOfResponse(response: ApiResponse, meta: AgentMeta | undefined): NewRequest {
  const source = response.source ?? agentSource(meta?.type ?? response.agentType, meta?.builtIn ?? null);
  const request = newRequest(source, response.endedAt);
  request.sentAt = response.sentAt;
  request.model = response.model;
  request.agentId = response.agentId;
  request.requestId = response.requestId;
  request.usage = billedUsage(response);
  request.promptTokens = response.promptTokens || null;
  request.fast = response.fast;
  request.usOnly = response.usOnly;
  request.costUsd = response.costUsd;
  request.basis = response.costUsd === null ? null : "reported";
  request.partial = response.costUsd === null && request.usage !== null && isUnfinished(response);
  request.inTranscript = response.inTranscript;
  request.compactedAfter = response.compactedAfter;
  request.recapsAfter = response.recapsAfter;
  request.prompted = response.prompted;
  request.tools = response.tools;
  request.version = response.version;
  request.labels = response.labels;
  request.detail = response.detail;
  return request;
}

/** As a reply that the user interrupted is. Old main transcripts have no stop reasons, so there one's absence says nothing. */
function isUnfinished({ restored, lacksCount, stopped, sidechain, inTranscript, version }: ApiResponse): boolean {
  if (restored || lacksCount) return true;
  return !stopped && (sidechain || !inTranscript || isAtLeast(version, RELEASE.stopReasons) === true);
}

/** An advisor or a declined attempt is billed at its own model's price, inside another model's request. */
export function requestsOfOtherModels({ otherModels }: ApiResponse, request: JoinedRequest): NewRequest[] {
  const apart = {
    count: 0,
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
    ...request,
    ...apart,
    model,
    usage,
    promptTokens: promptTokens(usage),
  }));
}

export function addEvent(request: NewRequest, event: RequestEvent): void {
  const { usage, costUsd, exported } = event;
  request.endedAt = event.time || request.endedAt;
  if (event.time && event.durationMs !== null) request.sentAt = event.time - event.durationMs;
  request.source = preferredSource(event.source, request.source);
  request.model = event.model ?? request.model;
  request.agentId ??= event.agentId;
  request.requestId ??= event.requestId;
  request.sequence = event.sequence;
  request.version ??= event.version;
  // Events can hide a name as `custom`, which a transcript gives.
  request.labels = request.labels === NO_LABELS ? event.labels : { ...event.labels, ...request.labels };
  request.attributes = event.attributes;
  request.fast ||= event.fast;
  request.complete = true;
  if (usage) {
    request.usage =
      usage.cacheWrite1h === null && request.usage ? { ...usage, cacheWrite1h: request.usage.cacheWrite1h } : usage;
    if (request.partial || request.promptTokens === null) request.promptTokens = promptTokens(usage);
    request.partial = false;
  }
  // A cost of 0 for real tokens means that the client had no price.
  if (costUsd !== null && (costUsd > 0 || exported || (usage && allTokens(usage) === 0))) {
    request.costUsd = costUsd;
    request.basis = exported ? (exported.basis ?? "estimated") : "reported";
  }
  if (!exported) return;
  request.count = exported.requests;
  if (exported.requests !== 1) request.promptTokens = null;
  Object.assign(request, fromCoverageWords(exported.coverageWords));
}

export function addLogRequest(request: NewRequest, logRequest: LogRequest, segment: LogSegment): void {
  // A transcript's source is our own guess, unless it also records the request being sent.
  request.source =
    request.complete || (request.inTranscript && request.sentAt !== null)
      ? preferredSource(request.source, logRequest.source)
      : preferredSource(logRequest.source, request.source);
  request.complete = true;
  request.sentAt ??= logRequest.sentAt;
  request.model ??= logRequest.model;
  request.agentId ??= logRequest.agentId;
  request.version ??= segment.version;
  if (request.usage === null && logRequest.usage) {
    request.usage = logRequest.usage;
    request.promptTokens = logRequest.pooled ? null : promptTokens(logRequest.usage);
  }
}

/** The better input's spelling, unless the other adds to it: events say `agent:custom` for `agent:custom:auditor`. */
function preferredSource(better: string, other: string): string {
  return other.startsWith(`${better}:`) || better === UNKNOWN_SOURCE ? other : better;
}

/** A stream's replies hold a placeholder for their output. Its result has their sum. */
export function completeOutput(replies: readonly NewRequest[], { mainUsage }: HeadlessResult): void {
  const [known, open] = [usageOf(replies), replies.filter((request) => request.partial)];
  if (!mainUsage || !samePrompt(known, mainUsage) || known.output > mainUsage.output) return;
  const parts = apportion(
    mainUsage.output - known.output,
    open.map(() => 1),
  );
  for (const [index, request] of open.entries()) {
    const usage = request.usage as Usage;
    request.usage = { ...usage, output: usage.output + (parts[index] ?? 0) };
    request.partial = false;
    request.sharesOutput = open.length > 1;
  }
}

/** Where headless results are all there is, their `usage` still tells the main thread's part. */
export function requestsOfResults(results: readonly HeadlessResult[]): NewRequest[] {
  // A later result's `usage` leaves out the turns before it.
  const partial = !results.some((result) => result.isFirstOfRun);
  return results.flatMap(({ mainUsage: usage, models, time }) => {
    if (!usage?.output) return [];
    const [only, another] = models.filter(
      ({ usage: all }) =>
        all.output >= usage.output && all.cacheRead >= usage.cacheRead && all.cacheWrite >= usage.cacheWrite,
    );
    return only && !another
      ? [{ ...newRequest(HEADLESS_MAIN, time), model: only.model, usage, count: null, partial }]
      : [];
  });
}
