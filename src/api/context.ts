import { contextDigester, contextReportOf } from "../analysis/context/report.js";
import { digestOf } from "../analysis/digest.js";
import { timeRangeOf } from "../analysis/sessions.js";
import { threadsOf } from "../analysis/threads.js";
import type { ContextReport } from "../report/context-report.js";
import { ALL_TIME } from "../util/calendar.js";
import { maxBy } from "../util/collections.js";
import { readLedger } from "./ledger.js";
import type { ContextOptions } from "./options.js";

export async function runContext(
  paths: string[],
  options: ContextOptions,
): Promise<{ report: ContextReport; files: string[] }> {
  const wantsAll = (options.all || options.overview) && options.session === undefined;
  const wantsOne = paths.length === 0 && !options.since && !options.until && !wantsAll;
  // The history has no items, so in an overview its sessions would only swell the unexplained part.
  const onlyKeep = !wantsOne && options.session === undefined;
  const one = wantsOne && (await oneSession(options));
  const selected = await readLedger(paths, { ...options, ...one, detail: true, onlyKeep });
  const period = wantsOne ? ALL_TIME : selected.period;
  return {
    report: contextReportOf(digestOf(selected.ledger, contextDigester(selected.ledger.prices, selected.calendar)), {
      ...selected,
      period,
    }),
    files: selected.files,
  };
}

/** The named or the latest session. A quick pass finds it, so that the thorough one can leave older files closed. */
async function oneSession(options: ContextOptions): Promise<ContextOptions> {
  const { sessions } = (await readLedger([], options)).ledger;
  const latest = maxBy(
    sessions.filter((session) => threadsOf(session).size > 0),
    ({ entries }) => timeRangeOf(entries).end ?? 0,
  );
  if (!latest) return {};
  const { start } = timeRangeOf(latest.entries);
  const isDated = start !== null && latest.entries.every((entry) => entry.endedAt !== null);
  return { session: latest.key, since: isDated ? new Date(start).toISOString() : undefined };
}
