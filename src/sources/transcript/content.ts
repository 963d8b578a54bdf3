import { asObjects, type Json } from "../../facts/values.js";
import { sum } from "../../util/collections.js";

/** An image costs about 1,500 tokens, whatever the length of its data. */
const IMAGE_CHARS = 6000;
const DEEPEST_COUNTED = 16;

export function textOf(content: unknown): string {
  if (typeof content === "string") return content;
  const texts = asObjects(content).flatMap((block) => (typeof block.text === "string" ? [block.text] : []));
  return texts.length === 1 ? (texts[0] as string) : texts.join("\n");
}

/** The weight of a message's content, in characters. It only ever apportions billed tokens. */
export function contentChars(content: unknown): number {
  if (typeof content === "string") return content.length;
  return sum(asObjects(content), (block) => {
    if (block.type === "image" || block.type === "document") return IMAGE_CHARS;
    const text = block.text ?? block.thinking;
    return typeof text === "string" ? text.length : jsonChars(block.input ?? block);
  });
}

/** About the length of `JSON.stringify(value)`, without building it. Of the escapes, only newlines are counted. */
export function jsonChars(value: unknown, depth = 0): number {
  if (typeof value === "string") return value.length + countLines(value) + 1;
  if (typeof value !== "object" || value === null || depth > DEEPEST_COUNTED) return 4;
  if (Array.isArray(value)) return 1 + sum(value, (item) => 1 + jsonChars(item, depth + 1));
  return 1 + sum(Object.keys(value), (key) => key.length + 4 + jsonChars((value as Json)[key], depth + 1));
}

export function countLines(text: string): number {
  let lines = 1;
  for (let at = text.indexOf("\n"); at >= 0; at = text.indexOf("\n", at + 1)) lines++;
  return lines;
}
