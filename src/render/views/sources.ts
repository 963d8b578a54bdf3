/** An account's dollars by `query_source`. */
import type { Bar, BarChart } from "../../analysis/cost/charts.js";
import { UNATTRIBUTED } from "../../claude/query-source.js";
import { formatCount, formatShare, formatTotal } from "../../report/format.js";
import type { Account, SourceSpend } from "../../report/report.js";
import { sumIfKnown } from "../../util/collections.js";
import { type Block, tableOf } from "../document.js";
import { tokensOf } from "./parts.js";

const BARS_SHOWN = 12;

/** A `member` has no dollars of its own: they are in the group above it. */
type SourceRow = SourceSpend & { role?: "group" | "member" | "more" };

/** A running total's remainder holds the dollars of the sources that have none, so they stand under it. */
function rowsOf({ bySource, requestsIsFloor }: Account): SourceRow[] {
  const isBlank = (row: SourceSpend): boolean =>
    row.costUsd === null && row.tokens === null && row.source !== UNATTRIBUTED;
  const members = bySource
    .filter((row) => isBlank(row) || row.uncostedRequests)
    .map(
      ({ source, requests, unseen, uncostedRequests }): SourceRow => ({
        ...{ source: `  ${source}`, requests: uncostedRequests ?? requests, unseen },
        ...{ tokens: null, tokensIsFloor: false, costUsd: null, basis: null, role: "member" },
      }),
    )
    .sort((a, b) => (b.requests ?? 0) - (a.requests ?? 0));
  const rest = bySource.find((row) => row.source === UNATTRIBUTED && row.costUsd !== null);
  if (!rest || members.length === 0) return bySource;
  const requests = requestsIsFloor ? null : sumIfKnown(members, (row) => row.requests);
  return bySource.flatMap((row): SourceRow[] => {
    if (row === rest) return [{ ...rest, source: "known only together", requests, role: "group" }, ...members];
    if (!row.uncostedRequests) return isBlank(row) ? [] : [row];
    const own = (row.requests ?? 0) - row.uncostedRequests;
    return [{ ...row, source: `${row.source}, in part`, requests: own, tokensIsFloor: false, uncostedRequests: 0 }];
  });
}

/** Some of a source's requests can have no known cost. */
function costOf(row: SourceSpend): string {
  return formatTotal({ ...row, costIsFloor: Boolean(row.uncostedRequests) });
}

export function sourceTable(account: Account, most: number = Number.POSITIVE_INFINITY): Block {
  const all = rowsOf(account);
  const more: SourceRow = {
    ...{ requests: null, tokens: null, tokensIsFloor: false, costUsd: null, basis: null, unseen: null },
    ...{ source: `${formatCount(all.length - most)} more with --all`, role: "more" },
  };
  const shareOf = ({ costUsd }: SourceRow): number | null =>
    account.costUsd && costUsd !== null ? costUsd / account.costUsd : null;
  const own = (cell: (row: SourceRow) => string) => (row: SourceRow) =>
    row.role === "member" || row === more ? "" : cell(row);
  return tableOf(
    all.length > most + 1 ? [...all.slice(0, most), more] : all,
    [
      { title: "Source", holds: "text", cell: (row) => row.source + (row.unseen ? " (unseen)" : "") },
      { title: "Requests", cell: (row) => (row === more ? "" : formatCount(row.requests)) },
      { title: "Tokens", spare: 1, cell: (row) => (row.role && !row.tokens ? "" : tokensOf(row)) },
      { title: "Cost", cell: own(costOf) },
      { title: "Share", cell: own((row) => formatShare(shareOf(row), row.basis)) },
    ],
    (row) => ({ bar: shareOf(row), tone: row.unseen ? "warn" : "plain" }),
  );
}

export function sourceChart(account: Account): Block[] {
  const costed = rowsOf(account)
    .filter((row) => row.costUsd)
    .slice(0, BARS_SHOWN);
  const bars = costed.map(
    (row): Bar => ({
      label: row.source,
      costUsd: row.costUsd ?? 0,
      style: row.unseen ? "unseen" : "seen",
      amount: costOf(row),
    }),
  );
  const chart: BarChart = {
    type: "sources",
    bars: bars.sort((a, b) => Number(a.style === "unseen") - Number(b.style === "unseen")),
  };
  return bars.length > 0 ? [{ kind: "chart", title: "Cost by source", chart }] : [];
}
