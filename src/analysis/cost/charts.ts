/** The data behind each chart. */

import { isConversation, isMain, SUMMARY } from "../../claude/query-source.js";
import type { Warning } from "../../facts/warnings.js";
import type { Profile, Request } from "../../profile/profile.js";
import { closed, type Profiles } from "../../profile/profiles.js";
import type { ContextSession, ItemKind } from "../../report/context-report.js";
import { NO_KEY } from "../../report/group-keys.js";
import type { Curve } from "../../report/plan.js";
import type { Account, CostCause, Group, Report } from "../../report/report.js";
import type { ContextCurve } from "../../report/why.js";
import type { Calendar } from "../../util/calendar.js";
import { groupBy } from "../../util/collections.js";
import { contextOf } from "../context/session.js";
import type { Sample } from "../samples/sample.js";
import { Sampler } from "../samples/samples.js";
import { groupsOf } from "../sums/groups.js";
import { Totals } from "../sums/totals.js";
import { type Course, courseOf } from "../why/session.js";
import { rankedSessions } from "./summary.js";

export interface Bar {
  label: string;
  costUsd: number;
  /** What gives it its colour. */
  style: CostCause | "seen" | "unseen";
  /** The amount as printed, with its mark if it is an estimate. */
  amount: string;
}

export interface BarChart {
  type: "causes" | "sources";
  bars: Bar[];
}

/** Days or hours, each divided by cause. */
export interface TimeChart {
  type: "days";
  columns: { key: string; amount: string; byCause: Account["byCause"]; link?: string | undefined }[];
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

export type Chart = WindowCurve | BarChart | TimeChart | Timeline | ContextChart | PairChart;

/** What the charts need beyond the report, which holds no single requests. */
export interface ReportCharts {
  days: Group[];
  /** Where there are too few days for a chart. */
  hours: Group[];
  /** Where the report is of one session. */
  only: { timeline: Timeline | null; context: ContextSession | null } | null;
}

const FEW_DAYS = 2;

export function chartsOf(report: Report, profiles: Profiles, calendar: Calendar): ReportCharts {
  const { prices, summed, sessions } = profiles;
  const periods = (by: string): Group[] =>
    (report.by === by ? (report.groups ?? []) : summed ? [] : groupsOf(profiles, by, calendar)).filter(
      ({ key }) => key !== NO_KEY,
    );
  const days = periods("day");
  const profile = report.scope.sessions === 1 ? sessions[0]?.open() : undefined;
  const totals = profile && Totals.of(profile, prices);
  return {
    days,
    hours: days.length > FEW_DAYS ? [] : periods("hour"),
    only:
      profile && totals
        ? {
            timeline: timelineOf(profile, totals),
            context: contextOf(profile, totals, prices, calendar)?.report ?? null,
          }
        : null,
  };
}

export interface SampledSession {
  samples: Sample[];
  course(): Course;
  timeline(): Timeline | null;
}

/** In the order of the report's sessions. A database's sums are one session. */
export function* sampledSessions(
  profiles: Profiles,
  calendar: Calendar,
  atEnd: (warnings: Warning[]) => void,
): Generator<SampledSession> {
  const { prices, summed } = profiles;
  const sampler = new Sampler(prices, calendar);
  for (const each of summed ? [closed(summed.all)] : rankedSessions(profiles).map((ranked) => ranked.closed)) {
    let profile: Profile | undefined;
    const open = (): Profile => {
      profile ??= each.open();
      return profile;
    };
    yield {
      samples: sampler.of({ ...each, open }),
      course: () => each.remember(`course ${calendar.identity()}`, "", () => courseOf(open(), calendar)),
      timeline: () => timelineOf(open(), Totals.of(open(), prices)),
    };
  }
  atEnd(sampler.warnings());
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
