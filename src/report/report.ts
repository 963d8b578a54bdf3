/** The JSON of `analyze`. Scripts depend on these names. What the inputs cannot tell is null, never 0. */

import type { RebuildReason } from "../claude/cache.js";
import type { Basis, Tokens } from "../claude/usage.js";
import type { LimitKind } from "../claude/usage-limits.js";
import type { InputKind } from "../facts/input.js";
import type { Warning } from "../facts/warnings.js";
import type { Plan, SavedSoFar } from "./plan.js";

export interface Spend {
  requests: number | null;
  tokens: Tokens | null;
  /** Some requests' tokens are unknown, and `tokens` holds the rest. */
  tokensIsFloor: boolean;
  costUsd: number | null;
  basis: Basis | null;
}

export interface SourceSpend extends Spend {
  /** The client's `query_source`, or `unattributed` for the rest of a known total. */
  source: string;
  /** True if no transcript lists any of it; null without transcripts. */
  unseen: boolean | null;
  /** Present where `costUsd` is of only some of its requests: how many others there are. */
  uncostedRequests?: number;
}

/** Of progress summaries. All but `sent` need a debug log. */
export interface SummaryCounts {
  sent: number | null;
  /** How often one was due. */
  timerFired: number | null;
  /** Those made from a copy of the agent's context, and those made from short notes. */
  forked: number | null;
  fromNotes: number | null;
  /** Those left out because the agent had done nothing new, and those left out for another reason. */
  skippedUnchanged: number | null;
  skippedOther: number | null;
  /** The messages that the copies held, added up. */
  messagesReread: number | null;
}

export type CostCause =
  /** Carrying a thread's first prompt, the model's earlier replies, and all else that came in. */
  | "startup"
  | "replies"
  | "incoming"
  | "output"
  | "cache-rebuild"
  /** Requests outside any thread, such as summaries and titles. */
  | "side-requests"
  /** The inputs lack the single requests or their token counts. Also the fees for web searches. */
  | "unexplained";

export interface CauseSpend {
  cause: CostCause;
  costUsd: number;
  share: number;
  basis: Basis;
}

export interface CacheRebuilds {
  reason: RebuildReason;
  count: number;
  tokens: number;
  /** What they cost beyond reading the same tokens. */
  costUsd: number | null;
}

/** The sums of a session, a group or everything. */
export interface Account extends Spend {
  /** More was spent than `costUsd`, or may have been. */
  costIsFloor: boolean;
  /** More requests were made than `requests`, or may have been. */
  requestsIsFloor: boolean;
  bySource: SourceSpend[];
  /** The progress summaries' share of the dollars. */
  summaryShare: number | null;
  summaryShareBasis: Basis | null;
  summaries: SummaryCounts;
  /** Unseen spend: the requests that no transcript lists. */
  hidden: { requests: number | null; costUsd: number | null; share: number | null; basis: Basis | null };
  /** The fraction of `costUsd` for which the summaries, and the unseen spend, are known. Each share is of that part. */
  coverage: { summaries: number; hidden: number };
  /** The largest prompt of a main thread or a subagent. */
  peakTokens: number | null;
  /** How long subagents ran, added up. */
  agentMinutes: number | null;
  /** Adds up to `costUsd`. Costliest first. */
  byCause: CauseSpend[];
  /** In dollars, without web searches. Null if some dollars have no token counts. */
  costByTokenKind: Tokens | null;
  /** Costliest first. Null without single requests. */
  cacheRebuilds: CacheRebuilds[] | null;
  /**
   * An estimate from subagents' times, where only transcripts were read. With `atMost`, no running total confirms them,
   * and their dollars are not in `costUsd`.
   */
  inferredSummaries: { sent: number; costUsd: number | null; share: number | null; atMost: boolean } | null;
  /** How many recaps were written while the user was away. */
  recaps: number | null;
}

export interface AgentReport extends Spend {
  id: string;
  type: string | null;
  model: string | null;
  minutes: number | null;
  /** Its progress summaries, which are not in its own figures. */
  summaries: Spend & Omit<SummaryCounts, "sent">;
}

/** What a session's main thread and subagents did. `compare` makes its rates of these. */
export interface Activity {
  /** The user's prompts that got a reply. Null without the main transcript. */
  prompts: number | null;
  /** Of the main thread's first request. Null if that is not in the inputs. */
  startupTokens: number | null;
  /** The requests whose prompt's size is known, and the sum of those sizes. */
  steps: number;
  stepTokens: number;
  /** The Reads whose input is known, and those of them that asked for a range. */
  reads: number;
  rangedReads: number;
  /** The Reads of the replies that called nothing else, and what the context grew by after them. */
  measuredReads: number;
  readTokens: number;
  /** The same growth after replies that only read or searched, with any tool, and the subagents' part of it. */
  readingTokens: number;
  delegatedTokens: number;
}

export interface SessionReport extends Account {
  id: string | null;
  clientVersion: string | null;
  /** The one that the user gave it, or else the client's. Null in `ci`. */
  title: string | null;
  project: string | null;
  branch: string | null;
  /**
   * The kept attributes that all its events share, such as `{ team: "payments" }`. Null if there are none, and from
   * ClickHouse.
   */
  attributes: Record<string, string> | null;
  start: string | null;
  end: string | null;
  /** The log shows that the client's switch turned summaries off. */
  summariesOff: boolean;
  agents: AgentReport[];
  /** Null without single requests. */
  activity: Activity | null;
}

/** A request that the API refused for a limit. */
export interface LimitHitReport {
  time: string;
  sessionId: string | null;
  resetsAt: string | null;
  kind: LimitKind;
}

export interface WindowReport {
  start: string;
  end: string;
  /** No notice gives its end, so it is taken to start with its first request. */
  isInferred: boolean;
  /** The costliest row of `byCause`. */
  mainCause: CostCause | null;
  /** The kinds of limits that were hit in it. */
  limitsHit: LimitKind[];
}

export interface Group extends Account {
  /**
   * An hour or a window is named by its start, and a week by its Monday. With `by: "agent"` it is the agent's type, and
   * the group holds those agents' summaries too.
   */
  key: string;
  /** With `by: "window"`, on each group but that of the requests without a time. */
  window?: WindowReport;
  /** With `by: "tool"`. Such a group has only dollars and their causes, since a request carries many tools' results. */
  calls?: number | null;
}

export interface Finding {
  /** It is stable, unlike the wording of `message` and `advice`. */
  code: string;
  sessionId: string | null;
  /** Such as the file, the command or the agent. For `cache-miss` it is the reason for the rebuilds. */
  target?: string;
  tokens: number | null;
  /** An estimate of what it adds to the plan and to the other findings. For one that is `done`: what that saves. */
  savingUsd: number | null;
  basis: Basis;
  message: string;
  advice: string;
  /** Of a finding about several sessions together, which has no `sessionId`: how many. */
  sessions?: number;
  /** Today's settings or client have mended it. */
  done?: boolean;
  /** A change of the plan mends it, so its saving is a part of the plan's. */
  inPlan?: boolean;
}

/** All findings of one code. */
export interface Advice {
  code: string;
  cases: number;
  sessions: number;
  /** The sum of the cases' known savings. */
  savingUsd: number | null;
  basis: Basis;
  /** What the cases have in common. */
  message: string;
  advice: string;
  /** Every case is `done`. */
  done: boolean;
  /** Every other case is `inPlan`. */
  inPlan: boolean;
}

export interface Scope {
  /** The first and the last request. */
  from: string | null;
  to: string | null;
  /** The period that was asked for. */
  since: string | null;
  until: string | null;
  timezone: string;
  /** With `--project`. Null if its name is unknown, or none of its sessions is selected. */
  project?: string | null;
  /** How many files of each kind were read. `history` counts the files whose facts came from a history. */
  inputs: Partial<Record<InputKind | "clickhouse" | "history", number>>;
  /** Can exceed the sessions listed, when a database did the sums. */
  sessions: number;
}

export interface Report {
  schemaVersion: 1;
  scope: Scope;
  totals: Account;
  /** Costliest first. */
  sessions: SessionReport[];
  by?: string;
  groups?: Group[];
  /** The known dollars of each week, by its Monday. Null where a database did the sums. */
  weeks: { week: string; costUsd: number }[] | null;
  /** Of the main threads and subagents. */
  models: string[];
  /** Null if the inputs can show no change of settings. */
  plan: Plan | null;
  /** What the changes of `apply` have saved. Null if it made none for this Claude folder, or sessions were selected. */
  saved: SavedSoFar | null;
  findings: Finding[];
  /** Largest saving first. */
  advice: Advice[];
  /** Those that transcripts and single events show, by time. */
  limitHits: LimitHitReport[];
  warnings: Warning[];
}
