import type { Change, Comparison, SideScope } from "../../analysis/compare/comparison.js";
import { type Basis, weakest } from "../../claude/usage.js";
import {
  formatCount,
  formatMinute,
  formatPoints,
  formatShare,
  formatTokens,
  formatTotal,
  formatUsd,
  plural,
  signed,
} from "../../report/format.js";
import type { Account } from "../../report/report.js";
import { DAY } from "../../util/calendar.js";
import { type Block, type Document, type Row, table, text } from "../document.js";
import { legendFor, requestsOf, type ViewOptions } from "./parts.js";
import { hasVerdicts, ratesHeadline, rateTable } from "./rates.js";

const SOURCES_SHOWN = 25;
const SOURCES_BESIDE_RATES = 8;

function row(
  label: string,
  change: Change,
  format: (value: number | null) => string,
  sides = [format(change.before), format(change.after)],
): Row {
  return { cells: [label, ...sides, signed(change.difference, format)] };
}

function shareRow(label: string, change: Change, bases: (Basis | null)[]): Row {
  const mark = bases.includes("estimated") ? "~" : "";
  return {
    cells: [
      label,
      formatShare(change.before, bases[0]),
      formatShare(change.after, bases[1]),
      signed(change.difference, (size) => mark + formatPoints(size)),
    ],
  };
}

/** On either side. They keep their order. */
function costliest<Part extends { costUsd: Change }>(parts: Part[], most: number): Part[] {
  const usdOf = ({ costUsd: { before, after } }: Part): number => Math.max(before ?? 0, after ?? 0);
  const chosen = new Set(parts.toSorted((a, b) => usdOf(b) - usdOf(a)).slice(0, most));
  return parts.filter((part) => chosen.has(part));
}

function spendRow(
  label: string,
  { requests, costUsd }: { requests: Change; costUsd: Change },
  [was = null, is = null]: (Basis | null)[],
): Row {
  const difference = signed(costUsd.difference, (size) => formatUsd(size, weakest(was, is)));
  return {
    cells: [
      label,
      `${formatCount(requests.before)} → ${formatCount(requests.after)}`,
      formatUsd(costUsd.before, was),
      formatUsd(costUsd.after, is),
      difference,
    ],
  };
}

function headline({
  before,
  after,
  changes: { costUsd, summaryShare, summariesSent },
  comparable,
}: Comparison): string {
  const went = (change: Change): string =>
    change.difference === 0 ? "stayed at" : (change.difference ?? 0) < 0 ? "fell from" : "rose from";
  const span = (change: Change, from: string, to: string): string =>
    `${went(change)} ${change.difference === 0 ? to : `${from} to ${to}`}`;
  const sentences = [
    summariesSent.before && summariesSent.after === 0 && "Progress summaries stopped.",
    summaryShare.difference !== null &&
      `The summary share ${span(summaryShare, formatShare(summaryShare.before, before.summaryShareBasis), formatShare(summaryShare.after, after.summaryShareBasis))}.`,
    comparable &&
      costUsd.relative !== null &&
      `The cost ${span(costUsd, formatTotal(before), formatTotal(after))}${costUsd.relative ? ` (${signed(costUsd.relative, formatShare)})` : ""}.`,
  ];
  return sentences.filter(Boolean).join(" ");
}

/** Whole days read as days, with the last one included. */
function periodLabel({ since, until, from, to, sessions }: SideScope): string {
  const isMidnight = (stamp: string): boolean => stamp.startsWith("00:00:00.000", 11);
  const dayBefore = (stamp: string): string =>
    new Date(Date.parse(stamp.slice(0, 10)) - DAY).toISOString().slice(0, 10);
  const start = since === null ? from?.slice(0, 10) : isMidnight(since) ? since.slice(0, 10) : formatMinute(since);
  const end = until === null ? to?.slice(0, 10) : isMidnight(until) ? dayBefore(until) : formatMinute(until);
  return `${start === end ? start : `${start} to ${end}`} · ${plural(sessions, "session")}`;
}

/** `paths` has null for a side that is a period. */
export function compareView(comparison: Comparison, paths: (string | null)[], { all }: ViewOptions): Document {
  const { before, after, changes, clientVersions, unlike, comparable, rates, scopes } = comparison;
  const labels = [scopes.before, scopes.after].map((scope, side) => paths[side] ?? periodLabel(scope));
  // Two runs of one job are told apart by their dollars, and two stretches of work only by their rates.
  const leadsWithRates = rates.length > 0 && (paths.includes(null) || hasVerdicts(rates));
  const most = all ? Number.POSITIVE_INFINITY : leadsWithRates ? SOURCES_BESIDE_RATES : SOURCES_SHOWN;
  const sides = <T>(read: (account: Account) => T): T[] => [read(before), read(after)];
  const versions = (list: string[]): string => (list.length > 2 ? `${list.length} versions` : list.join(", ") || "?");
  const bySource = costliest(comparison.bySource, most);
  const basesOf = (source: string): (Basis | null)[] =>
    sides((account) => account.bySource.find((each) => each.source === source)?.basis ?? null);
  const sourceRows = bySource.map((each) => spendRow(each.source, each, basesOf(each.source)));
  const groupRows =
    comparison.groups &&
    costliest(comparison.groups, all ? most : SOURCES_SHOWN).map((each) =>
      spendRow(each.key, each, [each.basis.before, each.basis.after]),
    );
  const pairs = bySource.flatMap(({ source, costUsd }) =>
    costUsd.before === null || costUsd.after === null
      ? []
      : [{ label: source, before: costUsd.before, after: costUsd.after }],
  );
  const lead = leadsWithRates ? ratesHeadline(rates) : headline(comparison);
  const reasons = unlike
    .filter(({ code }) => !leadsWithRates || code !== "different-work")
    .map(({ message }) => message)
    .join(" ");
  const tooUnlike = `These runs are too unlike for their dollars to be compared. ${reasons} Go by the shares and rates.`;
  const blocks: Block[] = [
    { kind: "heading", text: "Before and after", detail: [`Before: ${labels[0]}`, `After: ${labels[1]}`] },
    ...(lead ? [text(lead, "strong")] : []),
    ...(reasons ? [comparable || leadsWithRates ? text(reasons) : text(tooUnlike, "warn")] : []),
    ...(leadsWithRates ? rateTable(rates) : []),
    table(
      ["Figure", "Before", "After", "Change"],
      [
        { cells: ["Claude Code", versions(clientVersions.before), versions(clientVersions.after), ""] },
        row("Cost", changes.costUsd, (usd) => formatUsd(usd, weakest(before.basis, after.basis)), sides(formatTotal)),
        row("Requests", changes.requests, formatCount, sides(requestsOf)),
        shareRow("Summary share", changes.summaryShare, [before.summaryShareBasis, after.summaryShareBasis]),
        shareRow("Unseen share", changes.hiddenShare, [before.hidden.basis, after.hidden.basis]),
        row("Summaries sent", changes.summariesSent, formatCount),
        row("Summaries skipped", changes.summariesSkipped, formatCount),
        row("Summaries per agent-minute", changes.summariesPerAgentMinute, (rate) => rate?.toFixed(2) ?? "?"),
        row("Peak context", changes.peakTokens, formatTokens),
      ].filter(({ cells: [, was, is] }) => !(was === "?" && is === "?")),
    ),
    ...(leadsWithRates ? [] : rateTable(rates.filter(({ name }) => !(name in changes)))),
    ...(pairs.length > 0 ? [{ kind: "chart", title: "Cost by source", chart: { type: "pairs", pairs } } as const] : []),
    table(["Source", "Requests", "Before", "After", "Change"], sourceRows),
    ...(comparison.bySource.length > most
      ? [text(`${comparison.bySource.length - most} more with --all.`, "dim")]
      : []),
    ...(groupRows ? [table(["Group", "Requests", "Before", "After", "Change"], groupRows, ["path"])] : []),
  ];
  return { title: "Claude Code: before and after", blocks: [...blocks, { kind: "notes", lines: legendFor(blocks) }] };
}
