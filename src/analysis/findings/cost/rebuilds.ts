import type { RebuildReason } from "../../../claude/cache.js";
import type { PriceTable } from "../../../claude/prices.js";
import { paidRates } from "../../../profile/paid-rates.js";
import type { PromptParts, Request } from "../../../profile/profile.js";
import { sum, sumIfKnown } from "../../../util/collections.js";
import { rebuildCost } from "../../sums/causes.js";
import type { Evidence } from "../rule.js";

/** A smaller rebuild is not worth a change of habit. */
const LEAST_TOKENS = 20_000;

export interface Rebuild extends Pick<PromptParts, "pauseMs" | "lifetimeMs"> {
  source: string;
  reason: RebuildReason;
  tokens: number;
  costUsd: number | null;
}

export function largeRebuilds(
  requests: readonly Request[],
  prices: PriceTable,
  isWanted: (reason: RebuildReason, parts: PromptParts) => boolean,
): Rebuild[] {
  const rebuilds: Rebuild[] = [];
  for (const request of requests) {
    const { source, parts } = request;
    if (!parts?.rebuilt || parts.rebuilt.tokens < LEAST_TOKENS || !isWanted(parts.rebuilt.reason, parts)) continue;
    const costUsd = rebuildCost(request, paidRates(request, prices));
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
