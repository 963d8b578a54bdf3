import type { ContextChart, ReportCharts, SessionCharts } from "../../analysis/cost/charts.js";
import { ITEM_KINDS } from "../../facts/detail.js";
import type { ContextSession, ItemReport, ThreadReport } from "../../report/context-report.js";
import { formatTokens, formatTotal } from "../../report/format.js";
import { groupBy, maxBy } from "../../util/collections.js";
import type { Block } from "../document.js";
import { itemLabel } from "./labels.js";

const DAYS_SHOWN = 180;
const JUMPS_LABELLED = 3;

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

export function curveOf(session: ContextSession, { agentId, promptTokens, tokensByKind }: ThreadReport): ContextChart {
  const compactions = session.compactions
    .filter((each) => each.agentId === agentId)
    .map(({ afterRequest }) => ({ at: afterRequest - 1, kind: "compaction" as const }));
  const byRequest = groupBy(
    session.items.filter((item) => item.agentId === agentId && (item.request ?? 1) > 1),
    ({ request }) => (request as number) - 1,
  );
  // Not the difference from the point before, which can be of another branch.
  const jumps = [...byRequest]
    .map(([at, items]) => ({ at, item: maxBy(items, ({ addedTokens }) => addedTokens) as ItemReport }))
    .filter(({ at, item }) => item.addedTokens > (promptTokens[at] ?? 0) / 50)
    .sort((a, b) => b.item.addedTokens - a.item.addedTokens || a.at - b.at)
    .slice(0, JUMPS_LABELLED)
    .map(({ at, item }) => {
      // `analyze` and `ci` draw this too, and their pages hold no prompt's words.
      const name = itemLabel(item.kind === "prompt" ? { ...item, target: null } : item, session.project);
      return { at, kind: "jump" as const, label: `+${formatTokens(item.addedTokens)} ${name}` };
    });
  const layers = ITEM_KINDS.flatMap((kind) => (tokensByKind[kind] ? { kind, tokens: tokensByKind[kind] } : []));
  return { type: "context", tokens: promptTokens, perPoint: 1, marks: [...compactions, ...jumps], layers };
}
