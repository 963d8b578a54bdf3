import { PriceTable } from "../claude/prices.js";
import type { Input } from "../facts/input.js";
import { buildLedger } from "../ledger/build.js";
import type { Ledger } from "../ledger/ledger.js";
import { redact } from "../ledger/redact.js";
import { selectPeriod, selectSession } from "../ledger/select.js";
import { gather } from "../sources/gather.js";
import { locationsFor } from "../sources/locations.js";
import { Calendar, type Period } from "../util/calendar.js";
import type { ReadingOptions } from "./options.js";

export interface Loaded {
  ledger: Ledger;
  calendar: Calendar;
  period: Period;
  /** The files that were read, which no output may replace. */
  files: string[];
}

export async function loadPrices({ prices, cwd = process.cwd() }: ReadingOptions): Promise<PriceTable> {
  if (prices === undefined) return new PriceTable();
  const [{ checkPriceFile }, { readJsonFile }] = await Promise.all([
    import("../claude/price-file.js"),
    import("./json-file.js"),
  ]);
  return new PriceTable(
    typeof prices === "string" ? await readJsonFile(prices, cwd, checkPriceFile) : checkPriceFile(prices),
  );
}

async function* bytesOf({ stdin }: ReadingOptions): AsyncGenerator<Buffer> {
  for await (const chunk of stdin ?? process.stdin) yield Buffer.isBuffer(chunk) ? chunk : Buffer.from(chunk);
}

/** Reads the paths and joins them. `given` adds facts that came from no file. */
export async function loadLedger(
  paths: string[],
  options: ReadingOptions,
  extra: { detail?: boolean; given?: Input[] } = {},
): Promise<Loaded> {
  const calendar = new Calendar(options.timezone);
  const period = calendar.period(options.since, options.until, Date.now());
  const prices = await loadPrices(options);
  const locations = locationsFor(options.env ?? process.env);
  const detail = extra.detail ?? false;
  const { inputs, warnings, files } = await gather(paths, {
    cwd: options.cwd ?? process.cwd(),
    locations,
    period,
    detail,
    discover: options.discover ?? true,
    cacheFolder: options.cache === false ? null : locations.cacheFolder,
    keepAttributes: options.keepAttributes ?? [],
    threads: options.threads,
    onProgress: options.onProgress,
    stdin: bytesOf(options),
    given: extra.given,
  });
  let ledger = buildLedger(inputs, { prices, detail });
  ledger.warnings.unshift(...warnings);
  if (options.session !== undefined) ledger = selectSession(ledger, options.session);
  ledger = selectPeriod(ledger, period);
  return {
    ledger: options.redact ? redact(ledger) : ledger,
    calendar,
    period,
    files: paths.includes("-") ? [...files, "/dev/stdin"] : files,
  };
}
