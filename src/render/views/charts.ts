import type { ContextChart, ReportCharts, Timeline } from "../../analysis/cost/charts.js";
import { ITEM_KINDS } from "../../facts/detail.js";
import type { ContextSession, ItemReport, ThreadReport } from "../../report/context-report.js";
import { formatTokens, formatTotal } from "../../report/format.js";
import { groupBy, maxBy } from "../../util/collections.js";
import type { Block } from "../document.js";
import { itemLabel } from "./labels.js";
import type { ViewOptions } from "./parts.js";

const JUMPS_LABELLED = 3;

export function timeChart(charts: ReportCharts | undefined, { linkTo }: ViewOptions): Block[] {
  const { days = [], hours = [] } = charts ?? {};
  const columns = (hours.length > 1 ? hours : days)
    .filter(({ costUsd }) => costUsd !== null)
    .map((each) => ({
      key: each.key,
      amount: formatTotal(each),
      byCause: each.byCause,
      link: linkTo?.("day", each.key.slice(0, 10)),
    }));
  const title = `Cost by ${hours.length > 1 ? "hour" : "day"} and cause`;
  return columns.length > 0 ? [{ kind: "chart", title, chart: { type: "days", columns } }] : [];
}

export function timelineChart(timeline: Timeline | null | undefined): Block[] {
  return timeline ? [{ kind: "chart", title: "Timeline", chart: timeline }] : [];
}

export function onlySessionCharts(charts: ReportCharts | undefined): Block[] {
  const { timeline, context } = charts?.only ?? {};
  const [main] = context?.threads ?? [];
  if (!context || !main || main.promptTokens.length < 2) return timelineChart(timeline);
  const title = "Context of the main thread, request by request";
  return [...timelineChart(timeline), { kind: "chart", title, chart: curveOf(context, main) }];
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
