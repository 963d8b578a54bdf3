import type { ContextCurve, ReportCharts, SessionCharts } from "../../analysis/cost/charts.js";
import { ITEM_KINDS } from "../../facts/detail.js";
import type { ContextSession, ThreadReport } from "../../report/context-report.js";
import { formatTotal } from "../../report/format.js";
import { groupBy, maxBy } from "../../util/collections.js";
import type { Block } from "../document.js";
import { itemLabel } from "./labels.js";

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

export function curveOf(session: ContextSession, { agentId, promptTokens, tokensByKind }: ThreadReport): ContextCurve {
  const compacted = new Set(
    session.compactions.filter((each) => each.agentId === agentId).map((each) => each.afterRequest),
  );
  const byRequest = groupBy(
    session.items.filter((item) => item.agentId === agentId),
    ({ request }) => request,
  );
  const points = promptTokens.map((tokens, index) => {
    const items = index === 0 ? [] : (byRequest.get(index + 1) ?? []);
    const cause = maxBy(items, ({ addedTokens }) => addedTokens);
    return {
      tokens,
      compactedAfter: compacted.has(index + 1),
      // Not the difference from the point before, which can be of another branch.
      addedTokens: cause?.addedTokens ?? 0,
      // `analyze` and `ci` draw this too, and their pages hold no prompt's words.
      cause: cause ? itemLabel(cause.kind === "prompt" ? { ...cause, target: null } : cause, session.project) : null,
    };
  });
  const layers = ITEM_KINDS.flatMap((kind) => (tokensByKind[kind] ? { kind, tokens: tokensByKind[kind] } : []));
  return { type: "context", points, layers };
}
