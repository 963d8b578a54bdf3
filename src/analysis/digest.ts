/**
 * A digest is what a report needs of a ledger, session by session, without the requests. Ledgers of separate families
 * can be digested apart, in any thread or in an earlier run, and their digests put together.
 */

import type { Ledger, Session } from "../ledger/ledger.js";
import type { Plain } from "../util/plain-data.js";

/** `Parts` is what one kind of report needs of a session. Each part is unpacked only when it is asked for. */
export interface SessionDigest<Parts> {
  readonly key: string;
  /** Of its first entry, by which sessions are in order. */
  readonly firstEndedAt: number | null;
  readonly costUsd: number | null;
  part<Name extends keyof Parts>(name: Name): Plain<Parts[Name]>;
}

export interface Digest<Parts> extends Omit<Ledger, "sessions"> {
  readonly sessions: readonly SessionDigest<Parts>[];
}

export type Digester<Parts> = (session: Session) => { costUsd: number | null; parts: Parts };

export function digestOf<Parts>(ledger: Ledger, digester: Digester<Parts>): Digest<Parts> {
  const sessions = ledger.sessions.map((session): SessionDigest<Parts> => {
    const { costUsd, parts } = digester(session);
    const firstEndedAt = session.entries[0]?.endedAt ?? null;
    return { key: session.key, firstEndedAt, costUsd, part: (name) => parts[name] as never };
  });
  return { ...ledger, sessions };
}
