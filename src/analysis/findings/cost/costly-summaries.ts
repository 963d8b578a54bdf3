import { isAtLeast, RELEASE } from "../../../claude/client-version.js";
import { SUMMARY } from "../../../claude/query-source.js";
import { SUMMARY_SWITCH } from "../../../claude/settings.js";
import { allTokens } from "../../../claude/usage.js";
import { formatShare, formatSummaries } from "../../../report/format.js";
import type { Account } from "../../../report/report.js";
import type { Evidence } from "../rule.js";
import { type CostRule, LEAST_SHARE } from "./rule.js";

const SWITCH = `${SUMMARY_SWITCH}=1`;
const FEWER_STEPS = "One long script costs fewer summaries than many short steps.";

type Measure = Pick<Evidence, "tokens" | "basis" | "message">;

export const costlySummaries: CostRule<Measure & { isUnsure: boolean; wereForks: boolean }> = {
  code: "costly-summaries",
  headline: "Progress summaries of subagents were costly",
  check({ account, profile }) {
    const measure = counted(account) ?? inferred(account);
    const wereForks = isAtLeast(profile.session.version, RELEASE.summariesFromNotes) === false;
    return measure && { ...measure, wereForks, isUnsure: account.inferredSummaries?.atMost ?? false };
  },
  levers: ["summaries"],
  habit: () => ({ summaries: "off" }),
  advise({ isUnsure, wereForks, ...measure }, { savingUsd, changes, isDone, isOfBill }, { version }) {
    // An update has left little to save.
    if (wereForks && changes.summariesFromNotes && !isDone) return [];
    const unsure = isUnsure ? "Check with --debug-file that they are sent. " : "";
    const done =
      changes.summaries === "off"
        ? "You have since turned them off."
        : `You have since updated to ${version}, whose summaries cost far less.`;
    const basis = isOfBill && changes.summaries === "off" ? measure.basis : "estimated";
    return [{ ...measure, savingUsd, basis, advice: isDone ? done : `${unsure}${adviceFor(version)} ${FEWER_STEPS}` }];
  },
};

function counted({ bySource, summaryShare, summaryShareBasis }: Account): Measure | null {
  const row = bySource.find(({ source }) => source === SUMMARY);
  if (!row || (summaryShare ?? 0) < LEAST_SHARE) return null;
  return {
    tokens: row.tokens && allTokens(row.tokens),
    basis: row.basis ?? "estimated",
    message: `${formatSummaries(row.requests ?? 0)} took ${formatShare(summaryShare, summaryShareBasis)} of the session's cost.`,
  };
}

function inferred({ inferredSummaries, summaryShare }: Account): Measure | null {
  if (!inferredSummaries || summaryShare || (inferredSummaries.share ?? 0) < LEAST_SHARE) return null;
  const { sent, share, atMost } = inferredSummaries;
  return {
    tokens: null,
    basis: "estimated",
    message: `By the subagents' times, ${atMost ? "at most" : "about"} ${formatSummaries(sent)} took ${formatShare(share, "estimated")} of the session's cost.`,
  };
}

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
