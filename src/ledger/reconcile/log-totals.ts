/** Turns a segment's last engine line into a client total for the entries that had ended by then. */

import { isMain } from "../../claude/query-source.js";
import { usageOf } from "../../claude/usage.js";
import type { EngineTotal } from "../../facts/log.js";
import type { CostState } from "../../facts/totals.js";
import type { Balance, JoinedSegment, JoinedSession } from "../join/joined.js";
import { canOpenWith } from "../join/opening-balances.js";
import { byEnd, type JoinedEntry } from "../ledger.js";
import { type ClientTotal, canHold } from "./client-total.js";

/** The line prints four decimals. */
const ROUNDING_USD = 0.00005;
const NOTHING: Balance = { costUsd: 0, input: 0, output: 0, apiMs: 0 };

export interface LogTotal {
  total: ClientTotal;
  entries: JoinedEntry[];
  endsAt: number | null;
  /** The first turn's cost is lost in an opening balance from outside the inputs. */
  firstTurnUnknown: boolean;
}

/**
 * `states` are the totals that transcripts show the session to have had, which are exact where the log's are not.
 * `unlogged` are the entries that no line of a log shows, and that no other total holds.
 */
export function logTotal(
  segment: JoinedSegment,
  joined: JoinedSession,
  states: CostState[],
  unlogged: JoinedEntry[],
): LogTotal | null {
  const { firstTotal, lastTotal, opening } = segment;
  if (!firstTotal || !lastTotal) return null;
  const recorded = recordedBalance(segment, firstTotal, states);
  const firstTurnUnknown = !recorded && opening.from === "unknown";
  const base = recorded ?? (typeof opening.from === "object" ? opening.from : firstTurnUnknown ? firstTotal : NOTHING);
  const total: ClientTotal = {
    costUsd: lastTotal.costUsd - base.costUsd,
    models: [],
    uncached: { input: lastTotal.input - base.input, output: lastTotal.output - base.output },
    tolerance: 2 * ROUNDING_USD,
    hidesRequests: opening.midRun,
    sure: recorded !== undefined || opening.sure || firstTurnUnknown,
  };
  const hasEnded = (entry: JoinedEntry, index: number, line: EngineTotal): boolean =>
    index < line.requestsBefore && (line.time === null || (entry.endedAt ?? 0) <= line.time);
  const from = (firstTurnUnknown ? firstTotal.time : null) ?? startOf(segment, joined.segments);
  const entries = [
    ...segment.entries.filter(
      (entry, index) => hasEnded(entry, index, lastTotal) && !(firstTurnUnknown && hasEnded(entry, index, firstTotal)),
    ),
    ...unlogged.filter(({ endedAt }) => (endedAt ?? 0) >= from && (endedAt ?? 0) <= (lastTotal.time ?? 0)),
  ];
  // Only transcripts can list what the total does not hold yet; against the log's own lines, its dollars stand.
  if (!joined.hasTranscript && !joined.hasEvents && !canHold(total, entries)) total.uncached = null;
  return { total, entries: withoutUnfinished(entries, total), endsAt: segment.end, firstTurnUnknown };
}

function recordedBalance(segment: JoinedSegment, first: EngineTotal, states: CostState[]): Balance | undefined {
  const { from, midRun } = segment.opening;
  return states
    .filter((state) => (state.after ?? 0) <= (segment.start ?? 0))
    .map(({ costUsd, models, apiMs }) => ({ ...usageOf(models), costUsd, apiMs: apiMs ?? 0 }))
    .findLast((each) =>
      midRun
        ? from === "nothing" && each.costUsd <= first.costUsd && each.output <= first.output
        : canOpenWith(each, segment),
    );
}

/** A log without request lines, or without its launch, has no start: it reaches back to the previous segment. */
function startOf(segment: JoinedSegment, all: readonly JoinedSegment[]): number {
  const own = segment.showsRequests && segment.beginning !== "unknown" ? segment.start : null;
  return own ?? (all[all.indexOf(segment) - 1]?.end ?? 0) + 1;
}

/** A subagent's response can be in its transcript while it still streams; the total holds it only once it ends. */
function withoutUnfinished(entries: JoinedEntry[], total: ClientTotal): JoinedEntry[] {
  if (canHold(total, entries)) return entries;
  const lastOfAgents = new Map(
    entries.filter((entry) => entry.inTranscript && !isMain(entry.source)).map((entry) => [entry.agentId, entry]),
  );
  let kept = entries;
  for (const last of [...lastOfAgents.values()].sort((a, b) => byEnd(b, a))) {
    kept = kept.filter((entry) => entry !== last);
    if (canHold(total, kept)) return kept;
  }
  return entries;
}
