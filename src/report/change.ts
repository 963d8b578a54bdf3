/** The JSON of `apply` and `undo`. */

import type { Warning } from "../facts/warnings.js";
import type { Instruction } from "./context-report.js";
import type { Plan } from "./plan.js";

/** One key of `settings.json`, or the key `rules` for the block in a CLAUDE.md. A side that is left out means that the key is not there. */
export interface Edit {
  /** Such as `["env", "CLAUDE_CODE_SUBAGENT_MODEL"]`. */
  key: string[];
  before?: unknown;
  after?: unknown;
}

/** Its tokens and dollars are estimates. */
export interface RulesReport {
  /** Of the project. */
  sessions: number;
  instructions: Instruction[];
  /** Of the whole block, and what sending it would have cost in those sessions. */
  tokens: number;
  costUsd: number | null;
  /** Had Claude always followed it. */
  savingUsd: number | null;
}

export interface ChangeReport {
  schemaVersion: 1;
  /** Null if there is nothing to undo. */
  file: string | null;
  edits: Edit[];
  /** The change was made, and not only shown. */
  isWritten: boolean;
  /** What would override the change, or what `undo` leaves as it is. */
  notes: string[];
  /** `apply` gives one of the two, and `undo` neither. */
  plan: Plan | null;
  rules: RulesReport | null;
  warnings: Warning[];
}
