/** Replays of all sessions together. A saving is the difference of two. */

import type { Remember } from "../../profile/profiles.js";
import type { Assumptions, Plan, Saving } from "../../report/plan.js";
import { sum } from "../../util/collections.js";
import { type Changes, type Guess, guessesOf } from "../replay/changes.js";
import type { Outcome } from "../replay/replay.js";
import type { Replayer } from "../replay/replayer.js";
import { tidy } from "../sums/spend.js";

export interface ReplayedSession {
  replayer: Replayer;
  remember: Remember;
  /** Today's settings are its settings too. They need not be those of a teammate's session. */
  isOwn: boolean;
  /** In a sample: how many sessions like it it stands for. Else 1. */
  weight: number;
}

/** What a cache read weighs against a limit, beside an input token. Unofficial fits lie in this range. */
const READ_WEIGHTS = [0, 0.024];

type Replay = (session: ReplayedSession) => Outcome;

function replayUnder(changes: Changes, guess: Guess): Replay {
  const question = JSON.stringify(["replay", changes, guess]);
  return ({ replayer, remember }) => remember(question, "", () => replayer.outcome(changes, guess));
}

export class Replays {
  readonly usual: Guess;
  /** The usual one first. */
  private readonly guesses: Guess[];
  private readonly done = new Map<string, Outcome[]>();

  constructor(
    private readonly sessions: readonly ReplayedSession[],
    private readonly today: Changes,
    assumed: Assumptions,
  ) {
    const guesses = guessesOf(assumed);
    [this.usual, this.guesses] = [guesses[0], guesses];
  }

  /** `changes` on top of today's settings. */
  changesFor({ isOwn }: Pick<ReplayedSession, "isOwn">, changes: Changes): Changes {
    return isOwn ? { ...this.today, ...changes } : changes;
  }

  /** What each of today's levers adds to those before it. Only dollars that are known to be spent count. */
  alreadySavedUsd(levers: readonly Changes[]): number[] {
    const guess = { ...this.usual, countsUnsure: false };
    const steps = [{}, ...levers.map((_, index): Changes => Object.assign({}, ...levers.slice(0, index + 1)))];
    const costs = steps.map(() => 0);
    const replays = steps.map((changes) => replayUnder(changes, guess));
    for (const session of this.sessions)
      for (const [index, replay] of session.isOwn && levers.length > 0 ? replays.entries() : [])
        costs[index] = (costs[index] as number) + replay(session).usd * session.weight;
    return levers.map((_, index) => tidy((costs[index] as number) - (costs[index + 1] as number)));
  }

  /** With the compactions and summaries that the inputs do not list, and without what cannot be replayed. */
  todayUsd(): number {
    return this.total({}, this.usual, "usd");
  }

  savedUsd(from: Changes, to: Changes, guess = this.usual): number {
    return tidy(this.total(from, guess, "usd") - this.total(to, guess, "usd"));
  }

  saving(from: Changes, to: Changes): Saving {
    this.prepare([from, to], true);
    const all = this.guesses.map((guess) => this.savedUsd(from, to, guess));
    const margin = this.marginOfSample(from, to);
    return { usd: all[0] as number, low: tidy(Math.min(...all) - margin), high: tidy(Math.max(...all) + margin) };
  }

  added(field: "compactions" | "cramped", to: Changes): number {
    return Math.round(this.total(to, this.usual, field) - this.total({}, this.usual, field));
  }

  limitShare(to: Changes): Plan["limitShare"] {
    const shares = this.guesses.flatMap((guess) =>
      READ_WEIGHTS.map((weight) => {
        const usage = (changes: Changes): number =>
          this.total(changes, guess, "otherUnits") + weight * this.total(changes, guess, "readUnits");
        return tidy(1 - usage(to) / usage({}));
      }),
    );
    return shares.every(Number.isFinite) ? { low: Math.min(...shares), high: Math.max(...shares) } : null;
  }

  /** Makes these replays session by session, so that each session is opened once for all of them. */
  prepare(all: readonly Changes[], withRange = false): void {
    const guesses = withRange ? this.guesses : [this.usual];
    const wanted = all.flatMap((changes) =>
      guesses.flatMap((guess) => {
        const [key, outcomes] = [JSON.stringify([changes, guess]), [] as Outcome[]];
        if (this.done.has(key)) return [];
        this.done.set(key, outcomes);
        const [ofOwn, ofOthers] = [true, false].map((isOwn) =>
          replayUnder(this.changesFor({ isOwn }, changes), guess),
        ) as [Replay, Replay];
        return { ofOwn, ofOthers, outcomes };
      }),
    );
    for (const session of wanted.length > 0 ? this.sessions : [])
      for (const { ofOwn, ofOthers, outcomes } of wanted) outcomes.push((session.isOwn ? ofOwn : ofOthers)(session));
  }

  private outcomes(changes: Changes, guess: Guess): Outcome[] {
    this.prepare([changes], guess !== this.usual);
    return this.done.get(JSON.stringify([changes, guess])) as Outcome[];
  }

  private total(changes: Changes, guess: Guess, field: keyof Outcome): number {
    return this.outcomes(changes, guess).reduce(
      (total, outcome, index) => total + outcome[field] * (this.sessions[index] as ReplayedSession).weight,
      0,
    );
  }

  /** Two standard errors of the sum over the sessions that chance chose. */
  private marginOfSample(from: Changes, to: Changes): number {
    const [before, after] = [this.outcomes(from, this.usual), this.outcomes(to, this.usual)];
    const drawn = this.sessions.flatMap(({ weight }, index) =>
      weight > 1 ? ((before[index] as Outcome).usd - (after[index] as Outcome).usd) * weight : [],
    );
    if (drawn.length < 2) return Math.abs(drawn[0] ?? 0);
    const mean = sum(drawn, (usd) => usd) / drawn.length;
    return 2 * Math.sqrt((sum(drawn, (usd) => (usd - mean) ** 2) * drawn.length) / (drawn.length - 1));
  }
}
