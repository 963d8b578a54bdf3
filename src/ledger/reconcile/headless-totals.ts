/** The results of `claude -p` are running totals: within a run, and from 2.1.277 across resumes and forks. */

import { isAtLeast, RELEASE } from "../../claude/client-version.js";
import { isSubagent } from "../../claude/query-source.js";
import { usageOf } from "../../claude/usage.js";
import type { HeadlessResult, RunningTotal } from "../../facts/totals.js";
import { groupBy, maxBy } from "../../util/collections.js";
import type { Family } from "../families.js";
import type { JoinedSession } from "../join/joined.js";
import { marksBefore, marksOf, openingUsd, SAME_USD } from "../join/result-marks.js";
import { addTotals, type ClientTotal, totalBetween } from "./client-total.js";

/** Of a resumed run's first prompt, earlier runs wrote at least this part. The rest can come from a shared cache. */
const LEAST_EARLIER_PART = 0.25;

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

/** "resumed": it holds earlier runs that were not given, and does not say what they cost. */
export function headlessTotal(
  joined: JoinedSession,
  inherited: HeadlessResult | null,
): HeadlessTotal | "resumed" | null {
  const { results, session, mayHoldOthers } = joined;
  const [first] = results;
  if (!first) return null;
  if (!inherited && isResumedUntold(first, joined)) return "resumed";
  const totalFrom = (opening: RunningTotal | null): ClientTotal =>
    results
      .map((result, index) => {
        const previous = results[index - 1];
        return totalBetween(
          previous ? (continues(previous, result, session.version) ? previous : null) : opening,
          result,
        );
      })
      .filter((each, index) => index === 0 || each.costUsd > SAME_USD)
      .reduce(addTotals);
  const until = results.at(-1)?.time ?? null;
  if (inherited || openingUsd(first) <= SAME_USD) return { total: totalFrom(inherited), until, inherits: false };
  // What it went on from is left out, unless other inputs show that this session spent it.
  const own = totalFrom({ costUsd: openingUsd(first), models: [], guessedPrice: false });
  const hasOthers = joined.hasTranscript || joined.hasEvents || joined.segments.length > 0;
  if (mayHoldOthers || !hasOthers) return { total: own, until, inherits: false };
  return { total: { ...totalFrom(null), sure: false }, until, inherits: true };
}

/**
 * Clients that do not say what a run added still count earlier runs in its total. Those wrote a conversation to the
 * cache, which side requests do not. So it shows as writes that none of the run's own requests can have made.
 * A subagent or a compaction can hide those writes, and the earlier runs then pass for this one's cost.
 */
function isResumedUntold(first: HeadlessResult, { session, hasTranscript, segments }: JoinedSession): boolean {
  const { addedUsd, isFirstOfRun, mainUsage, models, apiMs, durationMs, subagents, listsAllWork } = first;
  if (addedUsd !== null || !isFirstOfRun || !mainUsage || hasTranscript || segments.length > 0) return false;
  if (isAtLeast(session.version, RELEASE.headlessTotalsCarryOver) === false) return false;
  const ofEvents = usageOf(session.requests.filter(({ complete }) => complete)).cacheWrite;
  const ofAgents = usageOf(session.requests.filter(({ source }) => isSubagent(source))).cacheWrite;
  const excess = usageOf(models).cacheWrite - Math.max(ofEvents, mainUsage.cacheWrite + ofAgents);
  const firstPrompt = session.requests.find(({ promptTokens }) => promptTokens)?.promptTokens;
  if (listsAllWork && firstPrompt && excess >= firstPrompt * LEAST_EARLIER_PART) return true;
  // Without subagents, requests run one after the other, and cannot take longer than the run did.
  return (
    excess > 0 && (subagents === 0 || listsAllWork === true) && (apiMs ?? 0) > (durationMs ?? Number.POSITIVE_INFINITY)
  );
}

function continues(previous: HeadlessResult, result: HeadlessResult, version: string | null): boolean {
  if (result.costUsd < previous.costUsd) return false;
  if (!result.isFirstOfRun || result.addedUsd !== null || isAtLeast(version, RELEASE.headlessTotalsCarryOver))
    return true;
  if (result.models.length === 0) return true;
  // A total that began at zero has no room for the earlier one beside its own main thread.
  return usageOf(result.models).output - usageOf(previous.models).output >= (result.mainUsage?.output ?? 0);
}
