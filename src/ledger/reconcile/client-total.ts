import {
  addUsage,
  allTokens,
  type Basis,
  noUsage,
  subtractUsage,
  TOKEN_KINDS,
  type Tokens,
  usageOf,
} from "../../claude/usage.js";
import type { ModelTotal, RunningTotal } from "../../facts/totals.js";
import { sum } from "../../util/collections.js";
import type { JoinedRequest } from "../ledger.js";

/** What the client says that a span of a session cost: the difference of two running totals. */
export interface ClientTotal {
  costUsd: number;
  /** Empty when the total has no parts by model. */
  models: ModelTotal[];
  /** The two token counts of an engine line. */
  uncached: { input: number; output: number } | null;
  /** How far rounding can have moved `costUsd`. */
  tolerance: number;
  sure: boolean;
  /** It is known to hold requests that the log which gave it does not show. */
  hidesRequests?: boolean | undefined;
}

const FLOAT_NOISE_USD = 1e-7;
/** An event may give its cost only in whole millionths. */
const MICRO_ROUNDING_USD = 5e-7;

export function basisOf({ sure }: ClientTotal): Basis {
  return sure ? "reported" : "estimated";
}

export function totalBetween(base: RunningTotal | null, total: RunningTotal): ClientTotal {
  const negated = (base?.models ?? []).map((each) => ({
    ...each,
    usage: subtractUsage(noUsage(), each.usage),
    webSearches: -each.webSearches,
    costUsd: -each.costUsd,
  }));
  const hasParts = (each: RunningTotal | null): boolean =>
    !each || Math.abs(sum(each.models, (model) => model.costUsd) - each.costUsd) < 1e-6;
  return {
    costUsd: total.costUsd - (base?.costUsd ?? 0),
    models: hasParts(total) && hasParts(base) ? mergeModels([...total.models, ...negated]) : [],
    uncached: null,
    tolerance: FLOAT_NOISE_USD,
    sure: !total.guessedPrice,
  };
}

export function addTotals(a: ClientTotal, b: ClientTotal): ClientTotal {
  const models = a.models.length > 0 && b.models.length > 0 ? mergeModels([...a.models, ...b.models]) : [];
  return {
    costUsd: a.costUsd + b.costUsd,
    models,
    uncached: null,
    tolerance: a.tolerance + b.tolerance,
    sure: a.sure && b.sure,
  };
}

export function mergeModels(totals: ModelTotal[], keyOf: (model: string) => string = (model) => model): ModelTotal[] {
  const merged = new Map<string, ModelTotal>();
  for (const total of totals) {
    const known = merged.get(keyOf(total.model));
    const { usage, webSearches, costUsd } = total;
    merged.set(
      keyOf(total.model),
      known
        ? {
            model: known.model,
            usage: addUsage(known.usage, usage),
            webSearches: known.webSearches + webSearches,
            costUsd: known.costUsd + costUsd,
          }
        : total,
    );
  }
  return [...merged.values()].filter(
    (total) => allTokens(total.usage) !== 0 || Math.abs(total.costUsd) > FLOAT_NOISE_USD,
  );
}

/** Whether the total can hold the requests at all. If not, it belongs to fewer of them, or it is damaged. */
export function canHold(total: ClientTotal, requests: readonly JoinedRequest[]): boolean {
  const reported = sum(requests, (request) => (request.basis === "reported" ? request.costUsd : 0));
  if (
    total.costUsd + total.tolerance + requests.length * MICRO_ROUNDING_USD < reported ||
    total.models.some(({ usage }) => TOKEN_KINDS.some((kind) => usage[kind] < 0))
  )
    return false;
  if (total.uncached) return holdsTokens(total.uncached, requests);
  if (total.models.length === 0) return total.costUsd * 2 >= sum(requests, (request) => request.costUsd);
  return holdsTokens(usageOf(total.models), requests);
}

/** For each kind of token that it counts. Usage that was estimated from notes does not have to fit. */
export function holdsTokens(total: Partial<Tokens>, requests: readonly JoinedRequest[]): boolean {
  const known = usageOf(requests.filter((request) => !request.fromNotes));
  return TOKEN_KINDS.every((kind) => known[kind] <= (total[kind] ?? Number.POSITIVE_INFINITY));
}
