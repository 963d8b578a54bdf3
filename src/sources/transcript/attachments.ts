/** What an `attachment` line put into the context. */

import { IMAGE, PDF, UNSENT_ATTACHMENTS, WORDING_TOKENS } from "../../claude/attachments.js";
import { type ItemKind, type SeenItem, seenItem } from "../../facts/detail.js";
import { asName, asObject, asObjects, type Json } from "../../facts/values.js";
import { apportion, sum } from "../../util/collections.js";
import { contentBytes, jsonBytes, UNSIZED_BLOCKS } from "./content.js";
import { itemsOfMessage, lineIdOf, withQueued } from "./user-messages.js";

/** The key that holds what is sent, where the others only repeat it. */
const TEXT_KEYS = ["addedLines", "addedBlocks", "snippet", "content", "text"];
/** By the `type` of an attached file's content. */
const UNSIZED_FILES = new Map([
  ["image", { type: IMAGE, ...UNSIZED_BLOCKS.get("image") }],
  ["pdf", { type: PDF, ...UNSIZED_BLOCKS.get("document") }],
]);

export function itemsOfAttachment(record: Json): SeenItem[] {
  const attachment = asObject(record.attachment) ?? {};
  const type = asName(attachment.type) ?? "unknown";
  if (type === "queued_command")
    return itemsOfMessage(attachment.prompt, withQueued(record, attachment), lineIdOf(record));
  const renderedBytes = sum(asObjects(record.rendered), (block) => jsonBytes(block.content));
  // A hook's own output is sent only as `content`.
  const isSilent = UNSENT_ATTACHMENTS.has(type) || (type === "hook_success" && !attachment.content);
  if (isSilent && renderedBytes === 0) return [];
  const bytes = renderedBytes || jsonBytes(TEXT_KEYS.map((key) => attachment[key]).find(Boolean) ?? attachment);
  if (type.includes("hook")) return [seenItem("hook", asName(attachment.hookName) ?? type, bytes)];
  if (type === "deferred_tools_delta") return [seenItem("tool-definitions", type, bytes)];
  const listed =
    type === "invoked_skills"
      ? eachOf("skill", null, asObjects(attachment.skills), "name", bytes)
      : eachOf("attachment", type, asObjects(attachment.files), "path", bytes);
  if (listed.length > 0) return listed;
  const item = seenItem("attachment", type, bytes, asName(attachment.filename ?? attachment.path));
  const unsized = UNSIZED_FILES.get(asName(asObject(attachment.content)?.type) ?? "");
  if (unsized) return [{ ...item, ...unsized, bytes: 0 }];
  if (renderedBytes === 0) item.usualTokens = item.mostTokens = WORDING_TOKENS.get(type) ?? 0;
  return [item];
}

/** One attachment can hold several files or skills. */
function eachOf(
  kind: ItemKind,
  type: string | null,
  parts: readonly Json[],
  nameKey: string,
  bytes: number,
): SeenItem[] {
  const sizes = parts.map((part) => contentBytes(part.content));
  return apportion(bytes, sizes).map((size, index) => seenItem(kind, type, size, asName(parts[index]?.[nameKey])));
}
