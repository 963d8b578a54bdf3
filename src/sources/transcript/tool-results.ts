/** What a tool's result put into the context. */

import { type SeenItem, seenItem } from "../../facts/detail.js";
import { asCount, asName, asObjects, type Json, MAX_TOTAL_TOKENS } from "../../facts/values.js";
import { sum } from "../../util/collections.js";
import { contentBytes, textOf, UNSIZED_BLOCKS } from "./content.js";
import { type Call, fileAccess } from "./file-access.js";

const MCP_SPILL = /^Error: result \(([\d,]+) characters/;
const SPILL_NOTICE = /^<persisted-output>\s*[^(\n]*\(([\d.]+)\s?([KM]?)B\)/;

/** The result comes first, and then each tool definition that it loaded. `outcome` is the client's own record. */
export function itemsOfResult(block: Json, outcome: Json | null, call: Call | undefined): SeenItem[] {
  const text = textOf(block.content);
  const spilledChars = asCount(outcome?.persistedOutputSize, MAX_TOTAL_TOKENS) ?? spilledSize(text);
  // What the model saw: for a spilled output that is the preview, however much `outcome` holds.
  const result = seenItem("result", call?.tool ?? "unknown", contentBytes(block.content), call?.target);
  result.agentId = asName(outcome?.agentId);
  result.spilledChars = spilledChars;
  result.onlyRead = call?.onlyRead ?? false;
  result.isLimited = call?.isLimited ?? false;
  result.isCompound = call?.isCompound ?? false;
  result.file = call && block.is_error !== true && spilledChars === null ? fileAccess(call, text, outcome) : null;
  const blocks = asObjects(block.content);
  const own = blocks.filter(({ type }) => type !== "tool_reference");
  result.usualTokens = sum(own, ({ type }) => UNSIZED_BLOCKS.get(type)?.usualTokens);
  result.mostTokens = sum(own, ({ type }) => UNSIZED_BLOCKS.get(type)?.mostTokens);
  const loaded = blocks
    .filter(({ type }) => type === "tool_reference")
    .map((each) => ({
      ...seenItem("tool-definitions", asName(each.tool_name), 0),
      ...UNSIZED_BLOCKS.get(each.type),
    }));
  return [result, ...loaded];
}

function spilledSize(text: string): number | null {
  const head = text.slice(0, 200);
  const exact = MCP_SPILL.exec(head)?.[1];
  if (exact) return asCount(exact.replaceAll(",", ""), MAX_TOTAL_TOKENS);
  const [, size, unit] = SPILL_NOTICE.exec(head) ?? [];
  return size
    ? asCount(Math.round(Number(size) * (unit === "M" ? 1024 ** 2 : unit === "K" ? 1024 : 1)), MAX_TOTAL_TOKENS)
    : null;
}
