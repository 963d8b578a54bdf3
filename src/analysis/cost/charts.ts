/** The data behind each chart. */

import { isConversation, isMain, SUMMARY } from "../../claude/query-source.js";
import type { Profile, Request } from "../../profile/profile.js";
import type { Profiles } from "../../profile/profiles.js";
import type { ContextSession, ItemKind } from "../../report/context-report.js";
import { NO_KEY } from "../../report/group-keys.js";
import type { Curve } from "../../report/plan.js";
import type { Account, Report } from "../../report/report.js";
import type { ContextCurve } from "../../report/why.js";
import type { Calendar } from "../../util/calendar.js";
import { groupBy } from "../../util/collections.js";
import { contextOf } from "../context/session.js";
import { groupsOf } from "../sums/groups.js";
import { Totals } from "../sums/totals.js";
import { rankedSessions } from "./summary.js";

/** Dollars, with the part that no transcript lists set apart. */
export interface SplitBar {
  label: string;
  costUsd: number;
  unseenUsd: number;
  /** The amount as printed, with its mark if it is an estimate. */
  amount: string;
}

export interface BarChart {
  type: "causes" | "sources" | "days";
  bars: SplitBar[];
}

export interface Lane {
  label: string;
  start: number;
  end: number;
  requests: number[];
  sent: number[];
  skipped: number[];
}

export interface Timeline {
  type: "timeline";
  start: number;
  end: number;
  lanes: Lane[];
}

export interface ContextChart extends ContextCurve {
  type: "context";
  /** From the bottom up. Together they are each point's tokens. */
  layers?: { kind: ItemKind; tokens: number[] }[];
}

export interface PairChart {
  type: "pairs";
  pairs: { label: string; before: number; after: number }[];
}

/** What each window saves, the largest first. */
export interface WindowCurve {
  type: "windows";
  points: (Curve["points"][number] & { isChosen: boolean })[];
}

export type Chart = WindowCurve | BarChart | Timeline | ContextChart | PairChart;

export interface SessionCharts {
  timeline: Timeline | null;
  context: ContextSession | null;
}

/** What the charts need beyond the report, which holds no single requests. */
export interface ReportCharts {
  days: (Account & { key: string })[];
  /** Of the report's first sessions, in its order. */
  sessions: SessionCharts[];
}

/** This keeps a page under 2 MB. */
const SESSIONS_CHARTED = 12;

export function chartsOf(report: Report, profiles: Profiles, calendar: Calendar): ReportCharts {
  const { prices, summed } = profiles;
  const days = report.by === "day" ? (report.groups ?? []) : summed ? [] : groupsOf(profiles, "day", calendar);
  return {
    days: days.filter(({ key }) => key !== NO_KEY),
    sessions: rankedSessions(profiles)
      .slice(0, SESSIONS_CHARTED)
      .map(({ closed }) => {
        const profile = closed.open();
        const totals = Totals.of(profile, prices);
        const context = contextOf(profile, totals, prices, calendar)?.report ?? null;
        return { timeline: timelineOf(profile, totals), context };
      }),
  };
}

function timelineOf({ session, requests, ticks }: Profile, { start, end }: Totals): Timeline | null {
  if (start === null || end === null || end <= start || !session.itemised) return null;
  const dated = requests.filter((request) => request.count === 1 && request.endedAt !== null);
  const timesOf = (some: Request[]): number[] => some.map((request) => request.endedAt ?? start);
  const byAgent = groupBy(dated, (request) => request.agentId);
  const skips = groupBy(ticks?.filter((tick) => tick.outcome.startsWith("skipped")) ?? [], (tick) => tick.agentId);
  const main: Lane = {
    label: "main thread",
    start,
    end,
    requests: timesOf(dated.filter((request) => isMain(request.source))),
    sent: [],
    skipped: [],
  };
  const agents = session.agents.map((agent): Lane => {
    const own = byAgent.get(agent.id) ?? [];
    return {
      label: agent.type ?? agent.id,
      start: Math.max(start, agent.start ?? start),
      end: Math.min(end, agent.end ?? end),
      requests: timesOf(own.filter((request) => isConversation(request.source))),
      sent: timesOf(own.filter((request) => request.source === SUMMARY)),
      skipped: (skips.get(agent.id) ?? []).map((tick) => tick.time ?? start),
    };
  });
  return { type: "timeline", start, end, lanes: [main, ...agents] };
}
