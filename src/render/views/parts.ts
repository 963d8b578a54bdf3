/** Blocks that several reports share. */
import type { BarChart } from "../../analysis/charts.js";
import { allTokens } from "../../claude/usage.js";
import {
  formatCount,
  formatShare,
  formatTokens,
  formatTotal,
  formatUsd,
  plural,
  shortId,
} from "../../report/format.js";
import type { Account, Finding, Scope, Spend } from "../../report/report.js";
import { groupBy, sum } from "../../util/collections.js";
import { type Block, table, text } from "../document.js";

export interface ViewOptions {
  /** List everything, not only the costliest. */
  all: boolean;
  /** The format can draw every kind of chart. */
  charts: boolean;
}

const FINDINGS_SHOWN = 4;
const MOST_FINDINGS_ON_A_PAGE = 200;
const INPUT_NAMES: Record<string, string> = {
  "debug-log": "debug log",
  transcript: "transcript",
  events: "OTLP input",
  store: "store",
  headless: "headless output",
  clickhouse: "ClickHouse table",
};

export function tokensOf({ tokens }: Spend): string {
  return formatTokens(tokens && allTokens(tokens));
}

export function requestsOf({ requests, requestsIsFloor }: Account): string {
  return (requestsIsFloor ? "≥" : "") + formatCount(requests);
}

export function readLine({ inputs }: Scope): string {
  const counts = Object.entries(inputs).map(([kind, count]) => plural(count, INPUT_NAMES[kind] ?? kind));
  return `Read: ${counts.join(", ") || "nothing"}`;
}

export function periodLine({ from, to, since, until, timezone }: Scope): string[] {
  const minute = (stamp: string): string => stamp.slice(0, 16).replace("T", " ");
  const asked = [since && `from ${minute(since)}`, until && `up to ${minute(until)}`].filter(Boolean).join(" ");
  return [
    ...(asked ? [`Period: ${asked} (${timezone})`] : []),
    ...(from && to ? [`Requests from ${minute(from)} to ${minute(to)} (${timezone})`] : []),
  ];
}

export function headline(account: Account): string {
  const { costUsd, hidden, summaries, summaryShare, coverage } = account;
  const ofPart = (fraction: number): string => (fraction < 1 ? " where known" : "");
  const sentences = [costUsd === null ? "The cost is unknown." : `${formatTotal(account)} spent.`];
  const requests = hidden.requests === null ? "requests" : plural(hidden.requests, "request");
  if (hidden.costUsd) {
    const share = formatShare(hidden.share, hidden.basis) + ofPart(coverage.hidden);
    sentences.push(
      `${formatUsd(hidden.costUsd, hidden.basis)} (${share}) went to ${requests} that no transcript lists.`,
    );
  } else if (hidden.requests) sentences.push(`No transcript lists ${formatCount(hidden.requests)} of the requests.`);
  else if (hidden.costUsd === 0 && coverage.hidden === 1) sentences.push("The transcripts list all of it.");
  if (summaries.sent === 0) sentences.push(`No progress summaries were sent${ofPart(coverage.summaries)}.`);
  else if (summaries.sent !== null) {
    const count = plural(summaries.sent, "progress summary", "progress summaries");
    const share = formatShare(summaryShare, account.summaryShareBasis) + ofPart(coverage.summaries);
    sentences.push(summaryShare === null ? `${count}; their share is unknown.` : `Summary share: ${share} (${count}).`);
  }
  return sentences.join(" ");
}

export function keyFigures(account: Account): Block {
  const { hidden, summaries } = account;
  const counted = (count: number | null, one: string, many?: string): string =>
    count === null ? "" : plural(count, one, many);
  return {
    kind: "figures",
    figures: [
      {
        label: "Cost",
        value: formatTotal(account),
        note: account.requests === null ? "" : `${requestsOf(account)} requests`,
      },
      {
        label: "Unseen by transcripts",
        value: formatUsd(hidden.costUsd, hidden.basis),
        note: hidden.share === null ? "not in these inputs" : `${formatShare(hidden.share, hidden.basis)} of the cost`,
      },
      {
        label: "Summary share",
        value: formatShare(account.summaryShare, account.summaryShareBasis),
        note: counted(summaries.sent, "summary", "summaries") || "not in these inputs",
      },
      {
        label: "Peak context",
        value: formatTokens(account.peakTokens),
        note: account.peakTokens === null ? "not in these inputs" : "tokens",
      },
    ],
  };
}

export function sourceTable({ bySource, costUsd }: Account, most: number = bySource.length): Block {
  const rows = bySource.slice(0, most).map((row) => {
    const share = costUsd && row.costUsd !== null ? row.costUsd / costUsd : null;
    const cells = [
      row.source + (row.unseen ? " (unseen)" : ""),
      formatCount(row.requests),
      tokensOf(row),
      formatUsd(row.costUsd, row.basis),
      formatShare(share, row.basis),
    ];
    return { cells, bar: share, tone: row.unseen ? ("warn" as const) : ("plain" as const) };
  });
  const rest =
    bySource.length > most ? [{ cells: [`${formatCount(bySource.length - most)} more`, "", "", "", ""] }] : [];
  return table(["Source", "Requests", "Tokens", "Cost", "Share"], [...rows, ...rest]);
}

export function sourceChart({ bySource }: Account): Block[] {
  const costed = bySource.filter((row) => row.costUsd).slice(0, 12);
  const bars = costed.map((row) => ({
    label: row.source,
    costUsd: row.costUsd ?? 0,
    unseenUsd: row.unseen ? (row.costUsd ?? 0) : 0,
    amount: formatUsd(row.costUsd, row.basis),
  }));
  const chart: BarChart = {
    type: "sources",
    bars: bars.sort((a, b) => Number(a.unseenUsd > 0) - Number(b.unseenUsd > 0)),
  };
  return bars.length > 0 ? [{ kind: "chart", title: "Cost by source", chart }] : [];
}

/** The top few. With several sessions each kind of finding is shown once, by its costliest case. */
export function adviceBlocks(findings: Finding[], manySessions: boolean, { all, charts }: ViewOptions): Block[] {
  if (findings.length === 0) return [];
  const cases =
    manySessions && !all
      ? [...groupBy(findings, (finding) => finding.code).values()]
      : findings.map((finding) => [finding]);
  const shown = cases.slice(0, charts ? MOST_FINDINGS_ON_A_PAGE : all ? cases.length : FINDINGS_SHOWN);
  const items = shown.map((alike) => {
    const { code, sessionId, message, advice, savingUsd, basis } = alike[0] as Finding;
    const more = alike.length > 1 ? ` ${plural(alike.length - 1, "more case")} like it.` : "";
    return {
      code,
      advice,
      message: manySessions ? `Session ${shortId(sessionId)}: ${message}${more}` : message,
      saving: formatUsd(savingUsd, basis),
    };
  });
  const left = findings.length - sum(shown, (alike) => alike.length);
  const notes = [
    items.length > 1 && "Savings can overlap: do not add them up.",
    left > 0 && `${formatCount(left)} more with --all.`,
  ].filter(Boolean);
  return [{ kind: "advice", items }, ...(notes.length > 0 ? [text(notes.join(" "), "dim")] : [])];
}

/** Explains only the marks that these blocks use. */
export function legendFor(blocks: Block[]): string[] {
  const cells = blocks.flatMap((block) =>
    block.kind === "table"
      ? block.rows.flatMap((row) => row.cells)
      : block.kind === "text"
        ? block.text.split(/[ (]/)
        : block.kind === "advice"
          ? block.items.map((item) => item.saving)
          : [],
  );
  const marks = [
    cells.some((cell) => /^[+-]?~/.test(cell)) && "~ estimate",
    cells.some((cell) => cell.startsWith("≥")) && "≥ at least",
    cells.includes("?") && "? unknown",
  ].filter(Boolean);
  return marks.length > 0 ? [`${marks.join(", ")}.`] : [];
}
