/** Finds the request that each request of a thread continues. */

import type { RebuildReason } from "../../claude/cache.js";
import { COMPACT, isConversation, isMain } from "../../claude/query-source.js";
import type { TelemetryEvent } from "../../facts/events.js";
import type { Compaction } from "../../facts/transcript.js";
import { groupBy } from "../../util/collections.js";
import { SortedIndex } from "../../util/searches.js";
import type { SeenResponse } from "../dedupe/responses.js";
import { compareRequests, type NewRequest } from "../ledger.js";
import { UNNAMED_EVENTS } from "../session-keys.js";

export interface Link {
  readonly previous: NewRequest | null;
  readonly compaction: Compaction | null;
  /** When the request was sent, or as soon after as is known. */
  readonly startedAt: number | null;
  readonly missReason: RebuildReason | null;
  readonly afterEffort: boolean;
  readonly isGuess: boolean;
}

/** After its own compaction the client goes on at once. After /compact it waits for the user. */
const LONGEST_AUTOMATIC_GAP_MS = 2000;

/** Null for the main thread. Subagents that old events do not name go by their source. */
export function threadOf({ agentId, source }: NewRequest): string | null {
  return agentId ?? (isMain(source) ? null : source);
}

export function isSized({ source, count, usage, promptTokens }: NewRequest): boolean {
  return count === 1 && usage !== null && promptTokens !== null && isConversation(source);
}

/** Transcripts show it. A fork's first request continues its parent's, so this takes the responses of both. */
export function linksOfResponses(requests: ReadonlyMap<SeenResponse, NewRequest>): Map<NewRequest, Link> {
  const links = new Map<NewRequest, Link>();
  for (const [{ response, previous }, request] of requests) {
    if (!response.inTranscript) continue;
    links.set(request, {
      previous: (previous && requests.get(previous)) ?? null,
      compaction: response.compaction,
      startedAt: request.sentAt ?? response.firstBlockAt,
      missReason: response.missReason,
      afterEffort: response.afterEffort,
      isGuess: response.restored && request.partial,
    });
  }
  return links;
}

/** Adds the links of one session's requests that no transcript has: each continues its agent's request before it. */
export function addLinksByTime(
  { key, requests, events }: { key: string; requests: readonly NewRequest[]; events: readonly TelemetryEvent[] },
  links: Map<NewRequest, Link>,
): void {
  if (!requests.some((request) => !links.has(request) && isSized(request))) return;
  const compactions = [
    ...events.filter(({ name }) => name === "compaction"),
    ...requests.filter(({ source }) => source === COMPACT).map(({ agentId, endedAt }) => ({ agentId, time: endedAt })),
  ];
  const compactionsByTime = new SortedIndex(compactions, ({ time }) => time ?? 0);
  const threads = groupBy(requests.filter(isSized).sort(compareRequests), threadOf);
  for (const steps of threads.values()) {
    const byCached = new Map<number | undefined, NewRequest>();
    for (const [index, request] of steps.entries()) {
      // Events may name no agent or no session. A request then continues the one that cached just what it reads.
      const isUnnamed = request.agentId === null && (!isMain(request.source) || key === UNNAMED_EVENTS);
      const previous = (isUnnamed ? byCached.get(request.usage?.cacheRead) : steps[index - 1]) ?? null;
      if (cachedTokens(request) > 0) byCached.set(cachedTokens(request), request);
      if (links.has(request)) continue;
      // Not every compaction names its agent, but only the one that had it shrinks.
      const compaction =
        (request.promptTokens ?? 0) < (previous?.promptTokens ?? 0)
          ? compactionsByTime
              .between(previous?.endedAt ?? 0, request.endedAt ?? 0)
              .findLast(({ agentId }) => (agentId ?? request.agentId) === request.agentId)
          : undefined;
      const startedAt = request.sentAt ?? request.endedAt;
      const wentOn = (startedAt ?? 0) - (compaction?.time ?? 0) < LONGEST_AUTOMATIC_GAP_MS;
      links.set(request, {
        previous,
        compaction: compaction ? (wentOn ? "auto" : "other") : null,
        startedAt,
        missReason: null,
        afterEffort: false,
        isGuess: isUnnamed || request.sharesOutput,
      });
    }
  }
}

/** Usage that adds up several iterations can exceed the prompt. */
export function cachedTokens({ usage, promptTokens }: NewRequest): number {
  return Math.min((usage?.cacheRead ?? 0) + (usage?.cacheWrite ?? 0), promptTokens ?? 0);
}
