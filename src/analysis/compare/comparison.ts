/** Two reports side by side. `compare` prints this, and `ci --baseline` judges by it. */

import { parseModelId } from "../../claude/model-id.js";
import { isSubagent, SUMMARY } from "../../claude/query-source.js";
import type { Basis } from "../../claude/usage.js";
import type { Warning } from "../../facts/warnings.js";
import { listOf } from "../../report/format.js";
import type { Account, Report, Scope } from "../../report/report.js";
import { tidy } from "../sums/spend.js";
import { type Rate, ratesOf } from "./rates.js";
import { workDifference } from "./work.js";

export interface Change {
  before: number | null;
  after: number | null;
  /** Null if either side is unknown. */
  difference: number | null;
  /** As a fraction of `before`; null if that is 0. */
  relative: number | null;
}

export type SideScope = Pick<Scope, "since" | "until" | "from" | "to" | "sessions">;

export interface Comparison {
  schemaVersion: 1;
  before: Account;
  after: Account;
  clientVersions: { before: string[]; after: string[] };
  /** Whether a difference in dollars says anything about the change that was made. */
  comparable: boolean;
  unlike: { code: "unknown-cost" | "different-inputs" | "different-work" | "different-models"; message: string }[];
  changes: Record<
    | "costUsd"
    | "requests"
    | "summaryShare"
    | "hiddenShare"
    | "summariesSent"
    | "summariesSkipped"
    | "summariesPerAgentMinute"
    | "peakTokens",
    Change
  >;
  bySource: { source: string; requests: Change; costUsd: Change }[];
  /** With `by`, if both sides have such groups. */
  groups?: { key: string; requests: Change; costUsd: Change; basis: Record<"before" | "after", Basis | null> }[];
  /** Those that both sides can give. */
  rates: Rate[];
  /** What each side holds: its period, its first and last request, and how many sessions. */
  scopes: { before: SideScope; after: SideScope };
  warnings: Warning[];
}

export function changeOf(before: number | null, after: number | null): Change {
  const difference = before === null || after === null ? null : tidy(after - before);
  return { before, after, difference, relative: difference === null || !before ? null : tidy(difference / before) };
}

export function compareReports(before: Report, after: Report): Comparison {
  const change = (figure: (account: Account) => number | null): Change =>
    changeOf(figure(before.totals), figure(after.totals));
  const versionsOf = ({ sessions }: Report): string[] =>
    [...new Set(sessions.flatMap((session) => session.clientVersion ?? []))].sort();
  const sources = new Set([...after.totals.bySource, ...before.totals.bySource].map((row) => row.source));
  const unlike = differences(before, after);
  const labelled = (side: string, { warnings }: Report): Warning[] =>
    warnings.map((warning) => ({ ...warning, message: `${side}: ${warning.message}` }));
  return {
    schemaVersion: 1,
    before: before.totals,
    after: after.totals,
    clientVersions: { before: versionsOf(before), after: versionsOf(after) },
    comparable: unlike.every(({ code }) => code === "different-models"),
    unlike,
    changes: {
      costUsd: change((account) => account.costUsd),
      requests: {
        ...change((account) => account.requests),
        ...(before.totals.requestsIsFloor !== after.totals.requestsIsFloor && { difference: null, relative: null }),
      },
      summaryShare: change((account) => account.summaryShare),
      hiddenShare: change((account) => account.hidden.share),
      summariesSent: change((account) => account.summaries.sent),
      summariesSkipped: change(({ summaries: { skippedUnchanged, skippedOther } }) =>
        skippedUnchanged === null ? null : skippedUnchanged + (skippedOther ?? 0),
      ),
      summariesPerAgentMinute: change(({ summaries, agentMinutes, coverage }) =>
        summaries.sent === null || !agentMinutes || (coverage.summaries > 0 && coverage.summaries < 1)
          ? null
          : tidy(summaries.sent / agentMinutes),
      ),
      peakTokens: change((account) => account.peakTokens),
    },
    bySource: [...sources].map((source) => ({
      source,
      requests: changeOf(figureOf(before, source, "requests"), figureOf(after, source, "requests")),
      costUsd: changeOf(figureOf(before, source, "costUsd"), figureOf(after, source, "costUsd")),
    })),
    ...(before.groups &&
      after.groups &&
      before.by === after.by && { groups: groupChanges(before.groups, after.groups) }),
    rates: ratesOf(before, after),
    scopes: { before: sideScope(before.scope), after: sideScope(after.scope) },
    warnings: [...labelled("Before", before), ...labelled("After", after)],
  };
}

function sideScope({ since, until, from, to, sessions }: Scope): SideScope {
  return { since, until, from, to, sessions };
}

function groupChanges(...sides: NonNullable<Report["groups"]>[]): Comparison["groups"] {
  const [before, after] = sides.map((groups) => new Map(groups.map((group) => [group.key, group])));
  const none = { requests: 0, costUsd: 0, basis: null };
  return [...new Set(sides.toReversed().flatMap((groups) => groups.map(({ key }) => key)))].map((key) => {
    const [was, is] = [before?.get(key) ?? none, after?.get(key) ?? none];
    const basis = { before: was.basis, after: is.basis };
    return { key, requests: changeOf(was.requests, is.requests), costUsd: changeOf(was.costUsd, is.costUsd), basis };
  });
}

/** A missing row is 0 only if the inputs would have shown it. */
function figureOf(
  { totals: account, scope, warnings }: Report,
  source: string,
  field: "requests" | "costUsd",
): number | null {
  const row = account.bySource.find((each) => each.source === source);
  if (row) return row[field];
  // Events call every custom agent `agent:custom`.
  const mayHaveOtherName = account.bySource.some(
    (each) => each.source.startsWith(`${source}:`) || source.startsWith(`${each.source}:`),
  );
  const listsThreads =
    Boolean(scope.inputs.transcript ?? scope.inputs.history) &&
    !warnings.some(({ code }) => code === "transcripts-missing");
  const seesAll = (account.requests !== null && !account.requestsIsFloor) || (listsThreads && isSubagent(source));
  return !mayHaveOtherName && (seesAll || (source === SUMMARY && account.summaries.sent === 0)) ? 0 : null;
}

function differences(before: Report, after: Report): Comparison["unlike"] {
  const [a, b] = [before.totals, after.totals];
  if (a.costUsd === null || b.costUsd === null)
    return [{ code: "unknown-cost", message: `The cost ${a.costUsd === null ? "before" : "after"} is unknown.` }];
  const found: Comparison["unlike"] = [];
  if (a.costIsFloor !== b.costIsFloor) {
    found.push({
      code: "different-inputs",
      message: `The cost ${a.costIsFloor ? "before" : "after"} is only a floor, and the other is complete.`,
    });
  }
  const work = workDifference(a, b);
  if (work) {
    found.push({
      code: "different-work",
      message: `The second run's main threads and subagents used ${work}, so the runs did different work.`,
    });
  }
  const modelsOf = ({ models }: Report): string =>
    listOf([...new Set(models.map((model) => parseModelId(model).label))]);
  const [were, are] = [modelsOf(before), modelsOf(after)];
  if (were && are && were !== are) {
    found.push({
      code: "different-models",
      message: `The models changed from ${were} to ${are}.`,
    });
  }
  return found;
}
