import { accountsByDay, timelineOf } from "../../analysis/charts.js";
import { contextOf } from "../../analysis/context/session.js";
import type { Ledger, Session } from "../../ledger/ledger.js";
import { formatTotal } from "../../report/format.js";
import type { Report } from "../../report/report.js";
import type { Calendar } from "../../util/calendar.js";
import type { Block } from "../document.js";
import type { ExtraBlocks } from "./analyze.js";
import { curveOf } from "./context.js";

const DAYS_SHOWN = 180;

/** The charts that need single requests, which a report does not hold. */
export function chartBlocks(report: Report, ledger: Ledger, calendar: Calendar): ExtraBlocks {
  const days =
    report.by === "day"
      ? report.groups
      : ledger.sessions.every((session) => session.itemised)
        ? accountsByDay(ledger, calendar)
        : [];
  const bars = (days ?? []).flatMap((day) =>
    day.costUsd === null || !/^\d/.test(day.key)
      ? []
      : [{ label: day.key, costUsd: day.costUsd, unseenUsd: day.hidden.costUsd ?? 0, amount: formatTotal(day) }],
  );
  const title = bars.length > DAYS_SHOWN ? `Cost by day (the last ${DAYS_SHOWN} with requests)` : "Cost by day";
  return {
    overall: bars.length > 0 ? [{ kind: "chart", title, chart: { type: "days", bars: bars.slice(-DAYS_SHOWN) } }] : [],
    ofSession(index) {
      const { id, end } = report.sessions[index] ?? {};
      const alike = ledger.sessions.filter((session) => session.id === id);
      const session =
        alike.length === 1 ? alike[0] : alike.find(({ entries }) => entries.at(-1)?.time === Date.parse(end ?? ""));
      return session ? sessionCharts(session, ledger, calendar) : [];
    },
  };
}

function sessionCharts(session: Session, { prices }: Ledger, calendar: Calendar): Block[] {
  const timeline = timelineOf(session);
  const context = contextOf(session, prices, calendar)?.report;
  const [main] = context?.threads ?? [];
  const blocks: Block[] = timeline ? [{ kind: "chart", title: "Timeline", chart: timeline }] : [];
  if (context && main && main.promptTokens.length > 1)
    blocks.push({
      kind: "chart",
      title: "Context of the main thread, request by request",
      chart: curveOf(context, main),
    });
  return blocks;
}
