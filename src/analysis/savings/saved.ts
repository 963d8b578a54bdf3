/** What each change has saved: the sessions since, against a replay of them without it. */

import { isAtLeast, RELEASE } from "../../claude/client-version.js";
import type { PriceTable } from "../../claude/prices.js";
import type { Settings } from "../../claude/settings.js";
import type { Assumptions, SavedSoFar, Saving } from "../../report/plan.js";
import type { Calendar } from "../../util/calendar.js";
import { sum } from "../../util/collections.js";
import type { ReplayableSession } from "../cost/replayable.js";
import { areRivals } from "../plan/levers.js";
import { isInForce, type Made, type MadeLever, type Past, usualReread } from "../plan/past.js";
import { type Changes, guessesOf, USUAL } from "../replay/changes.js";
import { tidy } from "../sums/spend.js";
import { noticedChanges } from "./noticed.js";
import { earlierModelsOf, TRACES } from "./traces.js";

export interface SavingsInputs {
  /** The user's own, by their start. `whole` is before any were selected. */
  sessions: ReplayableSession[];
  whole: ReplayableSession[];
  past: Past;
  settings: Settings;
  assumed: Partial<Assumptions>;
  prices: PriceTable;
}

export interface LeverOutcome extends MadeLever {
  /** The sessions that show it, and those that show that they ran without it. */
  with: ReplayableSession[];
  without: ReplayableSession[];
}

export interface ChangeOutcome {
  made: Made;
  sessions: ReplayableSession[];
  levers: LeverOutcome[];
  /** Under each guess. */
  savedUsd: number[];
  /** What the later changes save on the same sessions. */
  laterUsd: number;
  /** A replay without it was made. */
  isSized: boolean;
  compactions: { without: number; with: number };
}

const ORDER = Object.keys(TRACES);

/** Even one compaction counts, since it is of these very sessions. */
export function assumptionsOf({ past, assumed }: Pick<SavingsInputs, "past" | "assumed">): Assumptions {
  return { ...USUAL, reread: usualReread(past, 1) ?? USUAL.reread, ...assumed };
}

/** Each session is taken back one change at a time, the latest first. So no dollar is saved by two changes. */
export function outcomesOf(inputs: SavingsInputs): { made: ChangeOutcome[]; noticed: ChangeOutcome[] } {
  const { sessions, whole, past, settings, prices } = inputs;
  const guesses = guessesOf(assumptionsOf(inputs));
  const made = past.made.map(emptyOutcome);
  const noticed = noticedChanges(whole, past).map(emptyOutcome);
  const latestFirst = [...made, ...noticed]
    .sort((a, b) => a.made.time - b.made.time)
    .reverse()
    .map((outcome) => ({
      outcome,
      earlierModels: earlierModelsOf(whole.filter(({ start }) => start < outcome.made.time)),
    }));
  for (const session of sessions) {
    const { replayer, setup, start } = session;
    let later: Changes = {};
    const takenBack: MadeLever[] = [];
    for (const { outcome, earlierModels } of latestFirst.filter((each) => isInForce(each.outcome.made, start))) {
      const from = later;
      for (const lever of outcome.levers.toSorted((a, b) => ORDER.indexOf(a.lever) - ORDER.indexOf(b.lever))) {
        const trial = { ...lever, session, earlierModels, later, settings, prices };
        const next = takenBack.findLast((each) => areRivals(each.lever, lever.lever));
        // A later change of the same lever hides this one, but went on from its value.
        const shows = next ? next.before === lever.value || null : TRACES[lever.lever].shows(trial);
        if (shows !== null) (shows ? lever.with : lever.without).push(session);
        const back = shows ? TRACES[lever.lever].without(trial) : null;
        if (shows) takenBack.push(lever);
        if (back) later = { ...later, ...back };
      }
      if (later.summaries === "added")
        later.summariesFromNotes = isAtLeast(setup.version, RELEASE.summariesFromNotes) !== false;
      outcome.sessions.push(session);
      outcome.isSized ||= later !== from;
      for (const [place, guess] of guesses.entries()) {
        const [is, was] = [replayer.outcome(from, guess), replayer.outcome(later, guess)];
        outcome.savedUsd[place] = (outcome.savedUsd[place] as number) + was.usd - is.usd;
        if (place > 0) continue;
        outcome.laterUsd += is.usd - replayer.outcome({}, guess).usd;
        outcome.compactions.with += is.compactions;
        outcome.compactions.without += was.compactions;
      }
    }
  }
  return { made, noticed };
}

export function emptyOutcome(made: Made): ChangeOutcome {
  return {
    made,
    sessions: [],
    levers: made.levers.map((lever) => ({ ...lever, with: [], without: [] })),
    savedUsd: [0, 0, 0],
    laterUsd: 0,
    isSized: false,
    compactions: { without: 0, with: 0 },
  };
}

export function inEffectOf(levers: readonly LeverOutcome[]): boolean | null {
  if (levers.some((lever) => lever.with.length > 0)) return true;
  return levers.some(({ without }) => without.length > 0) ? false : null;
}

/** Of these changes together. One that did not take effect saves nothing. */
export function savingOf(outcomes: readonly ChangeOutcome[]): Saving | null {
  const isKnown =
    outcomes.some(({ isSized }) => isSized) || inEffectOf(outcomes.flatMap(({ levers }) => levers)) === false;
  if (!isKnown) return null;
  const all = [0, 1, 2].map((place) => tidy(sum(outcomes, ({ savedUsd }) => savedUsd[place])) + 0);
  return { usd: all[0] as number, low: Math.min(...all), high: Math.max(...all) };
}

/** Null without a change that is in force, or that some session ran under. */
export function savedSoFar(made: readonly ChangeOutcome[], calendar: Calendar): SavedSoFar | null {
  const used = made.filter((each) => each.made.undoneAt === null || each.sessions.length > 0);
  if (!used[0]) return null;
  return {
    since: calendar.stamp(used[0].made.time),
    sessions: new Set(used.flatMap(({ sessions }) => sessions)).size,
    inEffect: inEffectOf(used.flatMap(({ levers }) => levers)),
    saving: savingOf(used),
  };
}
