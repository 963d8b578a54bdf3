/** With fewer on a side, a difference gets no interval. */
export const FEWEST_SESSIONS = 5;

/** A rate on two sides, and whether it moved by more than sessions differ by chance. */
export interface Difference {
  before: number;
  after: number;
  /** The 95% interval of `after - before`. Null if a side has too few sessions. */
  low: number | null;
  high: number | null;
  verdict: "lower" | "higher" | "unclear";
  /** How many sessions give this rate. */
  sessions: { before: number; after: number };
}
