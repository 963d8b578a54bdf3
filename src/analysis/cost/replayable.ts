import type { Session } from "../../profile/profile.js";
import type { Profiles } from "../../profile/profiles.js";
import type { ReplayedSession } from "../plan/replays.js";
import { OpenRows } from "../replay/packed-work.js";
import { Replayer } from "../replay/replayer.js";
import type { Totals } from "../sums/totals.js";
import { type RankedSession, rankedSessions } from "./summary.js";

export interface ReplayableSession extends RankedSession, ReplayedSession {
  session: Session;
  /** Of its first request, also if that is before the selected period. 0 if unknown. */
  start: number;
}

/** The costliest first. `totals` gets the sums of all. */
export function replayableSessions(profiles: Profiles, areAllOwn: boolean, totals?: Totals): ReplayableSession[] {
  const all = rankedSessions(profiles, totals);
  const open = new OpenRows();
  return all.map((each) =>
    Object.assign(each, {
      session: each.closed.session,
      start: each.closed.firstEndedAt ?? 0,
      replayer: new Replayer({ outline: each.work, packedRows: each.packedRows }, open, profiles.prices),
      remember: each.closed.remember,
      isOwn: areAllOwn || each.setup.isLocal,
      weight: 1,
    }),
  );
}

export function ownByStart(sessions: readonly ReplayableSession[]): ReplayableSession[] {
  return sessions.filter(({ isOwn, start }) => isOwn && start > 0).sort((a, b) => a.start - b.start);
}
