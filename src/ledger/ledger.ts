/** Requests and sessions while the ledger's stages work on them. They point at each other, and end as profiles. */

import { NO_LABELS } from "../claude/dimensions.js";
import type { RequestDetail } from "../facts/detail.js";
import type { ToolCall } from "../facts/transcript.js";
import type { Coverage, Profile, PromptParts, RequestFigures, Session } from "../profile/profile.js";
import { compareText, type Writable } from "../util/collections.js";

export interface JoinedRequest extends RequestFigures {
  readonly sequence: number | null;
  /** Its output count is an equal part of what a headless result gives for several replies. */
  readonly sharesOutput: boolean;
  /** It is a summary whose usage was estimated from the length of its notes. */
  readonly fromNotes: boolean;
  /** Of the request that it continues. Reconciling copies the requests, but not their parts. */
  readonly previousParts: PromptParts | null;
  /** The calls of its reply. */
  readonly tools: readonly ToolCall[] | null;
  /** For a remainder: the requests that its total also holds. */
  readonly among: readonly this[] | null;
  readonly detail: RequestDetail | null;
  /** Before reconciling, only an export can state it. */
  readonly coverage: Coverage | null;
}

export interface ReconciledRequest extends JoinedRequest {
  readonly coverage: Coverage;
}

/** A request inside the stage that makes it. */
export type NewRequest = Writable<JoinedRequest>;

export interface LedgerSession<Own extends JoinedRequest = JoinedRequest> extends Session, Pick<Profile, "ticks"> {
  /** By time. */
  readonly requests: readonly Own[];
}

/** Every field from the start, so that all requests have the one shape that keeps loops over them fast. */
export function newRequest(source: string, endedAt: number | null): NewRequest {
  return {
    source,
    sentAt: null,
    endedAt,
    model: null,
    agentId: null,
    requestId: null,
    sequence: null,
    count: 1,
    usage: null,
    promptTokens: null,
    fast: false,
    usOnly: false,
    costUsd: null,
    basis: null,
    partial: false,
    sharesOutput: false,
    fromNotes: false,
    pooled: false,
    inTranscript: false,
    complete: false,
    compactedAfter: false,
    parts: null,
    previousParts: null,
    inferred: null,
    summariesDue: 0,
    recapsAfter: 0,
    prompted: false,
    tools: null,
    among: null,
    version: null,
    labels: NO_LABELS,
    attributes: null,
    detail: null,
    coverage: null,
  };
}

export function byEnd(a: JoinedRequest | undefined, b: JoinedRequest | undefined): number {
  return (a?.endedAt ?? 0) - (b?.endedAt ?? 0);
}

export function compareRequests(a: JoinedRequest, b: JoinedRequest): number {
  return (
    byEnd(a, b) ||
    Number(a.among !== null) - Number(b.among !== null) ||
    (a.sequence ?? 0) - (b.sequence ?? 0) ||
    compareText(a.agentId, b.agentId)
  );
}

export function compareSessions(a: LedgerSession, b: LedgerSession): number {
  return byEnd(a.requests[0], b.requests[0]) || compareText(a.key, b.key);
}
