/** The data behind each chart. */

import { isConversation, isMain, SUMMARY } from "../../claude/query-source.js";
import type { Ledger, Request, Session } from "../../ledger/ledger.js";
import type { ContextSession, ItemKind } from "../../report/context-report.js";
import { NO_KEY } from "../../report/group-keys.js";
import type { Account, Report } from "../../report/report.js";
import type { Calendar } from "../../util/calendar.js";
import { compareText, groupBy } from "../../util/collections.js";
import { contextOf } from "../context/session.js";
import { groupsOf } from "../sums/groups.js";
import { costliestFirst, spendOf } from "../sums/spend.js";
import { Totals } from "../sums/totals.js";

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

export interface ContextCurve {
  type: "context";
  points: { tokens: number; compactedAfter: boolean; addedTokens: number; cause: string | null }[];
  /** From the bottom up. Together they are each point's tokens. */
  layers: { kind: ItemKind; tokens: number[] }[];
}

export interface PairChart {
  type: "pairs";
  pairs: { label: string; before: number; after: number }[];
}

export type Chart = BarChart | Timeline | ContextCurve | PairChart;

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

export function chartsOf(report: Report, ledger: Ledger, calendar: Calendar): ReportCharts {
  const isItemised = ledger.sessions.every((session) => session.itemised);
  const days =
    report.by === "day" ? (report.groups ?? []) : isItemised ? groupsOf(ledger, { by: "day", calendar }) : [];
  return {
    days: days.filter(({ key }) => key !== NO_KEY),
    sessions: ledger.sessions
      .map((session) => ({ session, spend: spendOf(session.requests) }))
      .sort((a, b) => costliestFirst(a.spend, b.spend) || compareText(a.session.key, b.session.key))
      .slice(0, SESSIONS_CHARTED)
      .map(({ session }) => {
        const totals = Totals.of(session, ledger.prices);
        const context = contextOf(session, totals, ledger.prices, calendar)?.report ?? null;
        return { timeline: timelineOf(session, totals), context };
      }),
  };
}

function timelineOf(session: Session, { start, end }: Totals): Timeline | null {
  if (start === null || end === null || end <= start || !session.itemised) return null;
  const dated = session.requests.filter((request) => request.count === 1 && request.endedAt !== null);
  const timesOf = (requests: Request[]): number[] => requests.map((request) => request.endedAt ?? start);
  const byAgent = groupBy(dated, (request) => request.agentId);
  const skips = groupBy(
    session.ticks?.filter((tick) => tick.outcome.startsWith("skipped")) ?? [],
    (tick) => tick.agentId,
  );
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
