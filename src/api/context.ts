import {
  type ContextParts,
  contextDigester,
  contextReportOf,
  type PackedContextReport,
} from "../analysis/context/report.js";
import type { CostParts } from "../analysis/cost/report.js";
import { digestOf } from "../analysis/digest.js";
import { ALL_TIME } from "../util/calendar.js";
import { maxBy } from "../util/collections.js";
import { type LedgerOptions, readLedger, readSelectedDigest } from "./ledger.js";
import type { ContextOptions } from "./options.js";

export { unpackContextReport } from "../analysis/context/report.js";

/** `isShort` cuts each session's lists to what a screen shows. */
export async function runContext(
  paths: string[],
  options: ContextOptions & Pick<LedgerOptions, "text">,
  isShort = false,
): Promise<{ report: PackedContextReport; files: string[] }> {
  const wantsAll = (options.all || options.overview) && options.session === undefined;
  const wantsOne = paths.length === 0 && !options.since && !options.until && !wantsAll;
  const one = wantsOne && (await oneSession(options));
  const text = options.withText ? "all" : options.text;
  const { digest, files, ...read } = await readContext(paths, { ...options, ...one, detail: true, text }, isShort);
  const isOverview = paths.length === 0 && !wantsOne && options.session === undefined;
  return { report: contextReportOf(digest, { ...read, period: wantsOne ? ALL_TIME : read.period }, isOverview), files };
}

async function readContext(
  paths: string[],
  options: LedgerOptions,
  isShort: boolean,
): ReturnType<typeof readSelectedDigest<ContextParts>> {
  if (!options.redact)
    return readSelectedDigest(paths, { report: "context", session: options.session, isShort }, options);
  const { ledger, calendar, period, files } = await readLedger(paths, options);
  return { digest: digestOf(ledger, contextDigester(ledger.prices, calendar, isShort)), calendar, period, files };
}

/** The named or the latest session. A quick pass finds it, so that the thorough one can leave older files closed. */
async function oneSession(options: ContextOptions): Promise<ContextOptions> {
  const { sessions } = (await readSelectedDigest<CostParts>([], { report: "cost" }, options)).digest;
  const all = sessions.map((session) => ({ key: session.key, ...session.sums() }));
  const latest = maxBy(
    all.filter(({ hasThread }) => hasThread),
    ({ totals }) => totals.end ?? 0,
  );
  if (!latest) return {};
  const { start } = latest.totals;
  return { session: latest.key, since: start !== null && latest.isDated ? new Date(start).toISOString() : undefined };
}
