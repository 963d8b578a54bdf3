/** The five-hour windows in which a subscription counts its usage. */

import { WINDOW_MS, WINDOW_STEP_MS } from "../../claude/usage-limits.js";
import type { LimitHit, Profiles } from "../../profile/profiles.js";
import type { Group } from "../../report/report.js";
import type { Calendar } from "../../util/calendar.js";
import { firstPlaceWhere, groupBy } from "../../util/collections.js";

interface Window {
  start: number;
  end: number;
  isInferred: boolean;
}

export class Windows {
  /** By time. None overlaps another. */
  private readonly all: Window[];
  private readonly limitHits: readonly LimitHit[];

  /** Give it all sessions and times: a window that one session opened holds the others' requests too. */
  constructor(profiles: Profiles) {
    const { limitHits } = profiles;
    const known = knownWindows(limitHits);
    this.limitHits = limitHits;
    this.all = [];
    let next = 0;
    for (const time of timesOf(profiles, known)) {
      while ((known[next]?.start ?? Number.POSITIVE_INFINITY) <= time) this.all.push(known[next++] as Window);
      const lastEnd = this.all.at(-1)?.end ?? 0;
      if (time < lastEnd) continue;
      // It must have ended when the next known one began.
      const latestEnd = known[next]?.start ?? Number.POSITIVE_INFINITY;
      const start = Math.max(lastEnd, Math.min(time - (time % WINDOW_STEP_MS), latestEnd - WINDOW_MS));
      const end = Math.min(start + WINDOW_MS, latestEnd);
      this.all.push({ start, end, isInferred: true });
    }
    this.all = this.all.concat(known.slice(next));
  }

  at(time: number): Window | undefined {
    const window = this.all[firstPlaceWhere(this.all, ({ end }) => end > time)];
    return window && window.start <= time ? window : undefined;
  }

  /** `groups` have their windows' starts as keys. */
  describe(groups: Group[], calendar: Calendar): Group[] {
    const hits = groupBy(this.limitHits, (hit) => this.at(isOfWindow(hit) ? hit.resetsAt - 1 : hit.time));
    return groups.map((group) => {
      const window = this.at(Date.parse(group.key));
      if (!window) return group;
      const [start, end] = [calendar.stamp(window.start), calendar.stamp(window.end)];
      const limitsHit = [...new Set(hits.get(window)?.map(({ kind }) => kind))];
      const mainCause = group.byCause[0]?.cause ?? null;
      return { ...group, window: { start, end, isInferred: window.isInferred, mainCause, limitsHit } };
    });
  }
}

/** Of all requests and summary timers, in order. They are rounded down as far as no window starts or ends in between. */
function timesOf({ sessions }: Profiles, known: readonly Window[]): Float64Array {
  const grain = known.reduce((step, { end }) => commonDivisor(step, end), WINDOW_STEP_MS);
  const all = new Set<number>();
  for (const { remember, open } of sessions) {
    const own = remember("times", `${grain}`, () => {
      const { requests, ticks } = open();
      const times = [...requests.map(({ endedAt }) => endedAt), ...(ticks ?? []).map(({ time }) => time)];
      return [...new Set(times.flatMap((time) => (time === null ? [] : time - (time % grain))))];
    });
    for (const time of own) all.add(time);
  }
  return Float64Array.from(all).sort();
}

function commonDivisor(a: number, b: number): number {
  return b === 0 ? a : commonDivisor(b, a % b);
}

function isOfWindow(hit: LimitHit): hit is LimitHit & { resetsAt: number } {
  return hit.kind === "five-hour" && hit.resetsAt !== null && hit.resetsAt <= hit.time + WINDOW_MS + WINDOW_STEP_MS;
}

/** Those of two accounts can overlap. The later one then starts where the earlier one ends, which is a guess. */
function knownWindows(limitHits: readonly LimitHit[]): Window[] {
  const ends = [...new Set(limitHits.filter(isOfWindow).map(({ resetsAt }) => resetsAt))].sort((a, b) => a - b);
  return ends.map((end, place) => {
    const start = Math.max(end - WINDOW_MS, ends[place - 1] ?? 0);
    return { start, end, isInferred: start !== end - WINDOW_MS };
  });
}
