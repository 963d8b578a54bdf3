/** Between a file's facts and its record in the history. */

import type { Facts } from "../../facts/input.js";
import type { Warning } from "../../facts/warnings.js";
import type { HistoryRecord, Records } from "../../store/history.js";
import type { FileFacts } from "../file-facts.js";
import { type Field, pack, unpack } from "../packed.js";

export type KeptFacts = { kind: "facts"; facts: Facts; warnings: Warning[] };

/**
 * The allow-list of a response's fields. `detail` is not among them, since it has commands and prompts' first words.
 * Released histories hold these names, so a field that is renamed needs a migration.
 */
export const KEPT_FIELDS = `
  messageId requestId firstBlockAt endedAt sentAt source model agentId agentType version labels usage promptTokens fast
  usOnly webSearches otherModels costUsd lacksCount sidechain stopped restored copied inTranscript compactedAfter
  previous compaction missReason afterEffort recapsAfter prompted headless tools`
  .trim()
  .split(/\s+/) as Field[];

/** Null but for the kinds of files that the client cleans up. */
export function recordText(result: FileFacts): string | null {
  const isWorthKeeping =
    result.kind === "facts" && ["transcript", "agent-meta", "debug-log"].includes(result.facts.kind);
  return isWorthKeeping ? pack(result, KEPT_FIELDS) : null;
}

/** Null if the record is damaged. */
export function factsIn(records: Records, record: HistoryRecord): KeptFacts | null {
  const text = records.factsOf(record);
  return text === null ? null : (unpack(text) as KeptFacts);
}
