import { isConversation } from "../claude/query-source.js";
import type { Entry, Ledger } from "../ledger/ledger.js";
import { listWarnings } from "../ledger/warnings.js";
import type { Report, Scope } from "../report/report.js";
import type { Calendar, Period } from "../util/calendar.js";
import { concat } from "../util/collections.js";
import { accountOf, type Slice } from "./account.js";
import { caveatsOf } from "./caveats.js";
import { costAdvice } from "./findings/index.js";
import { groupsOf } from "./groups.js";
import { rankedSessions, sessionReport, timeRangeOf } from "./sessions.js";

export interface ReportOptions {
  calendar: Calendar;
  period: Period;
  by?: string | undefined;
  /** The ledger before a session or a period was selected. */
  whole?: Ledger | undefined;
}

/** `summed` stands in for the sums of the sessions where the ledger lists only some of them. */
export function buildReport(
  ledger: Ledger,
  options: ReportOptions,
  summed?: { all: Slice; groups: Report["groups"] },
): Report {
  const all = summed?.all ?? everything(ledger);
  const { calendar, by } = options;
  const { totals, warnings } = overviewOf(ledger, all);
  const sessions = rankedSessions(ledger, (session) => sessionReport(session, calendar, ledger.prices));
  return {
    schemaVersion: 1,
    scope: scopeOf(ledger, all.entries, options),
    totals,
    sessions: sessions.map(({ report }) => report),
    ...(by !== undefined && { by, groups: summed?.groups ?? groupsOf(ledger, by, calendar, options.whole) }),
    models: modelsOf(all.entries),
    ...costAdvice(sessions, ledger.prices),
    limitHits: ledger.limitHits.map(({ time, sessionId, resetsAt, kind }) => ({
      time: calendar.stamp(time),
      sessionId,
      resetsAt: resetsAt === null ? null : calendar.stamp(resetsAt),
      kind,
    })),
    warnings,
  };
}

export function overviewOf(ledger: Ledger, all: Slice = everything(ledger)): Pick<Report, "totals" | "warnings"> {
  const totals = accountOf(all, true, ledger.prices);
  return { totals, warnings: [...listWarnings(ledger.warnings), ...caveatsOf(all.entries, totals, ledger.prices)] };
}

function modelsOf(entries: readonly Entry[]): string[] {
  const models = new Set<string>();
  for (const { source, model } of entries)
    if (model !== null && !models.has(model) && isConversation(source)) models.add(model);
  return [...models].sort();
}

function everything({ sessions }: Ledger): Slice {
  return {
    entries: concat(sessions.map((session) => session.entries)),
    ticks: sessions.some((session) => session.ticks) ? concat(sessions.map((session) => session.ticks ?? [])) : null,
    agents: sessions.flatMap((session) => session.agents),
  };
}

export function scopeOf(ledger: Ledger, entries: readonly Entry[], { calendar, period, by }: ReportOptions): Scope {
  const { start, end } = timeRangeOf(entries);
  const stamp = (time: number | null): string | null => (time === null ? null : calendar.stamp(time));
  const dependsOnZone = by !== undefined || period.since !== null || period.until !== null;
  return {
    from: stamp(start),
    to: stamp(end),
    since: stamp(period.since),
    until: stamp(period.until),
    timezone: dependsOnZone ? calendar.zoneLabel() : calendar.offsetLabel(end ?? Date.now()),
    inputs: ledger.inputs,
    sessions: ledger.sessions.length,
  };
}
