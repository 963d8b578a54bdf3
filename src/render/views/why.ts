import {
  formatCost,
  formatCount,
  formatPercent,
  formatShare,
  formatTokens,
  formatTotal,
  formatUsd,
  plural,
  shortId,
} from "../../report/format.js";
import { labelOf } from "../../report/frames.js";
import type { WhyReport } from "../../report/why.js";
import { type Block, type Document, text } from "../document.js";
import { headline } from "./headline.js";
import { dayHeading, sessionHeading } from "./labels.js";
import { FLOOR, legendFor, periodLine, readLine, type ViewOptions } from "./parts.js";
import { courseBlocks, listTable } from "./why-tables.js";

const TITLE = "Why it cost so much";
/** In lines. A session's curve and prompts take more than the first screen. */
const HEIGHT = 60;

export function whyView(report: WhyReport, { all }: ViewOptions): Document {
  const { scope, target, session, next, warnings } = report;
  const isWholeDay = target?.kind === "day" && [scope.since, scope.until].every((time) => time?.includes("T00:00:00"));
  const shown = target?.kind === "day" || session ? { ...scope, from: null, to: null } : scope;
  const period = isWholeDay
    ? [...periodLine({ ...shown, since: null, until: null }), scope.timezone]
    : periodLine(shown);
  const detail = [[...period, readLine(scope)].join(" · ")];
  const heading = { kind: "heading", text: headingOf(report), detail } as const;
  if (scope.sessions === 0)
    return {
      title: TITLE,
      blocks: [
        { ...heading, detail: period },
        text("No requests found. For the days that have some: ccunseen --by day"),
      ],
    };
  const withLists = (count: number): Document => {
    const lists = [report, ...report.also].filter(({ rows }) => rows.some(({ kind }) => kind !== null));
    const body = [
      text(answerOf(report), "strong"),
      ...besides(report).map((line) => text(line)),
      ...(session ? courseBlocks(session) : []),
      ...lists.slice(0, count).map((list) => listTable(list, { all })),
    ];
    const floor = warnings.filter(({ code }) => code === FLOOR).map(({ message }) => message);
    const steps = next.map(({ label, command }): Block => ({ kind: "command", label: `${label}:`, command }));
    return {
      title: TITLE,
      blocks: [heading, ...body, { kind: "notes", lines: [...floor, ...legendFor(body)] }, ...steps],
      statedWarnings: [FLOOR],
      height: HEIGHT,
      shorter: count > 1 && !all ? () => withLists(count - 1) : undefined,
    };
  };
  return withLists(1 + report.also.length);
}

function headingOf({ target, session, scope, sessions: count }: WhyReport): string {
  if (session) return sessionHeading(session);
  const sessions = plural(scope.sessions, "session");
  if (!target) return sessions;
  if (target.kind === "day") return `${dayHeading(target.name)} · ${sessions}`;
  const isPath = target.kind === "file" || target.kind === "folder";
  return `${isPath ? target.name : nameOf(target)}, in ${count < scope.sessions ? `${formatCount(count)} of ` : ""}${sessions}`;
}

function nameOf(target: NonNullable<WhyReport["target"]>): string {
  const label = labelOf({ ...target, title: null });
  if (target.kind === "command") return `Commands that name ${label}`;
  return ["skill", "program", "folder"].includes(target.kind) ? `The ${target.kind} ${label}` : label;
}

function answerOf(report: WhyReport): string {
  const { target, totals, costUsd, count, carried, session } = report;
  if (!target || target.kind === "day") return [headline(totals), costliestSession(report)].join(" ").trim();
  if (session) return [headline(totals), courseSentence(report)].join(" ").trim();
  if (costUsd === null) return `${nameOf(target)}: these inputs do not show what it cost.`;
  const share = totals.costUsd
    ? `, ${formatShare(costUsd / totals.costUsd, report.isEstimate ? "estimated" : null)} of the ${formatTotal(totals)} spent`
    : "";
  const cost = `${nameOf(target)} cost ${formatCost(report)}${share}.`;
  const times = count === 1 ? "once" : `${formatCount(count)} times`;
  if (!carried) return count ? `${cost} It happened ${times}.` : cost;
  const billed = formatTokens(carried.billedTokens);
  if (carried.addedTokens === 0)
    return `${cost} It added nothing new, but requests still sent what it had added before: ${billed} tokens in all.`;
  const came = `${target.kind === "folder" ? "Its files" : "It"} came in ${times}, and`;
  const subject = !count ? "It" : ["tool", "program", "command"].includes(target.kind) ? plural(count, "call") : came;
  const earlier = report.scope.since === null ? "" : ", with those from before this period";
  return `${cost} ${subject} added ${formatTokens(carried.addedTokens)} tokens to the context. Each request sends the whole context, so ${billed} were billed${earlier}.`;
}

function costliestSession({ rows, also }: WhyReport): string {
  const first = [rows, ...also.map((list) => list.rows)].map(([row]) => row).find((row) => row?.kind === "session");
  return first?.share ? `The costliest session, ${shortId(first.name)}, took ${formatPercent(first.share)} of it.` : "";
}

function courseSentence({ session }: WhyReport): string {
  const context = session?.context;
  if (!context || context.requests < 2) return "";
  const peak = context.tokens.reduce((most, tokens) => Math.max(most, tokens));
  return `The context grew to ${formatTokens(peak)} tokens, and each of ${formatCount(context.requests)} requests sent ${formatTokens(context.meanTokens)} on average.`;
}

function besides({ target, commands, whileActive }: WhyReport): string[] {
  return [
    ...(target && commands ? [`Commands that name a file called so cost ${formatCost(commands)} more.`] : []),
    ...(whileActive
      ? [
          `The ${plural(whileActive.requests ?? 0, "request")} made while it was active cost ${formatUsd(whileActive.costUsd, whileActive.basis)}, with all else that they held.`,
        ]
      : []),
  ];
}
