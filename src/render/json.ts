import { JsonText } from "../util/json-text.js";

/** Beyond this, indenting each item would triple the output. */
const MOST_INDENTED_ITEMS = 200;
const CHUNK_CHARS = 64 * 1024;
const UNSAFE = /[\u007f-\u009f\u2028-\u202e\u2066-\u2069]|#(?=#(?:vso)?\[)/g;

/** Escapes that leave the value as it is but keep terminals and CI runners from acting on it. */
export function safeJson(json: string): string {
  return json.replace(UNSAFE, (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`);
}

/** In chunks, so that a report of any size never has to be one string. Long lists get one item a line. */
export function* renderJson(report: object): Generator<string> {
  let chunk = "{";
  for (const [index, [key, value]] of Object.entries(report).entries()) {
    chunk += `${index === 0 ? "" : ","}\n  ${JSON.stringify(key)}: `;
    if (!Array.isArray(value) || value.length <= MOST_INDENTED_ITEMS) {
      chunk += JSON.stringify(value ?? null, null, 2).replaceAll("\n", "\n  ");
      continue;
    }
    for (const [position, item] of value.entries()) {
      chunk += `${position === 0 ? "[" : ","}\n    ${item instanceof JsonText ? item.text : JSON.stringify(item)}`;
      if (chunk.length < CHUNK_CHARS) continue;
      yield safeJson(chunk);
      chunk = "";
    }
    chunk += "\n  ]";
  }
  yield safeJson(`${chunk}\n}\n`);
}
