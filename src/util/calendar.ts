import { UserError } from "./errors.js";

export const MINUTE = 60_000;
/** In every time zone, a day starts and the offset changes only on a quarter of an hour. */
export const QUARTER = 15 * MINUTE;
export const HOUR = 60 * MINUTE;
export const DAY = 24 * HOUR;
export const WEEKDAYS = ["Sunday", "Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday"];
const UNITS = [
  { name: "second", ms: 1000, spelling: /^s(?:ec(?:ond)?s?)?$/ },
  { name: "minute", ms: MINUTE, spelling: /^m(?:in(?:ute)?s?)?$/ },
  { name: "hour", ms: HOUR, spelling: /^h(?:(?:ou)?rs?)?$/ },
  { name: "day", ms: DAY, spelling: /^d(?:ays?)?$/ },
  { name: "week", ms: 7 * DAY, spelling: /^w(?:(?:ee)?ks?)?$/ },
  { name: "month", ms: 30 * DAY, spelling: /^mo(?:nth)?s?$/ },
  { name: "year", ms: 365 * DAY, spelling: /^y(?:(?:ea)?rs?)?$/ },
];
const DATE = String.raw`(\d{4})(?:[-/.](\d\d?)[-/.](\d\d?)|-?(\d\d)-?(\d\d))`;
const MOMENT = new RegExp(String.raw`^${DATE}(?:[T ](\d\d?):(\d\d(?::\d\d(?:\.\d+)?)?) ?(Z|[+-]\d[\d:]*)?)?$`);
const OFFSET = /^(?:Z|([+-])(0?\d|1[0-4])(?::?([0-5]\d))?)$/;
const DAYS_AGO = ["today", "yesterday"];

/** From `since` up to, but not including, `until`. */
export interface Period {
  since: number | null;
  until: number | null;
}

export const ALL_TIME: Period = { since: null, until: null };

export function isWithin(time: number | null, { since, until }: Period): boolean {
  if (time === null) return since === null && until === null;
  return (since === null || time >= since) && (until === null || time < until);
}

/** Such as `45s`, `30m`, `12h`, `90d`, `2w`, `6mo` or `1y`. Null if the text is no length of time. */
export function parseDuration(flag: string, text: string): { ms: number; inWords: string } | null {
  const [, amount, spelt = ""] = /^(\d+(?:\.\d+)?)\s*([a-z]+)$/i.exec(text.trim()) ?? [];
  if (spelt === "M")
    throw new UserError(`${flag} ${text} is ambiguous. Write ${amount}mo for months, or ${amount}m for minutes.`);
  const unit = UNITS.find(({ spelling }) => spelling.test(spelt.toLowerCase()));
  return unit ? { ms: Number(amount) * unit.ms, inWords: `${amount} ${unit.name}${amount === "1" ? "" : "s"}` } : null;
}

/** A day or a time as people write it. `wall` is that reading of the clock, as if in UTC. */
function parseMoment(flag: string, text: string): { wall: number; hasClock: boolean; offset: number | null } {
  const [, year, ...rest] = MOMENT.exec(text.trim().toUpperCase()) ?? [];
  const [month, day] = rest.slice(0, 4).filter(Boolean);
  const [hour, minutes, zone] = rest.slice(4);
  const date = `${year}-${month?.padStart(2, "0")}-${day?.padStart(2, "0")}`;
  const wall = Date.parse(`${date}T${hour?.padStart(2, "0") ?? "00"}:${minutes ?? "00"}Z`);
  if (/^\s*\d\d?[-/.]\d\d?[-/.]\d{2,4}\b/.test(text))
    throw new UserError(`${flag} ${text} is ambiguous: the day or the month can come first. Write it as 2026-12-01.`);
  if (Number.isNaN(wall) || !new Date(wall).toISOString().startsWith(date))
    throw new UserError(
      `${flag} ${text} is not a time. Write 2026-12-01, 2026-12-01T14:30, today, yesterday or an age such as 7d.`,
    );
  const [matched, sign, hours = 0, more = 0] = OFFSET.exec(zone ?? "") ?? [];
  if (zone && !matched) throw new UserError(`${flag} ${text} has no valid offset from UTC. Write it as +02:00 or Z.`);
  return { wall, hasClock: hour !== undefined, offset: zone ? offsetOf(sign, hours, more) : null };
}

function offsetOf(sign: string | undefined, hours: string | number, minutes: string | number): number {
  return (sign === "-" ? -1 : 1) * (Number(hours) * HOUR + Number(minutes) * MINUTE);
}

/** Days, weeks and months in one time zone: the named one, else the machine's. */
export class Calendar {
  private readonly format: Intl.DateTimeFormat | null;
  private readonly offsets = new Map<number, number>();
  private label: string | undefined;
  private latestDay = { quarter: Number.NaN, name: "" };

  constructor(private readonly zone?: string) {
    try {
      this.format = zone ? new Intl.DateTimeFormat("en-US", { timeZone: zone, timeZoneName: "longOffset" }) : null;
    } catch {
      throw new UserError(`--timezone ${zone} is not a time zone. Use a name such as UTC or Europe/Berlin.`);
    }
  }

  /** The IANA name. Asking for the machine's takes some 15 ms. */
  zoneLabel(): string {
    this.label ??= this.zone ?? new Intl.DateTimeFormat().resolvedOptions().timeZone ?? "UTC";
    return this.label;
  }

  /** The same only for calendars with the same times. A zone that `TZ` spells out has no IANA name. */
  identity(): string {
    return this.zone ?? `${this.zoneLabel()} ${process.env.TZ}`;
  }

  /** The named zone, or else the machine's offset at that time, which is quick to get. */
  offsetLabel(time: number): string {
    return this.zone ?? `UTC${this.stamp(time).slice(23).replace("Z", "")}`;
  }

  /** ISO 8601 with this zone's offset. */
  stamp(time: number): string;
  stamp(time: number | null): string | null;
  stamp(time: number | null): string | null {
    if (time === null) return null;
    const offset = this.offsetAt(time);
    const local = new Date(time + offset).toISOString();
    return offset === 0
      ? local
      : local.replace("Z", (offset < 0 ? "-" : "+") + new Date(Math.abs(offset)).toISOString().slice(11, 16));
  }

  hour(time: number): string {
    return `${this.stamp(time).slice(0, 13).replace("T", " ")}:00`;
  }

  day(time: number): string {
    const quarter = Math.floor(time / QUARTER);
    if (quarter !== this.latestDay.quarter) this.latestDay = { quarter, name: this.stamp(time).slice(0, 10) };
    return this.latestDay.name;
  }

  /** The Monday on which the week starts. */
  week(time: number): string {
    const local = new Date(time + this.offsetAt(time));
    return new Date(local.getTime() - ((local.getUTCDay() + 6) % 7) * DAY).toISOString().slice(0, 10);
  }

  month(time: number): string {
    return this.stamp(time).slice(0, 7);
  }

  period(since: string | undefined, until: string | undefined, now: number): Period {
    const period = {
      since: since === undefined ? null : this.bound("--since", since, now),
      until: until === undefined ? null : this.bound("--until", until, now, true),
    };
    if (period.since !== null && period.until !== null && period.since >= period.until) {
      throw new UserError(`--since ${since} is not before --until ${until}. Swap them.`);
    }
    return period;
  }

  /** When this zone's clocks read `wall`, which is that reading as if in UTC. */
  timeOf(wall: number): number {
    return wall - this.offsetAt(wall - this.offsetAt(wall));
  }

  /** A day, a time or an age. A day stands for its start or, with `isEnd`, for its end. `flag` names it in errors. */
  bound(flag: string, text: string, now: number, isEnd = false): number {
    const duration = parseDuration(flag, text);
    if (duration) return Math.max(0, Math.round(now - duration.ms));
    const daysAgo = DAYS_AGO.indexOf(text.trim().toLowerCase());
    const { wall, hasClock, offset } =
      daysAgo < 0
        ? parseMoment(flag, text)
        : { wall: Date.parse(this.day(now)) - daysAgo * DAY, hasClock: false, offset: null };
    if (offset !== null) return wall - offset;
    return this.timeOf(isEnd && !hasClock ? wall + DAY : wall);
  }

  private offsetAt(time: number): number {
    if (!this.format) return -new Date(time).getTimezoneOffset() * MINUTE;
    const quarter = Math.floor(time / QUARTER);
    let offset = this.offsets.get(quarter);
    if (offset === undefined) {
      const [, sign, hours = 0, minutes = 0] = /GMT([+-])(\d\d):(\d\d)/.exec(this.format.format(time)) ?? [];
      offset = offsetOf(sign, hours, minutes);
      this.offsets.set(quarter, offset);
    }
    return offset;
  }
}
