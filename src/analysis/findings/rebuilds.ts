import type { RebuildReason } from "../../claude/cache.js";
import type { PriceTable } from "../../claude/prices.js";
import type { Entry, PromptParts } from "../../ledger/ledger.js";
import { paidRates } from "../../ledger/paid-rates.js";
import { sum, sumIfKnown } from "../../util/collections.js";
import { rebuildCost } from "../causes.js";
import type { Evidence } from "./rule.js";

/** A smaller rebuild is not worth a change of habit. */
const LEAST_TOKENS = 20_000;

export interface Rebuild extends Pick<PromptParts, "pauseMs" | "lifetimeMs"> {
  source: string;
  reason: RebuildReason;
  tokens: number;
  costUsd: number | null;
}

export function largeRebuilds(
  entries: readonly Entry[],
  prices: PriceTable,
  isWanted: (reason: RebuildReason, parts: PromptParts) => boolean,
): Rebuild[] {
  const rebuilds: Rebuild[] = [];
  for (const entry of entries) {
    const { source, parts } = entry;
    if (!parts?.rebuilt || parts.rebuilt.tokens < LEAST_TOKENS || !isWanted(parts.rebuilt.reason, parts)) continue;
    const costUsd = rebuildCost(entry, paidRates(entry, prices));
    rebuilds.push({ ...parts.rebuilt, source, costUsd, pauseMs: parts.pauseMs, lifetimeMs: parts.lifetimeMs });
  }
  return rebuilds;
}

export function costOfRebuilds(rebuilds: Rebuild[]): Pick<Evidence, "savingUsd" | "basis"> & { tokens: number } {
  return {
    tokens: sum(rebuilds, ({ tokens }) => tokens),
    savingUsd: sumIfKnown(rebuilds, ({ costUsd }) => costUsd),
    basis: "estimated",
  };
}
