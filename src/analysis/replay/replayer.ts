import type { PriceTable } from "../../claude/prices.js";
import { getOrAdd } from "../../util/collections.js";
import type { Changes, Guess } from "./changes.js";
import { type Outcome, type Replayed, replay } from "./replay.js";
import { type Terms, termsOf } from "./terms.js";
import type { Work } from "./work.js";

/** One session's replays. Most changes leave most sessions as they were, so each distinct replay is made once. */
export class Replayer {
  private readonly done = new Map<string, Outcome>();
  /** Only a compaction that is taken out can make a context larger than it was. */
  private readonly canGrow: boolean;
  private readonly hasUnsure: boolean;

  constructor(
    readonly work: Work,
    private readonly prices: PriceTable,
  ) {
    this.canGrow = work.lanes.some(({ wasCompacted }) => wasCompacted);
    this.hasUnsure = work.rows.some(({ isUnsure }) => isUnsure);
  }

  outcome(changes: Changes, guess: Guess): Outcome {
    const terms = this.termsUnder(changes);
    return getOrAdd(this.done, this.keyOf(terms, changes, guess), () => replay(this.work, terms, changes, guess));
  }

  /** Each row as it would have been. */
  rows(changes: Changes, guess: Guess): Replayed[] {
    const rows: Replayed[] = [];
    replay(this.work, this.termsUnder(changes), changes, guess, rows);
    return rows;
  }

  private termsUnder(changes: Changes): Terms[] {
    return this.work.lanes.map((lane) => termsOf(lane, this.work, changes, this.prices));
  }

  /** All that `replay` reads of its arguments. */
  private keyOf(terms: Terms[], changes: Changes, { reread, kept, summary, countsUnsure }: Guess): string {
    const { summaries, summariesFromNotes, suggestions, extrasOff, usesCache, compactsBeforeBreaks, avoidsMisses } =
      changes;
    const ofSummaries =
      summaries === "added" || this.work.roles.includes("summary") ? [summaries, summariesFromNotes] : [];
    const switches = [...ofSummaries, suggestions, extrasOff, usesCache, compactsBeforeBreaks, avoidsMisses];
    let key = `${reread} ${kept} ${summary} ${this.hasUnsure && countsUnsure} ${switches}`;
    for (const { lane, model, longFrom, trigger, triggerWithout, lifetime } of terms) {
      const isReached = this.canGrow || Math.min(trigger, triggerWithout) <= lane.peak;
      key += ` ${model === lane.model ? "" : model} ${longFrom} ${lifetime} ${isReached ? [trigger, triggerWithout] : ""}`;
    }
    return key;
  }
}
