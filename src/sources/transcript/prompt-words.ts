/** Looks up the first words of a few prompts. No profile holds them, so that the cache does not. */

import type { Json } from "../../facts/values.js";
import { Warnings } from "../../facts/warnings.js";
import { errorCode } from "../../util/errors.js";
import { fileChunks, plainBytes } from "../io/bytes.js";
import { JsonRecords, type RecordHandler } from "../io/json-records.js";
import { scannerOnceWorthwhile } from "../scanner.js";
import { firstWordsOf, lineIdOf } from "./user-messages.js";

const KEYS = { uuid: true, timestamp: true } as const;

/** By the id of each line that was found. A file that has gone since it was read gives none. */
export async function promptWordsIn(
  paths: readonly string[],
  lines: ReadonlySet<string>,
): Promise<Map<string, string | null>> {
  const found = new Map<string, string | null>();
  const isWanted = (record: Json): boolean => lines.has(lineIdOf(record) ?? "");
  const handler: RecordHandler = {
    needs: (record) => (isWanted(record) ? "whole line" : null),
    take(record: Json): void {
      const words = isWanted(record) ? firstWordsOf(record) : undefined;
      if (words !== undefined) found.set(lineIdOf(record) as string, words);
    },
    finish: () => null,
  };
  for (const path of paths) {
    if (found.size === lines.size) break;
    const records = new JsonRecords(handler, new Warnings(), null, scannerOnceWorthwhile(KEYS));
    try {
      for await (const chunk of plainBytes(fileChunks(path), new Warnings())) records.push(chunk);
      records.finish();
    } catch (error) {
      if (errorCode(error) === null) throw error;
    }
  }
  return found;
}
