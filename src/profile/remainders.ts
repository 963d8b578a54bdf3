import { canonicalModel } from "../claude/model-id.js";
import { noUsage, subtractUsage, TOKEN_KINDS, type Usage } from "../claude/usage.js";
import { differ, getOrAdd, groupBy, sum } from "../util/collections.js";
import type { Request } from "./profile.js";

/**
 * Divides a remainder among the keys of the requests that it lies among, in proportion to their cost. Inferred
 * summaries go with their agent's request. A total does not say when its remainder was spent, so more than one part
 * makes each an estimate.
 */
export function splitRemainder<K>(
  rest: Request,
  requests: readonly Request[],
  keyOf: (request: Request) => K,
): [K, Request][] {
  const at = (index: number): Request => requests[index] as Request;
  if (!rest.among?.length) return [[keyOf(rest), rest]];
  const groups = [...groupBy(rest.among, (index) => keyOf(at(index)))];
  if (groups.length === 1) return groups.map(([key]) => [key, rest]);
  const byCost = rest.among.every((index) => at(index).costUsd);
  const sizeOf = (some: readonly number[]): number => (byCost ? sum(some, (index) => at(index).costUsd) : some.length);
  const summariesIn = (some: readonly number[]): number =>
    sum(some.map(at), ({ inferred, model }) =>
      differ(canonicalModel(model), canonicalModel(rest.model)) ? 0 : inferred?.costUsd,
    );
  const summariesUsd = summariesIn(rest.among);
  const perSize = summariesUsd > 0 ? Math.max(0, (rest.costUsd ?? 0) - summariesUsd) / sizeOf(rest.among) : 1;
  const weightOf = (some: readonly number[]): number => summariesIn(some) + sizeOf(some) * perSize;
  const whole = weightOf(rest.among);
  const coverage = {
    ...rest.coverage,
    total: "estimated" as const,
    unseen: rest.coverage.unseen && ("estimated" as const),
  };
  let [reached, given] = [0, noUsage()];
  return groups.map(([key, among]) => {
    reached += weightOf(among);
    const upTo = rest.usage && fractionOf(rest.usage, reached / whole);
    const usage = upTo && subtractUsage(upTo, given);
    given = upTo ?? given;
    const costUsd = rest.costUsd === null ? null : (rest.costUsd * weightOf(among)) / whole;
    const basis = costUsd === null ? null : "estimated";
    return [key, { ...rest, endedAt: at(among.at(-1) as number).endedAt, among, usage, costUsd, basis, coverage }];
  });
}

/** Like `groupBy`, but each remainder is divided among the keys. */
export function requestsBy<K>(requests: readonly Request[], keyOf: (request: Request) => K): Map<K, Request[]> {
  const groups = new Map<K, Request[]>();
  for (const request of requests)
    for (const [key, part] of splitRemainder(request, requests, keyOf)) getOrAdd(groups, key, () => []).push(part);
  return groups;
}

function fractionOf(usage: Usage, fraction: number): Usage {
  const part: Usage = { ...usage, cacheWrite1h: null };
  for (const kind of TOKEN_KINDS) part[kind] = Math.round(usage[kind] * fraction);
  return part;
}
