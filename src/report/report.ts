/** The JSON of `analyze`. Scripts depend on these names. What the inputs cannot tell is null, never 0. */

import type { Basis, Tokens } from "../claude/usage.js";
import type { InputKind } from "../facts/input.js";
import type { Warning } from "../facts/warnings.js";

export interface Spend {
  requests: number | null;
  tokens: Tokens | null;
  costUsd: number | null;
  basis: Basis | null;
}

export interface SourceSpend extends Spend {
  source: string;
  /** True if no transcript lists any of it; null without transcripts. */
  unseen: boolean | null;
}

export interface SummaryCounts {
  sent: number | null;
  timerFired: number | null;
  forked: number | null;
  fromNotes: number | null;
  skippedUnchanged: number | null;
  skippedOther: number | null;
  messagesReread: number | null;
}

export interface Account extends Spend {
  /** More was spent than `costUsd`, or may have been. */
  costIsFloor: boolean;
  /** More requests were made than `requests`, or may have been. */
  requestsIsFloor: boolean;
  bySource: SourceSpend[];
  summaryShare: number | null;
  summaryShareBasis: Basis | null;
  summaries: SummaryCounts;
  hidden: { requests: number | null; costUsd: number | null; share: number | null; basis: Basis | null };
  /** The fraction of `costUsd` for which the summaries, and the unseen spend, are known. Each share is of that part. */
  coverage: { summaries: number; hidden: number };
  /** The largest prompt of a main thread or a subagent. */
  peakTokens: number | null;
  /** How long subagents ran, added up. */
  agentMinutes: number | null;
}

export interface AgentReport extends Spend {
  id: string;
  type: string | null;
  model: string | null;
  minutes: number | null;
  summaries: Spend & Omit<SummaryCounts, "sent">;
}

export interface SessionReport extends Account {
  id: string | null;
  clientVersion: string | null;
  project: string | null;
  branch: string | null;
  start: string | null;
  end: string | null;
  /** The log shows that the client's switch turned summaries off. */
  summariesOff: boolean;
  agents: AgentReport[];
}

export interface Finding {
  code: string;
  sessionId: string | null;
  target?: string;
  tokens: number | null;
  /** An upper bound. Findings can overlap, so their savings must not be added. */
  savingUsd: number | null;
  basis: Basis;
  message: string;
  advice: string;
}

export interface Scope {
  /** The first and the last request. */
  from: string | null;
  to: string | null;
  /** The period that was asked for. */
  since: string | null;
  until: string | null;
  timezone: string;
  /** How many files of each kind were read. */
  inputs: Partial<Record<InputKind | "clickhouse", number>>;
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
  groups?: (Account & { key: string })[];
  /** Of the main threads and subagents. */
  models: string[];
  findings: Finding[];
  warnings: Warning[];
}
