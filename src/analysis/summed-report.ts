import type { PriceTable } from "../claude/prices.js";
import type { Sums } from "../facts/sums.js";
import { warning } from "../facts/warnings.js";
import { requestsOf, sessionsOf } from "../ledger/from-sums.js";
import type { Agent, Ledger, Request } from "../ledger/ledger.js";
import { keyWithoutValue } from "../report/group-keys.js";
import type { Report } from "../report/report.js";
import { groupBy } from "../util/collections.js";
import { costDigester, type ReportOptions, reportOf } from "./cost/report.js";
import { digestOf } from "./digest.js";
import { GroupSums, sumsOfSlices } from "./sums/groups.js";
import { Totals } from "./sums/totals.js";

/** The report of a database's sums. Its totals are of all sessions, though it lists only the costliest. */
export function summedReport(
  sums: Sums,
  prices: PriceTable,
  inputs: Ledger["inputs"],
  options: ReportOptions,
): { report: Report; ledger: Ledger; requests: Request[] } {
  const damaged = sums.unusable > 0 ? [warning("damaged-lines:rows", { count: sums.unusable })] : [];
  const warnings = [...damaged, warning("causes-from-sums")].map((each) => ({ warning: each, sessionKeys: [] }));
  const ledger: Ledger = { sessions: sessionsOf(sums, prices), limitHits: [], prices, inputs, warnings };
  const allAgents: Agent[] =
    sums.agentMs === null
      ? []
      : [{ id: "", type: null, start: 0, end: sums.agentMs, requests: null, toolCalls: 0, readingCalls: 0 }];
  const { by, calendar } = options;
  const slices = [...groupBy(sums.byKey ?? [], ({ key }) => key ?? keyWithoutValue(by ?? ""))].map(
    ([key, groups]) => [key, { requests: requestsOf(groups, prices), ticks: null, agents: null }] as const,
  );
  const requests = requestsOf(sums.all, prices);
  const report = reportOf(digestOf(ledger, costDigester(prices, undefined)), options, undefined, {
    totals: Totals.of({ requests, ticks: null, agents: allAgents }, prices),
    groups: by === undefined ? undefined : new GroupSums({ by, calendar }).merge(sumsOfSlices(slices, by, prices)),
  });
  report.scope.sessions = sums.sessionCount;
  return { report, ledger, requests };
}
