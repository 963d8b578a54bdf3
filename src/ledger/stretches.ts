/** Divides a session among the running totals that cover it: `cost-state` first, then headless results, then the log. */

import type { PriceTable } from "../claude/prices.js";
import type { LogSegment } from "../facts/log.js";
import type { HeadlessResult } from "../facts/totals.js";
import type { Warnings } from "../facts/warnings.js";
import { latest, sum } from "../util/collections.js";
import { addControls, type Control, canHold } from "./control.js";
import type { CostStates, Launch } from "./cost-states.js";
import type { Draft, Drafts } from "./draft.js";
import { headlessTotal } from "./headless-totals.js";
import { type Entry, NO_COVERAGE } from "./ledger.js";
import type { Carry } from "./log-carry.js";
import { logTotal } from "./log-totals.js";
import { type PriceFit, settle } from "./settle.js";

export interface Stretch {
  entries: Entry[];
  control: Control | null;
  fit: PriceFit;
  /** Its total holds a parent session's spend, which could not be taken out. */
  inherits: boolean;
}

export interface Totals {
  costStates: CostStates;
  carries: Map<LogSegment, Carry>;
  results: HeadlessResult[];
  drafts: Drafts;
  prices: PriceTable;
  warnings: Warnings;
}

/** The draft's entries must be priced and in order of time. Remainders are added to them. */
export function settleSession(draft: Draft, totals: Totals): Stretch[] {
  // Entries read back from an export bring their coverage with them.
  const open = draft.entries.filter((entry) => entry.coverage === NO_COVERAGE || entry.listed);
  const stretches: Stretch[] = [];
  const close: Close = (entries, control, endsAt, inherits = false) => {
    if (!canHold(control, entries, draft.guessed)) return false;
    const isBlind = control.hidesRequests === true && !draft.hasEvents;
    const complete =
      !isBlind &&
      entries.length > 0 &&
      entries.every((entry) => entry.watched) &&
      draft.segments.every((segment) => segment.showsRequests);
    const { remainders, fit } = settle(entries, control, { prices: totals.prices, guessed: draft.guessed, complete });
    for (const entry of entries) entry.settled = true;
    for (const rest of remainders) {
      rest.time ??= endsAt;
      // A filter that hides request lines but not the summaries' still gives their share.
      rest.watched ||=
        !isBlind &&
        draft.segments.length > 0 &&
        draft.segments.every((segment) => !segment.showsRequests && segment.showsTicks);
      draft.entries.push(rest);
    }
    stretches.push({ entries: entries.concat(remainders), control, fit, inherits });
    return true;
  };
  const launches = totals.costStates.launchesOf(draft);
  closeLaunches(draft, launches, open, close, totals.warnings);

  const states = [
    ...[launches[0]?.base ?? totals.costStates.inheritedBy(draft, null)].flatMap((state) => state ?? []),
    ...draft.costStates,
  ];
  const fromLog = draft.segments.flatMap((segment) => {
    const isSettled =
      (draft.logged.get(segment) ?? []).some((entry) => entry.settled) ||
      (!segment.showsRequests && stretches.length > 0);
    const total = isSettled
      ? null
      : logTotal(segment, totals.carries.get(segment) as Carry, states, draft, totals.drafts);
    return total ? [{ ...total, segment }] : [];
  });
  const headless = stretches.length === 0 ? headlessTotal(draft, totals.results) : null;
  if (headless && headless.control.costUsd >= sum(fromLog, ({ control }) => control.costUsd - control.tolerance)) {
    const entries = open.filter(
      (entry) => headless.until === null || (entry.sentAt ?? entry.time ?? 0) <= headless.until,
    );
    if (headless.inherits) totals.warnings.add("inherited-total");
    if (close(entries, headless.control, headless.until, headless.inherits)) fromLog.length = 0;
    else totals.warnings.add("total-too-low");
  }
  for (const { control, entries, firstTurnUnknown, segment } of fromLog) {
    if (control.hidesRequests && !draft.hasEvents) totals.warnings.add("log-starts-late");
    if (firstTurnUnknown) totals.warnings.add("carried-total");
    if (
      !close(
        entries.filter((entry) => !entry.settled),
        control,
        segment.end,
      )
    )
      totals.warnings.add("total-too-low");
  }
  const rest = open.filter((entry) => !entry.settled);
  if (rest.length > 0) stretches.push({ entries: rest, control: null, fit: "same", inherits: false });
  return stretches;
}

type Close = (entries: Entry[], control: Control, endsAt: number | null, inherits?: boolean) => boolean;

function closeLaunches(draft: Draft, launches: Launch[], entries: Entry[], close: Close, warnings: Warnings): void {
  let next = 0;
  let postponed: { entries: Entry[]; control: Control } | null = null;
  for (const [index, launch] of launches.entries()) {
    const { after, before } = launch.state;
    const from = next;
    while (next < entries.length && (before === null || ((entries[next] as Entry).time ?? 0) < before)) next++;
    const own: Entry[] = [...(postponed?.entries ?? []), ...entries.slice(from, next)];
    const control: Control = postponed ? addControls(postponed.control, launch.control) : launch.control;
    postponed = null;
    const inherits = index === 0 && launch.base === null && holdsParentsSpend(draft);
    if (close(own, control, after, inherits)) {
      if (inherits) warnings.add("inherited-total");
      continue;
    }
    // A launch that was killed wrote no total, and the next one went on from the total before it.
    const began = latest(
      launch.notBefore,
      draft.segments.findLast((segment) => (segment.start ?? 0) <= (after ?? 0))?.start ?? null,
    );
    const sinceThen = own.filter((entry) => (entry.time ?? 0) >= (began ?? 0));
    if (sinceThen.length > 0 && sinceThen.length < own.length && close(sinceThen, control, after)) continue;
    if (index < launches.length - 1) postponed = { entries: own, control };
    else warnings.add("total-too-low");
  }
}

/** Copied responses beside the session's own: a fork whose parent was not read. */
function holdsParentsSpend({ sightings }: Draft): boolean {
  return (
    sightings.some(({ response }) => response.copied && !response.sidechain) &&
    sightings.some(({ response }) => response.sentAt !== null)
  );
}
