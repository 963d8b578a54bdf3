/** The one list of requests that every report is a function of. docs/architecture.md has a glossary. */

import type { RebuildReason } from "../claude/cache.js";
import { type Labels, NO_LABELS } from "../claude/dimensions.js";
import type { PriceTable } from "../claude/prices.js";
import type { Basis, Usage } from "../claude/usage.js";
import type { StepDetail } from "../facts/detail.js";
import type { Attributes } from "../facts/events.js";
import type { SummaryTick } from "../facts/log.js";
import type { Compaction, LimitNotice, ToolCall } from "../facts/transcript.js";
import type { Warning, WarningKey } from "../facts/warnings.js";
import type { Scope } from "../report/report.js";
import { compareText, type Writable } from "../util/collections.js";

/** What the inputs can tell about a span of a session. Its requests share one object. */
export interface Coverage {
  /** A client total holds the requests' dollars, also the ones that are unknown one by one. */
  readonly total: Basis | null;
  /** Whether transcripts were read for it, so that `inTranscript` means something. */
  readonly transcripts: boolean;
  /** How well the dollars that no transcript lists are known. */
  readonly unseen: Basis | null;
  /** How well the summaries' share of the complete requests is known. */
  readonly share: Basis | null;
  /** False when a log's filter hid most requests. */
  readonly countable: boolean;
}

/** What a request's prompt is made of, in tokens, and how it follows from the request that it continues. */
export interface PromptParts {
  /** These three add up to the prompt. */
  readonly startup: number;
  readonly replies: number;
  readonly incoming: number;
  /** The parts of the request that it continues; null for a thread's first. */
  readonly previous: PromptParts | null;
  readonly compaction: Compaction | null;
  /** Since that request was sent. */
  readonly pauseMs: number | null;
  /** Of the thread's last cache write before this request. */
  readonly lifetimeMs: number;
  /** What the previous request had cached, and this one paid for again. */
  readonly rebuilt: { readonly tokens: number; readonly reason: RebuildReason } | null;
  /** What is known to have changed since the previous request. */
  readonly missReason: RebuildReason | null;
  /** Its size is an estimate, or the inputs do not tell the threads apart and the cache counts chose its place. */
  readonly isGuess: boolean;
}

/** The progress summaries that a subagent's times imply, while one of its requests was the latest. */
export interface InferredSummaries {
  readonly sent: number;
  /** Of each one. */
  readonly usage: Readonly<Usage>;
  /** Of all of them. */
  readonly costUsd: number | null;
}

/** A request, a group of like requests, or the remainder of a client total. */
export interface JoinedRequest {
  readonly source: string;
  readonly sentAt: number | null;
  /** As nearly as is known. */
  readonly endedAt: number | null;
  readonly model: string | null;
  readonly agentId: string | null;
  readonly requestId: string | null;
  readonly sequence: number | null;
  /** Null for a remainder of unknown requests; 0 for dollars whose requests have requests of their own. */
  readonly count: number | null;
  readonly usage: Readonly<Usage> | null;
  readonly promptTokens: number | null;
  readonly fast: boolean;
  readonly usOnly: boolean;
  readonly costUsd: number | null;
  readonly basis: Basis | null;
  /** Its output count is a placeholder, or a count is missing, so its cost is a lower bound. */
  readonly partial: boolean;
  /** Its output count is an equal part of what a headless result gives for several replies. */
  readonly sharesOutput: boolean;
  /** It is a summary whose usage was estimated from the length of its notes. */
  readonly fromNotes: boolean;
  /** Its dollars are in a remainder of the same source. */
  readonly pooled: boolean;
  /** It has an assistant line in a transcript. */
  readonly inTranscript: boolean;
  /** It lies where events or a debug log show every request. */
  readonly complete: boolean;
  readonly compactedAfter: boolean;
  /** For a single request of a thread whose size is known. */
  readonly parts: PromptParts | null;
  /** Only where neither events nor a log give the summaries' cost. */
  readonly inferred: InferredSummaries | null;
  /** Recaps that a transcript notes after it, without their usage. */
  readonly recapsAfter: number;
  /** It is the first after a prompt of the user's. Only transcripts tell. */
  readonly prompted: boolean;
  /** The calls of its reply. */
  readonly tools: readonly ToolCall[] | null;
  /** For a remainder: the requests that its total also holds. They say when it was spent. */
  readonly among: readonly this[] | null;
  readonly version: string | null;
  readonly labels: Labels;
  readonly attributes: Attributes | null;
  readonly detail: StepDetail | null;
  /** Before reconciling, only an export can state it. */
  readonly coverage: Coverage | null;
}

/** A request after reconciling. */
export interface Request extends JoinedRequest {
  readonly coverage: Coverage;
}

/** A request inside the stage that makes it. */
export type NewRequest = Writable<JoinedRequest>;

export interface Agent {
  readonly id: string;
  readonly type: string | null;
  readonly start: number | null;
  readonly end: number | null;
  /** The count that the debug log gives when the agent ends. */
  readonly requests: number | null;
  readonly toolCalls: number;
  readonly readingCalls: number;
}

export interface Session<E extends JoinedRequest = Request> {
  readonly id: string | null;
  /** The id, or a stand-in for it that is the same in every run. */
  readonly key: string;
  readonly version: string | null;
  readonly project: string | null;
  readonly title: string | null;
  readonly labels: Labels;
  /** The values that all of its events share. Its requests without an event have them too. */
  readonly attributes: Attributes | null;
  /** By time. */
  readonly requests: readonly E[];
  /** Null when no debug log shows the summary timer's decisions. */
  readonly ticks: readonly SummaryTick[] | null;
  readonly agents: readonly Agent[];
  readonly summariesOff: boolean;
  /** Its first request continues a conversation that began in another session, or before the inputs do. */
  readonly continued: boolean;
  /** False when the requests are sums made by a database. */
  readonly itemised: boolean;
  /** Its first tool-use id, by which it is known where it has no id. */
  readonly anchor: string | null;
}

export type LedgerWarning =
  /** `sessionKeys` is empty if it can concern any session. */
  | { readonly warning: Warning; readonly sessionKeys: readonly string[] }
  /** About one session's figures. A report counts these. */
  | { readonly key: WarningKey; readonly sessionKeys: readonly [string]; readonly count?: number };

export interface LimitHit extends Readonly<LimitNotice> {
  readonly sessionId: string | null;
}

export interface Ledger {
  readonly sessions: readonly Session[];
  /** By time. Their sessions need not have any request. */
  readonly limitHits: readonly LimitHit[];
  readonly prices: PriceTable;
  readonly inputs: Scope["inputs"];
  readonly warnings: readonly LedgerWarning[];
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
    inferred: null,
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

/** It has no dollars of its own, and no remainder of its source holds them. */
export function isUncosted(request: JoinedRequest): boolean {
  return request.costUsd === null && !request.pooled;
}

/** When it was sent, or else when it ended; 0 if neither is known. */
export function startOf(request: JoinedRequest | undefined): number {
  return request?.sentAt ?? request?.endedAt ?? 0;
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

export function compareSessions(a: Session<JoinedRequest>, b: Session<JoinedRequest>): number {
  return byEnd(a.requests[0], b.requests[0]) || compareText(a.key, b.key);
}
