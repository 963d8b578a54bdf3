import { isAtLeast, RELEASE } from "../../claude/client-version.js";
import { SUMMARY } from "../../claude/query-source.js";
import { allTokens } from "../../claude/usage.js";
import { formatShare, plural } from "../../report/format.js";
import type { CostSubject, Rule } from "./rule.js";

const LEAST_SHARE = 0.05;
const SWITCH = "CLAUDE_CODE_DISABLE_AGENT_PROGRESS_SUMMARIES=1";
const FEWER_STEPS = "One long script costs fewer summaries than many short steps.";

export const costlySummaries: Rule<CostSubject> = {
  code: "costly-summaries",
  check({ report }) {
    const row = report.bySource.find(({ source }) => source === SUMMARY);
    if (!row || (report.summaryShare ?? 0) < LEAST_SHARE) return [];
    const count = plural(row.requests ?? 0, "progress summary", "progress summaries");
    return [
      {
        tokens: row.tokens && allTokens(row.tokens),
        savingUsd: row.costUsd,
        basis: row.basis ?? "estimated",
        message: `${count} took ${formatShare(report.summaryShare, report.summaryShareBasis)} of the session's cost.`,
        advice: `${adviceFor(report.clientVersion)} ${FEWER_STEPS}`,
      },
    ];
  },
};

function adviceFor(version: string | null): string {
  const turnOff = `Set ${SWITCH}; you lose only the agents' status lines.`;
  const update = `From ${RELEASE.summariesFromNotes} summaries use short notes and cost far less`;
  if (isAtLeast(version, RELEASE.summariesFromNotes)) return turnOff;
  if (isAtLeast(version, RELEASE.summarySwitch)) return `${turnOff} Or update Claude Code. ${update}.`;
  if (isAtLeast(version, RELEASE.summarySwitch) === null)
    return `${turnOff} That needs Claude Code ${RELEASE.summarySwitch} or later. ${update}.`;
  return (
    `Update Claude Code. ${update}, and can be switched off. ` +
    "Until then, use CLAUDE_CODE_FORK_SUBAGENT=0 (no forked subagents), CLAUDE_CODE_DISABLE_BACKGROUND_TASKS=1 (nothing runs in the background) " +
    "or claude -p (not interactive). Results differ by platform, and turning agent view off does not help."
  );
}
