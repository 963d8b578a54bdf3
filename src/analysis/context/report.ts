import { isSubagent } from "../../claude/query-source.js";
import { Warnings, warning } from "../../facts/warnings.js";
import type { Profile, Request } from "../../profile/profile.js";
import { opened, type Profiles } from "../../profile/profiles.js";
import { listWarnings } from "../../profile/warnings.js";
import type { ContextReport, ContextSession } from "../../report/context-report.js";
import { plural } from "../../report/format.js";
import { compareText, concat, sum } from "../../util/collections.js";
import { type Review, type ReviewOptions, reviewOf } from "../cost/review.js";
import { rankedAdvice } from "../findings/advice.js";
import { CONTEXT_RULES, contextFindings } from "../findings/context/index.js";
import { type ContextFinding, instructionsOf } from "../findings/context/instructions.js";
import { getsMemory, startupTokenUsd } from "../replay/startup-price.js";
import { type ScopeOptions, scopeOf } from "../sums/overview.js";
import { costliestFirst } from "../sums/spend.js";
import { Totals } from "../sums/totals.js";
import { byKindOf } from "./items.js";
import { byToolOf } from "./results.js";
import { type ContextSubject, contextOf } from "./session.js";

export type ContextReportOf<Session> = Omit<ContextReport, "sessions"> & { sessions: Session[] };

/**
 * The sessions are nearly all of the report, so `keep` says what to hold of each. An overview leaves out those that only
 * the history has: without items, they would only swell the unexplained part.
 */
export function contextReportOf<Kept>(
  profiles: Profiles,
  options: ScopeOptions & ReviewOptions & { isOverview?: boolean },
  keep: (subject: ContextSubject) => Kept,
  { mended, replays }: Review = reviewOf(profiles, { ...options, isShort: true }),
): ContextReportOf<Kept> {
  const { prices } = profiles;
  const [totals, warnings] = [new Totals(), new Warnings()];
  const findings: ContextFinding[] = [];
  let tokenUsd = 0;
  const gone = new Set<string | undefined>();
  const sessions: (Pick<ContextSession, "id" | "costUsd" | "byKind" | "byTool"> & { kept: Kept })[] = [];
  for (const profile of opened(profiles)) {
    if (options.isOverview && isGone(profile)) {
      gone.add(profile.session.key);
      continue;
    }
    const own = Totals.of(profile, prices);
    const subject = contextOf(profile, own, prices, options.calendar);
    totals.merge(own);
    addWarnings(warnings, profile, subject);
    if (!subject) continue;
    const under = mended.get(profile.session.key);
    const replayed = under?.replayer.rows(under.changes, replays.usual) ?? [];
    for (const finding of contextFindings(subject, replayed)) findings.push(finding);
    // A session without its lines can have no finding that a rule would mend.
    if (subject.report.hasTranscript) tokenUsd += startupTokenUsd(replayed, getsMemory);
    const { id, costUsd, byKind, byTool } = subject.report;
    sessions.push({ id, costUsd, byKind, byTool, kept: keep(subject) });
  }
  sessions.sort((a, b) => costliestFirst(a, b) || compareText(a.id, b.id));
  return {
    schemaVersion: 1,
    scope: scopeOf(profiles, totals, options),
    sessions: sessions.map(({ kept }) => kept),
    byKind: byKindOf(concat(sessions.map(({ byKind }) => byKind))),
    ...byToolOf(concat(sessions.map(({ byTool }) => byTool))),
    ...rankedAdvice(
      findings.map(({ teaches: _, ...finding }) => finding),
      CONTEXT_RULES,
    ),
    instructions: instructionsOf(findings, tokenUsd || null),
    warnings: [
      ...listWarnings(profiles.warnings.filter(({ sessionKeys: [key] }) => !gone.has(key))),
      ...totals.caveats.ofPrices(prices),
      ...warnings.list(),
      ...(gone.size > 0 ? [warning("needs-transcripts:gone", { detail: plural(gone.size, "session") })] : []),
    ],
  };
}

/** The history has it, but not its lines. */
function isRecalled({ inTranscript, parts, hasLines }: Request): boolean {
  return inTranscript && parts !== null && !hasLines;
}

function isGone({ requests }: Profile): boolean {
  return requests.some(isRecalled) && !requests.some(({ hasLines, parts }) => hasLines && parts);
}

function addWarnings(warnings: Warnings, { requests }: Profile, subject: ContextSubject | null): void {
  if (!subject) {
    warnings.add("no-request-sizes");
    return;
  }
  const hasRecalled = requests.some(isRecalled);
  const lacksTranscript = !subject.report.hasTranscript && !hasRecalled;
  warnings.add(
    "unmeasured-results",
    sum(subject.threads, (thread) => thread.unmeasured),
  );
  if (hasRecalled) warnings.add("needs-transcripts:history");
  if (lacksTranscript) warnings.add("needs-transcripts");
  if (lacksTranscript && requests.some(({ source, agentId }) => isSubagent(source) && agentId === null))
    warnings.add("agents-not-told-apart");
}
