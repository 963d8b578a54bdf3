/** What `analyze` says of one session, whatever the question. It is stored with the profile, so that a total is quick. */

import type { PriceTable } from "../../claude/prices.js";
import type { Profile } from "../../profile/profile.js";
import type { ClosedProfile, Profiles } from "../../profile/profiles.js";
import { compareText } from "../../util/collections.js";
import type { Plain } from "../../util/plain-data.js";
import { type Cases, casesOf } from "../findings/cost/index.js";
import { costliestFirst } from "../sums/spend.js";
import { Totals } from "../sums/totals.js";
import { detailsOf, type SessionDetails } from "./sessions.js";

export interface Summary {
  totals: Plain<Totals>;
  cases: Cases;
  details: SessionDetails;
}

export function summarize(profile: Profile, prices: PriceTable): Summary {
  const totals = Totals.of(profile, prices);
  return { totals, cases: casesOf({ profile, account: totals.sums.account(), prices }), details: detailsOf(profile) };
}

export function summaryOf({ summary, open }: ClosedProfile, prices: PriceTable): Summary {
  return summary ? (summary() as Summary) : summarize(open(), prices);
}

export function totalsOf({ sessions, prices }: Profiles): Totals {
  return sessions.reduce((all, each) => all.merge(summaryOf(each, prices).totals), new Totals());
}

/** The costliest first. `totals` gets the sums of all. */
export function rankedSessions(
  { sessions, prices }: Profiles,
  totals = new Totals(),
): { closed: ClosedProfile; cases: Cases }[] {
  const all = sessions.map((closed) => {
    const summary = summaryOf(closed, prices);
    totals.merge(summary.totals);
    return { closed, cases: summary.cases };
  });
  return all.sort(
    (a, b) => costliestFirst(a.cases, b.cases) || compareText(a.closed.session.key, b.closed.session.key),
  );
}
