/** The JSON of `savings`. Every saving is an estimate. */

import type { Warning } from "../facts/warnings.js";
import type { Difference } from "./difference.js";
import type { Assumptions, LeverValue, SavedSoFar, Saving } from "./plan.js";
import type { Scope } from "./report.js";

/** The tokens of the files that Claude read again after so many compactions. */
export interface Reread {
  compactions: number;
  tokens: number;
}

export interface SavedLever extends LeverValue {
  /** What the replay puts back. Null if that is unknown, or differs from one session or subagent to the next. */
  before: string | null;
  /** Null while no session could show it. */
  inEffect: boolean | null;
  /** How many sessions show that they ran without it. */
  sessionsWithout: number;
  /** How many show it, but are of a project that had it as often before. They save nothing. */
  sessionsThatHadIt: number;
  /** The likely reason for the sessions without it, or what has become of the setting. */
  reason: string | null;
}

export interface RuleCount {
  /** How often Claude did what the rule is against. */
  cases: number;
  /**
   * All calls on the files, commands or tools that it names, so that a file which Claude no longer needs is no success.
   * Null for a rule that names none.
   */
  calls: number | null;
  /** Those with such a call. */
  sessions: number;
}

export interface RuleReport {
  code: string;
  text: string;
  /** What the cases are, in words. */
  counts: string;
  before: RuleCount;
  since: RuleCount;
  /** Null with too few sessions to tell. */
  verdict: Difference["verdict"] | null;
}

export interface SavedChange {
  time: string;
  undoneAt: string | null;
  /** Null for a change that ccunseen did not make. */
  file: string | null;
  /** A block in CLAUDE.md has `rules` in place of levers, and no saving. */
  levers: SavedLever[];
  rules: RuleReport[];
  /** Of `sessions`, those that the counts of `rules` leave out, since their transcripts are gone. */
  uncountedSessions: number;
  /** Those that started since, up to an undo, and what they cost. */
  sessions: number;
  costUsd: number | null;
  /** Whether those sessions show any of the levers. Null while none could. For rules: false if the block is gone, else null. */
  inEffect: boolean | null;
  /** The saving over the cost without the change: as planned, and as it turned out. */
  predictedShare: number | null;
  share: number | null;
  /** Against a replay of the sessions without the change. No dollar is in two changes' savings. */
  saving: Saving | null;
  /** What could have got worse. Each is null unless the change is in effect, and the inputs show it. */
  compactions: { without: number; with: number } | null;
  reread: Reread | null;
  requestsPerPrompt: Difference | null;
}

/** A project whose sessions start with more tokens than they did. */
export interface StartupGrowth {
  project: string | null;
  time: string;
  sessions: number;
  beforeTokens: number;
  afterTokens: number;
  costUsd: number;
  /** The client's version, if that changed at the same time. */
  newVersion: string | null;
}

export interface Savings {
  schemaVersion: 1;
  scope: Scope;
  /** Null if `apply` has changed no setting. */
  saved: SavedSoFar | null;
  /** Those that `apply` made, the oldest first. */
  changes: SavedChange[];
  /** The latest change of each lever that the sessions show, and `apply` did not make. */
  noticed: SavedChange[];
  startups: StartupGrowth[];
  /** Of all the sessions. Null if no transcript shows a compaction. */
  reread: Reread | null;
  assumptions: Assumptions;
  notes: string[];
  warnings: Warning[];
}
