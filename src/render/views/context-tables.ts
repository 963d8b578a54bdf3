/** The tables that `context` prints for one session and for many. */

import { KIND_NAMES } from "../../report/causes.js";
import type { Cause, ContextSession, ItemReport, KindReport, PromptReport } from "../../report/context-report.js";
import {
  formatCount,
  formatMinute,
  formatShare,
  formatTokens,
  formatUsd,
  shortened,
  shortId,
} from "../../report/format.js";
import { toolLabel, typeLabel } from "../../report/frames.js";
import { costliestItems, costliestPrompts, listTotalsOf } from "../../report/short-context.js";
import { apportion, getOrAdd, maxBy, sum } from "../../util/collections.js";
import { type Block, type Field, tableOf, text } from "../document.js";
import { itemLabel } from "./labels.js";

const SPILLS_SHOWN = 3;
/** Prints as "<0.1%". */
const TINY_SHARE = 1e-4;

/** Its shares add up to 100% as printed. */
export function kindTable(byKind: KindReport[], sessions: ContextSession[], longestName: number): Block {
  const tenths = apportion(
    1000,
    byKind.map(({ share }) => share ?? 0),
  );
  const rows = byKind.map((row, index) => ({
    ...row,
    rounded: row.share && ((tenths[index] as number) / 1000 || TINY_SHARE),
  }));
  const mostly = mainNames(sessions);
  return tableOf(
    rows,
    [
      { title: "What filled it", holds: "text", cell: ({ kind }) => KIND_NAMES[kind].all },
      { title: "Costliest part", holds: "text", cell: ({ kind }) => shortened(mostly.get(kind) ?? "", longestName) },
      { title: "Added", cell: ({ addedTokens }) => formatTokens(addedTokens) },
      { title: "Cost", cell: ({ costUsd, basis }) => formatUsd(costUsd, basis) },
      { title: "Share", cell: ({ rounded, basis }) => formatShare(rounded, basis) },
    ],
    ({ share }) => ({ bar: share }),
  );
}

/** For each kind, the tool, type or skill that cost the most. */
function mainNames(sessions: ContextSession[]): Map<string, string> {
  const costs = new Map<string, Map<string, number>>();
  for (const [kind, ofSession] of sessions.flatMap((session) => listTotalsOf(session).costs)) {
    const ofKind = getOrAdd(costs, kind, () => new Map<string, number>());
    for (const [name, usd] of ofSession) ofKind.set(name, (ofKind.get(name) ?? 0) + usd);
  }
  const names = [...costs].map(([kind, ofKind]): [string, string] => {
    const [type = ""] = maxBy(ofKind, ([, usd]) => usd) ?? [];
    return [kind, typeLabel({ kind: kind as ItemReport["kind"], type }) ?? ""];
  });
  return new Map(names);
}

function sessionField<Row extends { session: ContextSession }>(sessions: ContextSession[]): Field<Row> {
  return { title: "Session", holds: "text", cell: ({ session }) => (sessions.length > 1 ? shortId(session.id) : "") };
}

function more(left: number): Block[] {
  return left > 0 ? [text(`${formatCount(left)} more with --all.`, "dim")] : [];
}

export function itemTable(sessions: ContextSession[], most: number): Block[] {
  const isOne = sessions.length === 1;
  const all = costliestItems(sessions);
  // A spill is small, so it seldom ranks; that it was one is worth seeing all the same.
  const spills = isOne ? all.slice(most).filter(({ row }) => row.spilledChars !== null) : [];
  const shown = [...all.slice(0, most), ...spills.slice(0, SPILLS_SHOWN)];
  if (shown.length === 0) return [];
  const hasAgents = shown.some(({ row }) => row.agentId !== null);
  const table = tableOf(shown, [
    {
      title: "Costliest items",
      holds: "text",
      cell: ({ row, session }) => labelOf(row, session),
    },
    sessionField(sessions),
    {
      title: "In",
      holds: "text",
      spare: 1,
      cell: ({ row }) => (!hasAgents ? "" : row.agentId === null ? "main" : "agent"),
    },
    { title: "Added", cell: ({ row }) => (row.sizeIsEstimate ? "~" : "") + formatTokens(row.addedTokens) },
    { title: "Re-read", cell: ({ row }) => `${formatCount(row.timesReread)}×` },
    { title: "Cost", cell: ({ row }) => formatUsd(row.costUsd, row.basis) },
  ]);
  const count = sum(sessions.map(listTotalsOf), ({ items, startupItems }) => items - (isOne ? 0 : startupItems));
  return [table, ...more(count - shown.length)];
}

function labelOf(item: ItemReport, { project }: ContextSession): string {
  const { spilledChars, name, request } = item;
  const spill = spilledChars === null ? "" : `(spilled: ${formatTokens(spilledChars)} chars) `;
  const place = name === null && (request ?? 1) > 1 ? ` before request ${request}` : "";
  return spill + itemLabel(item, project) + place;
}

export function promptTable(sessions: ContextSession[], most: number): Block[] {
  const all = costliestPrompts(sessions);
  const shown = all.slice(0, most);
  if (shown.length === 0) return [];
  const wordsOf = ({ text: words, time }: PromptReport): string =>
    words ?? (time === null ? "(before the first prompt)" : `(at ${formatMinute(time)})`);
  const table = tableOf(shown, [
    { title: "Costliest prompts", holds: "text", cell: ({ row }) => wordsOf(row) },
    sessionField(sessions),
    { title: "Requests", cell: ({ row }) => formatCount(row.requests) },
    { title: "Added", cell: ({ row }) => formatTokens(row.addedTokens) },
    { title: "Spent", cell: ({ row }) => formatUsd(row.costUsd, row.basis) },
  ]);
  const prompted = [...new Set(all.map(({ session }) => session))];
  return [table, ...more(sum(prompted, (session) => listTotalsOf(session).prompts) - shown.length)];
}

export function toolTable({ byTool, byServer }: { byTool: Cause[]; byServer: Cause[] }, most: number): Block[] {
  const tools = byTool.slice(0, most).map((cause) => ({ ...cause, name: toolLabel(cause.name) }));
  const servers = byServer.slice(0, most).map((cause) => ({ ...cause, name: `MCP server ${cause.name}, in all` }));
  if (tools.length === 0) return [];
  const fields: Field<Cause>[] = [
    { title: "Results by tool", holds: "text", cell: ({ name }) => name },
    { title: "Calls", cell: ({ calls }) => formatCount(calls) },
    { title: "Added", cell: ({ addedTokens }) => formatTokens(addedTokens) },
    { title: "Re-read", cell: ({ rereadTokens }) => formatTokens(rereadTokens) },
    { title: "Cost", cell: ({ costUsd, basis }) => formatUsd(costUsd, basis) },
  ];
  return [tableOf([...tools, ...servers], fields, ({ costUsd }) => ({ bar: costUsd }))];
}
