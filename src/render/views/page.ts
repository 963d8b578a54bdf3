/** The report of `analyze` as a page. All but its explorer can be read without scripts. */

import type { ReportCharts, SampledSession } from "../../analysis/cost/charts.js";
import { thinned } from "../../report/curve.js";
import { frameOf } from "../../report/frames.js";
import type { Report, SessionReport } from "../../report/report.js";
import { type Block, type Document, text } from "../document.js";
import { SamplePacker } from "../html/packed-samples.js";
import { linkTo } from "../html/route.js";
import { agentTable, groupTable, sessionTable } from "./accounts.js";
import { documentOf, onlySession } from "./analyze.js";
import { causeChart, rebuildTable, tokenKindLine } from "./causes.js";
import { onlySessionCharts, timeChart, timelineChart } from "./charts.js";
import { headline, keyFigures } from "./headline.js";
import { sessionHeading } from "./labels.js";
import type { ViewOptions } from "./parts.js";
import { planBlocks, savedLine } from "./plan-parts.js";
import { sourceChart, sourceTable } from "./sources.js";
import { courseBlocks } from "./why-tables.js";

// These keep the page of a large folder small.
const [ROWS, ALL_ROWS, GROUP_ROWS] = [10, 500, 80];
const [SESSIONS_WITH_CURVE, SESSIONS_WITH_TIMELINE, CURVE_POINTS] = [1000, 12, 120];
/** So that memory does not follow the requests: with more, an item must cost one part in so many to be named. */
const MOST_NAMED = 100_000;

export function pageView(
  report: Report,
  given: ViewOptions,
  charts: ReportCharts,
  sampled: Iterable<SampledSession>,
): Document {
  const { totals, by, weeks } = report;
  // A database's sums hold no items.
  const explorer = weeks && totals.costUsd ? explorerOf(report, charts, sampled) : null;
  const options = { ...given, linkTo: explorer ? linkTo : undefined };
  const rows = options.all ? ALL_ROWS : ROWS;
  const only = onlySession(report);
  const plan = planBlocks(report, options);
  // Habits would make one column far longer than the other.
  const habits = report.plan?.changes.length && plan.at(-1)?.kind === "advice" ? plan.splice(-1) : [];
  const spent = [...timeChart(charts, options), ...causeChart(totals), ...tokenKindLine(totals)];
  return documentOf(report, [
    keyFigures(totals),
    text(headline(totals), "strong"),
    ...savedLine(report),
    { kind: "columns", columns: [spent, plan] },
    ...(explorer ? [explorer] : []),
    ...habits,
    ...groupTable(report, Math.max(rows, GROUP_ROWS), options),
    ...(only || by === "session" ? [] : sessionTable(report, rows, options)),
    ...rebuildTable(totals),
    ...sourceChart(totals),
    sourceTable(totals, Math.max(rows, GROUP_ROWS)),
    ...(only ? agentTable(only, Math.max(rows, GROUP_ROWS)) : []),
    ...onlySessionCharts(charts),
  ]);
}

function explorerOf({ totals, sessions }: Report, { days }: ReportCharts, sampled: Iterable<SampledSession>): Block {
  const packer = new SamplePacker((totals.requests ?? 0) > MOST_NAMED ? (totals.costUsd ?? 0) / MOST_NAMED : 0);
  const details = days.map((day): [string, Block[]] => [frameOf("day", day.key).key, [text(headline(day), "strong")]]);
  let rank = 0;
  for (const session of sampled) {
    packer.add(session.samples);
    const key = session.samples[0]?.payer.session.key;
    if (key) details.push([key, sessionDetail(sessions[rank] as SessionReport, session, rank)]);
    rank++;
  }
  return { kind: "explorer", data: { samples: packer.packed(), details } };
}

function sessionDetail(report: SessionReport, { course, timeline }: SampledSession, rank: number): Block[] {
  const lead = [text(sessionHeading({ ...report, title: null }), "dim"), text(headline(report), "strong")];
  if (rank >= SESSIONS_WITH_CURVE)
    return [...lead, text("To see its context over time, give its id to ccunseen why.", "dim")];
  const { context, prompts } = course();
  const [curve, table] = courseBlocks({ prompts, context: context && thinned(context, CURVE_POINTS).curve });
  const agents =
    rank < SESSIONS_WITH_TIMELINE && report.agents.length > 0
      ? [...timelineChart(timeline()), sourceTable(report, ROWS), ...agentTable(report, ROWS)]
      : [];
  const columns = [curve, table].map((block) => (block ? [block] : []));
  return [...lead, { kind: "columns", columns }, ...agents];
}
