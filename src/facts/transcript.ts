/** What transcripts and headless output tell. */

import type { RebuildReason } from "../claude/cache.js";
import { type Labels, NO_LABELS } from "../claude/dimensions.js";
import type { Usage } from "../claude/usage.js";
import type { LimitKind } from "../claude/usage-limits.js";
import type { RequestDetail } from "./detail.js";
import type { CostState, HeadlessResult } from "./totals.js";

export interface ToolCall {
  id: string | null;
  name: string;
  onlyRead: boolean;
  /** Of a Read, where its input is known: it asked for a part of the file. */
  isRanged?: boolean;
  /** Of a call that launches a subagent, where its result says so: the subagent's id, or false if it failed. */
  launched?: string | false;
}

/** `auto`: the client did it because the context was full. */
export type Compaction = "auto" | "other";

export class ApiResponse {
  messageId: string | null = null;
  requestId: string | null = null;
  /** When its first and its last block were written. */
  firstBlockAt: number | null = null;
  endedAt: number | null = null;
  /** When the request was sent. Only the session that made the request records this. */
  sentAt: number | null = null;
  source: string | null = null;
  model: string | null = null;
  agentId: string | null = null;
  agentType: string | null = null;
  version: string | null = null;
  labels: Labels = NO_LABELS;
  usage: Usage | null = null;
  /** The size of the context; differs from the usage when that sums several iterations. */
  promptTokens: number | null = null;
  fast = false;
  usOnly = false;
  webSearches = 0;
  /** What other models did inside this request: advisors, and attempts that were declined partway. */
  otherModels: { model: string | null; usage: Usage }[] | null = null;
  /** The client's own dollars, which its earliest versions saved. */
  costUsd: number | null = null;
  /** Its input or its output count is missing, so `usage` is a floor. */
  lacksCount = false;
  sidechain = false;
  /** Whether any of its entries has a stop reason. */
  stopped = false;
  /** The client zeroed its counts, so its prompt is an estimate and its output unknown. */
  restored = false;
  /** Known to be a fork's copy of another session's response. */
  copied = false;
  /** False for a side request that is recorded without an assistant entry. */
  inTranscript = true;
  compactedAfter = false;
  /** The response that it continues, by its place among those of its part. Null if it starts a thread. */
  previous: number | null = null;
  /** Between that response and this one. */
  compaction: Compaction | null = null;
  /** Why the API could not use its cache, if it said so. */
  missReason: RebuildReason | null = null;
  /** The user ran /effort since the main thread's response before it. */
  afterEffort = false;
  recapsAfter = 0;
  /** It is the main thread's first after a prompt of the user's. */
  prompted = false;
  /** Made by `claude -p` or the SDK. */
  headless = false;
  tools: ToolCall[] | null = null;
  detail: RequestDetail | null = null;
}

/** The client's notice that the API refused a request for a limit. */
export interface LimitNotice {
  time: number;
  agentId: string | null;
  kind: LimitKind;
  resetsAt: number | null;
}

/** One session's share of one transcript file. */
export interface TranscriptPart {
  sessionId: string;
  cwd: string | null;
  version: string | null;
  start: number | null;
  end: number | null;
  responses: ApiResponse[];
  costStates: CostState[];
  limitNotices: LimitNotice[];
  snapshotIds: string[];
  /** The ids of the subagents that a workflow's journal lists. */
  workflowAgents: string[];
  /** Its file begins in the middle of a conversation. */
  lacksStart: boolean;
  /** Its file lacks lines, or is a subagent's and stops in the middle of the work. */
  isCut: boolean;
  /** The name that the user gave the session, and the one that the client made up. */
  givenTitle: string | null;
  madeTitle: string | null;
}

export function newPart(sessionId: string): TranscriptPart {
  return {
    sessionId,
    cwd: null,
    version: null,
    start: null,
    end: null,
    responses: [],
    costStates: [],
    limitNotices: [],
    snapshotIds: [],
    workflowAgents: [],
    lacksStart: false,
    isCut: false,
    givenTitle: null,
    madeTitle: null,
  };
}

export interface AgentMeta {
  agentId: string;
  type: string;
  builtIn: boolean | null;
  /** Of the call that launched it. */
  toolUseId: string | null;
  /** Its caller waited for it. */
  foreground: boolean;
}

export interface HeadlessPart extends TranscriptPart {
  results: HeadlessResult[];
}
