/** The client's running totals, as transcripts and headless output give them. */
import type { Usage } from "../claude/usage.js";

export interface ModelTotal {
  model: string;
  usage: Usage;
  webSearches: number;
  costUsd: number;
}

/** The client's running total, with its parts by model where it gives them. */
export interface RunningTotal {
  costUsd: number;
  models: ModelTotal[];
  /** The client met a model that it had no price for. */
  guessedPrice: boolean;
}

export interface CostState extends RunningTotal {
  /** Shared by a session, its resumes and its forks. */
  lineage: number | null;
  durationMs: number | null;
  apiMs: number | null;
  /** The record has no time of its own: it lies between these. */
  after: number | null;
  before: number | null;
}

export interface HeadlessResult extends RunningTotal {
  id: string | null;
  time: number | null;
  /** Of the main thread, since the previous result. */
  mainUsage: Usage | null;
  /** The message ids of the replies that `mainUsage` adds up, where a stream has them. */
  replyIds: string[];
  /** What this run added to the total, where the client says so. */
  addedUsd: number | null;
  apiMs: number | null;
  /** Of this run alone. */
  durationMs: number | null;
  subagents: number | null;
  isFirstOfRun: boolean;
  /** Whether its stream lists every request that can write a long prompt to the cache. Null without a stream. */
  listsAllWork: boolean | null;
}
