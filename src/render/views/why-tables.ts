/** The lists of `why` as tables. The page draws them too. */

import { formatCost, formatCount, formatMinute, formatShare, formatUsd } from "../../report/format.js";
import type { WhyLevel, WhyList, WhyRow, WhySession } from "../../report/why.js";
import { type Block, tableOf } from "../document.js";

const TITLES: Record<WhyLevel, string> = {
  session: "Costliest sessions",
  day: "Costliest days",
  thread: "By thread",
  cause: "Where it went",
  part: "What it was for",
  place: "Costliest parts of the context",
  use: "Costliest uses",
  item: "Costliest items",
  way: "How it came in",
};
/** A smaller part of a cause is not worth its line. */
const LEAST_SHARE_BELOW = 0.02;

export function listTable(
  { by, rows }: WhyList,
  { all = false, linkOf }: { all?: boolean; linkOf?(row: WhyRow): string | undefined },
): Block {
  const isTelling = (row: WhyRow, _: number, beside: WhyRow[]): boolean =>
    all || (row.kind !== null && (row.share ?? 1) >= LEAST_SHARE_BELOW && (beside.length > 1 || row.count !== null));
  const lines = rows.flatMap((row) => [
    { row, isBelow: false },
    ...(row.rows ?? []).filter(isTelling).map((below) => ({ row: below, isBelow: true })),
  ]);
  const kinds = new Set(rows.map(({ kind }) => kind ?? rows[0]?.kind));
  const [only] = kinds.size === 1 && (by === "place" || by === "item") ? kinds : [];
  return tableOf(
    lines,
    [
      {
        title: only && only !== "item" ? `Costliest ${only}s` : TITLES[by],
        holds: "text",
        cell: ({ row, isBelow }) => (isBelow ? "  " : "") + row.label,
      },
      { title: "Times", spare: 1, cell: ({ row }) => (row.count === null ? "" : formatCount(row.count)) },
      { title: "Cost", cell: ({ row }) => formatCost(row) },
      { title: "Share", cell: ({ row }) => formatShare(row.share, row.isEstimate ? "estimated" : null) },
    ],
    ({ row, isBelow }) => ({
      bar: isBelow || row.kind === null ? null : row.share,
      tone: isBelow || row.kind === null ? "dim" : "plain",
      link: linkOf?.(row),
    }),
  );
}

export function courseBlocks({ context, prompts }: Pick<WhySession, "context" | "prompts">): Block[] {
  const blocks: Block[] = [];
  if (context && context.requests > 1)
    blocks.push({ kind: "chart", title: "Context of the main thread", chart: { type: "context", ...context } });
  if (prompts.length > 1)
    blocks.push(
      tableOf(
        [...prompts.entries()],
        [
          {
            title: "Costliest prompts",
            holds: "text",
            cell: ([rank, { text, time }]) =>
              `${rank + 1} ${text ?? `at ${time ? formatMinute(time) : "an unknown time"}`}`,
          },
          { title: "Requests", cell: ([, { requests }]) => formatCount(requests) },
          { title: "Cost", cell: ([, { costUsd, basis }]) => formatUsd(costUsd, basis) },
        ],
      ),
    );
  return blocks;
}
