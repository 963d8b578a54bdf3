import type { Cause, ContextReport, ContextSession, ResultReport, ThreadReport } from "../../report/context-report.js";
import {
  formatCount,
  formatShare,
  formatTokens,
  formatTotal,
  formatUsd,
  lastPathPart,
  plural,
  shortId,
} from "../../report/format.js";
import { maxBy, sum } from "../../util/collections.js";
import { type Block, type Document, table, text } from "../document.js";
import { adviceBlocks } from "./advice.js";
import { curveOf } from "./charts.js";
import { agentLabel, resultLabel, sessionHeading } from "./labels.js";
import { legendFor, periodLine, readLine, type ViewOptions } from "./parts.js";

const RESULTS_SHOWN = 8;
const THREADS_SHOWN = 3;
const PAGE_SESSIONS_DETAILED = 5;
const PAGE_ROWS = 300;

export function contextView(report: ContextReport, options: ViewOptions): Document {
  const { sessions, scope } = report;
  const [only] = sessions.length === 1 ? sessions : [];
  const most = options.all ? (options.charts ? PAGE_ROWS : Number.POSITIVE_INFINITY) : RESULTS_SHOWN;
  const heading = only
    ? sessionHeading(only)
    : sessions.length === 0
      ? "No requests of known size found"
      : plural(sessions.length, "session");
  const detailed = only || !options.charts ? [] : sessions.slice(0, PAGE_SESSIONS_DETAILED);
  const blocks: Block[] = [
    { kind: "heading", text: heading, detail: [...(only ? [] : periodLine(scope)), readLine(scope)] },
    ...(only ? sessionBlocks(only, most) : acrossSessions(report, most)),
    ...adviceBlocks(report, options),
    ...detailed.flatMap((session): Block[] => [
      { kind: "heading", text: sessionHeading(session) },
      ...sessionBlocks(session, RESULTS_SHOWN),
    ]),
  ];
  const notes = [
    ...legendFor(blocks),
    ...(sessions.some((session) => session.results.length > 0)
      ? ["Cost is of carrying: one cache write, and a cache read for each later request."]
      : []),
    ...(sessions.some((session) => !session.hasTranscript)
      ? ["Start-up parts, file names, commands and repeated reads need transcripts."]
      : []),
    ...(report.findings.length > 0 ? ["For lines to put in CLAUDE.md, add --rules."] : []),
  ];
  return { title: "Claude Code context report", blocks: [...blocks, { kind: "notes", lines: notes }] };
}

function resultCells(result: ResultReport): string[] {
  return [
    formatTokens(result.addedTokens),
    `${formatCount(result.timesReread)}×`,
    formatUsd(result.costUsd, result.basis),
  ];
}

function resultTable({ results, project }: ContextSession, most: number): Block[] {
  const shown = results.slice(0, most);
  // A spill is cheap, so it seldom ranks; that it was one is worth seeing all the same.
  const spills = results
    .slice(most)
    .filter((result) => result.spilledChars !== null)
    .slice(0, 3);
  const rows = [...shown, ...spills].map((result) => {
    const spilled = result.spilledChars === null ? "" : ` (spilled: ${formatTokens(result.spilledChars)} chars)`;
    return {
      cells: [
        resultLabel(result, project) + spilled,
        result.agentId === null ? "main" : "agent",
        ...resultCells(result),
      ],
      bar: result.costUsd,
    };
  });
  const left = results.length - rows.length;
  return rows.length === 0
    ? []
    : [
        table(["Tool result", "In", "Added", "Re-read", "Cost"], rows, ["text", "text"]),
        ...(left > 0 ? [text(`${formatCount(left)} more with --all.`, "dim")] : []),
      ];
}

function causeTable({ byTool, byServer }: { byTool: Cause[]; byServer: Cause[] }, most: number): Block[] {
  const servers = byServer.slice(0, most).map((cause) => ({ ...cause, name: `MCP server ${cause.name}, in all` }));
  const rows = [...byTool.slice(0, most), ...servers].map((cause) => ({
    cells: [
      cause.name,
      formatCount(cause.calls),
      formatTokens(cause.addedTokens),
      formatTokens(cause.rereadTokens),
      formatUsd(cause.costUsd, cause.basis),
    ],
    bar: cause.costUsd,
  }));
  return rows.length === 0 ? [] : [table(["By tool", "Calls", "Added", "Re-read", "Cost"], rows)];
}

function threadBlocks(session: ContextSession, thread: ThreadReport, most: number): Block[] {
  const { agentId, startupTokens, startupParts, peakTokens, promptTokens } = thread;
  const name = agentId === null ? "Main thread" : `Subagent ${agentLabel({ ...thread, id: agentId })}`;
  const title = `${name}: ${plural(promptTokens.length, "request")}, ${formatTokens(startupTokens)} to ${formatTokens(peakTokens)} tokens`;
  const compactions = session.compactions
    .filter((each) => each.agentId === agentId)
    .map(({ afterRequest, beforeTokens, afterTokens, costUsd, basis }) => {
      const cost =
        costUsd === null ? "Its cost needs the debug log or events." : `It cost ${formatUsd(costUsd, basis)}.`;
      return `Compacted after request ${afterRequest}, from ${formatTokens(beforeTokens)} to ${formatTokens(afterTokens)}. ${cost}`;
    });
  const inBrief =
    startupParts && agentId !== null
      ? [
          `Start-up: ${startupParts
            .slice(0, 3)
            .map((part) => `${part.name} ~${formatTokens(part.tokens)}`)
            .join(", ")}.`,
        ]
      : [];
  const parts = agentId === null ? (startupParts ?? []).slice(0, Math.max(most, 10)) : [];
  const rows = parts.map((part) => ({
    cells: [part.name, `~${formatTokens(part.tokens)}`, formatShare(part.tokens / startupTokens)],
    bar: part.tokens,
  }));
  return [
    { kind: "chart", title, chart: curveOf(session, thread) },
    { kind: "notes", lines: [...compactions.slice(0, most), ...inBrief] },
    ...(rows.length > 0 ? [table([`Start-up: ${formatCount(startupTokens)} tokens`, "Tokens", "Share"], rows)] : []),
  ];
}

function sessionBlocks(session: ContextSession, most: number): Block[] {
  const { results, agents, narrowEdits, threads, startupTokens, peakTokens, costUsd } = session;
  const carriedUsd = results.some((result) => result.costUsd !== null)
    ? sum(results, (result) => result.costUsd)
    : null;
  const basis = results.some((result) => result.basis !== "priced") ? "estimated" : "priced";
  const carrying =
    carriedUsd === null || costUsd === null
      ? ""
      : ` Carrying tool results cost ${formatUsd(carriedUsd, basis)} of the ${formatTotal(session)} spent.`;
  const began = session.continued ? "went on from" : "started at";
  const [main, ...others] = threads;
  const charted = [main, ...others.toSorted((a, b) => b.peakTokens - a.peakTokens)]
    .filter((thread) => thread !== undefined)
    .slice(0, most > RESULTS_SHOWN ? 40 : THREADS_SHOWN);
  const agentRows = agents
    .toSorted((a, b) => (b.costUsd ?? 0) - (a.costUsd ?? 0))
    .slice(0, most)
    .map((agent) => ({
      cells: [
        agentLabel(agent),
        formatTokens(agent.keptOutTokens),
        formatUsd(agent.costUsd, agent.basis),
        formatUsd(agent.savedUsd, "estimated"),
      ],
    }));
  const saving = narrowEdits.savedTokens
    ? `, saving ~${formatTokens(narrowEdits.savedTokens)} tokens against whole-file reads`
    : "";
  return [
    text(
      `The context ${began} ${formatTokens(startupTokens)} tokens and peaked at ${formatTokens(peakTokens)}.${carrying}`,
      "strong",
    ),
    ...charted.flatMap((thread) => threadBlocks(session, thread, most)),
    ...resultTable(session, most),
    ...causeTable(session, most),
    ...(agentRows.length > 0 ? [table(["Subagent", "Context saved", "Cost", "Money saved"], agentRows)] : []),
    ...(narrowEdits.count
      ? [text(`${plural(narrowEdits.count, "edit")} followed a ranged Read or none${saving}.`)]
      : []),
  ];
}

function acrossSessions(report: ContextReport, most: number): Block[] {
  const { sessions } = report;
  const largest = maxBy(sessions, (session) => session.peakTokens);
  if (!largest) return [];
  const results = sessions.flatMap((session) => session.results.slice(0, most).map((result) => ({ session, result })));
  results.sort((a, b) => (b.result.costUsd ?? 0) - (a.result.costUsd ?? 0));
  const resultRows = results.slice(0, most).map(({ session, result }) => ({
    cells: [resultLabel(result, session.project), shortId(session.id), ...resultCells(result)],
  }));
  const sessionRows = sessions.slice(0, most).map((session) => ({
    cells: [
      shortId(session.id),
      session.project === null ? "" : lastPathPart(session.project),
      formatTokens(session.startupTokens),
      formatTokens(session.peakTokens),
      formatCount(session.compactions.length),
      formatTotal(session),
    ],
  }));
  const [top] = report.byTool;
  const cause = top?.costUsd
    ? ` ${top.name} results cost the most to carry: ${formatUsd(top.costUsd, top.basis)}.`
    : "";
  return [
    text(
      `The largest context was ${formatTokens(largest.peakTokens)} tokens, in session ${shortId(largest.id)}.${cause}`,
      "strong",
    ),
    ...causeTable(report, most),
    ...(resultRows.length > 0
      ? [table(["Tool result", "Session", "Added", "Re-read", "Cost"], resultRows, ["text", "text"])]
      : []),
    table(["Session", "Project", "Start-up", "Peak", "Compactions", "Cost"], sessionRows, ["text", "text"]),
    text(
      `${sessions.length > most ? `The ${most} costliest; see all with --all. ` : ""}See one with --session ID.`,
      "dim",
    ),
  ];
}
