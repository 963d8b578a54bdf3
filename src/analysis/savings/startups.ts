/** Finds the projects whose sessions start with more tokens than they did. */

import type { StartupGrowth } from "../../report/savings.js";
import { type Calendar, DAY } from "../../util/calendar.js";
import { groupBy, maxBy, sum } from "../../util/collections.js";
import type { ReplayableSession } from "../cost/replayable.js";
import { guessesOf, USUAL } from "../replay/changes.js";
import { startupTokenUsd } from "../replay/startup-price.js";
import { tidy } from "../sums/spend.js";

/** A start-up holds the first prompt, so it differs by a few thousand tokens anyway. */
const LEAST_GROWTH = 5000;
/** The sessions that are looked at on each side of a step, and how many it needs on each. */
const [EARLIER, LATER, FEWEST] = [10, 3, 2];

/** The costliest first. `sessions` are by their start. */
export function startupGrowths(sessions: readonly ReplayableSession[], calendar: Calendar): StartupGrowth[] {
  const sized = sessions.filter(({ activity }) => activity?.startupTokens);
  const found = [...groupBy(sized, ({ session }) => session.project)].flatMap(
    ([project, own]) => growthOf(project, own, calendar) ?? [],
  );
  return found.sort((a, b) => b.costUsd - a.costUsd);
}

/** Of two middle sizes it takes the one that makes the growth smaller. */
function median(sizes: readonly number[], side: "before" | "after"): number {
  return sizes.toSorted((a, b) => a - b)[(sizes.length - Number(side === "after")) >> 1] ?? 0;
}

/** The largest step up that still holds. */
function growthOf(project: string | null, own: ReplayableSession[], calendar: Calendar): StartupGrowth | null {
  const sizes = own.map(({ activity }) => activity?.startupTokens ?? 0);
  const latest = median(sizes.slice(-LATER), "after");
  const steps = sizes.flatMap((_, place) => {
    const [were, are] = [sizes.slice(Math.max(0, place - EARLIER), place), sizes.slice(place, place + LATER)];
    const before = median(were, "before");
    const step = Math.min(latest, ...are) - before;
    return Math.min(were.length, are.length) >= FEWEST && step >= LEAST_GROWTH ? { place, step, before } : [];
  });
  const best = maxBy(steps, ({ step }) => step);
  if (!best) return null;
  const { place, before } = best;
  const since = own.slice(place);
  const [last, first] = [own[place - 1], own[place]] as [ReplayableSession, ReplayableSession];
  const after = median(sizes.slice(place), "after");
  if (after - before < LEAST_GROWTH) return null;
  const tokenUsd = sum(since, ({ replayer }) =>
    startupTokenUsd(replayer.rows({}, guessesOf(USUAL)[0]), ({ thread }) => thread === "main" || thread === "headless"),
  );
  return {
    project,
    time: calendar.stamp(first.start),
    sessions: since.length,
    beforeTokens: before,
    afterTokens: after,
    costUsd: tidy((after - before) * tokenUsd),
    // A session that was resumed later has the version that it ended with.
    newVersion:
      first.setup.version !== last.setup.version && first.setup.lastEndedAt - first.start < DAY
        ? first.setup.version
        : null,
  };
}
