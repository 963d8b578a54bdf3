/** What a debug log tells. */
import type { Usage } from "../claude/usage.js";

/** The client's clock starts a little before it logs the request. */
export const API_CLOCK_LEAD_MS = 300;
/** A turn's engine line follows its last reply within this time. */
export const TURN_END_MS = 3000;

export interface LogRequest {
  sentAt: number | null;
  /** When the first try was sent, if this is a retry. */
  firstTryAt: number | null;
  endedAt: number | null;
  source: string;
  model: string | null;
  agentId: string | null;
  usage: Usage | null;
  /** The usage line covered several requests: the last has all of it, the others none. */
  pooled: boolean;
  notesChars: number | null;
}

export type TickOutcome = "forked" | "fromNotes" | "skippedUnchanged" | "skippedOther" | "unknown";

/** One decision about a progress summary. */
export interface SummaryTick {
  time: number | null;
  agentId: string | null;
  timerFired: boolean;
  outcome: TickOutcome;
  messages: number;
}

/** An engine line prints four decimals. */
export const ROUNDING_USD = 0.00005;

/** The client's running total, from the `[engine]` line after each turn. Old clients, such as 2.1.119, write none. */
export interface EngineTotal {
  /** Counts from 1 in each launch. */
  turn: number;
  time: number | null;
  input: number;
  output: number;
  costUsd: number;
  apiMs: number;
  /** How many of the segment's requests were sent before this line. */
  requestsBefore: number;
}

export interface LogAgent {
  id: string;
  type: string | null;
  start: number | null;
  end: number | null;
  requests: number | null;
}

/** An engine line of a log that several clients wrote at once. */
export interface SharedTotal extends EngineTotal {
  /** When a client last started or changed its session. */
  since: number;
  /** It can be the first after a change of session. */
  followsReset: boolean;
}

/** A log's file, cut down to the lines that we read, so that it can be joined with other parts of the same log. */
export interface LogText {
  /** Blocks of whole lines. */
  blocks: string[];
  /** Of the first and the last line of any kind. */
  firstAt: number | null;
  lastAt: number | null;
  /** Its times go backwards somewhere, as when a part of it was appended again. */
  goesBack: boolean;
}

/** The lines of a debug log that belong to one session and one launch. */
export interface LogSegment {
  /** With a launch, with a change of session such as `/clear`, or with nothing that tells. */
  beginning: "launch" | "switch" | "unknown";
  sessionId: string | null;
  resumed: boolean;
  version: string | null;
  /** The time of the launch or the change of session. `start` is that of its first request or total. */
  openedAt: number | null;
  start: number | null;
  end: number | null;
  requests: LogRequest[];
  ticks: SummaryTick[];
  agents: LogAgent[];
  firstTotal: EngineTotal | null;
  lastTotal: EngineTotal | null;
  toolUseIds: string[];
  snapshotIds: string[];
  /** The sum of the times to first byte before `firstTotal`: the least that those requests took. */
  firstByteMs: number;
  /** A level or a filter can hide either kind of line. */
  showsRequests: boolean;
  showsTicks: boolean;
  summariesOff: boolean;
  /** Where several clients wrote it at once: all their engine lines, in place of a first and a last total. */
  sharedTotals: SharedTotal[] | null;
}

/** Whether a running total can have grown from the other. */
export function canFollow(before: Omit<EngineTotal, "turn" | "time" | "requestsBefore">, after: EngineTotal): boolean {
  // The line rounds its dollars, and other inputs do not.
  return (
    before.costUsd <= after.costUsd + 0.0001 &&
    before.input <= after.input &&
    before.output <= after.output &&
    before.apiMs <= after.apiMs
  );
}
