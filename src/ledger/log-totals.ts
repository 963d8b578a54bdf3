/** Turns a segment's last engine line into a control for the entries that had ended by then. */

import { isMain } from "../claude/query-source.js";
import type { LogSegment } from "../facts/log.js";
import type { CostState } from "../facts/totals.js";
import { sum } from "../util/collections.js";
import { type Control, canHold, usageOf } from "./control.js";
import type { Draft, Drafts } from "./draft.js";
import type { Entry } from "./ledger.js";
import { type Carried, type Carry, canCarry, lateRequests } from "./log-carry.js";

/** The line prints four decimals. */
const ROUNDING_USD = 0.00005;
const NOTHING: Carried = { costUsd: 0, input: 0, output: 0, apiMs: 0 };

export interface LogTotal {
  control: Control;
  entries: Entry[];
  /** The first turn's cost is lost in a total carried over from outside the inputs. */
  firstTurnUnknown: boolean;
}

/** `states` are the totals that transcripts show the session to have had, which are exact where the log's are not. */
export function logTotal(
  segment: LogSegment,
  carry: Carry,
  states: CostState[],
  draft: Draft,
  drafts: Drafts,
): LogTotal | null {
  const { firstTotal, lastTotal } = segment;
  if (!firstTotal || !lastTotal) return null;
  const isFresh = carry.from === "nothing" && carry.sure && segment.opening === "switch";
  const recorded = isFresh
    ? undefined
    : states
        .filter((state) => (state.after ?? 0) <= (segment.start ?? 0))
        .map(carriedBy)
        .findLast((each) =>
          carry.midRun
            ? carry.from === "nothing" && each.costUsd <= firstTotal.costUsd && each.output <= firstTotal.output
            : canCarry(each, segment),
        );
  const firstTurnUnknown = !recorded && carry.from === "unknown";
  const base =
    recorded ??
    (typeof carry.from === "object" ? finalTotalOf(carry.from, drafts) : firstTurnUnknown ? firstTotal : NOTHING);
  const control: Control = {
    costUsd: lastTotal.costUsd - base.costUsd,
    models: [],
    uncached: { input: lastTotal.input - base.input, output: lastTotal.output - base.output },
    tolerance: 2 * ROUNDING_USD,
    hidesRequests: carry.midRun,
    sure: recorded !== undefined || carry.sure || firstTurnUnknown,
  };
  const hasEnded = (entry: Entry, index: number, line: typeof lastTotal): boolean =>
    index < line.requestsBefore && (line.time === null || (entry.time ?? 0) <= line.time);
  const logged = draft.logged.get(segment) ?? [];
  const entries = logged.filter(
    (entry, index) => hasEnded(entry, index, lastTotal) && !(firstTurnUnknown && hasEnded(entry, index, firstTotal)),
  );
  if (draft.entries.length > logged.length) {
    const from =
      (firstTurnUnknown
        ? firstTotal.time
        : segment.showsRequests && segment.opening !== "unknown"
          ? segment.start
          : null) ?? earliestFor(segment, draft);
    const isLogged = new Set([...draft.logged.values()].flat());
    for (const entry of draft.entries)
      if (
        !isLogged.has(entry) &&
        !entry.settled &&
        !entry.among &&
        (entry.time ?? 0) >= from &&
        (entry.time ?? 0) <= (lastTotal.time ?? 0)
      )
        entries.push(entry);
  }
  // Only transcripts can list what the total does not hold yet; against the log's own lines, its dollars stand.
  if (!draft.hasTranscript && !draft.hasEvents && !canHold(control, entries, draft.guessed)) control.uncached = null;
  return { control, entries: withoutUnfinished(entries, control, draft), firstTurnUnknown };
}

/** A log without request lines, or without its launch, has no start of its own: it reaches back to the session's previous segment. */
function earliestFor(segment: LogSegment, { segments }: Draft): number {
  return (segments[segments.indexOf(segment) - 1]?.end ?? 0) + 1;
}

/** A subagent's response can be in its transcript while it still streams; the total holds it only once it ends. */
function withoutUnfinished(entries: Entry[], control: Control, { guessed }: Draft): Entry[] {
  if (canHold(control, entries, guessed)) return entries;
  const lastOfAgents = new Map(
    entries.filter((entry) => entry.listed && !isMain(entry.source)).map((entry) => [entry.agentId, entry]),
  );
  let kept = entries;
  for (const last of [...lastOfAgents.values()].sort((a, b) => (b.time ?? 0) - (a.time ?? 0))) {
    kept = kept.filter((entry) => entry !== last);
    if (canHold(control, kept, guessed)) return kept;
  }
  return entries;
}

function carriedBy({ costUsd, models, apiMs }: CostState): Carried {
  const { input, output } = usageOf(models);
  return { costUsd, input, output, apiMs: apiMs ?? 0 };
}

function finalTotalOf(segment: LogSegment, drafts: Drafts): Carried {
  const { costUsd, input, output, apiMs } = segment.lastTotal ?? NOTHING;
  const logged = drafts.get(segment.sessionId ?? "").logged.get(segment) ?? [];
  const late = lateRequests(segment)
    .flatMap((request) => logged[segment.requests.indexOf(request)] ?? [])
    .filter((entry) => entry.costUsd !== null);
  const usage = usageOf(late);
  return {
    costUsd: costUsd + sum(late, (entry) => entry.costUsd),
    input: input + usage.input,
    output: output + usage.output,
    apiMs,
  };
}
