import { isSubagent } from "../../claude/query-source.js";
import { Warnings } from "../../facts/warnings.js";
import type { Ledger } from "../../ledger/ledger.js";
import type { ContextReport, ContextSession } from "../../report/context-report.js";
import type { Finding } from "../../report/report.js";
import { compareText, concat, sum } from "../../util/collections.js";
import { caveatsOfPrices } from "../caveats.js";
import { contextFindings } from "../findings/context-rules.js";
import { ranked } from "../findings/index.js";
import { type ReportOptions, scopeOf } from "../report.js";
import { costliestFirst } from "../spend.js";
import { causesOf, contextOf } from "./session.js";

const NOTES = {
  "no-request-sizes":
    "A debug log or a bare result does not give the size of each request, so a session was left out. Add its transcript or its events.",
  "needs-transcripts":
    "Start-up parts, file names, commands, spilled outputs, repeated reads and narrow edits need the session's transcripts.",
  "unmeasured-results":
    "Some tool results came when the context shrank, so the billed prompts do not show their size. They are not listed.",
  "agents-not-told-apart": "These events do not say which subagent made a request, so only the main thread is shown.",
} as const;

export function buildContextReport(ledger: Ledger, options: ReportOptions): ContextReport {
  const warnings = new Warnings();
  const note = (code: keyof typeof NOTES, count = 1): void => warnings.add(code, NOTES[code], count);
  const sessions: ContextSession[] = [];
  const findings: Finding[] = [];
  for (const session of ledger.sessions) {
    const subject = contextOf(session, ledger.prices, options.calendar);
    if (!subject) {
      note("no-request-sizes");
      continue;
    }
    sessions.push(subject.report);
    for (const finding of contextFindings(subject)) findings.push(finding);
    const unmeasured = sum(subject.threads, (thread) => thread.unmeasured);
    if (unmeasured > 0) note("unmeasured-results", unmeasured);
    if (subject.report.hasTranscript) continue;
    note("needs-transcripts");
    if (session.entries.some((entry) => isSubagent(entry.source) && entry.agentId === null))
      note("agents-not-told-apart");
  }
  sessions.sort((a, b) => costliestFirst(a, b) || compareText(a.id, b.id));
  const entries = concat(ledger.sessions.map((session) => session.entries));
  return {
    schemaVersion: 1,
    scope: { ...scopeOf(ledger, entries, options), sessions: sessions.length },
    sessions,
    ...causesOf(concat(sessions.map((session) => session.results))),
    findings: ranked(findings),
    warnings: [...ledger.warnings, ...caveatsOfPrices(entries), ...warnings.list()],
  };
}
