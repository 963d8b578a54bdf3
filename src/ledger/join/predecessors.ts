/** Finds the request that each request of a thread continues. */

import type { RebuildReason } from "../../claude/cache.js";
import { COMPACT, isConversation, isMain } from "../../claude/query-source.js";
import type { TelemetryEvent } from "../../facts/events.js";
import type { Compaction } from "../../facts/transcript.js";
import { groupBy } from "../../util/collections.js";
import { SortedIndex } from "../../util/searches.js";
import type { SeenResponse } from "../dedupe/responses.js";
import { compareEntries, type NewEntry } from "../ledger.js";
import { UNNAMED_EVENTS } from "../session-keys.js";

export interface Link {
  readonly previous: NewEntry | null;
  readonly compaction: Compaction | null;
  /** When the request was sent, or as soon after as is known. */
  readonly startedAt: number | null;
  readonly missReason: RebuildReason | null;
  readonly isGuess: boolean;
}

/** Null for the main thread. Subagents that old events do not name go by their source. */
export function threadOf({ agentId, source }: NewEntry): string | null {
  return agentId ?? (isMain(source) ? null : source);
}

export function isSized({ source, requests, usage, promptTokens }: NewEntry): boolean {
  return requests === 1 && usage !== null && promptTokens !== null && isConversation(source);
}

/** Transcripts show it. A fork's first request continues its parent's, so this takes the responses of both. */
export function linksOfResponses(entries: ReadonlyMap<SeenResponse, NewEntry>): Map<NewEntry, Link> {
  const links = new Map<NewEntry, Link>();
  for (const [{ response, previous }, entry] of entries) {
    if (!response.inTranscript) continue;
    links.set(entry, {
      previous: (previous && entries.get(previous)) ?? null,
      compaction: response.compaction,
      startedAt: entry.sentAt ?? response.firstBlockAt,
      missReason: response.missReason,
      isGuess: response.restored && entry.partial,
    });
  }
  return links;
}

/** Adds the links of one session's requests that no transcript has: each continues its agent's request before it. */
export function addLinksByTime(
  { key, entries, events }: { key: string; entries: readonly NewEntry[]; events: readonly TelemetryEvent[] },
  links: Map<NewEntry, Link>,
): void {
  if (!entries.some((entry) => !links.has(entry) && isSized(entry))) return;
  const compactions = [
    ...events.filter(({ name }) => name === "compaction"),
    ...entries.filter(({ source }) => source === COMPACT).map(({ agentId, endedAt }) => ({ agentId, time: endedAt })),
  ];
  const compactionsByTime = new SortedIndex(compactions, ({ time }) => time ?? 0);
  const threads = groupBy(entries.filter(isSized).sort(compareEntries), threadOf);
  for (const steps of threads.values()) {
    const byCached = new Map<number | undefined, NewEntry>();
    for (const [index, entry] of steps.entries()) {
      // Events may name no agent or no session. A request then continues the one that cached just what it reads.
      const isUnnamed = entry.agentId === null && (!isMain(entry.source) || key === UNNAMED_EVENTS);
      const previous = (isUnnamed ? byCached.get(entry.usage?.cacheRead) : steps[index - 1]) ?? null;
      if (cachedTokens(entry) > 0) byCached.set(cachedTokens(entry), entry);
      if (links.has(entry)) continue;
      // Not every compaction names its agent, but only the one that had it shrinks.
      const isCompacted =
        (entry.promptTokens ?? 0) < (previous?.promptTokens ?? 0) &&
        compactionsByTime
          .between(previous?.endedAt ?? 0, entry.endedAt ?? 0)
          .some(({ agentId }) => (agentId ?? entry.agentId) === entry.agentId);
      const [startedAt, isGuess] = [entry.sentAt ?? entry.endedAt, isUnnamed || entry.sharesOutput];
      links.set(entry, { previous, compaction: isCompacted ? "other" : null, startedAt, missReason: null, isGuess });
    }
  }
}

/** Usage that adds up several iterations can exceed the prompt. */
export function cachedTokens({ usage, promptTokens }: NewEntry): number {
  return Math.min((usage?.cacheRead ?? 0) + (usage?.cacheWrite ?? 0), promptTokens ?? 0);
}
