/** From profiles to their sums, their plan and the findings on top of it. `analyze`, `context` and `plan` all start here. */

import { afresh, type Profiles } from "../../profile/profiles.js";
import { type CostFindings, costFindings } from "../findings/cost/index.js";
import { type PlanChoices, type Planned, planOf } from "../plan/plan.js";
import type { ReplayedSession } from "../plan/replays.js";
import { closedWork, OpenRows } from "../replay/packed-work.js";
import { Replayer } from "../replay/replayer.js";
import { workOf } from "../replay/work-of-profile.js";
import { Totals } from "../sums/totals.js";
import { type ReplayableSession, replayableSessions } from "./replayable.js";
import { summaryOf } from "./summary.js";

export interface ReviewOptions extends PlanChoices {
  /** The profiles before a session or a period was selected. */
  whole?: Profiles | undefined;
  isPart?: boolean | undefined;
}

export interface Review extends Planned, CostFindings {
  ranked: ReplayableSession[];
  totals: Totals;
}

export function reviewOf(profiles: Profiles, options: ReviewOptions): Review {
  const { prices, summed } = profiles;
  const { whole = profiles, areAllOwn = false, isPart = false } = options;
  const added = new Totals();
  const ranked = replayableSessions(profiles, areAllOwn, added);
  const open = new OpenRows();
  const totals = summed ? Totals.of(summed.all, prices) : added;
  // Without a sample, a database's sums can show what the summaries cost, and no more.
  const drawn = summed && (summed.sample ?? [{ profile: summed.all, weight: 1 }]);
  const sessions: ReplayedSession[] =
    drawn?.map(({ profile, weight }) => ({
      replayer: new Replayer(closedWork(workOf(profile, prices)), open, prices),
      remember: afresh,
      isOwn: false,
      weight,
    })) ?? ranked;
  const isSample = summed?.sample !== undefined && sessions.some(({ weight }) => weight > 1);
  const setups =
    whole.sessions === profiles.sessions
      ? ranked.map(({ setup }) => setup)
      : whole.sessions.map((closed) => summaryOf(closed, prices).setup);
  const sample = isSample ? { sessions: sessions.length, of: summed.sessionCount } : null;
  const reach = summed ? "team" : isPart ? "part" : areAllOwn ? "all" : "named";
  const planned = planOf({ sessions, setups, reach, totals: totals.sums.account(), sample, prices }, options);
  return { ...planned, ...costFindings(options.tried ? [] : ranked, planned), ranked, totals };
}
