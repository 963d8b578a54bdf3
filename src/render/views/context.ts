import { weakestOf } from "../../claude/usage.js";
import type { ContextReport, ContextSession, ThreadReport } from "../../report/context-report.js";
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
import { SCREEN_ROWS } from "../../report/short-context.js";
import { maxBy, sum } from "../../util/collections.js";
import { type Block, type Document, table, tableOf, text } from "../document.js";
import { adviceBlocks } from "./advice.js";
import { curveOf } from "./charts.js";
import { itemTable, kindTable, promptTable, toolTable } from "./context-tables.js";
import { agentLabel, sessionHeading } from "./labels.js";
import { legendFor, notesAndWhy, periodLine, readLine, type ViewOptions } from "./parts.js";

/** How much of each list is shown. */
interface Room {
  items: number;
  /** Prompts, subagents, sessions and compactions. */
  rows: number;
  tools: number;
  curves: number;
  startupParts: number;
  rules: number;
  /** In characters. Longer names would leave a terminal no room for bars. */
  name: number;
}

const SCREEN: Room = { items: SCREEN_ROWS, rows: 5, tools: 0, curves: 1, startupParts: 0, rules: 3, name: 20 };
const SMALL_SCREEN: Room = { ...SCREEN, items: 5, rows: 3 };
const PAGE: Room = { ...SCREEN, items: 10, rows: 8, tools: 8, curves: 3, startupParts: 10, name: 60 };
const everything = (rows: number): Room => ({
  ...PAGE,
  items: rows,
  rows,
  tools: rows,
  curves: 40,
  startupParts: rows,
});
/** In lines: a screen or two. */
const HEIGHT = 70;
/** This keeps a page under 2 MB. */
const PAGE_ROWS = 300;
const PAGE_SESSIONS_DETAILED = 5;

export function contextView(report: ContextReport, options: ViewOptions): Document {
  if (options.all) return viewIn(everything(options.charts ? PAGE_ROWS : Number.POSITIVE_INFINITY), report, options);
  if (options.charts) return viewIn(PAGE, report, options);
  return { ...viewIn(SCREEN, report, options), height: HEIGHT, shorter: () => viewIn(SMALL_SCREEN, report, options) };
}

function viewIn(room: Room, report: ContextReport, options: ViewOptions): Document {
  const { sessions, scope } = report;
  const [only] = sessions.length === 1 ? sessions : [];
  const heading = only
    ? sessionHeading(only)
    : sessions.length === 0
      ? "No requests of known size found"
      : `${sessions.length < scope.sessions ? `${formatCount(sessions.length)} of ` : ""}${plural(scope.sessions, "session")}`;
  const detailed = only || !options.charts ? [] : sessions.slice(0, PAGE_SESSIONS_DETAILED);
  const blocks: Block[] = [
    { kind: "heading", text: heading, detail: [...(only ? [] : periodLine(scope)), readLine(scope)] },
    ...(only ? sessionBlocks(only, room, options) : acrossSessions(report, room, options)),
    ...adviceBlocks(report, options, { title: "Habits, on top of ccunseen plan", most: room.rules }),
    ...detailed.flatMap((session): Block[] => [
      { kind: "heading", text: sessionHeading(session) },
      ...sessionBlocks(session, PAGE, options),
    ]),
  ];
  const notes = [
    ...(sessions.length > 0 ? ["An item is paid for again in every request that holds it."] : []),
    ...(sessions.some((session) => !session.hasTranscript)
      ? ["Prompts, start-up parts, file names and commands need transcripts."]
      : []),
    [
      ...legendFor(blocks),
      ...(report.instructions.length > 0 ? ["For lines to put in CLAUDE.md, add --rules."] : []),
    ].join(" "),
  ].filter(Boolean);
  return { title: "Claude Code context report", blocks: [...blocks, { kind: "notes", lines: notes }] };
}

/** Ties the items to `analyze`'s causes. */
function carryingSentence(sessions: ContextSession[]): string {
  const carrying = sessions
    .flatMap(({ byCause }) => byCause)
    .filter(({ cause }) => cause === "startup" || cause === "replies" || cause === "incoming");
  if (carrying.length === 0) return "";
  const spent = {
    costUsd: sum(sessions, ({ costUsd }) => costUsd),
    basis: weakestOf(sessions),
    costIsFloor: sessions.some(({ costIsFloor, costUsd }) => costIsFloor || costUsd === null),
  };
  const usd = sum(carrying, ({ costUsd }) => costUsd);
  return ` Reading the context cost ${formatUsd(usd, weakestOf(carrying))} of the ${formatTotal(spent)} spent.`;
}

function threadBlocks(session: ContextSession, thread: ThreadReport, room: Room): Block[] {
  const { agentId, startupTokens, startupParts, peakTokens, promptTokens } = thread;
  const name = agentId === null ? "Main thread" : `Subagent ${agentLabel({ ...thread, id: agentId })}`;
  const title = `${name}: ${plural(promptTokens.length, "request")}, ${formatTokens(startupTokens)} to ${formatTokens(peakTokens)} tokens`;
  const compactions = session.compactions.filter((each) => each.agentId === agentId).slice(0, room.rows);
  const compactionLines = compactions.map(({ afterRequest, beforeTokens, afterTokens, costUsd, basis }) => {
    const cost = costUsd === null ? "" : `, for ${formatUsd(costUsd, basis)}`;
    return `Compacted after request ${afterRequest}, from ${formatTokens(beforeTokens)} to ${formatTokens(afterTokens)}${cost}.`;
  });
  if (compactions.some(({ costUsd }) => costUsd === null))
    compactionLines.push("What a compaction cost needs the debug log or events.");
  const largest = startupParts?.slice(0, 3).map(({ name, tokens }) => `${name} ~${formatTokens(tokens)}`);
  return [
    { kind: "chart", title, chart: curveOf(session, thread) },
    { kind: "notes", lines: [...compactionLines, ...(largest ? [`Start-up: ${largest.join(", ")}.`] : [])] },
  ];
}

function startupTable({ startupTokens, startupParts }: ContextSession, most: number): Block[] {
  const rows = (startupParts ?? []).slice(0, most).map(({ name, tokens }) => ({
    cells: [name, `~${formatTokens(tokens)}`, formatShare(tokens / startupTokens, "estimated")],
    bar: tokens,
  }));
  return rows.length === 0 ? [] : [table([`Start-up: ${formatCount(startupTokens)} tokens`, "Tokens", "Share"], rows)];
}

function sessionBlocks(session: ContextSession, room: Room, options: ViewOptions): Block[] {
  const [tool] = session.byTool;
  const { id, agents, narrowEdits, threads, startupTokens } = session;
  const began = session.continued ? "went on from" : "started at";
  const [main, ...others] = threads;
  const charted = [main, ...others.toSorted((a, b) => b.peakTokens - a.peakTokens)]
    .filter((thread) => thread !== undefined)
    .slice(0, room.curves);
  const peakTokens = main?.peakTokens ?? 0;
  const largerAgent =
    session.peakTokens > peakTokens ? `, and a subagent's at ${formatTokens(session.peakTokens)}` : "";
  const agentRows = agents
    .toSorted((a, b) => (b.costUsd ?? 0) - (a.costUsd ?? 0))
    .slice(0, room.rows)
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
      `The context ${began} ${formatTokens(startupTokens)} tokens and peaked at ${formatTokens(peakTokens)}${largerAgent}.${carryingSentence([session])}`,
      "strong",
    ),
    ...charted.slice(0, 1).flatMap((thread) => threadBlocks(session, thread, room)),
    kindTable(session.byKind, [session], room.name),
    ...(tool && id ? notesAndWhy([], options, tool.name, { session: shortId(id) }) : []),
    ...itemTable([session], room.items),
    ...promptTable([session], room.rows),
    ...startupTable(session, room.startupParts),
    ...toolTable(session, room.tools),
    ...charted.slice(1).flatMap((thread) => threadBlocks(session, thread, room)),
    ...(agentRows.length > 0 ? [table(["Subagent", "Context saved", "Cost", "Money saved"], agentRows)] : []),
    ...(narrowEdits.count
      ? [text(`${plural(narrowEdits.count, "edit")} followed a ranged Read or none${saving}.`)]
      : []),
  ];
}

function acrossSessions(report: ContextReport, room: Room, options: ViewOptions): Block[] {
  const { sessions } = report;
  const largest = maxBy(sessions, (session) => session.peakTokens);
  if (!largest) return [];
  const id = sessions[0]?.id ?? null;
  const isCut = sessions.length > room.rows;
  return [
    text(
      `The largest context was ${formatTokens(largest.peakTokens)} tokens, in session ${shortId(largest.id)}.${carryingSentence(sessions)}`,
      "strong",
    ),
    kindTable(report.byKind, sessions, room.name),
    ...notesAndWhy([], options, report.byTool[0]?.name ?? null),
    ...itemTable(sessions, room.items),
    ...promptTable(sessions, room.rows),
    ...toolTable(report, room.tools),
    tableOf(sessions.slice(0, room.rows), [
      { title: "Session", holds: "text", cell: ({ id }) => shortId(id) },
      { title: "Title", holds: "text", cell: ({ title }) => title ?? "" },
      {
        title: "Project",
        holds: "text",
        spare: 1,
        cell: ({ project }) => (project === null ? "" : lastPathPart(project)),
      },
      { title: "Start-up", cell: ({ startupTokens }) => formatTokens(startupTokens) },
      { title: "Peak", cell: ({ peakTokens }) => formatTokens(peakTokens) },
      { title: "Compactions", spare: 2, cell: ({ compactions }) => formatCount(compactions.length) },
      { title: "Spent", cell: (session) => formatTotal(session) },
    ]),
    ...notesAndWhy(
      [`${isCut ? `The ${room.rows} costliest; see all with --all. ` : ""}See one with --session ID.`],
      options,
      id && shortId(id),
    ),
  ];
}
