/** From a model's name, as people type it, to the model. */

import { isAtLeast, RELEASE } from "./client-version.js";
import type { PriceTable } from "./prices.js";

export interface ModelChoice {
  id: string;
  /** Where a family was named: any of its models is that choice. */
  family: string | null;
}

/** What a family meant in the clients before each release. In later ones it means its newest model. */
const EARLIER: Record<string, [before: string, id: string][]> = {
  haiku: [[RELEASE.haikuMeans55, "claude-haiku-4-5"]],
  sonnet: [
    ["2.1.197", "claude-sonnet-4-6"],
    ["2.1.284", "claude-sonnet-5"],
  ],
  opus: [
    ["2.1.219", "claude-opus-4-8"],
    ["2.1.280", "claude-opus-5"],
  ],
  fable: [
    ["2.1.257", "claude-fable-5"],
    ["2.1.321", "claude-fable-5-1"],
  ],
};
export const FAMILIES = Object.keys(EARLIER);

/** It takes an id, `haiku`, `haiku-5.5` or `Haiku 5.5`. Null for a model without a price. */
export function modelNamed(name: string, prices: PriceTable, clientVersion: string | null = null): ModelChoice | null {
  const short = name
    .trim()
    .toLowerCase()
    .replace(/\s+/g, "-")
    .replace(/\[1m\]$/, "");
  const [newest] = prices
    .modelIds()
    .map((id) => prices.identify(id))
    .filter(({ family }) => family === short)
    .sort((a, b) => (b.generation ?? 0) - (a.generation ?? 0));
  if (newest) {
    const earlier = EARLIER[short]?.find(([before]) => isAtLeast(clientVersion, before) === false);
    return { id: earlier?.[1] ?? newest.canonical, family: short };
  }
  const { canonical, isGuess } = prices.identify(`claude-${short}`);
  const id = !isGuess && prices.modelIds().includes(canonical) ? canonical : name.trim();
  return prices.ratesFor({ model: id, endedAt: null }) ? { id, family: null } : null;
}

export function isChosen(model: string | null, choice: ModelChoice | null | undefined, prices: PriceTable): boolean {
  if (model === null || !choice) return false;
  const { family, canonical } = prices.identify(model);
  return choice.family === null ? canonical === prices.identify(choice.id).canonical : family === choice.family;
}
