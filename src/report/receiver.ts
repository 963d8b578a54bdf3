export const REFUSAL_REASONS = [
  "unauthenticated",
  "forbidden",
  "not-found",
  "wrong-method",
  "unsupported",
  "invalid",
  "too-large",
  "timeout",
  "busy",
  "store-failed",
] as const;

export type RefusalReason = (typeof REFUSAL_REASONS)[number];

/** What `GET /health` answers. Every count is since `startedAt`. */
export interface ReceiverHealth {
  status: "ok";
  startedAt: string;
  /** Requests with logs that were answered with success. */
  batchesAccepted: number;
  /** A resent event counts once. */
  eventsStored: number;
  /** Unusable records in accepted batches. */
  recordsRejected: number;
  lastAcceptedAt: string | null;
  /** Requests, by reason. */
  refused: Record<RefusalReason, number>;
}
