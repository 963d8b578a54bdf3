/** Reads which limit a refusal was for, and when it resets. The notice's text is not kept. */

import { limitNamed, WINDOW_MS } from "../../claude/usage-limits.js";
import type { LimitNotice } from "../../facts/transcript.js";
import { asName, asObject, asTime, asTimeInSeconds, type Json } from "../../facts/values.js";
import { Calendar, DAY, HOUR, MINUTE } from "../../util/calendar.js";
import { getOrAdd } from "../../util/collections.js";
import { textOf } from "./content.js";

const MONTHS = "jan feb mar apr may jun jul aug sep oct nov dec".split(" ");
const WEEKDAYS = "sun mon tue wed thu fri sat".split(" ");
/** `resets 4:30pm (Europe/Paris)`, with `Sep 20,`, `Sep 20 at` or `Mon` before the time if it is far off. */
const RESET =
  /resets? (?:at )?(?:([a-z]{3})[a-z]*(?: (\d\d?)(?:, \d{4})?)?(?:,| at)? )?(\d\d?)(?::(\d\d))?\s?([ap]m)? \(([\w/+-]+)\)/i;
/** The earliest clients wrote the reset in seconds, and did not mark the line as a limit. */
const OLD_NOTICE = /^Claude AI usage limit reached\|(\d{10})/;
const LONGEST_READ = 500;
const MOST_DAYS_AHEAD = 40;
/** A notice's clock time has no seconds, so a request can be refused a little after it. */
const LATE_MS = 5 * MINUTE;

export function limitNoticeOf(record: Json, message: Json, agentId: string | null): LimitNotice | null {
  const time = asTime(record.timestamp);
  const text = textOf(message.content).slice(0, LONGEST_READ);
  const old = OLD_NOTICE.exec(text)?.[1];
  if (time === null || (record.error !== "rate_limit" && !old)) return null;
  const quota = asObject(record.quotaLimits);
  const resetsAt = asTimeInSeconds(quota?.resetsAt ?? old) ?? resetIn(text, time);
  const isSoon = resetsAt !== null && resetsAt <= time + WINDOW_MS;
  const kind = limitNamed(asName(quota?.rateLimitType) ?? "") ?? limitNamed(text) ?? (isSoon ? "five-hour" : "other");
  return { time, agentId, kind, resetsAt };
}

/** The first moment after the notice that fits its words. Without a zone there is no telling. */
function resetIn(text: string, time: number): number | null {
  const [, name, dayOfMonth, hours, minutes = 0, half, zone] = RESET.exec(text) ?? [];
  const calendar = zone && calendarOf(zone);
  if (!calendar) return null;
  const hour = half ? (Number(hours) % 12) + (half.toLowerCase() === "pm" ? 12 : 0) : Number(hours);
  const fits = (day: Date): boolean =>
    name === undefined ||
    (dayOfMonth === undefined
      ? WEEKDAYS[day.getUTCDay()] === name.toLowerCase()
      : MONTHS[day.getUTCMonth()] === name.toLowerCase() && day.getUTCDate() === Number(dayOfMonth));
  const first = Date.parse(calendar.day(time - LATE_MS));
  for (let day = first; day < first + MOST_DAYS_AHEAD * DAY; day += DAY) {
    const reset = calendar.timeOf(day + hour * HOUR + Number(minutes) * MINUTE);
    if (reset > time - LATE_MS && fits(new Date(day))) return reset;
  }
  return null;
}

const calendars = new Map<string, Calendar>();

function calendarOf(zone: string): Calendar | null {
  try {
    return getOrAdd(calendars, zone, () => new Calendar(zone));
  } catch {
    return null;
  }
}
