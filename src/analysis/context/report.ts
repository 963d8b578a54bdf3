import { isSubagent } from "../../claude/query-source.js";
import { Warnings } from "../../facts/warnings.js";
import type { Ledger } from "../../ledger/ledger.js";
import { listWarnings } from "../../ledger/warnings.js";
import type { ContextReport, ContextSession } from "../../report/context-report.js";
import { compareText, concat, sum } from "../../util/collections.js";
import { caveatsOfPrices } from "../caveats.js";
import { rankedAdvice } from "../findings/advice.js";
import { CONTEXT_RULES, contextFindings } from "../findings/context-rules.js";
import { type ContextFinding, instructionsOf } from "../findings/instructions.js";
import { type ReportOptions, scopeOf } from "../report.js";
import { costliestFirst } from "../spend.js";
import { byKindOf } from "./items.js";
import { causesOf, contextOf } from "./session.js";

export function buildContextReport(ledger: Ledger, options: ReportOptions): ContextReport {
  const warnings = new Warnings();
  const sessions: ContextSession[] = [];
  const findings: ContextFinding[] = [];
  for (const session of ledger.sessions) {
    const subject = contextOf(session, ledger.prices, options.calendar);
    if (!subject) {
      warnings.add("no-request-sizes");
      continue;
    }
    sessions.push(subject.report);
    for (const finding of contextFindings(subject)) findings.push(finding);
    warnings.add(
      "unmeasured-results",
      sum(subject.threads, (thread) => thread.unmeasured),
    );
    const isRecalled = session.entries.some(({ inTranscript, parts, detail }) => inTranscript && parts && !detail);
    if (isRecalled) warnings.add("needs-transcripts:history");
    if (subject.report.hasTranscript || isRecalled) continue;
    warnings.add("needs-transcripts");
    if (session.entries.some((entry) => isSubagent(entry.source) && entry.agentId === null))
      warnings.add("agents-not-told-apart");
  }
  sessions.sort((a, b) => costliestFirst(a, b) || compareText(a.id, b.id));
  const entries = concat(ledger.sessions.map((session) => session.entries));
  return {
    schemaVersion: 1,
    scope: { ...scopeOf(ledger, entries, options), sessions: sessions.length },
    sessions,
    byKind: byKindOf(concat(sessions.map((session) => session.byKind))),
    ...causesOf(concat(sessions.map((session) => session.results))),
    ...rankedAdvice(
      findings.map(({ teaches: _, ...finding }) => finding),
      CONTEXT_RULES,
    ),
    instructions: instructionsOf(findings),
    warnings: [...listWarnings(ledger.warnings), ...caveatsOfPrices(entries, ledger.prices), ...warnings.list()],
  };
}
