/** Divides each prompt into start-up, earlier replies and what came in, and finds the cache's rebuilds. */

import { SHORT_LIFETIME } from "../../claude/cache.js";
import { canonicalModel } from "../../claude/model-id.js";
import type { PriceTable } from "../../claude/prices.js";
import { differ } from "../../util/collections.js";
import type { NewEntry, PromptParts } from "../ledger.js";
import { lifetimeOf } from "../paid-rates.js";
import { cachedTokens, isSized, type Link } from "./predecessors.js";

/** A request as the next one of its thread sees it. */
interface Before {
  entry: NewEntry;
  parts: PromptParts;
  startedAt: number | null;
  lifetimeMs: number;
  /** From requests of unknown size that came between. */
  compaction: Link["compaction"];
}

export function addPromptParts(links: ReadonlyMap<NewEntry, Link>, prices: PriceTable): void {
  const done = new Map<NewEntry | null, Before | null>();
  for (const last of links.keys()) {
    // Mostly the predecessor is done already. Marking each one on the way ends a loop.
    const waiting: NewEntry[] = [];
    for (let entry: NewEntry | null = last; entry && !done.has(entry); entry = links.get(entry)?.previous ?? null) {
      done.set(entry, null);
      waiting.push(entry);
    }
    for (const entry of waiting.reverse()) {
      const link = links.get(entry);
      if (link) done.set(entry, follow(entry, link, done.get(link.previous) ?? null, prices));
    }
  }
}

function follow(entry: NewEntry, link: Link, before: Before | null, prices: PriceTable): Before | null {
  const compaction = link.compaction ?? before?.compaction ?? null;
  if (!isSized(entry)) return before && { ...before, compaction };
  const { startedAt, isGuess } = link;
  const prompt = entry.promptTokens ?? 0;
  const { startup, replies } = sizesOf(prompt, before, compaction !== null);
  const pauseMs = before?.startedAt && startedAt ? startedAt - before.startedAt : null;
  const lifetimeMs = before?.lifetimeMs ?? SHORT_LIFETIME;
  const tokens =
    before && !compaction ? Math.min(prompt, cachedTokens(before.entry)) - (entry.usage?.cacheRead ?? 0) : 0;
  const missReason = before && hasOtherModel(entry, before.entry) ? "model-changed" : link.missReason;
  const reason = (pauseMs ?? 0) > lifetimeMs ? "expired" : (missReason ?? "unknown");
  const parts: PromptParts = {
    startup,
    replies,
    incoming: prompt - startup - replies,
    previous: before?.parts ?? null,
    compaction,
    pauseMs,
    lifetimeMs,
    rebuilt: tokens > 0 ? { tokens, reason } : null,
    missReason,
    isGuess,
  };
  entry.parts = parts;
  return { entry, parts, startedAt, lifetimeMs: lifetimeOf(entry, prices) ?? lifetimeMs, compaction: null };
}

function sizesOf(prompt: number, before: Before | null, isCompacted: boolean): { startup: number; replies: number } {
  if (!before) return { startup: prompt, replies: 0 };
  const { parts, entry } = before;
  const startup = Math.min(parts.startup, prompt);
  const growth = prompt - (entry.promptTokens ?? 0);
  if (isCompacted) return { startup, replies: 0 };
  if (growth >= 0) return { startup, replies: parts.replies + Math.min(growth, entry.usage?.output ?? 0) };
  const share = parts.replies / (parts.replies + parts.incoming || 1);
  return { startup, replies: Math.round((prompt - startup) * share) };
}

function hasOtherModel(entry: NewEntry, previous: NewEntry): boolean {
  return entry.model !== previous.model && differ(canonicalModel(entry.model), canonicalModel(previous.model));
}
