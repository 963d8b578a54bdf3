import type { PriceTable } from "../../claude/prices.js";
import type { Entry, PromptParts, Session } from "../../ledger/ledger.js";
import { paidRates } from "../../ledger/paid-rates.js";
import { sum, sumIfKnown } from "../../util/collections.js";
import { rebuildCost } from "../causes.js";
import type { Evidence } from "./rule.js";

/** A smaller rebuild is not worth a change of habit. */
const LEAST_TOKENS = 20_000;

export type Rebuild = Entry & { parts: PromptParts & { rebuilt: object } };

export function largeRebuilds({ entries }: Session): Rebuild[] {
  return entries.filter((entry): entry is Rebuild => (entry.parts?.rebuilt?.tokens ?? 0) >= LEAST_TOKENS);
}

export function costOfRebuilds(
  rebuilds: Rebuild[],
  prices: PriceTable,
): Pick<Evidence, "savingUsd" | "basis"> & { tokens: number } {
  return {
    tokens: sum(rebuilds, ({ parts }) => parts.rebuilt.tokens),
    savingUsd: sumIfKnown(rebuilds, (entry) => rebuildCost(entry, paidRates(entry, prices))),
    basis: "estimated",
  };
}
