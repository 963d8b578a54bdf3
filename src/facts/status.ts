/** What the client tells its status line, and what a running session's transcripts have gained. */

import type { Usage } from "../claude/usage.js";
import type { TranscriptPart } from "./transcript.js";

export interface StatusInput {
  transcriptPath: string | null;
  model: string | null;
  fast: boolean;
  /** The client's running total. */
  totalUsd: number | null;
  /** Of the main thread's latest request. Null at first, and after a compaction. */
  usage: Usage | null;
  /** The main thread's. Clients before 2.1.251 give none. */
  cache: { isWarm: boolean; lifetimeMs: number; expiresAt: number | null; rebuildTokens: number | null } | null;
}

/** The lines that a file has gained since the last call. */
export interface TranscriptGain {
  path: string;
  isMain: boolean;
  modifiedAt: number;
  parts: TranscriptPart[];
  isDamaged: boolean;
  /** Null if the lines hold neither. */
  lastSpeaker: "user" | "assistant" | null;
}

export interface LiveUnseen {
  costUsd: number;
  share: number;
  /** Some prices are estimates, or it is of the later part of the session only. */
  isEstimate: boolean;
}

/** The main thread's latest request. */
export interface MainRequest {
  promptTokens: number;
  output: number;
  sentAt: number | null;
  lifetimeMs: number | null;
}
