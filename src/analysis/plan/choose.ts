/** Chooses the changes of a plan, and puts them in order of worth. */

import type { LeverValue } from "../../report/plan.js";
import { groupBy, maxBy } from "../../util/collections.js";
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
const LEAST_SHARE = 0.03;
/** A few minutes of work say nothing about someone's pauses. */
const LEAST_USD_OF_LIFETIME = 0.1;
/** No replay shows what a compaction does to the work, so a larger window wins if it saves this much of the best. */
const GOOD_ENOUGH = 0.85;

/** Each of `changes` alone, on top of `from`. */
export function stagesAfter(
  from: Changes,
  changes: readonly LeverValue[],
  situation: Situation,
  replays: Replays,
): Stage[] {
  const all = changes.map(({ lever, value }) => ({
    lever,
    value,
    from,
    to: { ...from, ...LEVERS[lever].changes(value, situation) },
  }));
  replays.prepare([from, ...all.map(({ to }) => to)]);
  return all.map((stage) => ({ ...stage, savingUsd: replays.savedUsd(from, stage.to) }));
}

/** Again and again, the one that adds most. `pick` chooses among one lever's values, and can take none. */
function greedily(
  changes: readonly LeverValue[],
  situation: Situation,
  replays: Replays,
  pick: (ofLever: Stage[]) => Stage | undefined,
): Stage[] {
  const stages: Stage[] = [];
  for (;;) {
    const open = changes.filter(({ lever }) => !stages.some((stage) => areRivals(stage.lever, lever)));
    const byLever = groupBy(stagesAfter(stages.at(-1)?.to ?? {}, open, situation, replays), ({ lever }) => lever);
    const best = maxBy(
      LEVER_NAMES.flatMap((lever) => pick(byLever.get(lever) ?? []) ?? []),
      ({ savingUsd }) => savingUsd,
    );
    if (!best) return stages;
    stages.push(best);
  }
}

/** All of `tried`, whatever their order and also if they cost more. */
export function stagesOf(tried: readonly LeverValue[], situation: Situation, replays: Replays): Stage[] {
  return greedily(tried, situation, replays, ([only]) => only);
}

/** Each saves enough, and saves something even if the unknown turns out badly. */
export function chosenStages(costUsd: number, situation: Situation, replays: Replays): Stage[] {
  const candidates = LEVER_NAMES.flatMap((lever) =>
    LEVERS[lever]
      .candidates(situation)
      .filter((value) => LEVERS[lever].isShown(value, situation))
      .map((value) => ({ lever, value })),
  );
  return greedily(candidates, situation, replays, (all) => {
    // A session can have had a smaller window than today's. Leaving that is no reason to set one.
    const stages = all.filter(({ lever, to }) => lever !== "compact-window" || replays.added("compactions", to) > 0);
    if (!stages[0]) return undefined;
    const { lever, from } = stages[0];
    const hadUsd = lever === "compact-window" ? savedByTodaysWindow(from, situation, replays) : 0;
    const goodUsd = Math.max(...stages.map(({ savingUsd }) => (savingUsd + hadUsd) * GOOD_ENOUGH - hadUsd));
    if (goodUsd <= 0) return undefined;
    const enoughUsd = Math.max(goodUsd, costUsd * LEAST_SHARE, lever.endsWith("lifetime") ? LEAST_USD_OF_LIFETIME : 0);
    return stages.find(({ savingUsd, to }) => savingUsd >= enoughUsd && replays.saving(from, to).low > 0);
  });
}

/** Beside the client's default. It counts towards what is good enough, or each plan would ask for a smaller window again. */
function savedByTodaysWindow(from: Changes, situation: Situation, replays: Replays): number {
  const { window, defaultWindow } = situation.today;
  if (window >= defaultWindow) return 0;
  const [back] = stagesAfter(from, [{ lever: "compact-window", value: `${defaultWindow}` }], situation, replays);
  return Math.max(0, -(back as Stage).savingUsd);
}
