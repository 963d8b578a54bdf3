import type { PriceTable } from "../../claude/prices.js";
import { isSubagent } from "../../claude/query-source.js";
import { type WarningKey, Warnings, warning } from "../../facts/warnings.js";
import type { Request, Session } from "../../ledger/ledger.js";
import { listWarnings } from "../../ledger/warnings.js";
import type { ContextReport, ContextSession } from "../../report/context-report.js";
import { plural } from "../../report/format.js";
import { shortSession } from "../../report/short-context.js";
import type { Calendar } from "../../util/calendar.js";
import { compareText, concat, sum } from "../../util/collections.js";
import { JsonText } from "../../util/json-text.js";
import { type ReportOptions, scopeOf } from "../cost/report.js";
import type { Digest, Digester } from "../digest.js";
import { rankedAdvice } from "../findings/advice.js";
import { CONTEXT_RULES, contextFindings } from "../findings/context/index.js";
import { type ContextFinding, instructionsOf } from "../findings/context/instructions.js";
import { costliestFirst } from "../sums/spend.js";
import { Totals } from "../sums/totals.js";
import { byKindOf } from "./items.js";
import { type ContextSubject, contextOf, mergedCauses } from "./session.js";

/** What the report of `context` needs of a session. */
export interface ContextParts {
  sums: {
    totals: Totals;
    /** Only the history has it. */
    isGone: boolean;
    findings: ContextFinding[];
    warnings: [WarningKey, number][];
    listed: Pick<ContextSession, "id" | "costUsd" | "byKind" | "byTool"> | null;
  };
  details: ContextSession | null;
}

/** The sessions are nearly all of the report. */
export type PackedContextReport = Omit<ContextReport, "sessions"> & { sessions: JsonText<ContextSession>[] };

export function unpackContextReport(report: PackedContextReport): ContextReport {
  return { ...report, sessions: report.sessions.map((session) => session.toJSON()) };
}

export function contextDigester(prices: PriceTable, calendar: Calendar, isShort = false): Digester<ContextParts> {
  return (session) => {
    const totals = Totals.of(session, prices);
    const subject = contextOf(session, totals, prices, calendar);
    const report = subject?.report ?? null;
    const sums = {
      totals,
      isGone: session.requests.some(isRecalled) && !report?.hasTranscript,
      findings: subject ? contextFindings(subject) : [],
      warnings: warningsOf(session, subject),
      listed: report && { id: report.id, costUsd: report.costUsd, byKind: report.byKind, byTool: report.byTool },
    };
    return { costUsd: report?.costUsd ?? null, sums, details: report && isShort ? shortSession(report) : report };
  };
}

function isRecalled({ inTranscript, parts, detail }: Request): boolean {
  return inTranscript && parts !== null && !detail?.incoming;
}

function warningsOf({ requests }: Session, subject: ContextSubject | null): [WarningKey, number][] {
  if (!subject) return [["no-request-sizes", 1]];
  const hasRecalled = requests.some(isRecalled);
  const lacksTranscript = !subject.report.hasTranscript && !hasRecalled;
  const hasUnnamed = lacksTranscript && requests.some(({ source, agentId }) => isSubagent(source) && agentId === null);
  return [
    ["unmeasured-results", sum(subject.threads, (thread) => thread.unmeasured)],
    ["needs-transcripts:history", Number(hasRecalled)],
    ["needs-transcripts", Number(lacksTranscript)],
    ["agents-not-told-apart", Number(hasUnnamed)],
  ];
}

/** The history has no items, so in an overview its sessions would only swell the unexplained part. */
export function contextReportOf(
  digest: Digest<ContextParts>,
  options: ReportOptions,
  isOverview = false,
): PackedContextReport {
  const [totals, warnings] = [new Totals(), new Warnings()];
  const findings: ContextFinding[] = [];
  const gone = new Set<string>();
  const sessions = digest.sessions.flatMap((session) => {
    const sums = session.sums();
    if (isOverview && sums.isGone) {
      gone.add(session.key);
      return [];
    }
    totals.merge(sums.totals);
    for (const finding of sums.findings) findings.push(finding);
    for (const [key, count] of sums.warnings) warnings.add(key, count);
    return sums.listed ? { ...sums.listed, json: new JsonText<ContextSession>(session.detailsAsJson()) } : [];
  });
  sessions.sort((a, b) => costliestFirst(a, b) || compareText(a.id, b.id));
  return {
    schemaVersion: 1,
    scope: { ...scopeOf(digest, totals, options), sessions: sessions.length },
    sessions: sessions.map(({ json }) => json),
    byKind: byKindOf(concat(sessions.map(({ byKind }) => byKind))),
    ...mergedCauses(concat(sessions.map(({ byTool }) => byTool))),
    ...rankedAdvice(
      findings.map(({ teaches: _, ...finding }) => finding),
      CONTEXT_RULES,
    ),
    instructions: instructionsOf(findings),
    warnings: [
      ...listWarnings(digest.warnings.filter(({ sessionKeys: [key] }) => !gone.has(key ?? ""))),
      ...totals.caveats.ofPrices(digest.prices),
      ...warnings.list(),
      ...(gone.size > 0 ? [warning("needs-transcripts:gone", { detail: plural(gone.size, "session") })] : []),
    ],
  };
}
