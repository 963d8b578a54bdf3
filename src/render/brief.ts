/** `--brief`: the report of `analyze`, cut until it fits an agent's context. What is left keeps its names. */

import { costliestFirst } from "../analysis/sums/spend.js";
import { shortened } from "../report/format.js";
import type { Account, Report } from "../report/report.js";
import { groupBy } from "../util/collections.js";
import { safeJson } from "./json.js";

const MOST_BYTES = 7900;
const MOST_ROWS = 8;
const LONGEST_TEXT = 300;

export function briefJson(report: Report): string {
  for (let rows = MOST_ROWS; ; rows--) {
    const json = `${safeJson(JSON.stringify(briefOf(report, rows), shortValue))}\n`;
    if (rows === 0 || Buffer.byteLength(json) <= MOST_BYTES) return json;
  }
}

function shortValue(_: string, value: unknown): unknown {
  if (typeof value === "number" && !Number.isInteger(value)) return Number(value.toPrecision(8));
  return typeof value === "string" ? shortened(value, LONGEST_TEXT) : value;
}

function spendOf({ requests, requestsIsFloor, costUsd, basis, costIsFloor }: Account): Partial<Account> {
  return { requests, requestsIsFloor, costUsd, basis, costIsFloor };
}

function briefOf(report: Report, most: number): object {
  const { schemaVersion, scope, totals, sessions, by, groups, weeks, plan, saved, advice, warnings } = report;
  /** How many rows each list has lost. */
  const omitted: Record<string, number> = {};
  const top = <Row>(name: string, rows: Row[], count = rows.length): Row[] => {
    const kept = rows.slice(0, most);
    if (count > kept.length) omitted[name] = count - kept.length;
    return kept;
  };
  const costliest = <Row extends { costUsd: number | null }>(name: string, rows: Row[]): Row[] =>
    top(name, rows.toSorted(costliestFirst));
  const { curves: _, options: __, ...briefPlan } = plan ?? {};
  return {
    schemaVersion,
    scope,
    totals: { ...totals, bySource: top("bySource", totals.bySource) },
    plan: plan && briefPlan,
    saved,
    sessions: top("sessions", sessions, scope.sessions).map((session) => {
      const { id, title, project, start, peakTokens } = session;
      return { id, title, project, start, ...spendOf(session), peakTokens };
    }),
    by,
    groups: groups && costliest("groups", groups).map((group) => ({ key: group.key, ...spendOf(group) })),
    weeks: weeks && costliest("weeks", weeks),
    advice: top(
      "advice",
      advice.filter(({ done, inPlan }) => !done && !inPlan),
    ),
    warnings: top("warnings", [...groupBy(warnings, ({ code }) => code).values()]).map(([first]) => ({
      code: first?.code,
      message: first?.message,
    })),
    omitted,
  };
}
