import { stringify } from "csv-stringify/sync";
import type { Verdict } from "../analysis/budgets.js";
import type { Change, Comparison } from "../analysis/comparison.js";
import type { Estimate } from "../analysis/estimate.js";
import type { ContextReport } from "../report/context-report.js";
import type { Account, Report, Spend } from "../report/report.js";
import { inert } from "./safe-text.js";

/** An empty cell is unknown. */
type Cell = string | number | boolean | null | undefined;
export type Sheet = { columns: string[]; rows: Cell[][] };

export function renderCsv({ columns, rows }: Sheet): string {
  return stringify([columns, ...rows], {
    cast: {
      // A spreadsheet would run a text that starts so as a formula.
      string: (text) => inert(text).replace(/^\s*[=+\-@＝＋－＠]/, "'$&"),
      number: (number) => (Math.abs(number) < 1e-6 ? number.toFixed(10).replace(/\.?0+$/, "") : `${number}`),
      boolean: (value) => `${value}`,
    },
  });
}

const SPEND_COLUMNS = [
  "requests",
  "input_tokens",
  "output_tokens",
  "cache_read_tokens",
  "cache_write_tokens",
  "cost_usd",
  "basis",
];
const ACCOUNT_COLUMNS = [
  "cost_is_floor",
  "summaries_sent",
  "summary_share",
  "hidden_requests",
  "hidden_cost_usd",
  "hidden_share",
  "peak_tokens",
];

function spendCells({ requests, tokens, costUsd, basis }: Spend): Cell[] {
  return [requests, tokens?.input, tokens?.output, tokens?.cacheRead, tokens?.cacheWrite, costUsd, basis];
}

function accountCells({ costIsFloor, summaries, summaryShare, hidden, peakTokens }: Account): Cell[] {
  return [costIsFloor, summaries.sent, summaryShare, hidden.requests, hidden.costUsd, hidden.share, peakTokens];
}

/** One row for each group of `--by`, or else for each source. There is no total row, so columns can be summed. */
export function reportSheet({ by, groups, totals }: Report): Sheet {
  if (by && groups)
    return {
      columns: [by, ...SPEND_COLUMNS, ...ACCOUNT_COLUMNS],
      rows: groups.map((group) => [group.key, ...spendCells(group), ...accountCells(group)]),
    };
  const shareOf = ({ costUsd }: Spend): Cell =>
    costUsd !== null && totals.costUsd ? Number((costUsd / totals.costUsd).toFixed(6)) : null;
  return {
    columns: ["source", ...SPEND_COLUMNS, "share", "unseen"],
    rows: totals.bySource.map((row) => [row.source, ...spendCells(row), shareOf(row), row.unseen]),
  };
}

export function contextSheet({ sessions }: ContextReport): Sheet {
  return {
    columns: [
      "session",
      "agent",
      "tool",
      "target",
      "added_tokens",
      "times_reread",
      "reread_tokens",
      "spilled_chars",
      "cost_usd",
      "basis",
    ],
    rows: sessions.flatMap(({ id, results }) =>
      results.map((each) => [
        id,
        each.agentId,
        each.tool,
        each.target,
        each.addedTokens,
        each.timesReread,
        each.rereadTokens,
        each.spilledChars,
        each.costUsd,
        each.basis,
      ]),
    ),
  };
}

/** The rows of single sources, or of the groups of `--by`, name them in `group`. */
export function comparisonSheet({ changes, bySource, groups }: Comparison): Sheet {
  const parts = groups ?? bySource.map(({ source, ...figures }) => ({ key: source, ...figures }));
  const row = (figure: string, key: string | null, { before, after, difference, relative }: Change): Cell[] => [
    figure,
    key,
    before,
    after,
    difference,
    relative,
  ];
  return {
    columns: ["figure", "group", "before", "after", "difference", "relative"],
    rows: [
      ...Object.entries(changes).map(([figure, change]) => row(figure, null, change)),
      ...parts.flatMap(({ key, requests, costUsd }) => [row("requests", key, requests), row("costUsd", key, costUsd)]),
    ],
  };
}

export function verdictSheet({ checks }: Verdict): Sheet {
  return {
    columns: ["budget", "scope", "session", "value", "limit", "basis", "status", "note"],
    rows: checks.map(({ budget, scope, sessionId, value, limit, basis, status, note }) => [
      budget,
      scope,
      sessionId,
      value,
      limit,
      basis,
      status,
      note,
    ]),
  };
}

export function estimateSheet({ models, summaries, basis }: Estimate): Sheet {
  return {
    columns: ["model", "summaries", "fork_usd", "notes_usd", "basis"],
    rows: models.map(({ model, forkUsd, notesUsd }) => [model, summaries, forkUsd, notesUsd, basis]),
  };
}
