/** The results of `claude -p` are running totals: within a run, and from 2.1.277 across resumes and forks. */
import { isAtLeast, RELEASE } from "../../claude/client-version.js";
import { usageOf } from "../../claude/usage.js";
import type { HeadlessResult } from "../../facts/totals.js";
import type { JoinedSession } from "../join/joined.js";
import { marksBefore, marksOf, openingUsd, SAME_USD } from "../join/result-marks.js";
import { addTotals, type ClientTotal, totalBetween } from "./client-total.js";

export interface HeadlessTotal {
  total: ClientTotal;
  until: number | null;
  /** It holds spend from before the runs that were given. */
  inherits: boolean;
}

export function inheritedResult(own: readonly HeadlessResult[], ofFamily: HeadlessResult[]): HeadlessResult | null {
  const marks = own[0] ? marksBefore(own[0]) : [];
  if (marks.length === 0) return null;
  return ofFamily.find((other) => !own.includes(other) && marksOf(other).some((mark) => marks.includes(mark))) ?? null;
}

export function headlessTotal(
  { results, session, mayHoldOthers }: JoinedSession,
  inherited: HeadlessResult | null,
): HeadlessTotal | null {
  const [first] = results;
  if (!first) return null;
  const goesOn = openingUsd(first) > SAME_USD && !inherited;
  // What it went on from is left out where another session may be charged for that.
  const opening = goesOn && mayHoldOthers ? { costUsd: openingUsd(first), models: [], guessedPrice: false } : inherited;
  const totals = results.map((result, index) => {
    const previous = results[index - 1];
    return totalBetween(previous ? (continues(previous, result, session.version) ? previous : null) : opening, result);
  });
  const total = totals.filter((each, index) => index === 0 || each.costUsd > SAME_USD).reduce(addTotals);
  const inherits = goesOn && !mayHoldOthers;
  return { total: { ...total, sure: total.sure && !inherits }, until: results.at(-1)?.time ?? null, inherits };
}

function continues(previous: HeadlessResult, result: HeadlessResult, version: string | null): boolean {
  if (result.costUsd < previous.costUsd) return false;
  if (!result.isFirstOfRun || result.addedUsd !== null || isAtLeast(version, RELEASE.headlessTotalsCarryOver))
    return true;
  if (result.models.length === 0) return true;
  // A total that began at zero has no room for the earlier one beside its own main thread.
  return usageOf(result.models).output - usageOf(previous.models).output >= (result.mainUsage?.output ?? 0);
}
