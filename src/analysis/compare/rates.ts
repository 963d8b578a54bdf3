/** Different weeks hold different work, so their totals say little. Rates can be compared, each with an interval. */

import { isConversation, isMain } from "../../claude/query-source.js";
import { MOST_UNEXPLAINED } from "../../report/causes.js";
import type { Difference } from "../../report/difference.js";
import type { Activity, Report, SessionReport } from "../../report/report.js";
import { getOrAdd, sumIfKnown } from "../../util/collections.js";
import type { Cluster, Ratio } from "../../util/resampling.js";
import { differenceOf } from "./difference.js";

export type RateName =
  | "costPerPrompt"
  | "contextPerRequest"
  | "startupTokens"
  | "tokensPerRead"
  | "rangedReadShare"
  | "delegatedShare"
  | "rebuildShare"
  | "summaryShare"
  | "hiddenShare";

export interface Rate extends Difference {
  name: RateName;
  isEstimate: boolean;
  /** Both sides leave out side requests, or both infer the summaries, since one of them can do no better. */
  method?: "without-side-requests" | "inferred";
}

interface Measure extends Pick<Rate, "name" | "method"> {
  /** Null if the session cannot tell. */
  of(session: SessionReport): Ratio | null;
  isEstimate?(session: SessionReport): boolean;
  /** Whether a side allows it at all. */
  needs?(report: Report): boolean;
}

const ratio = (part: number | null | undefined, whole: number | null | undefined): Ratio | null =>
  typeof part === "number" && whole ? { part, whole } : null;
const counted =
  (part: keyof Activity, whole: keyof Activity) =>
  ({ activity }: SessionReport): Ratio | null =>
    ratio(activity?.[part], activity?.[whole]);
/** A share that is known for some fraction of the session's dollars. */
const shareOfDollars = (share: number | null, costUsd: number | null, fraction: number): Ratio | null =>
  share === null || costUsd === null ? null : ratio(share * costUsd * fraction, costUsd * fraction);

const always = (): boolean => true;
const byItsCost = ({ basis }: SessionReport): boolean => basis === "estimated";

/** Of the measures with one name, the first that both sides can give is used. */
const MEASURES: Measure[] = [
  {
    name: "costPerPrompt",
    isEstimate: byItsCost,
    needs: ({ totals }) => !totals.costIsFloor,
    of: ({ costUsd, activity }) => ratio(costUsd, activity?.prompts),
  },
  {
    name: "costPerPrompt",
    method: "without-side-requests",
    isEstimate: ({ bySource }) => bySource.some(({ source, basis }) => isConversation(source) && basis === "estimated"),
    of: (session) => ratio(threadsUsd(session), session.activity?.prompts),
  },
  { name: "contextPerRequest", of: counted("stepTokens", "steps") },
  { name: "startupTokens", of: ({ activity }) => ratio(activity?.startupTokens, 1) },
  // The growth after a Read also holds any reminder that the client added.
  { name: "tokensPerRead", isEstimate: always, of: counted("readTokens", "measuredReads") },
  { name: "rangedReadShare", of: counted("rangedReads", "reads") },
  {
    name: "delegatedShare",
    isEstimate: always,
    of: counted("delegatedTokens", "readingTokens"),
  },
  { name: "rebuildShare", isEstimate: byItsCost, of: rebuildsOf },
  {
    name: "summaryShare",
    isEstimate: (it) => it.summaryShareBasis === "estimated",
    of: (it) => shareOfDollars(it.summaryShare, it.costUsd, it.coverage.summaries),
  },
  {
    name: "summaryShare",
    method: "inferred",
    isEstimate: always,
    // Only a running total confirms that inferred summaries were sent.
    of: (it) =>
      shareOfDollars(
        it.summaryShare ?? it.inferredSummaries?.share ?? null,
        it.costUsd,
        Number(it.coverage.hidden === 1),
      ),
  },
  {
    name: "hiddenShare",
    isEstimate: (it) => it.hidden.basis === "estimated",
    of: (it) => shareOfDollars(it.hidden.share, it.costUsd, it.coverage.hidden),
  },
];

function hasMainThread({ bySource }: SessionReport): boolean {
  return bySource.some(({ source }) => isMain(source));
}

function threadsUsd({ bySource }: SessionReport): number | null {
  const rows = bySource.filter(({ source }) => isConversation(source));
  return sumIfKnown(rows, (row) => (row.uncostedRequests ? null : row.costUsd));
}

function rebuildsOf({ byCause, cacheRebuilds, costUsd }: SessionReport): Ratio | null {
  const usdOf = (cause: string): number => byCause.find((row) => row.cause === cause)?.costUsd ?? 0;
  if (!cacheRebuilds || usdOf("unexplained") > (costUsd ?? 0) * MOST_UNEXPLAINED) return null;
  return ratio(usdOf("cache-rebuild"), costUsd);
}

/** None if a report lists only its costliest sessions, as a database's does. */
export function ratesOf(before: Report, after: Report): Rate[] {
  if ([before, after].some(({ sessions, scope }) => sessions.length < scope.sessions)) return [];
  // Subagents' files can outlive their main transcript, mostly on the earlier side, and would pass for a change.
  const sides = [before, after].map((report) => ({ ...report, sessions: report.sessions.filter(hasMainThread) }));
  const rates = new Map<RateName, Rate>();
  for (const measure of MEASURES) {
    const isAllowed = !rates.has(measure.name) && sides.every((side) => measure.needs?.(side) ?? true);
    const rate = isAllowed && rateOf(measure, sides);
    if (rate) rates.set(rate.name, rate);
  }
  return [...rates.values()];
}

/** One for each session. A session can go on from one period into the other. */
function clustersOf(measure: Measure, sides: Report[]): Cluster[] {
  const none = { part: 0, whole: 0 };
  const byId = new Map<string, [Ratio, Ratio]>();
  for (const [side, { sessions }] of sides.entries())
    for (const [place, session] of sessions.entries()) {
      const own = measure.of(session);
      if (own) getOrAdd(byId, session.id ?? `${side} ${place}`, (): [Ratio, Ratio] => [none, none])[side] = own;
    }
  return [...byId.values()];
}

function rateOf(measure: Measure, sides: Report[]): Rate | null {
  const { name, method } = measure;
  const difference = differenceOf(clustersOf(measure, sides), name.endsWith("Share") ? 1 : undefined);
  if (!difference) return null;
  return {
    name,
    ...difference,
    isEstimate: sides.some(({ sessions }) => sessions.some((each) => measure.of(each) && measure.isEstimate?.(each))),
    ...(method && { method }),
  };
}
