import type { ReportCharts } from "../../analysis/charts.js";
import { UNATTRIBUTED } from "../../claude/query-source.js";
import { weakest } from "../../claude/usage.js";
import {
  formatCount,
  formatShare,
  formatTotal,
  formatUsd,
  lastPathPart,
  plural,
  shortId,
} from "../../report/format.js";
import { isTimeKey } from "../../report/group-keys.js";
import type { Account, Report, SessionReport } from "../../report/report.js";
import { type Block, type Document, table, text } from "../document.js";
import { dayChart, sessionCharts } from "./charts.js";
import { agentLabel, sessionTitle } from "./labels.js";
import {
  adviceBlocks,
  headline,
  keyFigures,
  legendFor,
  periodLine,
  readLine,
  requestsOf,
  sourceChart,
  sourceTable,
  tokensOf,
  type ViewOptions,
} from "./parts.js";

const SESSIONS_SHOWN = 10;
const AGENTS_SHOWN = 10;
const GROUPS_SHOWN = 40;
const SOURCES_SHOWN = 25;
/** With this few sessions, each gets its own tables. */
const FEW_SESSIONS = 3;
/** This keeps a page under 2 MB. */
const PAGE_ROWS = 500;

export function analyzeView(report: Report, options: ViewOptions, charts?: ReportCharts): Document {
  const { scope, totals, sessions } = report;
  const title = "Claude Code cost report";
  const [only] = scope.sessions === 1 ? sessions : [];
  if (scope.sessions === 0) {
    return {
      title,
      blocks: [{ kind: "heading", text: "No requests found", detail: [...periodLine(scope), readLine(scope)] }],
    };
  }
  const limit = (usual: number): number =>
    options.charts ? (options.all ? PAGE_ROWS : usual * 2) : options.all ? Number.POSITIVE_INFINITY : usual;
  const isFew = sessions.length <= FEW_SESSIONS && !report.groups;
  const detailed = only ? [] : sessions.slice(0, charts?.sessions.length ?? (isFew ? FEW_SESSIONS : 0));
  const blocks: Block[] = [
    {
      kind: "heading",
      text: only ? sessionTitle(only) : plural(scope.sessions, "session"),
      detail: [
        ...(only && !scope.since && !scope.until && !report.groups && !options.charts ? [] : periodLine(scope)),
        readLine(scope),
      ],
    },
    keyFigures(totals),
    text(headline(totals), "strong"),
    ...sourceChart(totals),
    sourceTable(totals, limit(SOURCES_SHOWN)),
    ...(only ? [] : dayChart(charts)),
    ...(only ? agentBlocks(only, limit(AGENTS_SHOWN)) : []),
    ...(only || report.by === "session" ? [] : sessionTable(report, limit(SESSIONS_SHOWN))),
    ...groupTable(report, limit(GROUPS_SHOWN)),
    ...(options.charts ? [] : detailed.flatMap((session) => sessionBlocks(session, limit))),
    ...adviceBlocks(report.findings, !only, options),
    ...(only ? [...sessionCharts(charts?.sessions[0]), ...dayChart(charts)] : []),
    ...(options.charts
      ? detailed.flatMap((session, index) => [
          ...sessionBlocks(session, () => SOURCES_SHOWN),
          ...sessionCharts(charts?.sessions[index]),
        ])
      : []),
  ];
  return { title, blocks: [...blocks, { kind: "notes", lines: [...legendFor(blocks), ...footnotes(report)] }] };
}

function sessionBlocks(session: SessionReport, limit: (usual: number) => number): Block[] {
  return [
    { kind: "heading", text: sessionTitle(session) },
    text(headline(session)),
    sourceTable(session, limit(SOURCES_SHOWN)),
    ...agentBlocks(session, limit(AGENTS_SHOWN)),
  ];
}

function agentBlocks({ agents, summariesOff }: SessionReport, most: number): Block[] {
  const summarised = agents.filter(({ summaries }) => summaries.requests || summaries.timerFired);
  const off = summariesOff
    ? [text("Summaries were switched off by CLAUDE_CODE_DISABLE_AGENT_PROGRESS_SUMMARIES.")]
    : [];
  if (summarised.length === 0) return off;
  summarised.sort((a, b) => (b.summaries.costUsd ?? 0) - (a.summaries.costUsd ?? 0));
  const rows = summarised.slice(0, most).map((agent) => {
    const { timerFired, requests, skippedUnchanged, messagesReread, costUsd, basis } = agent.summaries;
    const adds =
      costUsd !== null && agent.costUsd ? `+${formatShare(costUsd / agent.costUsd, weakest(basis, agent.basis))}` : "?";
    return {
      cells: [
        agentLabel(agent),
        ...[timerFired, requests, skippedUnchanged, messagesReread].map(formatCount),
        tokensOf(agent.summaries),
        formatUsd(costUsd, basis),
        adds,
      ],
    };
  });
  const more = summarised.length > most ? ` ${plural(summarised.length - most, "more agent")} with --all.` : "";
  return [
    table(["Summaries by agent", "Fired", "Sent", "Same", "Msgs", "Tokens", "Cost", "Adds"], rows),
    text(`Same: skipped as unchanged. Msgs: messages re-read. Adds: to the agent's cost.${more}`, "dim"),
    ...off,
  ];
}

function accountCells(account: Account): string[] {
  return [
    requestsOf(account),
    formatTotal(account),
    formatShare(account.summaryShare, account.summaryShareBasis),
    formatShare(account.hidden.share, account.hidden.basis),
  ];
}

function sessionTable({ sessions, scope }: Report, most: number): Block[] {
  const shown = sessions.slice(0, most);
  const hasProjects = shown.some((session) => session.project !== null);
  const rows = shown.map((session) => ({
    cells: [
      shortId(session.id),
      session.start?.slice(0, 16).replace("T", " ") ?? "",
      ...(hasProjects ? [lastPathPart(session.project ?? "")] : []),
      ...accountCells(session),
    ],
  }));
  const seeAll = sessions.length > shown.length ? " See them all with --all." : "";
  const note = `${scope.sessions > shown.length ? `The ${shown.length} costliest of ${formatCount(scope.sessions)} sessions.${seeAll} ` : ""}See one with analyze --session ID.`;
  return [
    table(
      ["Session", "Started", ...(hasProjects ? ["Project"] : []), "Requests", "Cost", "Summaries", "Unseen"],
      rows,
      hasProjects ? ["text", "figure", "text"] : ["text"],
    ),
    ...(sessions.length > FEW_SESSIONS ? [text(note, "dim")] : []),
  ];
}

function groupTable({ by, groups }: Report, most: number): Block[] {
  if (!by || !groups) return [];
  // Periods are in order of time, and the latest matter most.
  const shown = isTimeKey(by) ? groups.slice(Math.max(0, groups.length - most)) : groups.slice(0, most);
  const rows = shown.map((group) => {
    const [requests = "", ...rest] = accountCells(group);
    return {
      cells: [by === "session" ? shortId(group.key) : group.key, requests, tokensOf(group), ...rest],
      bar: group.costUsd,
    };
  });
  const more =
    groups.length > shown.length ? [text(`${formatCount(groups.length - shown.length)} more with --all.`, "dim")] : [];
  return [table([`By ${by}`, "Requests", "Tokens", "Cost", "Summaries", "Unseen"], rows, ["path"]), ...more];
}

function footnotes({ totals, scope: { inputs } }: Report): string[] {
  const hasEvents = Boolean(inputs.events || inputs.store || inputs.clickhouse);
  const lacksDollars = totals.bySource.some((row) => row.costUsd === null);
  const notes = [
    lacksDollars &&
      totals.bySource.some((row) => row.source === UNATTRIBUTED) &&
      "unattributed holds the dollars of the rows marked ?.",
    !inputs.transcript &&
      !inputs.clickhouse &&
      "For unseen spend, add the session's transcripts (in ~/.claude/projects).",
    totals.summaries.sent === null &&
      "These inputs cannot show summaries: start Claude Code with --debug-file claude-debug.log and add that file.",
    (lacksDollars || totals.summaries.sent === null) &&
      !hasEvents &&
      "For every request's exact cost, use: ccunseen run -- claude.",
    totals.basis === "reported" && !totals.costIsFloor && "Rows add up to the client's own total.",
    "On Pro or Max, list prices measure quota, not a bill.",
  ];
  return notes.filter((note) => typeof note === "string");
}
