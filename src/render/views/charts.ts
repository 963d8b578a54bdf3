import type { ContextCurve, ReportCharts, SessionCharts } from "../../analysis/charts.js";
import type { ContextSession, ResultReport, ThreadReport } from "../../report/context-report.js";
import { formatTotal } from "../../report/format.js";
import type { Block } from "../document.js";
import { resultLabel } from "./labels.js";

const DAYS_SHOWN = 180;

export function dayChart(charts: ReportCharts | undefined): Block[] {
  const bars = (charts?.days ?? []).flatMap((day) =>
    day.costUsd === null
      ? []
      : [{ label: day.key, costUsd: day.costUsd, unseenUsd: day.hidden.costUsd ?? 0, amount: formatTotal(day) }],
  );
  const title = bars.length > DAYS_SHOWN ? `Cost by day (the last ${DAYS_SHOWN} with requests)` : "Cost by day";
  return bars.length > 0 ? [{ kind: "chart", title, chart: { type: "days", bars: bars.slice(-DAYS_SHOWN) } }] : [];
}

export function sessionCharts(charts: SessionCharts | undefined): Block[] {
  const { timeline, context } = charts ?? {};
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

export function curveOf(session: ContextSession, { agentId, promptTokens }: ThreadReport): ContextCurve {
  const compacted = new Set(
    session.compactions.filter((each) => each.agentId === agentId).map((each) => each.afterRequest),
  );
  const largest = new Map<number, ResultReport>();
  for (const result of session.results) {
    if (result.agentId === agentId && result.addedTokens > (largest.get(result.afterRequest)?.addedTokens ?? 0))
      largest.set(result.afterRequest, result);
  }
  const points = promptTokens.map((tokens, index) => {
    const cause = largest.get(index);
    return {
      tokens,
      compactedAfter: compacted.has(index + 1),
      addedTokens: tokens - (promptTokens[index - 1] ?? tokens),
      cause: cause ? resultLabel(cause, session.project) : null,
    };
  });
  return { type: "context", points };
}
