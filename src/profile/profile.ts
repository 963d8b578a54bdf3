/** One session as plain data. Every report is a function of profiles, and `checkProfile` states what they promise. */

import type { RebuildReason } from "../claude/cache.js";
import type { Labels } from "../claude/dimensions.js";
import type { Basis, Usage } from "../claude/usage.js";
import type { SeenItem } from "../facts/detail.js";
import type { Attributes } from "../facts/events.js";
import type { SummaryTick } from "../facts/log.js";
import type { Compaction } from "../facts/transcript.js";

export interface Profile {
  readonly session: Session;
  /** In the order in which they ended. Requests and items name a request by its index here. */
  readonly requests: readonly Request[];
  /** The summary timer's decisions. Null when no debug log shows them. */
  readonly ticks: readonly SummaryTick[] | null;
  /** Null unless they were asked for, since measuring them doubles the time of reading. */
  readonly items: readonly Item[] | null;
}

export interface Session {
  readonly id: string | null;
  /** The id, or a stand-in for it that is the same in every run. */
  readonly key: string;
  readonly version: string | null;
  readonly project: string | null;
  readonly title: string | null;
  readonly labels: Labels;
  /** The values that all of its events share. Its requests without an event have them too. */
  readonly attributes: Attributes | null;
  readonly agents: readonly Agent[];
  readonly summariesOff: boolean;
  /** Its first request continues a conversation that began in another session, or before the selected period. */
  readonly continued: boolean;
  /** False when its requests are sums made by a database. */
  readonly itemised: boolean;
  /** Its first tool-use id, by which it is known where it has no id. */
  readonly anchor: string | null;
}

export interface Agent {
  readonly id: string;
  readonly type: string | null;
  readonly start: number | null;
  readonly end: number | null;
  /** The count that the debug log gives when the agent ends. */
  readonly requests: number | null;
  readonly toolCalls: number;
  /** Those that only read or search, and not on the web. */
  readonly readingCalls: number;
}

/** What a request has both in the ledger and in a profile. */
export interface RequestFigures {
  readonly source: string;
  readonly sentAt: number | null;
  /** As nearly as is known. */
  readonly endedAt: number | null;
  readonly model: string | null;
  readonly agentId: string | null;
  readonly requestId: string | null;
  /** How many API requests it stands for. Null if that is unknown; 0 for more dollars of requests that are listed. */
  readonly count: number | null;
  readonly usage: Readonly<Usage> | null;
  readonly promptTokens: number | null;
  readonly fast: boolean;
  readonly usOnly: boolean;
  readonly costUsd: number | null;
  readonly basis: Basis | null;
  /** Its output count is a placeholder, or a count is missing, so its cost is a lower bound. */
  readonly partial: boolean;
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
  /** How many the times of its transcript imply while it was the latest, whether or not they were sent. */
  readonly summariesDue: number;
  /** Recaps that a transcript notes after it, without their usage. */
  readonly recapsAfter: number;
  /** It is the first after a prompt of the user's. Only transcripts tell. */
  readonly prompted: boolean;
  readonly version: string | null;
  readonly labels: Labels;
  readonly attributes: Attributes | null;
}

/** One API request, a database's group of like requests, or the remainder of a client total. */
export interface Request extends RequestFigures {
  /** The request that it continues. Null at a thread's start, and where that one is of another session or period. */
  readonly previous: number | null;
  /** For a remainder: the requests that its total also holds. They say when it was spent. */
  readonly among: readonly number[] | null;
  /** Of its reply. */
  readonly calls: Calls | null;
  readonly coverage: Coverage;
  /** Its items come from a transcript's lines. Events and the history show fewer, or none. */
  readonly hasLines: boolean;
}

/** How many tool calls a reply made. */
export interface Calls {
  readonly all: number;
  /** Those that only read or search, with any tool. */
  readonly reading: number;
  /** Those of the tool Read, then those of them whose input is known, then those that asked for a range. */
  readonly reads: number;
  readonly knownReads: number;
  readonly rangedReads: number;
}

/** What the inputs can tell about a span of a session. */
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

/** The causes of carrying a context. */
export const CARRIED = ["startup", "replies", "incoming"] as const;
export type Carried = (typeof CARRIED)[number];

/** A prompt's tokens by cause. They add up to the prompt. */
export type PromptSizes = Readonly<Record<Carried, number>>;

/** What a request's prompt is made of, and how it follows from the request that it continues. */
export interface PromptParts extends PromptSizes {
  /** Of that request, also if it is of another session or period. Null for a thread's first. */
  readonly before: PromptSizes | null;
  readonly compaction: Compaction | null;
  /** Since the previous request was sent. */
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

/** One thing that entered a context. One that two branches hold is listed for each, with the same `sharedId`. */
export interface Item extends Readonly<Omit<SeenItem, "usualTokens" | "mostTokens">> {
  /** The first request that held it. For a result that was left over, the request that called for it. */
  readonly request: number;
  /** `reply`: the request before that one wrote it. `left-over`: no request came after it. */
  readonly role: "incoming" | "reply" | "left-over";
  /** Its part of that request's new tokens. A prompt or a result is listed even where it got none. */
  readonly tokens: number;
  /** How many of those the cause `replies` holds. The others are `startup` for that kind, and else `incoming`. */
  readonly replyTokens: number;
  /** It shares its billed tokens with other items, and their lengths divided those. */
  readonly isEstimate: boolean;
  /** No length shows its size, as with an image. */
  readonly isUnsized: boolean;
}

/** It has no dollars of its own, and no remainder of its source holds them. */
export function isUncosted(request: RequestFigures): boolean {
  return request.costUsd === null && !request.pooled;
}

/** When it was sent, or else when it ended; 0 if neither is known. */
export function startOf(request: RequestFigures | undefined): number {
  return request?.sentAt ?? request?.endedAt ?? 0;
}
