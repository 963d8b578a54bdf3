/** The JSON of `plan`. */

import type { Basis } from "../claude/usage.js";
import type { Warning } from "../facts/warnings.js";
import type { Plan } from "./plan.js";
import type { Advice, Finding, Scope } from "./report.js";

export interface PlanReport extends Plan {
  schemaVersion: 1;
  scope: Scope;
  /** Both are of `costUsd`. */
  costIsFloor: boolean;
  basis: Basis | null;
  /** What else would save money once the plan is made, from `analyze` and `context`. Null with `--try`. */
  habits: Advice[] | null;
  /** The habits' cases. */
  findings: Finding[] | null;
  warnings: Warning[];
}
