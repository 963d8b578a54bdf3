/** The results of `claude -p` are running totals: within a run, and from 2.1.277 across resumes and forks. */

import { isAtLeast, RELEASE } from "../../claude/client-version.js";
import { usageOf } from "../../claude/usage.js";
import type { HeadlessResult } from "../../facts/totals.js";
import { groupBy, maxBy } from "../../util/collections.js";
import type { Family } from "../families.js";
import type { JoinedSession } from "../join/joined.js";
import { marksBefore, marksOf, openingUsd, SAME_USD } from "../join/result-marks.js";
import { addTotals, type ClientTotal, totalBetween } from "./client-total.js";

export interface HeadlessTotal {
  total: ClientTotal;
  until: number | null;
  /** It holds spend from before the runs that were given. */
  inherits: boolean;
}

/** A search for the first result of another session that a session's own can go on from. */
export function searchInheritedResult(family: Family): (joined: JoinedSession) => HeadlessResult | null {
  const marked = family
    .flatMap((owner) => owner.results.map((result) => ({ owner, result })))
    .flatMap((each, place) => marksOf(each.result).map((mark) => ({ ...each, place, mark })));
  const byMark = groupBy(marked, ({ mark }) => mark);
  return (joined) => {
    const marks = joined.results[0] ? marksBefore(joined.results[0]) : [];
    const found = marks.flatMap((mark) => byMark.get(mark)?.find(({ owner }) => owner !== joined) ?? []);
    return maxBy(found, ({ place }) => -place)?.result ?? null;
  };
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
