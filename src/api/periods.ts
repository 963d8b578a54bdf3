/** The periods that `compare` takes: `FROM..TO`, and those on either side of `--at`. */

import { type Calendar, DAY, type Period } from "../util/calendar.js";
import { earliest, latest } from "../util/collections.js";
import { UserError } from "../util/errors.js";

const END = String.raw`(?:\d(?:[^/\\]*?|\d{3}/\d\d?/\d\d?)|today|yesterday)`;
const PERIOD = new RegExp(String.raw`^(?=.{3})\s*(${END})?\s*\.\.\.?\s*(${END})?\s*$`, "i");

export function looksLikePeriod(text: string): boolean {
  return PERIOD.test(text) && /\w/.test(text);
}

/** Either end can be left out. A day at the end is included. */
export function parsePeriod(text: string, calendar: Calendar, now: number): Period {
  const [, from, to] = PERIOD.exec(text) ?? [];
  const since = from === undefined ? null : calendar.bound(`${text}:`, from, now);
  const until = to === undefined ? null : calendar.bound(`${text}:`, to, now, true);
  if (since !== null && until !== null && since >= until)
    throw new UserError(`${text}: the period ends before it starts. Write the earlier time first.`);
  return { since, until };
}

export function overlapOf(a: Period, b: Period): Period {
  return { since: latest(a.since, b.since), until: earliest(a.until, b.until) };
}

/** The shortest period that holds all of them. */
export function spanOf(periods: Period[]): Period {
  const [sinces, untils] = [periods.map(({ since }) => since), periods.map(({ until }) => until)];
  return {
    since: sinces.includes(null) ? null : sinces.reduce(earliest, null),
    until: untils.includes(null) ? null : untils.reduce(latest, null),
  };
}

/** As many whole days as the shorter side of `at` has requests in, within `limits`. */
export function periodsAround(at: number, first: number, last: number, limits: Period): [Period, Period] {
  const days = Math.ceil(Math.min(at - first, last + 1 - at) / DAY);
  const length = Math.min(days * DAY, at - (limits.since ?? 0), (limits.until ?? Number.POSITIVE_INFINITY) - at);
  return [
    { since: at - length, until: at },
    { since: at, until: at + length },
  ];
}
