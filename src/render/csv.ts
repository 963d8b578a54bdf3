import { stringify } from "csv-stringify/sync";
import type { Verdict } from "../analysis/budgets/budgets.js";
import { type Change, type Comparison, changeOf } from "../analysis/compare/comparison.js";
import type { Rate } from "../analysis/compare/rates.js";
import type { Estimate } from "../analysis/estimate.js";
import { COST_CAUSES } from "../report/causes.js";
import type { ContextReport } from "../report/context-report.js";
import { WINDOW } from "../report/group-keys.js";
import type { PlanReport } from "../report/plan-report.js";
import type { Account, CostCause, Group, Report, Spend } from "../report/report.js";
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

/** Each column's title, and how to read its cell from a row. */
type Columns<Row> = Record<string, (row: Row) => Cell>;

function sheetOf<Row>(rows: Row[], ...parts: Columns<Row>[]): Sheet {
  const columns = parts.flatMap((part) => Object.entries(part));
  return { columns: columns.map(([title]) => title), rows: rows.map((row) => columns.map(([, read]) => read(row))) };
}

const SPEND: Columns<Spend> = {
  requests: (row) => row.requests,
  input_tokens: (row) => row.tokens?.input,
  output_tokens: (row) => row.tokens?.output,
  cache_read_tokens: (row) => row.tokens?.cacheRead,
  cache_write_tokens: (row) => row.tokens?.cacheWrite,
  cost_usd: (row) => row.costUsd,
  basis: (row) => row.basis,
};
const ACCOUNT: Columns<Account> = {
  cost_is_floor: (row) => row.costIsFloor,
  summaries_sent: (row) => row.summaries.sent,
  summary_share: (row) => row.summaryShare,
  hidden_requests: (row) => row.hidden.requests,
  hidden_cost_usd: (row) => row.hidden.costUsd,
  hidden_share: (row) => row.hidden.share,
  peak_tokens: (row) => row.peakTokens,
};

const CAUSES: Columns<Account> = {
  ...Object.fromEntries(
    COST_CAUSES.map((cause) => [`${cause.replace("-", "_")}_cause_usd`, (row: Account) => costOfCause(row, cause)]),
  ),
  input_usd: (row) => row.costByTokenKind?.input,
  output_usd: (row) => row.costByTokenKind?.output,
  cache_read_usd: (row) => row.costByTokenKind?.cacheRead,
  cache_write_usd: (row) => row.costByTokenKind?.cacheWrite,
};
const FLOORS: Columns<Spend> = { tokens_is_floor: (row) => row.tokensIsFloor };
const INFERRED: Columns<Account> = {
  inferred_summaries: (row) => row.inferredSummaries?.sent,
  inferred_summary_share: (row) => row.inferredSummaries?.share,
};

const WINDOWS: Columns<Group> = {
  window_end: (row) => row.window?.end,
  window_is_inferred: (row) => row.window?.isInferred,
  main_cause: (row) => row.window?.mainCause,
  limits_hit: (row) => row.window && (row.window.limitsHit.join(" ") || "none"),
};

/** A cause without a row cost nothing, unless the unexplained dollars can hold it. */
function costOfCause({ byCause, costUsd }: Account, cause: CostCause): Cell {
  const isOpen = costUsd === null || byCause.some((row) => row.cause === "unexplained");
  return byCause.find((row) => row.cause === cause)?.costUsd ?? (isOpen ? null : 0);
}

/** One row for each group of `--by`, or else for each source. There is no total row, so columns can be summed. */
export function reportSheet({ by, groups, totals }: Report, sources: () => Group[]): Sheet {
  const more = by === WINDOW ? WINDOWS : {};
  if (by && groups) return sheetOf(groups, { [by]: (row) => row.key }, SPEND, ACCOUNT, CAUSES, INFERRED, FLOORS, more);
  const share = ({ costUsd }: Spend): Cell =>
    costUsd !== null && totals.costUsd ? Number((costUsd / totals.costUsd).toFixed(6)) : null;
  const accounts = new Map(sources().map((account) => [account.key, account]));
  const rows = totals.bySource.map((row) => ({ ...(accounts.get(row.source) as Account), ...row }));
  return sheetOf(rows, { source: (row) => row.source }, SPEND, { share, unseen: (row) => row.unseen }, CAUSES, FLOORS);
}

export function contextSheet({ sessions }: ContextReport): Sheet {
  const rows = sessions.flatMap(({ id, results }) => results.map((result) => ({ id, ...result })));
  return sheetOf(rows, {
    session: (row) => row.id,
    agent: (row) => row.agentId,
    tool: (row) => row.tool,
    target: (row) => row.target,
    added_tokens: (row) => row.addedTokens,
    times_reread: (row) => row.timesReread,
    reread_tokens: (row) => row.rereadTokens,
    spilled_chars: (row) => row.spilledChars,
    cost_usd: (row) => row.costUsd,
    basis: (row) => row.basis,
  });
}

/** The rows of single sources, or of the groups of `--by`, name them in `group`. */
export function comparisonSheet({ changes, bySource, groups, rates }: Comparison): Sheet {
  const parts = groups ?? bySource.map(({ source, ...figures }) => ({ key: source, ...figures }));
  const cells = (change: Change, rate?: Rate): Cell[] => [
    ...[change.before, change.after, change.difference, change.relative],
    ...[rate?.low, rate?.high, rate?.verdict],
  ];
  return {
    columns: ["figure", "group", "before", "after", "difference", "relative", "low", "high", "verdict"],
    rows: [
      ...Object.entries(changes).map(([figure, change]) => [figure, null, ...cells(change)]),
      ...parts.flatMap((part) =>
        (["requests", "costUsd"] as const).map((name) => [name, part.key, ...cells(part[name])]),
      ),
      ...rates.map((rate) => [`rate.${rate.name}`, null, ...cells(changeOf(rate.before, rate.after), rate)]),
    ],
  };
}

export function verdictSheet({ checks }: Verdict): Sheet {
  return {
    columns: ["budget", "scope", "session", "value", "limit", "basis", "status", "note", "value_is_floor"],
    rows: checks.map((it) => [
      it.budget,
      it.scope,
      it.sessionId,
      it.value,
      it.limit,
      it.basis,
      it.status,
      it.note,
      it.valueIsFloor ?? false,
    ]),
  };
}

export function estimateSheet({ models, summaries, basis }: Estimate): Sheet {
  return {
    columns: ["model", "summaries", "fork_usd", "notes_usd", "basis"],
    rows: models.map(({ model, forkUsd, notesUsd }) => [model, summaries, forkUsd, notesUsd, basis]),
  };
}

/** A row for each change, option and habit. Those of the changes and the habits add up. */
export function planSheet({ changes, options, habits }: PlanReport): Sheet {
  return {
    columns: ["kind", "name", "value", "saving_usd", "basis", "settings", "note"],
    rows: [
      ...changes.map(({ lever, value, savingUsd, settings, tradeOff }) => [
        "change",
        lever,
        value,
        savingUsd,
        "estimated",
        JSON.stringify(settings),
        tradeOff,
      ]),
      ...(habits ?? []).map(({ code, savingUsd, basis, advice }) => [
        "habit",
        code,
        null,
        savingUsd,
        basis,
        null,
        advice,
      ]),
      ...options.map(({ lever, value, saving, settings, tradeOff }) => [
        "option",
        lever,
        value,
        saving?.usd,
        saving && "estimated",
        JSON.stringify(settings),
        tradeOff,
      ]),
    ],
  };
}
