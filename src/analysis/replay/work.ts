/**
 * What a replay needs of a profile: the work as it was done, without its settings. It is small enough to be stored with
 * the session's summary, so that a plan need not open the requests.
 */

import type { RebuildReason } from "../../claude/cache.js";
import type { Priceable } from "../../claude/prices.js";

export interface Work extends Outline {
  /** Each comes after the row that it follows. */
  rows: Row[];
}

/** What is known of the work without opening its rows. */
export interface Outline {
  lanes: Lane[];
  /** Of its main thread. */
  startup: number | null;
  /** Tokens written to each cache. */
  written: { main: number; subagent: number };
  /** With which most tokens were written to the cache. */
  lifetimes: { main: number | null; subagent: number | null };
  /** The kinds of requests that it has, and those of them whose cost is known. Only the latter have rows. */
  roles: Role[];
  pricedRoles: Role[];
  /** False where some were due, and the inputs would show them. Null where they cannot tell. */
  wereSent: Record<"summary" | "suggestion", boolean | null>;
  hasUnsure: boolean;
  /** Events or a log show the requests that no transcript lists. */
  showsAll: boolean;
  /** How many requests the threads made, and how many of those lack a size or a price. */
  steps: number;
  leftOut: number;
}

/** One thread's requests on one model, at one list price. */
export interface Lane extends Required<Omit<Priceable, "promptTokens">> {
  /** `none`: requests such as titles, which have a model of their own. */
  thread: "main" | "headless" | "subagent" | "none";
  agentId: string | null;
  agentType: string | null;
  /** A subagent that only read and searched this machine. */
  isReader: boolean;
  /** A subagent that ran on a model of the main thread. */
  inherits: boolean;
  /** The largest prompt of the thread on this model, and whether the client compacted it by itself. */
  peak: number;
  wasCompacted: boolean;
  /** Of the thread's usual request. */
  growth: number;
}

export type Role =
  /** A request of a thread. */
  "step" | "compaction" | "summary" | "suggestion" | "away-note" | "memory" | "other";

/** One request, or several like ones. */
export interface Row {
  role: Role;
  lane: number;
  /** Its index in the profile. Null for what was worked out. */
  request: number | null;
  /** The step that it continues or copies. For a compaction, the step that comes after it. */
  step: number | null;
  input: number;
  output: number;
  cacheRead: number;
  cacheWrite: number;
  /** Of its cache write. */
  hourShare: number;
  /** What was paid for a dollar of the price table. It is 0 where neither is known. */
  scale: number;
  /** Dollars without token counts. */
  flatUsd: number;
  /** Of its prompt, and of the prompt of the step before it. */
  size: number;
  sizeBefore: number;
  /** How often it sends its thread's context. */
  times: number;
  /** It may never have been sent, or been a request of another kind. */
  isUnsure: boolean;

  // The rest is of steps alone.
  startup: number;
  /** What it read from the cache, or could have. */
  readable: number;
  miss: RebuildReason | null;
  /** Something changed that empties the cache of any lifetime. */
  isChanged: boolean;
  /** The longest of the two lifetimes that its pause outlasted, or 0. */
  outlasted: number;
  lifetimeMs: number;
  /** `full`: the client did it because the context had reached the window. */
  compaction: "full" | "other" | null;
  /** Its thread went on without the cache. */
  isUncached: boolean;
  /** What would follow it, if summaries or suggestions were turned on. */
  summariesDue: number;
  endsTurn: boolean;
}
