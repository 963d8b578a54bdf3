/** The JSON of `context`. */

import type { Basis } from "../claude/usage.js";
import type { ItemKind } from "../facts/detail.js";
import type { Warning } from "../facts/warnings.js";
import type { Account, Advice, Finding, Scope } from "./report.js";

export type { ItemKind };

export interface CarryingCost {
  /** From the billed prompts. */
  addedTokens: number;
  /** An item's tokens times its `timesReread`. */
  rereadTokens: number;
  costUsd: number | null;
  basis: Basis | null;
}

/** One thing that entered a context. Its cost is its part of what the requests that held it paid for carrying. */
export interface ItemReport extends CarryingCost {
  kind: ItemKind;
  /** `type` and `target` together. */
  name: string | null;
  /** The tool, the attachment's type, the hook's event or the part of the start-up. */
  type: string | null;
  /** The file, command or skill, or a prompt's first words. */
  target: string | null;
  agentId: string | null;
  /** The number, from 1, of the thread's first request that held it. Null where events do not tell threads apart. */
  request: number | null;
  /** It came in with other items, and their lengths divided the billed tokens. */
  sizeIsEstimate: boolean;
  /** The later requests that held it, with the compaction that ended it and the requests of forked subagents. */
  timesReread: number;
  /** The full size of an output that was saved to a file; only its preview was added. */
  spilledChars: number | null;
}

export interface KindReport extends CarryingCost {
  kind: ItemKind;
  /** Of the cost of all items. */
  share: number | null;
}

/** A prompt of the user, with all requests until the next one and those of the subagents that it started. */
export interface PromptReport {
  /** This and `text` are null for what was spent before the first prompt that the inputs show. */
  time: string | null;
  /** Its first words. Null with `redact`. */
  text: string | null;
  requests: number;
  /** To all threads, less their start-ups. */
  addedTokens: number;
  costUsd: number | null;
  basis: Basis | null;
}

/** A line for CLAUDE.md, with the findings behind it. */
export interface Instruction {
  /** The same for lines that differ only in their names. */
  code: string;
  text: string;
  /** What sending the line with every request would have cost: an estimate. */
  costUsd: number | null;
  /** One for each file, command or tool that the line names, or one without a name. */
  reasons: { name: string | null; cases: number; tokens: number; savingUsd: number | null; basis: Basis }[];
}

/** An item of the kind `result`, with the same figures. */
export interface ResultReport extends CarryingCost {
  tool: string;
  target: string | null;
  agentId: string | null;
  /** The full size of an output that was saved to a file; only its preview was added. */
  spilledChars: number | null;
  timesReread: number;
  /** The number, from 1, of the thread's request that called the tool. Null where the inputs lack that request. */
  afterRequest: number | null;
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
  /** The same, divided by the kind of item. */
  tokensByKind: Partial<Record<ItemKind, number[]>>;
  growth: Growth;
}

export interface CompactionReport {
  agentId: string | null;
  /** The number, from 1, of the thread's last request before it. */
  afterRequest: number;
  /** The billed prompts on either side. */
  beforeTokens: number;
  afterTokens: number;
  costUsd: number | null;
  basis: Basis | null;
}

export interface DelegationReport {
  id: string;
  type: string | null;
  model: string | null;
  /** The context saved: the agent's own growth, less `returnedTokens`. */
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
  title: string | null;
  clientVersion: string | null;
  project: string | null;
  start: string | null;
  end: string | null;
  costUsd: number | null;
  basis: Basis | null;
  costIsFloor: boolean;
  byCause: Account["byCause"];
  hasTranscript: boolean;
  /** The first request continues an earlier conversation, so `startupTokens` includes that. */
  continued: boolean;
  startupTokens: number;
  startupParts: StartupPartReport[] | null;
  /** The largest prompt of any thread, as in `analyze`. Each thread has its own in `threads`. */
  peakTokens: number;
  threads: ThreadReport[];
  /** Costliest first. Their dollars add up to the causes `startup`, `replies` and `incoming`. */
  items: ItemReport[];
  byKind: KindReport[];
  /** In order of time. Empty without a transcript. */
  prompts: PromptReport[];
  /** Costliest first. */
  results: ResultReport[];
  /** The sums of `results`, by tool and by MCP server. */
  byTool: Cause[];
  byServer: Cause[];
  compactions: CompactionReport[];
  agents: DelegationReport[];
  /**
   * Edits to a file of which the thread had read only a range, or nothing. `savedTokens` is an upper bound, since the
   * text to change had to come from somewhere. Both are null without transcripts.
   */
  narrowEdits: { count: number | null; savedTokens: number | null };
}

export interface ContextReport {
  schemaVersion: 1;
  scope: Scope;
  /** Costliest first. */
  sessions: ContextSession[];
  /** Across the sessions. */
  byKind: KindReport[];
  byTool: Cause[];
  byServer: Cause[];
  findings: Finding[];
  advice: Advice[];
  instructions: Instruction[];
  warnings: Warning[];
}
