/** What the journal of changes tells of a Claude folder. */

import type { Lever, LeverValue } from "../../report/plan.js";
import type { Reread } from "../../report/savings.js";

export interface MadeLever extends LeverValue {
  /** Null if nothing said what it was. */
  before: string | null;
}

/** A change of settings. */
export interface Made {
  time: number;
  undoneAt: number | null;
  levers: MadeLever[];
}

export interface Past {
  /** The oldest first. */
  made: Made[];
  reread: Reread | null;
}

export const NO_PAST: Past = { made: [], reread: null };

export function isInForce({ time, undoneAt }: Omit<Made, "levers">, at: number): boolean {
  return at >= time && (undoneAt === null || at < undoneAt);
}

/** A session of that time ran under a value of the lever that has been taken back since. */
export function wasUndone({ made }: Past, lever: Lever, at: number): boolean {
  return made.some(
    (each) => each.undoneAt !== null && isInForce(each, at) && each.levers.some((own) => own.lever === lever),
  );
}

/** The tokens for each compaction. Undefined from fewer than `fewest` compactions. */
export function usualReread({ reread }: Past, fewest: number): number | undefined {
  return reread && reread.compactions >= fewest ? Math.round(reread.tokens / reread.compactions) : undefined;
}
