/** Divides each prompt into start-up, earlier replies and what came in, and finds the cache's rebuilds. */

import { type RebuildReason, SHORT_LIFETIME } from "../../claude/cache.js";
import { canonicalModel } from "../../claude/model-id.js";
import type { PriceTable } from "../../claude/prices.js";
import { TOOL_SEARCH } from "../../claude/tool-names.js";
import { lifetimeOf } from "../../profile/paid-rates.js";
import type { PromptParts } from "../../profile/profile.js";
import { differ } from "../../util/collections.js";
import type { NewRequest } from "../ledger.js";
import { cachedTokens, isSized, type Link } from "./predecessors.js";

/** A request as the next one of its thread sees it. */
interface Before {
  request: NewRequest;
  parts: PromptParts;
  startedAt: number | null;
  lifetimeMs: number;
  /** From requests of unknown size that came between. */
  compaction: Link["compaction"];
}

export function addPromptParts(links: ReadonlyMap<NewRequest, Link>, prices: PriceTable): void {
  const done = new Map<NewRequest | null, Before | null>();
  for (const last of links.keys()) {
    // Mostly the predecessor is done already. Marking each one on the way ends a loop.
    const waiting: NewRequest[] = [];
    for (
      let request: NewRequest | null = last;
      request && !done.has(request);
      request = links.get(request)?.previous ?? null
    ) {
      done.set(request, null);
      waiting.push(request);
    }
    for (const request of waiting.reverse()) {
      const link = links.get(request);
      if (link) done.set(request, follow(request, link, done.get(link.previous) ?? null, prices));
    }
  }
}

function follow(request: NewRequest, link: Link, before: Before | null, prices: PriceTable): Before | null {
  const compaction = link.compaction ?? before?.compaction ?? null;
  if (!isSized(request)) return before && { ...before, compaction };
  const { startedAt, isGuess } = link;
  const prompt = request.promptTokens ?? 0;
  const { startup, replies } = sizesOf(prompt, before, compaction !== null);
  const pauseMs = before?.startedAt && startedAt ? startedAt - before.startedAt : null;
  const lifetimeMs = before?.lifetimeMs ?? SHORT_LIFETIME;
  const tokens =
    before && !compaction ? Math.min(prompt, cachedTokens(before.request)) - (request.usage?.cacheRead ?? 0) : 0;
  const missReason = before && hasOtherModel(request, before.request) ? "model-changed" : link.missReason;
  const reason = (pauseMs ?? 0) > lifetimeMs ? "expired" : missReason;
  const last = before?.parts ?? null;
  const parts: PromptParts = {
    startup,
    replies,
    incoming: prompt - startup - replies,
    before: last && { startup: last.startup, replies: last.replies, incoming: last.incoming },
    compaction,
    pauseMs,
    lifetimeMs,
    rebuilt: before && tokens > 0 ? { tokens, reason: reason ?? likelyReason(request, link, before.request) } : null,
    missReason,
    isGuess,
  };
  request.parts = parts;
  request.previousParts = last;
  return { request, parts, startedAt, lifetimeMs: lifetimeOf(request, prices) ?? lifetimeMs, compaction: null };
}

/** Where the API gives no reason: what happened just before, and is known to empty the cache of some models. */
function likelyReason({ labels }: NewRequest, { afterEffort }: Link, previous: NewRequest): RebuildReason {
  if (afterEffort || differ(labels.effort, previous.labels.effort)) return "effort-changed";
  return previous.tools?.some(({ name }) => name === TOOL_SEARCH) ? "tool-search" : "unknown";
}

function sizesOf(prompt: number, before: Before | null, isCompacted: boolean): { startup: number; replies: number } {
  if (!before) return { startup: prompt, replies: 0 };
  const { parts, request } = before;
  const startup = Math.min(parts.startup, prompt);
  const growth = prompt - (request.promptTokens ?? 0);
  if (isCompacted) return { startup, replies: 0 };
  if (growth >= 0) return { startup, replies: parts.replies + Math.min(growth, request.usage?.output ?? 0) };
  const share = parts.replies / (parts.replies + parts.incoming || 1);
  return { startup, replies: Math.round((prompt - startup) * share) };
}

function hasOtherModel(request: NewRequest, previous: NewRequest): boolean {
  return request.model !== previous.model && differ(canonicalModel(request.model), canonicalModel(previous.model));
}
