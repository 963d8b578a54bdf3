/** What every report starts with: its scope, its totals and its warnings. */

import type { Profiles } from "../../profile/profiles.js";
import { listWarnings } from "../../profile/warnings.js";
import type { Report, Scope } from "../../report/report.js";
import type { Calendar, Period } from "../../util/calendar.js";
import type { Totals } from "./totals.js";

export interface ScopeOptions {
  calendar: Calendar;
  period: Period;
  by?: string | undefined;
  isOfProject?: boolean | undefined;
}

export function overviewOf(
  { warnings, prices }: Profiles,
  { sums, caveats }: Totals,
): Pick<Report, "totals" | "warnings"> {
  const totals = sums.account();
  return { totals, warnings: [...listWarnings(warnings), ...caveats.ofTotals(totals, prices)] };
}

export function scopeOf(
  { inputs, sessions, summed }: Profiles,
  { start, end }: Totals,
  { calendar, period, by, isOfProject }: ScopeOptions,
): Scope {
  const dependsOnZone = by !== undefined || period.since !== null || period.until !== null;
  return {
    from: calendar.stamp(start),
    to: calendar.stamp(end),
    since: calendar.stamp(period.since),
    until: calendar.stamp(period.until),
    timezone: dependsOnZone ? calendar.zoneLabel() : calendar.offsetLabel(end ?? Date.now()),
    ...(isOfProject && { project: sessions[0]?.session.project ?? null }),
    inputs,
    sessions: summed?.sessionCount ?? sessions.length,
  };
}
