/** Where an account's dollars went. */
import { type Basis, type Tokens, weakestOf } from "../../claude/usage.js";
import { CAUSE_NAMES, REASON_NAMES } from "../../report/causes.js";
import { formatCount, formatShare, formatTokens, formatUsd, plural } from "../../report/format.js";
import type { Account, CauseSpend } from "../../report/report.js";
import { sum } from "../../util/collections.js";
import { type Block, tableOf, text } from "../document.js";

const KIND_NAMES: Record<keyof Tokens, string> = {
  cacheRead: "cache reads",
  cacheWrite: "cache writes",
  output: "output",
  input: "input",
};

/** A debug log alone tells no more than its table of sources does. */
function explainsThreads({ byCause }: Account): boolean {
  return byCause.some(({ cause }) => cause !== "side-requests" && cause !== "unexplained");
}

function nameOf({ cause }: CauseSpend, { cacheRebuilds }: Account): string {
  const times = sum(cacheRebuilds ?? [], ({ count }) => count);
  return CAUSE_NAMES[cause] + (cause === "cache-rebuild" ? `, ${plural(times, "time")}` : "");
}

export function causeTable(account: Account): Block[] {
  if (!explainsThreads(account)) return [];
  return [
    tableOf(
      account.byCause,
      [
        { title: "Where it went", holds: "text", cell: (row) => nameOf(row, account) },
        { title: "Cost", cell: (row) => formatUsd(row.costUsd, row.basis) },
        { title: "Share", cell: (row) => formatShare(row.share, row.basis) },
      ],
      (row) => ({ bar: row.share }),
    ),
  ];
}

export function causeChart(account: Account): Block[] {
  const bars = account.byCause.map((row) => ({
    label: nameOf(row, account),
    costUsd: row.costUsd,
    style: row.cause,
    amount: `${formatUsd(row.costUsd, row.basis)} · ${formatShare(row.share, row.basis)}`,
  }));
  return explainsThreads(account) ? [{ kind: "chart", title: "Where it went", chart: { type: "causes", bars } }] : [];
}

export function tokenKindLine({ costByTokenKind: costs, byCause }: Account): Block[] {
  if (!costs) return [];
  const kinds = (Object.keys(KIND_NAMES) as (keyof Tokens)[]).filter((kind) => costs[kind] > 0);
  // An estimate of the output says nothing about the prompts.
  const basisOf = (kind: keyof Tokens): Basis | null =>
    weakestOf(byCause.filter(({ cause }) => kind === "output" || cause !== "output"));
  const parts = kinds
    .sort((a, b) => costs[b] - costs[a])
    .map((kind) => `${KIND_NAMES[kind]} ${formatUsd(costs[kind], basisOf(kind))}`);
  return parts.length > 0 ? [text(`By token kind: ${parts.join(", ")}.`, "dim")] : [];
}

export function rebuildTable({ cacheRebuilds, byCause }: Account): Block[] {
  if (!cacheRebuilds?.length) return [];
  const basis = byCause.find(({ cause }) => cause === "cache-rebuild")?.basis;
  return [
    tableOf(cacheRebuilds, [
      { title: "The cache was rebuilt", holds: "text", cell: (row) => REASON_NAMES[row.reason] },
      { title: "Times", cell: (row) => formatCount(row.count) },
      { title: "Tokens", cell: (row) => formatTokens(row.tokens) },
      { title: "Cost", cell: (row) => formatUsd(row.costUsd, basis) },
    ]),
  ];
}
