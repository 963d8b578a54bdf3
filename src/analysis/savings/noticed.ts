/** Changes that the sessions show, and that `apply` did not make. */

import { LARGEST_WINDOW } from "../../claude/compaction.js";
import type { Lever } from "../../report/plan.js";
import type { ReplayableSession as Session } from "../cost/replayable.js";
import type { Made, MadeLever } from "../plan/past.js";
import { valuesOf } from "../plan/set-values.js";
import { defaultWindowOf, SESSIONS_TO_CONFIRM, shownWindow } from "../plan/today.js";
import { ROUGHNESS } from "../replay/terms.js";
import { Evidence, type Known } from "./evidence.js";
import { lifetimeNamed, summariesOf } from "./traces.js";

/** It lies between the last session that shows the old value and the first that shows the new. */
interface Turn extends MadeLever {
  last: Session;
  first: Session;
}

/** One large result can set off a compaction early, so only a window that differs by this factor counts as another. */
const OTHER_WINDOW = 1.5;

/** The latest of each lever. */
export function noticedChanges(known: Known): Made[] {
  const { whole: sessions, past, settings } = known;
  const turns = [
    windowTurn(sessions),
    latestTurn("cache-lifetime", sessions, ({ work }) => lifetimeNamed(work.lifetimes.main)),
    latestTurn("subagent-cache-lifetime", sessions, ({ work }) => lifetimeNamed(work.lifetimes.subagent)),
    latestTurn("summaries", sessions, summariesOf),
  ].filter((turn) => turn !== null);
  return turns
    .sort((a, b) => a.first.start - b.first.start)
    .flatMap(({ last, first, ...lever }): Made | [] => {
      const made = { time: first.start, undoneAt: null, levers: [lever] };
      const explains = (change: Made, own: MadeLever): boolean => {
        if (own.lever !== lever.lever || change.time > first.start) return false;
        if (change.undoneAt !== null && change.undoneAt <= first.start) return change.undoneAt >= last.start;
        const isKept = change.undoneAt === null && valuesOf(settings, own.lever).includes(own.value);
        return isKept || new Evidence(own, change, known, false).shows(first) === true;
      };
      if (past.made.some((change) => change.levers.some((own) => explains(change, own)))) return [];
      // Projects can have settings of their own, so one and the same must show both values.
      const evidence = new Evidence(lever, made, known, false);
      const had = new Set(
        sessions.flatMap((each) =>
          each.start <= last.start && evidence.shows(each) === false ? each.session.project : [],
        ),
      );
      return sessions.some((each) => each.start >= first.start && had.has(each.session.project) && evidence.shows(each))
        ? made
        : [];
    });
}

/** A few sessions that differ are no change: past its limit, a subscription gets the short cache for a while. */
function latestTurn(
  lever: Lever,
  sessions: readonly Session[],
  shownBy: (session: Session) => string | null,
): Turn | null {
  const showing = sessions.filter((session) => shownBy(session) !== null);
  const values = showing.map(shownBy);
  const startOfRun = (end: number): number => values.slice(0, end).findLastIndex((each) => each !== values[end]) + 1;
  const turn = startOfRun(values.length - 1);
  const [last, first] = [showing[turn - 1], showing[turn]];
  if (!last || !first) return null;
  const enough = Math.min(SESSIONS_TO_CONFIRM, turn);
  if (values.length - turn < enough || turn - startOfRun(turn - 1) < enough) return null;
  return { lever, value: values[turn] as string, before: values[turn - 1] as string, last, first };
}

function windowTurn(sessions: readonly Session[]): Turn | null {
  const windowUpTo = (place: number): string => {
    const setups = sessions.slice(0, place + 1).map(({ setup }) => setup);
    return `${shownWindow(setups) ?? defaultWindowOf(setups.at(-1)?.version ?? null) ?? LARGEST_WINDOW}`;
  };
  const turnOf = (last: number, first: number): Turn | null => {
    const [before, value] = [windowUpTo(last), windowUpTo(sessions.length - 1)];
    if (last < 0 || first < 0 || before === value) return null;
    return {
      lever: "compact-window",
      value,
      before,
      last: sessions[last] as Session,
      first: sessions[first] as Session,
    };
  };
  const latest = sessions.findLastIndex(({ setup }) => setup.compactedAt !== null);
  const trigger = sessions[latest]?.setup.compactedAt;
  if (!trigger) return null;
  const isFarPast = ({ setup }: Session): boolean => setup.peak > trigger * OTHER_WINDOW;
  const passed = sessions.findLastIndex(({ setup }) => setup.peak > trigger + ROUGHNESS.above);
  if (passed > latest)
    return turnOf(
      latest,
      sessions.findIndex((session, place) => place > latest && isFarPast(session)),
    );
  const compactsAfter = (from: number): number =>
    sessions.findIndex(({ setup }, place) => place > from && setup.compactedAt !== null);
  const earlier = sessions.findLastIndex(({ setup }) => (setup.compactedAt ?? trigger) * OTHER_WINDOW < trigger);
  if (earlier > passed) return turnOf(earlier, compactsAfter(earlier));
  return passed >= 0 && isFarPast(sessions[passed] as Session) ? turnOf(passed, compactsAfter(passed)) : null;
}
