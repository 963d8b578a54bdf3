import type { PriceTable } from "../claude/prices.js";
import type { Sums } from "../facts/sums.js";
import { warning } from "../facts/warnings.js";
import { entriesOf, sessionsOf } from "../ledger/from-sums.js";
import type { Agent, Entry, Ledger } from "../ledger/ledger.js";
import { keyWithoutValue } from "../report/group-keys.js";
import type { Report } from "../report/report.js";
import { groupBy } from "../util/collections.js";
import { groupAccounts } from "./groups.js";
import { buildReport, type ReportOptions } from "./report.js";

/** The report of a database's sums. Its totals are of all sessions, though it lists only the costliest. */
export function summedReport(
  sums: Sums,
  prices: PriceTable,
  inputs: Ledger["inputs"],
  options: ReportOptions,
): { report: Report; ledger: Ledger; entries: Entry[] } {
  const damaged = sums.unusable > 0 ? [warning("damaged-lines:rows", { count: sums.unusable })] : [];
  const warnings = [...damaged, warning("causes-from-sums")].map((each) => ({ warning: each, sessionKeys: [] }));
  const ledger: Ledger = { sessions: sessionsOf(sums, prices), limitHits: [], prices, inputs, warnings };
  const allAgents: Agent[] =
    sums.agentMs === null
      ? []
      : [{ id: "", type: null, start: 0, end: sums.agentMs, requests: null, toolCalls: 0, readingCalls: 0 }];
  const { by } = options;
  const slices = [...groupBy(sums.byKey ?? [], ({ key }) => key ?? keyWithoutValue(by ?? ""))].map(
    ([key, groups]) => [key, { entries: entriesOf(groups, prices), ticks: null, agents: null }] as const,
  );
  const entries = entriesOf(sums.all, prices);
  const report = buildReport(ledger, options, {
    all: { entries, ticks: null, agents: allAgents },
    groups: by === undefined ? undefined : groupAccounts(new Map(slices), by, prices),
  });
  report.scope.sessions = sums.sessionCount;
  return { report, ledger, entries };
}
