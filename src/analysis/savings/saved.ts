/** What each change has saved: the sessions since, against a replay of them without it. */

import { isAtLeast, RELEASE } from "../../claude/client-version.js";
import type { Assumptions, SavedSoFar, Saving } from "../../report/plan.js";
import type { Calendar } from "../../util/calendar.js";
import { sum } from "../../util/collections.js";
import type { ReplayableSession } from "../cost/replayable.js";
import { areRivals } from "../plan/levers.js";
import { isInForce, type Made, type MadeLever, usualReread } from "../plan/past.js";
import { type Changes, type Guess, guessesOf, USUAL } from "../replay/changes.js";
import { tidy } from "../sums/spend.js";
import { Evidence, type Known } from "./evidence.js";
import { noticedChanges } from "./noticed.js";
import { TRACES } from "./traces.js";

export interface SavingsInputs extends Known {
  /** Those of `whole` that were selected. */
  sessions: ReplayableSession[];
  assumed: Partial<Assumptions>;
}

export interface LeverOutcome extends MadeLever {
  evidence: Evidence;
  /** The sessions that show it, and those that show that they ran without it. */
  with: ReplayableSession[];
  without: ReplayableSession[];
  /** How many of the first are of a project that had it as often before. */
  hadIt: number;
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
  const guesses = guessesOf(assumptionsOf(inputs));
  const outcomeOf = (made: Made, isOurs: boolean): ChangeOutcome => ({
    ...emptyOutcome(made),
    levers: made.levers.map((lever) => ({
      ...lever,
      evidence: new Evidence(lever, made, inputs, isOurs),
      ...{ with: [], without: [], hadIt: 0 },
    })),
  });
  const made = inputs.past.made.map((each) => outcomeOf(each, true));
  const noticed = noticedChanges(inputs).map((each) => outcomeOf(each, false));
  const latestFirst = [...made, ...noticed].sort((a, b) => a.made.time - b.made.time).reverse();
  for (const session of inputs.sessions)
    takeBack(
      session,
      latestFirst.filter((outcome) => isInForce(outcome.made, session.start)),
      guesses,
    );
  return { made, noticed };
}

function takeBack(session: ReplayableSession, latestFirst: ChangeOutcome[], guesses: [Guess, ...Guess[]]): void {
  const { replayer, setup } = session;
  const summariesFromNotes = isAtLeast(setup.version, RELEASE.summariesFromNotes) !== false;
  const takenBack: MadeLever[] = [];
  let [changes, savedUsd]: [Changes, number] = [{}, 0];
  for (const outcome of latestFirst) {
    const { compactions } = replayer.outcome(changes, guesses[0]);
    outcome.sessions.push(session);
    outcome.laterUsd += savedUsd;
    outcome.compactions.with += compactions;
    for (const lever of outcome.levers.toSorted((a, b) => ORDER.indexOf(a.lever) - ORDER.indexOf(b.lever))) {
      const { evidence } = lever;
      const next = takenBack.findLast((each) => areRivals(each.lever, lever.lever));
      // A later change of the same lever hides this one, but went on from its value.
      const shows = next ? next.before === lever.value || null : evidence.shows(session);
      if (shows !== null) (shows ? lever.with : lever.without).push(session);
      if (!shows) continue;
      const credit = evidence.credit(session);
      if (credit === 0) lever.hadIt++;
      const back = credit === 0 ? {} : TRACES[lever.lever].without(evidence.trial(session, changes));
      if (credit > 0) takenBack.push(lever);
      if (!back) continue;
      const without = { ...changes, ...back, ...(back.summaries === "added" && { summariesFromNotes }) };
      const saved = guesses.map(
        (guess) => (replayer.outcome(without, guess).usd - replayer.outcome(changes, guess).usd) * credit,
      );
      outcome.savedUsd = outcome.savedUsd.map((usd, place) => usd + (saved[place] as number));
      outcome.isSized = true;
      [changes, savedUsd] = [without, savedUsd + (saved[0] as number)];
    }
    outcome.compactions.without += replayer.outcome(changes, guesses[0]).compactions;
  }
}

export function emptyOutcome(made: Made): ChangeOutcome {
  const compactions = { without: 0, with: 0 };
  return { made, sessions: [], levers: [], savedUsd: [0, 0, 0], laterUsd: 0, isSized: false, compactions };
}

/** Sessions that had it anyway show nothing against those that ran without it. */
export function inEffectOf(levers: readonly LeverOutcome[]): boolean | null {
  if (levers.some((lever) => lever.with.length > lever.hadIt)) return true;
  if (levers.some(({ without }) => without.length > 0)) return false;
  return levers.some(({ hadIt }) => hadIt > 0) || null;
}

/** Of these changes together. One that did not take effect saves nothing. */
export function savingOf(outcomes: readonly ChangeOutcome[]): Saving | null {
  const isKnown =
    outcomes.some(({ isSized }) => isSized) || inEffectOf(outcomes.flatMap(({ levers }) => levers)) === false;
  if (!isKnown) return null;
  const all = [0, 1, 2].map((place) => tidy(sum(outcomes, ({ savedUsd }) => savedUsd[place])) + 0);
  return { usd: all[0] as number, low: Math.min(...all), high: Math.max(...all) };
}

/** Null without a change that is in force, or that has saved anything. */
export function savedSoFar(made: readonly ChangeOutcome[], calendar: Calendar): SavedSoFar | null {
  const inForce = made.filter((each) => each.made.undoneAt === null);
  const used = made.filter((each) => inForce.includes(each) || each.isSized);
  if (!used[0]) return null;
  const isLatest = (lever: LeverOutcome): boolean =>
    inForce.flatMap(({ levers }) => levers).findLast((each) => areRivals(each.lever, lever.lever)) === lever;
  const failed = inForce.findLast(({ levers }) =>
    levers.some((lever) => isLatest(lever) && inEffectOf([lever]) === false),
  );
  return {
    since: calendar.stamp(used[0].made.time),
    sessions: new Set(used.flatMap(({ sessions }) => sessions)).size,
    saving: savingOf(used),
    notInEffect: calendar.stamp(failed?.made.time ?? null),
  };
}
