/** The third stage: each session's requests are held against the client's own totals, so that they add up to those. */

import type { PriceTable } from "../../claude/prices.js";
import type { WarningKey } from "../../facts/warnings.js";
import type { Family } from "../families.js";
import type { JoinedSession } from "../join/joined.js";
import type { LedgerSession, ReconciledRequest } from "../ledger.js";
import { compareRequests, type NewRequest } from "../ledger.js";
import { inheritedStates, parentsRequestsAfter, statesOf } from "./cost-states.js";
import { type FittedSpan, withCoverage } from "./coverage.js";
import { searchInheritedResult } from "./headless-totals.js";
import { boundSummaries } from "./inferred-summaries.js";
import { fitToTotal } from "./model-shares.js";
import { type Span, spansOf } from "./spans.js";

export interface ReconciledSession {
  readonly session: LedgerSession<ReconciledRequest>;
  readonly warnings: readonly WarningKey[];
}

/** A session that was only discovered lends its totals to the others, and is not returned. */
export function reconcile(family: Family, prices: PriceTable): ReconciledSession[] {
  const states = statesOf(family);
  const inheritedResult = searchInheritedResult(family);
  return family.flatMap((joined) => {
    if (!joined.wanted) return [];
    const fromStates = inheritedStates(joined, states);
    const inherited = {
      ...fromStates,
      result: inheritedResult(joined),
      beyondState: parentsRequestsAfter(fromStates.state, joined),
    };
    const { spans, exported, warnings } = spansOf(joined, inherited);
    const logs = shownByLogs(joined);
    const fitted = spans.map((span) => fitSpan(span, joined, logs, prices));
    const covered = withCoverage(fitted, exported, joined);
    const session = { ...joined.session, requests: covered.requests.sort(compareRequests) };
    return { session, warnings: [...new Set([...warnings, ...covered.warnings])] };
  });
}

interface Shown {
  /** No log of the session hides its request lines. */
  requests: boolean;
  /** A filter that hides request lines but not the summaries' still gives their share. */
  onlySummaries: boolean;
}

function shownByLogs({ segments }: JoinedSession): Shown {
  return {
    requests: segments.every((segment) => segment.showsRequests),
    onlySummaries: segments.length > 0 && segments.every((segment) => !segment.showsRequests && segment.showsTicks),
  };
}

/** Works on copies of the requests. */
function fitSpan(
  span: Span,
  { hasEvents, hasMadeTitle, session }: JoinedSession,
  logs: Shown,
  prices: PriceTable,
): FittedSpan {
  const { total, endsAt } = span;
  const requests = span.requests.map((request): NewRequest => ({ ...request }));
  if (!total) return { ...span, requests, fit: "same" };
  const isBlind = total.hidesRequests === true && !hasEvents;
  const complete = !isBlind && requests.length > 0 && requests.every((request) => request.complete) && logs.requests;
  const showsSummaries = !isBlind && logs.onlySummaries;
  const { remainders, fit } = fitToTotal({ requests, total, prices, complete });
  for (const rest of remainders) {
    rest.endedAt ??= endsAt;
    rest.complete = complete || showsSummaries;
  }
  const all = requests.concat(remainders);
  boundSummaries(all, hasMadeTitle && !session.continued && span.requests[0] === session.requests[0], prices);
  return { ...span, requests: all, fit };
}
