/** What `analyze` says of one session, whatever the question. It is stored with the profile, so that a total is quick. */

import type { PriceTable } from "../../claude/prices.js";
import type { Profile } from "../../profile/profile.js";
import type { ClosedProfile, Profiles } from "../../profile/profiles.js";
import { compareText } from "../../util/collections.js";
import type { Plain } from "../../util/plain-data.js";
import { casesOf } from "../findings/cost/index.js";
import { type Setup, setupOf } from "../plan/today.js";
import { type ClosedWork, packWork } from "../replay/packed-work.js";
import { workOf } from "../replay/work-of-profile.js";
import { costliestFirst } from "../sums/spend.js";
import { Totals } from "../sums/totals.js";
import { detailsOf, type SessionDetails } from "./sessions.js";
import { type Spending, spendingOf } from "./weeks.js";

export interface Summary {
  totals: Plain<Totals>;
  costUsd: number | null;
  spending: Spending;
  cases: unknown[];
  setup: Setup;
  work: ReturnType<typeof packWork>;
  details: SessionDetails;
}

/** All that the plan and the advice need of a session. */
export interface RankedSession
  extends Pick<Summary, "costUsd" | "spending" | "cases" | "setup">,
    Pick<SessionDetails, "activity"> {
  closed: ClosedProfile;
  work: ClosedWork;
}

export function summarize(profile: Profile, prices: PriceTable): Summary {
  const [totals, work] = [Totals.of(profile, prices), workOf(profile, prices)];
  const account = totals.sums.account();
  return {
    totals,
    costUsd: account.costUsd,
    spending: spendingOf(profile),
    cases: casesOf({ profile, account, work, prices }),
    setup: setupOf(profile, work, prices),
    work: packWork(work),
    details: detailsOf(profile),
  };
}

export function summaryOf({ summary, open }: ClosedProfile, prices: PriceTable): Summary {
  return summary ? (summary() as Summary) : summarize(open(), prices);
}

export function totalsOf({ sessions, prices }: Profiles): Totals {
  return sessions.reduce((all, each) => all.merge(summaryOf(each, prices).totals), new Totals());
}

/** The costliest first. `totals` gets the sums of all. */
export function rankedSessions({ sessions, prices }: Profiles, totals = new Totals()): RankedSession[] {
  const all = sessions.map((closed) => {
    const { totals: own, costUsd, spending, cases, setup, work, details } = summaryOf(closed, prices);
    totals.merge(own);
    return {
      closed,
      costUsd,
      spending,
      cases,
      setup,
      activity: details.activity,
      work: { ...work.outline, packedRows: closed.summary ? storedRows(closed, prices) : held(work.packedRows) },
    };
  });
  return all.sort((a, b) => costliestFirst(a, b) || compareText(a.closed.session.key, b.closed.session.key));
}

// Functions of their own, since one made in the loop above would hold on to all of the summary.
function storedRows(closed: ClosedProfile, prices: PriceTable): () => string {
  return () => summaryOf(closed, prices).work.packedRows;
}

function held(text: string): () => string {
  return () => text;
}
