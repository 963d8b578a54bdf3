import type { PriceTable } from "../../claude/prices.js";
import { getOrAdd } from "../../util/collections.js";
import type { Changes, Guess } from "./changes.js";
import type { ClosedWork, OpenRows } from "./packed-work.js";
import { type Outcome, type Replayed, replay } from "./replay.js";
import { type Conditions, conditionsOf, type LanePrices, pricesOf, termsOf } from "./terms.js";
import type { Outline } from "./work.js";

/** One session's replays. Most changes leave most sessions as they were, so each distinct replay is made once. */
export class Replayer {
  readonly work: Outline;
  private readonly done = new Map<string, Outcome>();
  /** By lane, on the model that it ran on. */
  private readonly ownPrices: LanePrices[] = [];
  /** Only a compaction that is taken out can make a context larger than it was. */
  private readonly canGrow: boolean;

  constructor(
    private readonly closed: ClosedWork,
    private readonly open: OpenRows,
    private readonly prices: PriceTable,
  ) {
    this.work = closed.outline;
    this.canGrow = this.work.lanes.some(({ wasCompacted }) => wasCompacted);
  }

  outcome(changes: Changes, guess: Guess): Outcome {
    const conditions = this.conditionsUnder(changes);
    return getOrAdd(this.done, this.keyOf(conditions, changes, guess), () => this.run(conditions, changes, guess));
  }

  /** Each row as it would have been. */
  rows(changes: Changes, guess: Guess): Replayed[] {
    const rows: Replayed[] = [];
    this.run(this.conditionsUnder(changes), changes, guess, rows);
    return rows;
  }

  private conditionsUnder(changes: Changes): Conditions[] {
    return this.work.lanes.map((lane) => conditionsOf(lane, this.work, changes, this.prices));
  }

  private run(conditions: Conditions[], changes: Changes, guess: Guess, rows?: Replayed[]): Outcome {
    return replay(
      { rows: this.open.of(this.closed), roles: this.work.roles },
      conditions.map((each, lane) => termsOf(each, this.pricesOf(each, lane))),
      changes,
      guess,
      rows,
    );
  }

  private pricesOf(conditions: Conditions, lane: number): LanePrices {
    if (conditions.isSplit || conditions.model !== conditions.lane.model) return pricesOf(conditions, this.prices);
    this.ownPrices[lane] ??= pricesOf(conditions, this.prices);
    return this.ownPrices[lane];
  }

  /** All that `replay` reads of its arguments. */
  private keyOf(conditions: Conditions[], changes: Changes, { reread, kept, summary, countsUnsure }: Guess): string {
    const { summaries, summariesFromNotes, suggestions, extrasOff, usesCache, compactsBeforeBreaks, avoidsMisses } =
      changes;
    const hasSummaries = summaries === "added" || this.work.roles.includes("summary");
    let compacts = compactsBeforeBreaks === true;
    let key = `${(this.work.hasUnsure || suggestions === "added") && countsUnsure} ${suggestions} ${extrasOff} ${usesCache} ${compactsBeforeBreaks} ${avoidsMisses}`;
    if (hasSummaries) key += ` ${summaries} ${summariesFromNotes}`;
    for (const { lane, model, isSplit, trigger, triggerWithout, lifetime } of conditions) {
      const isReached = this.canGrow || Math.min(trigger, triggerWithout) <= lane.peak;
      compacts ||= isReached;
      key += "|";
      if (model !== lane.model || isSplit || lifetime !== null) key += `${model} ${isSplit} ${lifetime}`;
      if (isReached) key += ` at ${trigger} ${triggerWithout}`;
    }
    return compacts ? `${key} ${reread} ${kept} ${summary}` : key;
  }
}
