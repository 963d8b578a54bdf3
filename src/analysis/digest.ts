/**
 * A digest is what a report needs of a ledger, session by session, without the requests. Ledgers of separate families
 * can be digested apart, in any thread or in an earlier run, and their digests put together.
 */

import type { Ledger, Session } from "../ledger/ledger.js";
import type { Plain } from "../util/plain-data.js";

/** What one kind of report needs of a session: `sums` of every one, and `details` of those that it lists. */
export interface Parts {
  sums: object;
  details: object | null;
}

/** Each part is unpacked only when it is asked for. */
export interface SessionDigest<Own extends Parts> {
  readonly key: string;
  /** Of its first request, by which sessions are in order. */
  readonly firstEndedAt: number | null;
  readonly costUsd: number | null;
  sums(): Plain<Own["sums"]>;
  details(): Own["details"];
  detailsAsJson(): string;
}

export interface Digest<Own extends Parts> extends Omit<Ledger, "sessions"> {
  readonly sessions: readonly SessionDigest<Own>[];
}

export type Digester<Own extends Parts> = (session: Session) => Own & { costUsd: number | null };

export function digestOf<Own extends Parts>(ledger: Ledger, digester: Digester<Own>): Digest<Own> {
  const sessions = ledger.sessions.map((session): SessionDigest<Own> => {
    const { costUsd, sums, details } = digester(session);
    const firstEndedAt = session.requests[0]?.endedAt ?? null;
    return {
      key: session.key,
      firstEndedAt,
      costUsd,
      sums: () => sums as Plain<Own["sums"]>,
      details: () => details,
      detailsAsJson: () => JSON.stringify(details),
    };
  });
  return { ...ledger, sessions };
}
