/** The JSON of `apply` and `undo`. */

import type { Warning } from "../facts/warnings.js";
import type { Plan } from "./plan.js";

/** One key of `settings.json`. A side that is left out means that the key is not there. */
export interface Edit {
  /** Such as `["env", "CLAUDE_CODE_SUBAGENT_MODEL"]`. */
  key: string[];
  before?: unknown;
  after?: unknown;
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
  /** Null from `undo`. */
  plan: Plan | null;
  warnings: Warning[];
}
