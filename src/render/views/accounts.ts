/** Tables with a row for each session, group or subagent. */
import { weakest } from "../../claude/usage.js";
import {
  formatCost,
  formatCount,
  formatShare,
  formatTokens,
  formatTotal,
  formatUsd,
  lastPathPart,
  plural,
  shortId,
  UNKNOWN,
} from "../../report/format.js";
import { isPlaceholderKey, isTimeKey, TOOL, WINDOW } from "../../report/group-keys.js";
import type { Account, AgentReport, Group, Report, SessionReport } from "../../report/report.js";
import { type Block, type Field, tableOf, text } from "../document.js";
import { questionAbout } from "./group-why.js";
import { sideRequestsOf, summaryShareOf } from "./headline.js";
import { agentLabel } from "./labels.js";
import { noteBlock, notesAndWhy, requestsOf, shownPeriods, tokensOf, type ViewOptions } from "./parts.js";
import { windowTable } from "./windows.js";

/** Many accounts lack these shares, and a column of question marks would hide the few that have them. */
const orBlank = (cell: string): string => (cell === UNKNOWN ? "" : cell);

const SHARES: Field<Account>[] = [
  { title: "Summaries", cell: (account) => orBlank(summaryShareOf(account)) },
  { title: "Unseen", cell: ({ hidden }) => orBlank(formatShare(hidden.share, hidden.basis)) },
  {
    title: "Extra",
    cell(account: Account): string {
      const side = sideRequestsOf(account);
      return side ? formatShare(side.share, side.basis) : "";
    },
  },
];

function notesOn(accounts: Account[]): string[] {
  const [hasSummaries, hasUnseen, hasSide] = SHARES.map(({ cell }) => accounts.map((account) => cell(account) !== ""));
  const isMixed = [hasSummaries, hasUnseen, hasSide].some((known) => known?.includes(true) && known.includes(false));
  return [
    ...(hasSide?.includes(true) ? ["Extra: requests such as summaries and titles."] : []),
    ...(isMixed ? ["A blank is unknown."] : []),
  ];
}

export function sessionTable({ sessions, scope }: Report, most: number, options: ViewOptions): Block[] {
  const shown = sessions.slice(0, most);
  if (shown.length === 0) return [];
  const isOneDay = scope.from?.slice(0, 10) === scope.to?.slice(0, 10);
  const projectOf = ({ project }: SessionReport): string => lastPathPart(project ?? "");
  const projectsDiffer = new Set(shown.map(projectOf)).size > 1;
  const untitled = shown.some(({ title }) => title !== null) ? "(no title)" : "";
  const kept = new Map(shown.map((session) => [session, new Map(Object.entries(session.attributes ?? {}))]));
  const keys = [...new Set([...kept.values()].flatMap((values) => [...values.keys()]))];
  const id = shown[0]?.id ?? null;
  const more = scope.sessions > shown.length ? `${formatCount(scope.sessions - shown.length)} more` : "";
  return [
    tableOf<SessionReport>(
      shown,
      [
        { title: "Costliest sessions", holds: "text", cell: ({ title }) => title ?? untitled },
        { title: "Session", holds: "text", cell: ({ id }) => shortId(id) },
        // The user asked for these, so they go after every other spare column, and the first stays.
        ...keys.map(
          (key, index): Field<SessionReport> => ({
            title: key,
            holds: "text",
            spare: index / keys.length,
            cell: (session) => kept.get(session)?.get(key) ?? "",
          }),
        ),
        { title: "Project", holds: "text", spare: 1, cell: (session) => (projectsDiffer ? projectOf(session) : "") },
        {
          title: "Started",
          spare: 2,
          cell: ({ start }) => (isOneDay ? start?.slice(11, 16) : start?.slice(0, 10)) ?? "",
        },
        { title: "Requests", spare: 4, cell: (session) => (untitled ? "" : requestsOf(session)) },
        { title: "Peak", spare: 3, cell: ({ peakTokens }) => orBlank(formatTokens(peakTokens)) },
        { title: "Cost", cell: formatTotal },
        ...SHARES,
      ],
      ({ id }) => ({ link: id === null ? undefined : options.linkTo?.("session", id) }),
    ),
    ...notesAndWhy(
      [
        ...(more ? [sessions.length > shown.length ? `${more} with --all.` : `${more} are in the totals.`] : []),
        ...(options.inputs || options.linkTo ? [] : ["See one with --session ID."]),
        ...notesOn(shown),
      ],
      options,
      id && shortId(id),
    ),
  ];
}

export function groupTable(report: Report, most: number, options: ViewOptions): Block[] {
  const { by, groups, sessions } = report;
  if (!by || !groups) return [];
  if (by === WINDOW) return windowTable(report, most, options);
  const more = groups.length > most ? [`${formatCount(groups.length - most)} more with --all.`] : [];
  const { shown, notes } = isTimeKey(by) ? shownPeriods(groups, most) : { shown: groups.slice(0, most), notes: more };
  const titles = new Map(by === "session" ? sessions.map(({ id, title }) => [id, title]) : []);
  const fields: Field<Group>[] = [
    { title: `By ${by}`, holds: "path", cell: ({ key }) => (by === "session" ? shortId(key) : key) },
    { title: "Title", holds: "text", cell: ({ key }) => titles.get(key) ?? "" },
    { title: "Calls", cell: ({ calls }) => (typeof calls === "number" ? formatCount(calls) : "") },
    { title: "Requests", spare: 1, cell: requestsOf },
    { title: "Tokens", spare: 2, cell: tokensOf },
    {
      title: "Cost",
      cell: (group) =>
        by === TOOL ? formatCost({ ...group, isEstimate: group.basis === "estimated" }) : formatTotal(group),
    },
    ...SHARES,
  ];
  return [
    tableOf(shown, fields, ({ key, costUsd }) => ({
      bar: costUsd,
      link:
        (by === "day" || by === "session" || by === "tool") && !isPlaceholderKey(key)
          ? options.linkTo?.(by, key)
          : undefined,
    })),
    ...notesAndWhy([...notes, ...notesOn(shown)], options, ...questionAbout(by, groups, report.scope)),
  ];
}

export function agentTable({ agents, summariesOff }: SessionReport, most: number): Block[] {
  const summarised = agents.filter(({ summaries }) => summaries.requests || summaries.timerFired);
  const off = summariesOff
    ? [text("Summaries were switched off by CLAUDE_CODE_DISABLE_AGENT_PROGRESS_SUMMARIES.")]
    : [];
  if (summarised.length === 0) return off;
  const shown = summarised.sort((a, b) => (b.summaries.costUsd ?? 0) - (a.summaries.costUsd ?? 0)).slice(0, most);
  const fields: Field<AgentReport>[] = [
    { title: "Summaries by agent", holds: "text", cell: agentLabel },
    { title: "Due", spare: 1, cell: ({ summaries }) => formatCount(summaries.timerFired) },
    { title: "Sent", cell: ({ summaries }) => formatCount(summaries.requests) },
    { title: "Skipped", cell: ({ summaries }) => formatCount(summaries.skippedUnchanged) },
    { title: "Messages", spare: 2, cell: ({ summaries }) => formatCount(summaries.messagesReread) },
    { title: "Tokens", spare: 3, cell: ({ summaries }) => tokensOf(summaries) },
    { title: "Cost", cell: ({ summaries }) => formatUsd(summaries.costUsd, summaries.basis) },
    { title: "Adds", cell: addedShare },
  ];
  const hasTimer = shown.some(({ summaries }) => summaries.timerFired !== null);
  const notes = [
    ...(hasTimer ? ["One is due every 30 s, and skipped if the agent has done nothing new."] : []),
    ...(shown.some(({ summaries }) => summaries.messagesReread) ? ["Messages: how many they re-read."] : []),
    ...(shown.some((agent) => addedShare(agent) !== UNKNOWN) ? ["Adds: to the agent's own cost."] : []),
  ];
  if (summarised.length > most) notes.push(`${plural(summarised.length - most, "more agent")} with --all.`);
  return [tableOf(shown, fields), ...noteBlock(notes), ...off];
}

function addedShare({ summaries, costUsd, basis }: AgentReport): string {
  if (summaries.costUsd === null || !costUsd) return UNKNOWN;
  return `+${formatShare(summaries.costUsd / costUsd, weakest(summaries.basis, basis))}`;
}
