/** A plan as JSON. Every dollar but `costUsd` is an estimate. */

export type Lever =
  | "compact-window"
  | "cache-lifetime"
  | "subagent-cache-lifetime"
  | "subagent-model"
  | "forced-subagent-model"
  | "model"
  | "summaries"
  | "suggestions";

/** Negative where the change costs more. */
export interface Saving {
  usd: number;
  /**
   * The range covers what Claude reads again, extra requests that nothing confirms, and a sample's error. It does not
   * cover work that goes differently, or whether a compaction falls before or after a pause.
   */
  low: number;
  high: number;
}

/** In tokens, for each compaction that a replay adds. */
export interface Assumptions {
  /** What Claude reads again afterwards. */
  reread: number;
  /** What the next prompt holds beside the start-up: the summary, and what the client attaches. */
  kept: number;
  /** What the compaction's own request writes. */
  summary: number;
}

export interface LeverValue {
  lever: Lever;
  value: string;
}

export interface Offer {
  /** The piece of `settings.json` that makes the change. */
  settings: Record<string, unknown>;
  tradeOff: string;
  /** The release that Claude Code must be updated to first. Null if the newest client in the inputs will do. */
  needsVersion: string | null;
}

export interface PlanChange extends LeverValue, Offer {
  /** What it adds to the changes above it. Null if the inputs cannot show it. */
  savingUsd: number | null;
}

/** A change of quality, which a plan never makes by itself. */
export interface PlanOption extends Offer {
  lever: "model" | "effort";
  value: string;
  /** On top of the plan. Null if no replay can size it. */
  saving: Saving | null;
}

export interface Curve {
  lever: Lever;
  /** Each with that lever alone. */
  points: { value: string; saving: Saving; compactions: number }[];
}

export interface LeverToday extends LeverValue {
  /** `client`: its version's default. `sessions`: the latest ones show it. */
  from: "settings" | "client" | "sessions";
  /** What it adds to the levers before it. Together they are `alreadySavedUsd`. */
  savingUsd: number;
}

export interface Plan {
  /** What was spent: the total of `analyze`. */
  costUsd: number | null;
  /** What today's settings and client version save on the same work. Negative if they cost more. */
  alreadySavedUsd: number | null;
  /** Of all changes together, beyond `alreadySavedUsd`. Null if the inputs can show none of them. */
  saving: Saving | null;
  /** The saving as a share of what the work costs today. */
  share: number | null;
  /** How many more there would have been, and how many requests of threads they lie among. */
  compactions: number | null;
  steps: number;
  /** In order of worth. */
  changes: PlanChange[];
  /** The command that makes just these changes. Null without any, and for a team's database. */
  command: string | null;
  curves: Curve[];
  /**
   * The saving as a share of a subscription's usage, by unofficial weights and each model's input price. Prices weigh a
   * cache read more than a limit does, so a smaller window saves less of a limit than of the dollars.
   */
  limitShare: { low: number; high: number } | null;
  options: PlanOption[];
  today: { clientVersion: string | null; levers: LeverToday[] };
  assumptions: Assumptions;
  /** `assumptions.reread` is what `savings` measured in the user's own sessions. */
  rereadIsMeasured: boolean;
  /** Where only some sessions were replayed: how many, and of how many. */
  sample: { sessions: number; of: number } | null;
  /** What the saving leaves out, or cannot be sure of. */
  missing: string[];
}

/** Of all that `apply` has changed. */
export interface SavedSoFar {
  /** Of the first change. */
  since: string;
  sessions: number;
  saving: Saving | null;
  /** The time of the latest change that stands, and that the sessions since ran without. */
  notInEffect: string | null;
}
