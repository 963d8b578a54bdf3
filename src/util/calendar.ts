import { UserError } from "./errors.js";

export const MINUTE = 60_000;
export const HOUR = 60 * MINUTE;
export const DAY = 24 * HOUR;
const UNITS: Record<string, number> = { s: 1000, m: MINUTE, h: HOUR, d: DAY, w: 7 * DAY };
const MOMENT = /^(\d{4})-?(\d\d)-?(\d\d)(?:[T ](\d\d:\d\d(?::\d\d(?:\.\d+)?)?)(Z|[+-]\d\d:?\d\d)?)?$/;

/** From `since` up to, but not including, `until`. */
export interface Period {
  since: number | null;
  until: number | null;
}

export function isWithin(time: number | null, { since, until }: Period): boolean {
  if (time === null) return since === null && until === null;
  return (since === null || time >= since) && (until === null || time < until);
}

/** `90d`, `12h`, `30m`, `45s` or `2w` in milliseconds. */
export function parseDuration(text: string): number | null {
  const [, amount, unit = ""] = /^(\d+(?:\.\d+)?)\s*([smhdw])$/i.exec(text.trim()) ?? [];
  return amount ? Number(amount) * (UNITS[unit.toLowerCase()] as number) : null;
}

/** Days, weeks and months in one time zone: the named one, else the machine's. */
export class Calendar {
  private readonly format: Intl.DateTimeFormat | null;
  private readonly offsets = new Map<number, number>();

  constructor(private readonly zone?: string) {
    try {
      this.format = zone ? new Intl.DateTimeFormat("en-US", { timeZone: zone, timeZoneName: "longOffset" }) : null;
    } catch {
      throw new UserError(`--timezone ${zone} is not a time zone. Use a name such as UTC or Europe/Berlin.`);
    }
  }

  /** The IANA name. Asking for the machine's takes some 15 ms. */
  zoneLabel(): string {
    return this.zone ?? new Intl.DateTimeFormat().resolvedOptions().timeZone ?? "UTC";
  }

  /** The named zone, or else the machine's offset at that time, which is quick to get. */
  offsetLabel(time: number): string {
    return this.zone ?? `UTC${this.stamp(time).slice(23).replace("Z", "")}`;
  }

  /** ISO 8601 with this zone's offset. */
  stamp(time: number): string {
    const offset = this.offsetAt(time);
    const local = new Date(time + offset).toISOString();
    return offset === 0
      ? local
      : local.replace("Z", (offset < 0 ? "-" : "+") + new Date(Math.abs(offset)).toISOString().slice(11, 16));
  }

  day(time: number): string {
    return this.stamp(time).slice(0, 10);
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
      until: until === undefined ? null : this.bound("--until", until, now),
    };
    if (period.since !== null && period.until !== null && period.since >= period.until) {
      throw new UserError(`--since ${since} is not before --until ${until}. Swap them.`);
    }
    return period;
  }

  private bound(flag: string, text: string, now: number): number {
    const duration = parseDuration(text);
    if (duration !== null) return Math.max(0, Math.round(now - duration));
    const [, year, month, day, clock, offset] = MOMENT.exec(text.trim()) ?? [];
    const date = `${year}-${month}-${day}`;
    const wall = Date.parse(`${date}T${clock ?? "00:00"}Z`);
    if (Number.isNaN(wall) || !new Date(wall).toISOString().startsWith(date)) {
      throw new UserError(`${flag} ${text} is not a time. Write 2026-12-01, 2026-12-01T14:30 or an age such as 7d.`);
    }
    if (offset) return Date.parse(`${date}T${clock}${offset}`);
    // A day given to --until is included whole.
    const end = flag === "--until" && !clock ? wall + DAY : wall;
    return end - this.offsetAt(end - this.offsetAt(end));
  }

  private offsetAt(time: number): number {
    if (!this.format) return -new Date(time).getTimezoneOffset() * MINUTE;
    // Zones change their offset only on quarter hours.
    const quarter = Math.floor(time / (15 * MINUTE));
    let offset = this.offsets.get(quarter);
    if (offset === undefined) {
      const [, sign, hours = 0, minutes = 0] = /GMT([+-])(\d\d):(\d\d)/.exec(this.format.format(time)) ?? [];
      offset = (sign === "-" ? -1 : 1) * (Number(hours) * HOUR + Number(minutes) * MINUTE);
      this.offsets.set(quarter, offset);
    }
    return offset;
  }
}
