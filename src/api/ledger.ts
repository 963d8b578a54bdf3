import type { Digest, Parts } from "../analysis/digest.js";
import { buildLedger } from "../ledger/build.js";
import type { Ledger } from "../ledger/ledger.js";
import { Redactor, withoutTitles } from "../ledger/redact.js";
import { chooseSession, selectPeriod, selectSession } from "../ledger/select.js";
import { byFileName } from "../ledger/warnings.js";
import { type JobOptions, readDigest, readFacts } from "../load/read.js";
import type { Task } from "../load/task.js";
import { ownKey, WINDOW } from "../report/group-keys.js";
import { ALL_TIME, Calendar, type Period } from "../util/calendar.js";
import type { ReadingOptions } from "./options.js";
import { loadPrices } from "./prices.js";

/** The part of the ledger that the options ask for. */
export interface SelectedLedger {
  ledger: Ledger;
  /** Before anything was selected or hidden. */
  whole: Ledger;
  calendar: Calendar;
  period: Period;
  /** The files that were read, which no output may replace. */
  files: string[];
}

export interface Redaction extends Pick<ReadingOptions, "redact"> {
  /** Shared by the reports that are compared, so that a name has one stand-in in both. */
  redactor?: Redactor | undefined;
}

export function redactorOf({ redact, redactor }: Redaction): Redactor | undefined {
  return redactor ?? (redact ? new Redactor() : undefined);
}

export interface LedgerOptions extends ReadingOptions, JobOptions, Redaction {
  /** Default: true. */
  titles?: boolean;
  by?: string | undefined;
}

/** All that was read, which can be more than the period that it was read for. */
export type WholeLedger = Pick<SelectedLedger, "whole" | "calendar" | "files">;

export async function readLedger(paths: string[], options: LedgerOptions): Promise<SelectedLedger> {
  const { calendar, period } = timesOf(options);
  return selectFrom(await readWholeLedger(paths, period, calendar, options), period, options);
}

/** The same part as a digest, which is quicker and takes less memory. It knows nothing of `redact`. */
export async function readSelectedDigest<Own extends Parts>(
  paths: string[],
  wanted: Pick<Task, "report" | "by" | "isShort" | "session">,
  options: LedgerOptions,
): Promise<{ digest: Digest<Own> } & Omit<SelectedLedger, "ledger" | "whole">> {
  const { calendar, period } = timesOf(options);
  const prices = await loadPrices(options);
  const task = { ...wanted, period, prices: prices.fingerprint, timezone: options.timezone };
  return { ...(await readDigest<Own>(paths, task, prices, options)), calendar, period };
}

function timesOf({ timezone, since, until }: ReadingOptions): { calendar: Calendar; period: Period } {
  const calendar = new Calendar(timezone);
  return { calendar, period: calendar.period(since, until, Date.now()) };
}

export async function readWholeLedger(
  paths: string[],
  period: Period,
  calendar: Calendar,
  options: LedgerOptions,
): Promise<WholeLedger> {
  const prices = await loadPrices(options);
  // Where a window starts depends on all requests before it, and on the notices after them.
  const wanted = ownKey(options.by ?? "") === WINDOW ? ALL_TIME : period;
  const { inputs, warnings, files } = await readFacts(paths, wanted, options);
  const built = buildLedger(inputs, { prices, detail: options.detail });
  return { whole: { ...built, warnings: [...warnings.map(byFileName), ...built.warnings] }, calendar, files };
}

export function selectFrom(read: WholeLedger, period: Period, options: LedgerOptions): SelectedLedger {
  const { whole } = read;
  const key =
    options.session === undefined
      ? null
      : chooseSession(
          whole.sessions.map((each) => each.key),
          options.session,
        );
  const selected = selectPeriod(key === null ? whole : selectSession(whole, key), period);
  const ledger = options.titles === false ? withoutTitles(selected) : selected;
  return { ...read, ledger: redactorOf(options)?.ledger(ledger) ?? ledger, period };
}
