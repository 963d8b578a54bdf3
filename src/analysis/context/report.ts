import { isSubagent } from "../../claude/query-source.js";
import { type WarningKey, Warnings, warning } from "../../facts/warnings.js";
import type { Profile, Request } from "../../profile/profile.js";
import type { Profiles } from "../../profile/profiles.js";
import { listWarnings } from "../../profile/warnings.js";
import type { ContextReport, ContextSession } from "../../report/context-report.js";
import { plural } from "../../report/format.js";
import { compareText, concat, sum } from "../../util/collections.js";
import type { Plain } from "../../util/plain-data.js";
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

/** The sessions are nearly all of the report, so this says what to hold of each. */
export interface Keeping<Kept> {
  of(subject: ContextSubject): Kept;
  /** Where it holds little: a name for that, under which the cache holds it too. */
  shortAs?: string | undefined;
}

export const KEEP_NOTHING: Keeping<null> = { shortAs: "nothing", of: () => null };

type Row = Pick<ContextSession, "id" | "costUsd" | "byKind" | "byTool">;

const rowOf = ({ id, costUsd, byKind, byTool }: Row): Row => ({ id, costUsd, byKind, byTool });

/** What one session adds to the report. */
interface Part<Kept> {
  isGone: boolean;
  totals: Plain<Totals>;
  warnings: [WarningKey, number][];
  findings: ContextFinding[];
  /** What one more token of CLAUDE.md would have cost it. */
  tokenUsd: number;
  row: (Row & { kept: Kept }) | null;
}

/** An overview leaves out the sessions that only the history has: without items, they would only swell the unexplained part. */
export function contextReportOf<Kept>(
  profiles: Profiles,
  options: ScopeOptions & ReviewOptions & { isOverview?: boolean },
  keeping: Keeping<Kept>,
  { mended, replays }: Review = reviewOf(profiles, { ...options, isShort: true }),
): ContextReportOf<Kept> {
  const { prices } = profiles;
  const { calendar } = options;
  const partOf = (profile: Profile): Part<Kept> => {
    const [totals, under] = [Totals.of(profile, prices), mended.get(profile.session.key)];
    const subject = contextOf(profile, totals, prices, calendar, !keeping.shortAs);
    const replayed = (subject && under?.replayer.rows(under.changes, replays.usual)) ?? [];
    return {
      isGone: isGone(profile),
      totals,
      warnings: warningsOf(profile, subject),
      findings: subject ? contextFindings(subject, replayed) : [],
      // A session without its lines can have no finding that a rule would mend.
      tokenUsd: subject?.report.hasTranscript ? startupTokenUsd(replayed, getsMemory) : 0,
      row: subject && { ...rowOf(subject.report), kept: keeping.of(subject) },
    };
  };
  const question = keeping.shortAs && JSON.stringify(["context", keeping.shortAs, calendar.identity(), replays.usual]);
  const [totals, warnings] = [new Totals(), new Warnings()];
  const findings: ContextFinding[] = [];
  let tokenUsd = 0;
  const gone = new Set<string | undefined>();
  const sessions: NonNullable<Part<Kept>["row"]>[] = [];
  for (const { session, remember, open } of profiles.sessions) {
    const terms = JSON.stringify(mended.get(session.key)?.changes ?? null);
    const part = question ? remember(question, terms, () => partOf(open())) : partOf(open());
    if (options.isOverview && part.isGone) {
      gone.add(session.key);
      continue;
    }
    totals.merge(part.totals);
    for (const [key, count] of part.warnings) warnings.add(key, count);
    for (const finding of part.findings) findings.push(finding);
    tokenUsd += part.tokenUsd;
    if (part.row) sessions.push(part.row);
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

function warningsOf({ requests }: Profile, subject: ContextSubject | null): [WarningKey, number][] {
  if (!subject) return [["no-request-sizes", 1]];
  const hasRecalled = requests.some(isRecalled);
  const lacksTranscript = !subject.report.hasTranscript && !hasRecalled;
  const hasUnnamedAgent = requests.some(({ source, agentId }) => isSubagent(source) && agentId === null);
  return [
    ["unmeasured-results", sum(subject.threads, (thread) => thread.unmeasured)],
    ["needs-transcripts:history", Number(hasRecalled)],
    ["needs-transcripts", Number(lacksTranscript)],
    ["agents-not-told-apart", Number(lacksTranscript && hasUnnamedAgent)],
  ];
}
