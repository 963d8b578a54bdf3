import { ANY_SIZE } from "../../facts/detail.js";
import { asObject, asObjects, type Json } from "../../facts/values.js";
import { sum } from "../../util/collections.js";

const DEEPEST_COUNTED = 16;

/** The tokens of blocks whose length says nothing about them, by the block's type. */
export const UNSIZED_BLOCKS: ReadonlyMap<unknown, { usualTokens: number; mostTokens: number }> = new Map([
  ["image", { usualTokens: 1500, mostTokens: 5000 }],
  ["document", { usualTokens: 3000, mostTokens: ANY_SIZE }],
  ["tool_reference", { usualTokens: 500, mostTokens: ANY_SIZE }],
]);

export function textOf(content: unknown): string {
  if (typeof content === "string") return content;
  const texts = asObjects(content).flatMap((block) => (typeof block.text === "string" ? [block.text] : []));
  return texts.length === 1 ? (texts[0] as string) : texts.join("\n");
}

export function hasToolResult(content: unknown): boolean {
  return Array.isArray(content) && content.some((block) => asObject(block)?.type === "tool_result");
}

/** Bytes are nearer to tokens than characters are, outside English. They only ever apportion billed tokens. */
export function contentBytes(content: unknown): number {
  if (typeof content === "string") return Buffer.byteLength(content);
  return sum(asObjects(content), (block) => {
    if (isMeasuredWhole(block)) return jsonBytes(block);
    return UNSIZED_BLOCKS.has(block.type) ? 0 : Buffer.byteLength(block.text as string);
  });
}

export function isMeasuredWhole(block: Json): boolean {
  return typeof block.text !== "string" && !UNSIZED_BLOCKS.has(block.type);
}

/** About the size of `JSON.stringify(value)`, without building it. Of the escapes, only newlines are counted. */
export function jsonBytes(value: unknown, depth = 0): number {
  if (typeof value === "string") return Buffer.byteLength(value) + countLines(value) + 1;
  if (typeof value !== "object" || value === null || depth > DEEPEST_COUNTED) return 4;
  if (Array.isArray(value)) return 1 + sum(value, (item) => 1 + jsonBytes(item, depth + 1));
  return 1 + sum(Object.keys(value), (key) => key.length + 4 + jsonBytes((value as Json)[key], depth + 1));
}

export function countLines(text: string): number {
  let lines = 1;
  for (let at = text.indexOf("\n"); at >= 0; at = text.indexOf("\n", at + 1)) lines++;
  return lines;
}
