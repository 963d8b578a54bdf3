/** What a replay can do differently. Whatever is left out stays as it was. */

import type { ModelChoice } from "../../claude/model-names.js";
import type { Assumptions } from "../../report/plan.js";
import type { Lane, Role } from "./work.js";

export interface Changes {
  window?: number | undefined;
  /** By canonical model id. These win over `window`. */
  windowByModel?: Record<string, number> | undefined;
  /** For a window that is only a default: a thread that compacted earlier had a setting of its own, and keeps it. */
  cap?: number | undefined;
  /** Of the cache, in milliseconds. */
  lifetime?: number | undefined;
  subagentLifetime?: number | undefined;
  model?: ModelChoice | undefined;
  subagentModel?: ModelChoice | undefined;
  /** The subagents' model also wins over the one that a call or an agent's file names. */
  isForced?: boolean | undefined;
  /** Subagents that ran on this model did so by an earlier setting, and not by name. */
  earlierSubagentModel?: ModelChoice | undefined;
  /** For one session's lanes. These win over every other choice of a model. */
  modelByLane?: Map<Lane, ModelChoice> | undefined;
  /** `added`: also to the sessions that had none. */
  summaries?: "off" | "added" | undefined;
  /** Summaries are made from short notes, as newer clients do. */
  summariesFromNotes?: boolean | undefined;
  suggestions?: "off" | "added" | undefined;

  // Habits, which no single setting brings about.
  extrasOff?: Role[] | undefined;
  usesCache?: boolean | undefined;
  compactsBeforeBreaks?: boolean | undefined;
  avoidsMisses?: boolean | undefined;
  /** No prompt pays Haiku's higher price. */
  splitsLongJobs?: boolean | undefined;
  /** For the subagents that only read, on a costly model. */
  readersModel?: ModelChoice | undefined;
}

/** From 38 compactions in four people's published sessions. */
export const USUAL: Assumptions = { reread: 6000, kept: 10_000, summary: 4000 };

/** One way in which the unknown could have turned out. */
export interface Guess extends Assumptions {
  /** The summaries and suggestions that nothing confirms were sent. */
  countsUnsure: boolean;
}

/** What Claude reads again after a compaction, at most. Few of the published sessions come near it. */
const MOST_REREAD = 20_000;

/** The usual one, and then the two that give a saving its range. */
export function guessesOf(assumed: Assumptions): [Guess, Guess, Guess] {
  return [
    { ...assumed, countsUnsure: true },
    { ...assumed, reread: Math.max(MOST_REREAD, assumed.reread), countsUnsure: false },
    { ...assumed, reread: 0, countsUnsure: true },
  ];
}
