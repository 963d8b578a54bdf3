/** What `analyze` says of one session, whatever the question. It is stored with the profile, so that a total is quick. */

import type { PriceTable } from "../../claude/prices.js";
import type { Profile } from "../../profile/profile.js";
import type { ClosedProfile, Profiles } from "../../profile/profiles.js";
import { compareText } from "../../util/collections.js";
import type { Plain } from "../../util/plain-data.js";
import { casesOf } from "../findings/cost/index.js";
import { type Setup, setupOf } from "../plan/today.js";
import { type ClosedWork, closedWork } from "../replay/packed-work.js";
import type { Outline } from "../replay/work.js";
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
  work: Outline;
  details: SessionDetails;
}

/** All that the plan and the advice need of a session. */
export interface RankedSession
  extends Pick<Summary, "costUsd" | "spending" | "cases" | "setup" | "work">,
    Pick<SessionDetails, "activity"> {
  closed: ClosedProfile;
  packedRows: ClosedWork["packedRows"];
}

type Summarized = { summary: Summary } & Pick<ClosedWork, "packedRows">;

export function summarize(profile: Profile, prices: PriceTable): Summarized {
  const [totals, work] = [Totals.of(profile, prices), workOf(profile, prices)];
  const [account, { outline, packedRows }] = [totals.sums.account(), closedWork(work)];
  const summary = {
    totals,
    costUsd: account.costUsd,
    spending: spendingOf(profile),
    cases: casesOf({ profile, account, work, prices }),
    setup: setupOf(profile, work, prices),
    work: outline,
    details: detailsOf(profile),
  };
  return { summary, packedRows };
}

function summarized({ stored, open }: ClosedProfile, prices: PriceTable): Summarized {
  return stored ? { summary: stored.summary() as Summary, packedRows: stored.packedRows } : summarize(open(), prices);
}

export function summaryOf(closed: ClosedProfile, prices: PriceTable): Summary {
  return summarized(closed, prices).summary;
}

export function totalsOf({ sessions, prices }: Profiles): Totals {
  return sessions.reduce((all, each) => all.merge(summaryOf(each, prices).totals), new Totals());
}

/** The costliest first. `totals` gets the sums of all. */
export function rankedSessions({ sessions, prices }: Profiles, totals = new Totals()): RankedSession[] {
  const all = sessions.map((closed) => {
    const { summary, packedRows } = summarized(closed, prices);
    const { costUsd, spending, cases, setup, work, details } = summary;
    totals.merge(summary.totals);
    return { closed, costUsd, spending, cases, setup, work, packedRows, activity: details.activity };
  });
  return all.sort((a, b) => costliestFirst(a, b) || compareText(a.closed.session.key, b.closed.session.key));
}
