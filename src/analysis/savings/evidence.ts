/** Which sessions ran under a change, and how much of that is the change's doing. */

import { getOrAdd, groupBy } from "../../util/collections.js";
import type { ReplayableSession as Session } from "../cost/replayable.js";
import { areRivals, LEVERS } from "../plan/levers.js";
import { isInForce, type Made, type MadeLever, NO_PAST, type Past, wasUndone } from "../plan/past.js";
import { RECENT_SESSIONS, todayOf } from "../plan/today.js";
import { earlierModelsOf, TRACES, type Trial } from "./traces.js";

export interface Known extends Pick<Trial, "settings" | "prices"> {
  /** The user's own sessions, by their start. */
  whole: Session[];
  past: Past;
}

/** For one lever of one change. */
export class Evidence {
  private readonly earlierModels: Trial["earlierModels"];
  private readonly versions = new Map<string | null, string | null>();
  private readonly credits = new Map<string | null, number>();

  constructor(
    readonly lever: MadeLever,
    made: Made,
    private readonly known: Known,
    /** `apply` made it, so it needs a client that has the setting. */
    private readonly isOurs: boolean,
  ) {
    const { whole, past } = known;
    this.earlierModels = earlierModelsOf(
      whole.filter(({ start }) => start < made.time && !wasUndone(past, lever.lever, start)),
    );
    if (!isOurs) return;
    const others = past.made.filter(
      (each) => each !== made && each.levers.some((own) => areRivals(own.lever, lever.lever)),
    );
    // The sessions on each side that no other change of the lever sets apart.
    const standing = others.filter((each) => isInForce(each, made.time));
    const alike = whole.filter(({ start }) =>
      others.every((each) => isInForce(each, start) === standing.includes(each)),
    );
    for (const [project, own] of groupBy(alike, ({ session }) => session.project)) {
      const shown = (some: Session[]): boolean[] => some.flatMap((session) => this.shows(session) ?? []);
      const was = shareOf(shown(own.filter(({ start }) => start < made.time)).slice(-RECENT_SESSIONS)) ?? 0;
      const is = shareOf(shown(own.filter(({ start }) => isInForce(made, start)))) || 1;
      this.credits.set(project, Math.max(0, 1 - was / is));
    }
  }

  trial(session: Session, later: Trial["later"] = {}): Trial {
    const { settings, prices } = this.known;
    return { ...this.lever, session, earlierModels: this.earlierModels, later, settings, prices };
  }

  shows(session: Session): boolean | null {
    const shows = TRACES[this.lever.lever].shows(this.trial(session));
    return shows && this.isOurs && this.neededVersion(session) !== null ? false : shows;
  }

  /** If 2 in 5 of a project's sessions had the value before and all have it since, the change gets 3/5 of their saving. */
  credit({ session }: Session): number {
    return this.credits.get(session.project) ?? 1;
  }

  /** The release that this session's client lacks for the setting. */
  neededVersion({ setup }: Session): string | null {
    const { settings, prices } = this.known;
    return getOrAdd(this.versions, setup.version, () => {
      const situation = { today: todayOf([setup], settings, NO_PAST, prices), works: [], hasOthers: false, prices };
      return LEVERS[this.lever.lever].offer(this.lever.value, situation).needsVersion;
    });
  }
}

function shareOf(shown: boolean[]): number | null {
  return shown.length > 0 ? shown.filter(Boolean).length / shown.length : null;
}
