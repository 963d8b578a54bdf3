import type { PriceTable } from "../../claude/prices.js";
import { isSubagent } from "../../claude/query-source.js";
import { type WarningKey, Warnings } from "../../facts/warnings.js";
import type { Session } from "../../ledger/ledger.js";
import { listWarnings } from "../../ledger/warnings.js";
import type { ContextReport, ContextSession } from "../../report/context-report.js";
import type { Calendar } from "../../util/calendar.js";
import { compareText, concat, sum } from "../../util/collections.js";
import type { Digest, Digester } from "../digest.js";
import { rankedAdvice } from "../findings/advice.js";
import { CONTEXT_RULES, contextFindings } from "../findings/context-rules.js";
import { type ContextFinding, instructionsOf } from "../findings/instructions.js";
import { type ReportOptions, scopeOf } from "../report.js";
import { costliestFirst } from "../spend.js";
import { Totals } from "../totals.js";
import { byKindOf } from "./items.js";
import { type ContextSubject, causesOf, contextOf } from "./session.js";

/** What the report of `context` needs of a session. */
export interface ContextParts {
  sums: { totals: Totals; findings: ContextFinding[]; warnings: [WarningKey, number][] };
  details: ContextSession | null;
}

export function contextDigester(prices: PriceTable, calendar: Calendar): Digester<ContextParts> {
  return (session) => {
    const subject = contextOf(session, prices, calendar);
    const sums = {
      totals: Totals.of(session, prices),
      findings: subject ? contextFindings(subject) : [],
      warnings: warningsOf(session, subject),
    };
    return { costUsd: subject?.report.costUsd ?? null, sums, details: subject?.report ?? null };
  };
}

function warningsOf({ entries }: Session, subject: ContextSubject | null): [WarningKey, number][] {
  if (!subject) return [["no-request-sizes", 1]];
  const isRecalled = entries.some(({ inTranscript, parts, detail }) => inTranscript && parts && !detail);
  const lacksTranscript = !subject.report.hasTranscript && !isRecalled;
  const hasUnnamed = lacksTranscript && entries.some(({ source, agentId }) => isSubagent(source) && agentId === null);
  return [
    ["unmeasured-results", sum(subject.threads, (thread) => thread.unmeasured)],
    ["needs-transcripts:history", Number(isRecalled)],
    ["needs-transcripts", Number(lacksTranscript)],
    ["agents-not-told-apart", Number(hasUnnamed)],
  ];
}

export function contextReportOf(digest: Digest<ContextParts>, options: ReportOptions): ContextReport {
  const [totals, warnings] = [new Totals(), new Warnings()];
  const findings: ContextFinding[] = [];
  for (const session of digest.sessions) {
    const sums = session.sums();
    totals.merge(sums.totals);
    for (const finding of sums.findings) findings.push(finding);
    for (const [key, count] of sums.warnings) warnings.add(key, count);
  }
  const sessions = digest.sessions
    .flatMap((session) => session.details() ?? [])
    .sort((a, b) => costliestFirst(a, b) || compareText(a.id, b.id));
  return {
    schemaVersion: 1,
    scope: { ...scopeOf(digest, totals, options), sessions: sessions.length },
    sessions,
    byKind: byKindOf(concat(sessions.map((session) => session.byKind))),
    ...causesOf(concat(sessions.map((session) => session.results))),
    ...rankedAdvice(
      findings.map(({ teaches: _, ...finding }) => finding),
      CONTEXT_RULES,
    ),
    instructions: instructionsOf(findings),
    warnings: [...listWarnings(digest.warnings), ...totals.caveats.ofPrices(digest.prices), ...warnings.list()],
  };
}
