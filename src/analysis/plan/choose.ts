/** Chooses the changes of a plan, and puts them in order of worth. */

import type { Lever, LeverValue } from "../../report/plan.js";
import { maxBy } from "../../util/collections.js";
import type { Changes } from "../replay/changes.js";
import { areRivals, LEVER_NAMES, LEVERS, type Situation } from "./levers.js";
import type { Replays } from "./replays.js";

/** One change, on top of those before it. */
export interface Stage extends LeverValue {
  from: Changes;
  to: Changes;
  savingUsd: number;
}

/** Of what the work costs today. */
export const LEAST_SHARE = 0.03;
/** A few minutes of work say nothing about someone's pauses. */
const LEAST_USD_OF_LIFETIME = 0.1;
/** No replay shows what a compaction does to the work, so a larger window wins if it saves this much of the best. */
const GOOD_ENOUGH = 0.85;

export function stageOf({ lever, value }: LeverValue, from: Changes, situation: Situation, replays: Replays): Stage {
  const to = { ...from, ...LEVERS[lever].changes(value, situation) };
  return { lever, value, from, to, savingUsd: replays.savedUsd(from, to) };
}

/** Again and again, the one that adds most. `next` gives a lever's change on top of the stages so far, if it has one. */
function greedily(next: (lever: Lever, from: Changes) => Stage | undefined): Stage[] {
  const stages: Stage[] = [];
  for (;;) {
    const open = LEVER_NAMES.filter((lever) => !stages.some((stage) => areRivals(stage.lever, lever)));
    const best = maxBy(
      open.flatMap((lever) => next(lever, stages.at(-1)?.to ?? {}) ?? []),
      ({ savingUsd }) => savingUsd,
    );
    if (!best) return stages;
    stages.push(best);
  }
}

/** All of `tried`, whatever their order and also if they cost more. */
export function stagesOf(tried: readonly LeverValue[], situation: Situation, replays: Replays): Stage[] {
  return greedily((lever, from) => {
    const change = tried.find((each) => each.lever === lever);
    return change && stageOf(change, from, situation, replays);
  });
}

/** Each saves enough, and saves something even if the unknown turns out badly. */
export function chosenStages(costUsd: number, situation: Situation, replays: Replays): Stage[] {
  const candidates = new Map(
    LEVER_NAMES.map((lever) => [
      lever,
      LEVERS[lever].candidates(situation).filter((value) => LEVERS[lever].isShown(value, situation)),
    ]),
  );
  return greedily((lever, from) => {
    const leastUsd = Math.max(costUsd * LEAST_SHARE, lever.endsWith("lifetime") ? LEAST_USD_OF_LIFETIME : 0);
    const stages = (candidates.get(lever) ?? [])
      .map((value) => stageOf({ lever, value }, from, situation, replays))
      // A session can have had a smaller window than today's. Leaving that is no reason to set one.
      .filter(({ to }) => lever !== "compact-window" || replays.added("compactions", to) > 0);
    const hadUsd = lever === "compact-window" ? savedByTodaysWindow(from, situation, replays) : 0;
    const goodUsd = Math.max(0, ...stages.map(({ savingUsd }) => (savingUsd + hadUsd) * GOOD_ENOUGH - hadUsd));
    if (goodUsd === 0) return undefined;
    const enoughUsd = Math.max(leastUsd, goodUsd);
    return stages.find(({ savingUsd, to }) => savingUsd >= enoughUsd && replays.saving(from, to).low > 0);
  });
}

/** Beside the client's default. It counts towards what is good enough, or each plan would ask for a smaller window again. */
function savedByTodaysWindow(from: Changes, situation: Situation, replays: Replays): number {
  const { window, defaultWindow } = situation.today;
  if (window >= defaultWindow) return 0;
  return Math.max(
    0,
    -stageOf({ lever: "compact-window", value: `${defaultWindow}` }, from, situation, replays).savingUsd,
  );
}
