/** The JSON of `statusline`. What its input cannot tell is null. Small figures are here too. */
export interface StatusReport {
  schemaVersion: 1;
  /** The client's running total. */
  costUsd: number | null;
  /** What no transcript lists, so far. */
  hidden: { costUsd: number; share: number; isEstimate: boolean } | null;
  /** The main thread's latest prompt. */
  contextTokens: number | null;
  /** What the next request costs just to carry that context, while the cache lasts. */
  stepUsd: number | null;
  cache: {
    isWarm: boolean;
    expiresAt: string | null;
    /** The client does not give that time, so it is worked out from the transcript. */
    isEstimate: boolean;
    /** What the next request costs once the cache has expired. */
    rebuildUsd: number | null;
  } | null;
  /** The price is that of a model with a similar name. */
  isPriceGuessed: boolean;
}
