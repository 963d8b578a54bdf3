import { buildLedger } from "../ledger/build.js";
import type { Ledger } from "../ledger/ledger.js";
import { Redactor, withoutTitles } from "../ledger/redact.js";
import { selectPeriod, selectSession } from "../ledger/select.js";
import { byFileName } from "../ledger/warnings.js";
import { type InputOptions, readInputs } from "../sources/inputs.js";
import { Calendar, type Period } from "../util/calendar.js";
import type { ReadingOptions } from "./options.js";
import { loadPrices } from "./prices.js";

/** The part of the ledger that the options ask for. */
export interface SelectedLedger {
  ledger: Ledger;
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

export interface LedgerOptions extends ReadingOptions, InputOptions, Redaction {
  /** Default: true. */
  titles?: boolean;
}

export async function readLedger(paths: string[], options: LedgerOptions): Promise<SelectedLedger> {
  const calendar = new Calendar(options.timezone);
  const period = calendar.period(options.since, options.until, Date.now());
  const prices = await loadPrices(options);
  const { inputs, warnings, files } = await readInputs(paths, period, options);
  const built = buildLedger(inputs, { prices, detail: options.detail });
  const whole = { ...built, warnings: [...warnings.map(byFileName), ...built.warnings] };
  const selected = selectPeriod(options.session === undefined ? whole : selectSession(whole, options.session), period);
  const ledger = options.titles === false ? withoutTitles(selected) : selected;
  return { ledger: redactorOf(options)?.ledger(ledger) ?? ledger, calendar, period, files };
}
