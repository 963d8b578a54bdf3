import type { PriceTable } from "../claude/prices.js";
import type { Sums } from "../facts/sums.js";
import { warning } from "../facts/warnings.js";
import { entriesOf, sessionsOf } from "../ledger/from-sums.js";
import type { Agent, Ledger } from "../ledger/ledger.js";
import { NO_KEY } from "../report/group-keys.js";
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
): { report: Report; ledger: Ledger } {
  const warnings = sums.unusable > 0 ? [warning("damaged-lines:rows", { count: sums.unusable })] : [];
  const ledger: Ledger = { sessions: sessionsOf(sums, prices), prices, inputs, warnings };
  const allAgents: Agent[] =
    sums.agentMs === null
      ? []
      : [{ id: "", type: null, start: 0, end: sums.agentMs, requests: null, toolCalls: 0, readingCalls: 0 }];
  const { by } = options;
  const slices = [...groupBy(sums.byKey ?? [], ({ key }) => key ?? NO_KEY)].map(
    ([key, groups]) => [key, { entries: entriesOf(groups, prices), ticks: null, agents: null }] as const,
  );
  const report = buildReport(ledger, options, {
    all: { entries: entriesOf(sums.all, prices), ticks: null, agents: allAgents },
    groups: by === undefined ? undefined : groupAccounts(new Map(slices), by),
  });
  report.scope.sessions = sums.sessionCount;
  return { report, ledger };
}
