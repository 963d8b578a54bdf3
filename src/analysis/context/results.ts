/** The tool results among the items, and their sums by tool and by MCP server. */

import { mcpServerOf } from "../../claude/tool-names.js";
import type { Cause, ItemReport, ResultReport } from "../../report/context-report.js";
import { compareText, groupBy, sum } from "../../util/collections.js";
import { costliestFirst } from "../sums/spend.js";
import { totalOf } from "./items.js";

/** `afterRequest` is the number of the request that called the tool. */
export function resultOf(item: ItemReport, afterRequest: number | null): ResultReport {
  const { type, target, agentId, spilledChars, addedTokens, rereadTokens, timesReread, costUsd, basis } = item;
  return {
    tool: type ?? "unknown",
    target,
    agentId,
    spilledChars,
    addedTokens,
    rereadTokens,
    timesReread,
    afterRequest,
    costUsd,
    basis,
  };
}

export function causesOf(results: ResultReport[]): { byTool: Cause[]; byServer: Cause[] } {
  return byToolOf(
    [...groupBy(results, ({ tool }) => tool)].map(([name, alike]) => ({
      name,
      calls: alike.length,
      ...totalOf(alike),
    })),
  );
}

/** From the rows of tools, of one session or of several. */
export function byToolOf(tools: Cause[]): { byTool: Cause[]; byServer: Cause[] } {
  const totalsBy = (keyOf: (tool: Cause) => string | null): Cause[] =>
    [...groupBy(tools, keyOf)]
      .flatMap(([name, alike]) =>
        name === null ? [] : { name, calls: sum(alike, ({ calls }) => calls), ...totalOf(alike) },
      )
      .sort((a, b) => costliestFirst(a, b) || b.addedTokens - a.addedTokens || compareText(a.name, b.name));
  return { byTool: totalsBy(({ name }) => name), byServer: totalsBy(({ name }) => mcpServerOf(name)) };
}
