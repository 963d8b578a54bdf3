/** From a change's outcome to its part of the report of `savings`. */

import type { Reread, SavedChange } from "../../report/savings.js";
import type { Calendar } from "../../util/calendar.js";
import { sumIfKnown } from "../../util/collections.js";
import type { Ratio } from "../../util/resampling.js";
import { differenceBetween } from "../compare/difference.js";
import type { ReplayableSession } from "../cost/replayable.js";
import { tidy } from "../sums/spend.js";
import { addedRereads } from "./reread.js";
import { type ChangeOutcome, inEffectOf, type LeverOutcome, savingOf } from "./saved.js";

export interface ChangeFacts {
  whole: readonly ReplayableSession[];
  rereadOf(session: ReplayableSession): Reread;
  /** Why some sessions ran without it, or later ones will. */
  reasonOf(lever: LeverOutcome): string | null;
  calendar: Calendar;
}

export function savedChangeOf(
  outcome: ChangeOutcome,
  { whole, rereadOf, reasonOf, calendar }: ChangeFacts,
): SavedChange {
  const { made, sessions, levers, laterUsd, compactions } = outcome;
  const [inEffect, saving] = [inEffectOf(levers), savingOf([outcome])];
  const costUsd = sumIfKnown(sessions, (session) => session.costUsd);
  const withoutUsd = (costUsd ?? 0) + laterUsd + (saving?.usd ?? 0);
  const isOfWindow = levers.some((lever) => lever.lever === "compact-window" && lever.with.length > lever.hadIt);
  const earlier = whole.filter(({ start }) => start < made.time);
  return {
    time: calendar.stamp(made.time),
    undoneAt: calendar.stamp(made.undoneAt),
    file: null,
    levers: levers.map((each) => ({
      ...{ lever: each.lever, value: each.value, before: each.before },
      inEffect: inEffectOf([each]),
      sessionsWithout: each.without.length,
      sessionsThatHadIt: each.hadIt,
      reason: reasonOf(each),
    })),
    rules: [],
    uncountedSessions: 0,
    sessions: sessions.length,
    costUsd: costUsd && tidy(costUsd),
    inEffect,
    predictedShare: null,
    share: saving && costUsd ? tidy(saving.usd / withoutUsd) : null,
    saving,
    compactions: isOfWindow || compactions.with !== compactions.without ? compactions : null,
    reread: isOfWindow ? addedRereads(sessions.map(rereadOf)) : null,
    requestsPerPrompt: inEffect ? differenceBetween(earlier.flatMap(perPrompt), sessions.flatMap(perPrompt)) : null,
  };
}

function perPrompt({ activity }: ReplayableSession): Ratio[] {
  return activity?.prompts ? [{ part: activity.steps, whole: activity.prompts }] : [];
}
