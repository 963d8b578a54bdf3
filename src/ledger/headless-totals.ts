/** The results of `claude -p` are running totals: within a run, and from 2.1.277 across resumes and forks. */
import { isAtLeast, RELEASE } from "../claude/client-version.js";
import { HEADLESS_MAIN } from "../claude/query-source.js";
import type { HeadlessResult } from "../facts/totals.js";
import { addControls, type Control, controlBetween, usageOf } from "./control.js";
import type { Draft } from "./draft.js";
import { Entry } from "./ledger.js";

const SAME_USD = 1e-7;

export interface HeadlessTotal {
  control: Control;
  until: number | null;
  /** It holds spend from before the runs that were given. */
  inherits: boolean;
}

export function distinctResults(results: HeadlessResult[]): HeadlessResult[] {
  const byContent = new Map(results.map((result) => [JSON.stringify(result), result]));
  return [...byContent.values()].sort(
    (a, b) => (a.time ?? 0) - (b.time ?? 0) || a.costUsd - b.costUsd || Number(b.isFirstOfRun) - Number(a.isFirstOfRun),
  );
}

/** `others` are the results of all sessions, among which a fork's parent may be. */
export function headlessTotal(draft: Draft, others: HeadlessResult[]): HeadlessTotal | null {
  const { results } = draft;
  const [first] = results;
  if (!first) return null;
  const carriedUsd = first.isFirstOfRun && first.addedUsd ? first.costUsd - first.addedUsd : 0;
  const parent = others.find(
    (other) =>
      !results.includes(other) &&
      (carriedUsd > SAME_USD
        ? Math.abs(other.costUsd - carriedUsd) < SAME_USD
        : first.addedUsd === null && isExactlyBefore(other, first)),
  );
  const controls = results.map((result, index) => {
    const previous = results[index - 1];
    return controlBetween(
      previous ? (continues(previous, result, draft.session.version) ? previous : null) : (parent ?? null),
      result,
    );
  });
  const control = controls.filter((each, index) => index === 0 || each.costUsd > SAME_USD).reduce(addControls);
  return { control, until: results.at(-1)?.time ?? null, inherits: carriedUsd > SAME_USD && !parent };
}

function continues(previous: HeadlessResult, result: HeadlessResult, version: string | null): boolean {
  if (result.costUsd < previous.costUsd) return false;
  if (!result.isFirstOfRun || result.addedUsd !== null || isAtLeast(version, RELEASE.headlessTotalsCarryOver))
    return true;
  if ((result.costUsd === previous.costUsd && result.apiMs === previous.apiMs) || result.models.length === 0)
    return true;
  // A total that began at zero has no room for the earlier one beside its own main thread.
  return usageOf(result.models).output - usageOf(previous.models).output >= (result.mainUsage?.output ?? 0);
}

function isExactlyBefore(earlier: HeadlessResult, result: HeadlessResult): boolean {
  const [before, after, own] = [usageOf(earlier.models), usageOf(result.models), result.mainUsage];
  return (
    own !== null &&
    before.output > 0 &&
    own.output > 0 &&
    after.output - before.output === own.output &&
    after.cacheRead - before.cacheRead === own.cacheRead
  );
}

/** Where results are all there is, their `usage` still tells the main thread's part. */
export function mainThreadEntries({ results }: Draft): Entry[] {
  return results.flatMap(({ mainUsage, models, time, isFirstOfRun }) => {
    const candidates = models.filter(
      ({ usage }) =>
        mainUsage &&
        usage.output >= mainUsage.output &&
        usage.cacheRead >= mainUsage.cacheRead &&
        usage.cacheWrite >= mainUsage.cacheWrite,
    );
    if (!mainUsage?.output || candidates.length !== 1) return [];
    // A later result's `usage` leaves out the turns before it.
    const partial = !isFirstOfRun && !results.some((result) => result.isFirstOfRun);
    return [
      new Entry(HEADLESS_MAIN, time).with({
        model: candidates[0]?.model ?? null,
        usage: mainUsage,
        requests: null,
        partial,
      }),
    ];
  });
}
