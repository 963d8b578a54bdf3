import type { PriceTable } from "../../../claude/prices.js";
import type { Settings } from "../../../claude/settings.js";
import type { Profile, Session } from "../../../profile/profile.js";
import type { Remember } from "../../../profile/profiles.js";
import type { Lever } from "../../../report/plan.js";
import type { Account } from "../../../report/report.js";
import type { Changes } from "../../replay/changes.js";
import type { Replayed } from "../../replay/replay.js";
import type { Replayer } from "../../replay/replayer.js";
import type { Work } from "../../replay/work.js";
import type { Evidence, Rule } from "../rule.js";

/**
 * `check` sees one session as it ran, and gives plain data or null. What mending it saves depends on the plan, so
 * `advise` makes the findings once that is known.
 */
export interface CostRule<Case> extends Pick<Rule<never>, "code" | "headline"> {
  check(subject: CostSubject): Case | null;
  /** The settings that mend it. If the plan or today's settings have one, its effect is a finding. */
  levers?: Lever[];
  /** So is the effect of this, on top of the plan and of the rules before this one. */
  habit?(user: User, followed: Changes): Changes;
  advise(found: Case, effect: Effect, user: User): Evidence[];
}

export interface CostSubject {
  profile: Profile;
  account: Account;
  work: Work;
  prices: PriceTable;
}

/** All that the findings need of a session. */
export interface Checked {
  session: Pick<Session, "id" | "key" | "version">;
  replayer: Replayer;
  remember: Remember;
  /** What each rule's check gave, in the rules' order. */
  cases: unknown[];
  isOwn: boolean;
}

/** Whose session it is. Advice must fit their client. */
export interface User {
  version: string | null;
  /** Null for someone else's session. */
  settings: Settings | null;
  prices: PriceTable;
}

/** The difference between two replays of one session. */
export interface Effect {
  savingUsd: number;
  compactions: number;
  /** How many fewer tokens the threads' prompts have. */
  tokens: number;
  /** The replay with the change. */
  changes: Changes;
  /** Today's settings have the change already. */
  isDone: boolean;
  /** Before the change, the replay is the session as it ran. */
  isOfBill: boolean;
  /** The rows that it changes. */
  rows(): ChangedRow[];
}

export interface ChangedRow {
  before: Replayed;
  after: Replayed;
}

export const savedBy = ({ before, after }: ChangedRow): number => before.usd - after.usd;

/** For a sentence about tokens in the replay before the change. */
export const wereOrWouldBe = ({ isOfBill }: Effect): string => (isOfBill ? "were" : "would be");

/** A finding must be worth this much of its session's cost. */
export const LEAST_SHARE = 0.05;
