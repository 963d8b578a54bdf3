/** Dollars by week, from the sessions' summaries. */

import type { Profile, Request } from "../../profile/profile.js";
import { splitRemainder } from "../../profile/remainders.js";
import type { Report } from "../../report/report.js";
import { type Calendar, QUARTER } from "../../util/calendar.js";
import { compareText } from "../../util/collections.js";
import { tidy } from "../sums/spend.js";

export type Spending = [quarter: number, usd: number][];

export function spendingOf({ requests }: Profile): Spending {
  const quarterOf = ({ endedAt }: Request): number | null => endedAt && Math.floor(endedAt / QUARTER);
  const usd = new Map<number, number>();
  const add = (quarter: number | null, { costUsd }: Request): void => {
    if (quarter && costUsd) usd.set(quarter, (usd.get(quarter) ?? 0) + costUsd);
  };
  for (const request of requests)
    if (request.among) for (const [quarter, part] of splitRemainder(request, requests, quarterOf)) add(quarter, part);
    else add(quarterOf(request), request);
  return [...usd];
}

export function weeksOf(sessions: readonly { spending: Spending }[], calendar: Calendar): Report["weeks"] {
  const byQuarter = new Map<number, number>();
  for (const { spending } of sessions)
    for (const [quarter, usd] of spending) byQuarter.set(quarter, (byQuarter.get(quarter) ?? 0) + usd);
  const byWeek = new Map<string, number>();
  for (const [quarter, usd] of byQuarter) {
    const week = calendar.week(quarter * QUARTER);
    byWeek.set(week, (byWeek.get(week) ?? 0) + usd);
  }
  return [...byWeek].map(([week, usd]) => ({ week, costUsd: tidy(usd) })).sort((a, b) => compareText(a.week, b.week));
}
