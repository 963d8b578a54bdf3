/** All that a run has read. A report opens one profile at a time, so its memory does not grow with the requests. */

import type { PriceTable } from "../claude/prices.js";
import type { LimitNotice } from "../facts/transcript.js";
import type { Scope } from "../report/report.js";
import { checked } from "./check.js";
import type { Profile, Request, Session } from "./profile.js";
import type { SessionWarning } from "./warnings.js";

export interface Profiles {
  /** By `firstEndedAt`. */
  readonly sessions: readonly ClosedProfile[];
  /** By time. Their sessions need not have any request. */
  readonly limitHits: readonly LimitHit[];
  readonly prices: PriceTable;
  readonly inputs: Scope["inputs"];
  readonly warnings: readonly SessionWarning[];
  /** Where a database did the sums. `sessions` then has only the costliest. */
  readonly summed?: Summed | undefined;
}

/** What is known of a profile without opening it. */
export interface ProfileHead {
  readonly session: Session;
  /** Of the session's first request, also if that is before the selected period. */
  readonly firstEndedAt: number | null;
  /** A period that holds this range selects all of the profile. Null if one of its times is unknown. */
  readonly range: readonly [first: number, last: number] | null;
}

/**
 * Gives what `work` makes of one profile, from an earlier run if the cache has it. So that must be plain JSON, and hold
 * no title. `question` and `terms` must name all else that it depends on, but the prices: the first what is the same for
 * many sessions, and the second the rest.
 */
export type Remember = <Answer extends object>(question: string, terms: string, work: () => Answer) => Answer;

export const afresh: Remember = (_question, _terms, work) => work();

export interface ClosedProfile extends ProfileHead {
  open(): Profile;
  /** Its `Summary` and the rows of its work, so that a total or a plan need not open it. A changed profile has none. */
  readonly stored?: { summary(): unknown; packedRows(): string } | undefined;
  readonly remember: Remember;
  /** Where a period has cut it. An item that came in earlier can still cost something inside the period. */
  readonly uncut?: { open(): Profile; isInside(request: Request): boolean } | undefined;
}

export interface Summed {
  readonly sessionCount: number;
  /** All sessions as one. */
  readonly all: Profile;
  /** Sessions with their single requests, drawn by cost. Each stands for `weight` sessions like it. */
  readonly sample?: readonly { readonly profile: Profile; readonly weight: number }[] | undefined;
  /** By the key of `--by`. */
  readonly groups: readonly (readonly [key: string, requests: readonly Request[]])[];
}

export interface LimitHit extends Readonly<LimitNotice> {
  readonly sessionId: string | null;
}

export function* opened({ sessions }: Pick<Profiles, "sessions">): Generator<Profile> {
  for (const each of sessions) yield each.open();
}

/** The profile as `change` makes it, each time that it is opened. */
export function changed(
  { firstEndedAt, range, open, uncut }: ClosedProfile,
  session: Session,
  change: (profile: Profile) => Profile,
): ClosedProfile {
  return {
    session,
    firstEndedAt,
    range,
    remember: afresh,
    open: () => checked(change(open())),
    uncut: uncut && { ...uncut, open: () => change(uncut.open()) },
  };
}

export function closed(profile: Profile): ClosedProfile {
  const { session, requests, ticks } = checked(profile);
  let [first, last] = [Number.MAX_SAFE_INTEGER, 0];
  const widen = (time: number | null): void => {
    first = Math.min(first, time ?? Number.NaN);
    last = Math.max(last, time ?? 0);
  };
  for (const { endedAt } of requests) widen(endedAt);
  for (const { time } of ticks ?? []) widen(time);
  for (const { start, end } of session.agents) for (const time of [start, end]) widen(time);
  const range = Number.isNaN(first) ? null : ([first, last] as const);
  return { session, firstEndedAt: requests[0]?.endedAt ?? null, range, remember: afresh, open: () => profile };
}
