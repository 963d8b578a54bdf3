/** What becomes of a record when its file has changed. The file is right about all that it still holds. */

import type { CostState } from "../../facts/totals.js";
import type { ApiResponse, TranscriptPart } from "../../facts/transcript.js";
import type { RecordSource } from "../../store/history.js";
import { groupBy, sum } from "../../util/collections.js";
import { linesOf } from "../debug-log/kept-lines.js";
import type { KeptFacts } from "./records.js";

export interface FileVersion {
  source: RecordSource;
  kept: KeptFacts;
}

/** Only then may it take the other's place. */
export function holdsAllOf(one: FileVersion, other: FileVersion): boolean {
  const [own, others] = [one.source, other.source];
  if (own.reader < others.reader) return false;
  // A newer reader can find less in the same lines, and be right.
  const isNewer = own.reader > others.reader && own.size >= others.size;
  if (isNewer && own.stamp === others.stamp) return true;
  if (damageOf(one) > damageOf(other)) return false;
  if (isNewer && timesOf(one.kept).start <= timesOf(other.kept).start) return true;
  const held = contentsOf(one.kept);
  return [...contentsOf(other.kept)].every(([key, amount]) => (held.get(key) ?? -1) >= amount);
}

/** The older version with the newer one's figures, and without the warnings about lines that were read again. */
export function corrected(older: KeptFacts, newer: KeptFacts): KeptFacts {
  const [was, is] = [timesOf(older), timesOf(newer)];
  const warnings = older.warnings.filter(({ code }) =>
    code === "cut-last-line" ? is.end <= was.end : is.start > was.start || is.end < was.end,
  );
  if (older.facts.kind !== "transcript" || newer.facts.kind !== "transcript") return { ...older, warnings };
  const parts = new Map(newer.facts.parts.map((part) => [part.sessionId, part]));
  const correct = (part: TranscriptPart): TranscriptPart => correctedPart(part, parts.get(part.sessionId) ?? part);
  return { kind: "facts", facts: { kind: "transcript", parts: older.facts.parts.map(correct) }, warnings };
}

function correctedPart(older: TranscriptPart, newer: TranscriptPart): TranscriptPart {
  const responses = paired(older.responses, newer.responses, ({ messageId }) => messageId).map(([was, is]) => {
    if (!is || !isAsComplete(is, was)) return was;
    const { model, usage, promptTokens, otherModels, webSearches, fast, usOnly, costUsd, lacksCount, stopped } = is;
    return { ...was, model, usage, promptTokens, otherModels, webSearches, fast, usOnly, costUsd, lacksCount, stopped };
  });
  const costStates = paired(older.costStates, newer.costStates, keyOfState).map(([was, is]) =>
    is ? { ...is, after: was.after, before: was.before } : was,
  );
  return { ...older, responses, costStates };
}

/** Behind a relay all responses can have one id. Those pair up in order, unless some are lost. */
function paired<T>(older: T[], newer: T[], keyOf: (item: T) => string | null): [T, T | undefined][] {
  const now = groupBy(newer, keyOf);
  const partners = new Map<T, T | undefined>();
  for (const [key, alike] of groupBy(older, keyOf))
    if (alike.length === now.get(key)?.length)
      for (const [place, item] of alike.entries()) partners.set(item, now.get(key)?.[place]);
  return older.map((item) => [item, partners.get(item)]);
}

/** A reply that lost its last lines has only a placeholder for its output. */
function isAsComplete(is: ApiResponse, was: ApiResponse): boolean {
  if (is.usage === null || is.restored || is.lacksCount) return false;
  return (is.endedAt ?? 0) >= (was.endedAt ?? 0) && (is.stopped || !was.stopped);
}

function keyOfState({ lineage, durationMs, after }: CostState): string {
  return `${lineage} ${durationMs ?? after}`;
}

function damageOf({ kept }: FileVersion): number {
  return sum(kept.warnings, ({ code, count }) => (code === "cut-last-line" ? 0 : (count ?? 1)));
}

function timesOf({ facts }: KeptFacts): { start: number; end: number } {
  const spans = "parts" in facts ? facts.parts : "segments" in facts ? facts.segments : [];
  return { start: spans[0]?.start ?? 0, end: spans.at(-1)?.end ?? 0 };
}

/** Each thing that the facts hold, with an amount that can only grow while the client appends to the file. */
function contentsOf({ facts }: KeptFacts): Map<string, number> {
  const contents = new Map<string, number>();
  const add = (key: string, amount: number | boolean = 1): void => {
    if (amount) contents.set(key, Math.max(Number(amount), contents.get(key) ?? 0));
  };
  if (facts.kind === "agent-meta") add("meta", facts.meta !== null);
  for (const { time, message } of "text" in facts && facts.text ? linesOf(facts.text) : []) add(`${time} ${message}`);
  for (const part of "parts" in facts ? facts.parts : []) {
    const { sessionId: id } = part;
    add(`${id} start`, !part.lacksStart);
    add(`${id} given title`, part.givenTitle !== null);
    add(`${id} made title`, part.madeTitle !== null);
    for (const { lineage, costUsd } of part.costStates) add(`${id} total ${lineage} ${costUsd}`);
    for (const { time, agentId } of part.limitNotices) add(`${id} limit ${time} ${agentId}`);
    for (const other of [...part.snapshotIds, ...part.workflowAgents]) add(`${id} ${other}`);
    for (const response of part.responses) {
      // A sum, since behind a relay all responses can have one id.
      const key = `${id} ${response.messageId}`;
      contents.set(key, (contents.get(key) ?? 0) + 1 + (response.usage?.output ?? 0));
      // These come from the lines around it, which can be lost alone.
      const { sentAt, prompted, compaction, compactedAfter, recapsAfter, tools } = response;
      const around = [sentAt, prompted, compaction, compactedAfter, ...(tools ?? []).map(({ launched }) => launched)];
      add(`${key} around`, around.filter(Boolean).length + recapsAfter + (tools?.length ?? 0));
    }
  }
  return contents;
}
