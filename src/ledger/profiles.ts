/** The last stage: a reconciled session becomes a profile, with indexes in place of pointers. */

import { READ } from "../claude/tool-names.js";
import type { ToolCall } from "../facts/transcript.js";
import type { Calls, Profile, PromptParts, Request } from "../profile/profile.js";
import { itemsOf } from "./items/index.js";
import type { LedgerSession, ReconciledRequest } from "./ledger.js";

export function profileOf(
  { requests: own, ticks, ...session }: LedgerSession<ReconciledRequest>,
  withItems: boolean,
): Profile {
  const requests = plainRequests(own);
  return {
    session,
    requests,
    ticks,
    items: withItems
      ? itemsOf(
          requests,
          own.map(({ detail }) => detail),
        )
      : null,
  };
}

export function plainRequests(own: readonly ReconciledRequest[]): Request[] {
  const indexes = new Map<PromptParts | ReconciledRequest | null, number>();
  for (let index = 0; index < own.length; index++) {
    const request = own[index] as ReconciledRequest;
    indexes.set(request.parts ?? request, index);
  }
  // Field by field, so that all requests have the one shape that keeps loops over them fast.
  return own.map((request) => ({
    source: request.source,
    sentAt: request.sentAt,
    endedAt: request.endedAt,
    model: request.model,
    agentId: request.agentId,
    requestId: request.requestId,
    count: request.count,
    usage: request.usage,
    promptTokens: request.promptTokens,
    fast: request.fast,
    usOnly: request.usOnly,
    costUsd: request.costUsd,
    basis: request.basis,
    partial: request.partial,
    pooled: request.pooled,
    inTranscript: request.inTranscript,
    complete: request.complete,
    compactedAfter: request.compactedAfter,
    parts: request.parts,
    inferred: request.inferred,
    summariesDue: request.summariesDue,
    recapsAfter: request.recapsAfter,
    prompted: request.prompted,
    version: request.version,
    labels: request.labels,
    attributes: request.attributes,
    previous: indexes.get(request.previousParts) ?? null,
    among: request.among?.map((other) => indexes.get(other.parts ?? other) as number) ?? null,
    calls: request.tools && callsOf(request.tools),
    coverage: request.coverage,
    hasLines: Boolean(request.detail?.incoming),
  }));
}

function callsOf(tools: readonly ToolCall[]): Calls {
  const calls = { all: tools.length, reading: 0, reads: 0, knownReads: 0, rangedReads: 0 };
  for (const { name, onlyRead, isRanged } of tools) {
    if (onlyRead) calls.reading++;
    if (name === READ) calls.reads++;
    if (isRanged !== undefined) calls.knownReads++;
    if (isRanged) calls.rangedReads++;
  }
  return calls;
}
