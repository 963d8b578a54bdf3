/** The JSON of `context`. */

import type { Basis } from "../claude/usage.js";
import type { Warning } from "../facts/warnings.js";
import type { Advice, Finding, Scope } from "./report.js";

export interface CarryingCost {
  /** From the billed prompts. */
  addedTokens: number;
  rereadTokens: number;
  costUsd: number | null;
  basis: Basis | null;
}

export interface ResultReport extends CarryingCost {
  tool: string;
  target: string | null;
  agentId: string | null;
  /** The full size of an output that was saved to a file; only its preview was added. */
  spilledChars: number | null;
  timesReread: number;
  /** The number, from 1, of the thread's request that called the tool. */
  afterRequest: number;
}

export interface Cause extends CarryingCost {
  name: string;
  calls: number;
}

/** Sizes are the billed start-up, divided by the parts' lengths. */
export interface StartupPartReport {
  name: string;
  tokens: number;
}

/** The billed growth between requests, by what caused it. The parts add up to `billed`. */
export interface Growth {
  billed: number;
  results: number;
  /** The user's prompts, subagents' reports and whatever else came between two requests. */
  prompts: number;
  replies: number;
  /** Negative: what the client removed without a compaction. */
  dropped: number;
}

export interface ThreadReport {
  agentId: string | null;
  type: string | null;
  model: string | null;
  startupTokens: number;
  startupParts: StartupPartReport[] | null;
  peakTokens: number;
  /** The prompt of each request, in order. */
  promptTokens: number[];
  growth: Growth;
}

export interface CompactionReport {
  agentId: string | null;
  /** The number, from 1, of the thread's last request before it. */
  afterRequest: number;
  beforeTokens: number;
  afterTokens: number;
  costUsd: number | null;
  basis: Basis | null;
}

export interface DelegationReport {
  id: string;
  type: string | null;
  model: string | null;
  keptOutTokens: number;
  /** What its launch and its report added to the thread that launched it; null if the inputs do not show that. */
  returnedTokens: number | null;
  costUsd: number | null;
  basis: Basis | null;
  /** An estimate against doing the same steps in the main thread. Negative if delegating cost more. */
  savedUsd: number | null;
}

export interface ContextSession {
  id: string | null;
  clientVersion: string | null;
  project: string | null;
  start: string | null;
  end: string | null;
  costUsd: number | null;
  basis: Basis | null;
  costIsFloor: boolean;
  hasTranscript: boolean;
  /** The first request continues an earlier conversation, so `startupTokens` includes that. */
  continued: boolean;
  startupTokens: number;
  startupParts: StartupPartReport[] | null;
  peakTokens: number;
  threads: ThreadReport[];
  /** Costliest first. */
  results: ResultReport[];
  byTool: Cause[];
  byServer: Cause[];
  compactions: CompactionReport[];
  agents: DelegationReport[];
  /** `savedTokens` is an estimate. Both are null without transcripts. */
  narrowEdits: { count: number | null; savedTokens: number | null };
}

export interface ContextReport {
  schemaVersion: 1;
  scope: Scope;
  /** Costliest first. */
  sessions: ContextSession[];
  /** Across the sessions. */
  byTool: Cause[];
  byServer: Cause[];
  findings: Finding[];
  advice: Advice[];
  warnings: Warning[];
}
