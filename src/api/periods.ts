/** The periods that `compare` takes: `FROM..TO`, and those on either side of `--at`. */

import { type Calendar, DAY, type Period } from "../util/calendar.js";
import { earliest, latest } from "../util/collections.js";
import { UserError } from "../util/errors.js";

const END = String.raw`(?:\d(?:[^/\\]*?|\d{3}/\d\d?/\d\d?)|today|yesterday)`;
const PERIOD = new RegExp(String.raw`^\s*(${END})?\s*\.\.\.?\s*(${END})?\s*$`, "i");

const ONE_DAY = /^(?:\d{4}[-/.]\d\d?[-/.]\d\d?|today|yesterday)$/i;
const MONTH = /^(\d{4})-(0[1-9]|1[0-2])$/;

export function looksLikePeriod(text: string): boolean {
  return (PERIOD.test(text) && /\w/.test(text)) || ONE_DAY.test(text) || MONTH.test(text);
}

/** Either end can be left out. A day at the end is included. */
export function parsePeriod(text: string, calendar: Calendar, now: number): Period {
  const [, year, month] = (MONTH.exec(text) ?? []).map(Number);
  if (year && month)
    return { since: calendar.timeOf(Date.UTC(year, month - 1)), until: calendar.timeOf(Date.UTC(year, month)) };
  const [, from, to] = PERIOD.exec(text) ?? [text, text, text];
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

/** As many whole days as the shorter side of `at` has, within `limits`. `times` has a request on each side. */
export function periodsAround(at: number, times: number[], limits: Period): [Period, Period] {
  const distances = [
    times.filter((time) => time < at).map((time) => at - time),
    times.filter((time) => time >= at).map((time) => time + 1 - at),
  ];
  const farthest = Math.min(...distances.map((side) => side.reduce((a, b) => Math.max(a, b))));
  const nearest = Math.max(...distances.map((side) => side.reduce((a, b) => Math.min(a, b))));
  const days = Math.ceil(Math.max(farthest, nearest) / DAY);
  const length = Math.min(days * DAY, at - (limits.since ?? 0), (limits.until ?? Number.POSITIVE_INFINITY) - at);
  return [
    { since: at - length, until: at },
    { since: at, until: at + length },
  ];
}
