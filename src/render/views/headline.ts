/** An account in a few sentences, and as the tiles of a page. */

import { isConversation, UNATTRIBUTED, UNKNOWN_SOURCE } from "../../claude/query-source.js";
import { type Basis, weakestOf } from "../../claude/usage.js";
import { MOST_UNEXPLAINED } from "../../report/causes.js";
import {
  capitalised,
  formatCount,
  formatPercent,
  formatShare,
  formatSummaries,
  formatTokens,
  formatTotal,
  formatUsd,
  plural,
  UNKNOWN,
} from "../../report/format.js";
import type { Account, CostCause } from "../../report/report.js";
import { groupBy, sum } from "../../util/collections.js";
import type { Block } from "../document.js";
import { requestsOf } from "./parts.js";

const THEMES: Record<CostCause, string | null> = {
  startup: "re-reading",
  replies: "re-reading",
  incoming: "re-reading",
  output: "writing replies",
  "cache-rebuild": "rebuilding the cache",
  "side-requests": "extra requests",
  unexplained: null,
};
const LEAST_SHARE_NAMED = 0.005;

interface Part {
  costUsd: number;
  share: number;
  basis: Basis | null;
}

/** The two that cost most. */
function mainThemes({ byCause }: Account): { theme: string; share: number }[] {
  const themes = [...groupBy(byCause, ({ cause }) => THEMES[cause])]
    .map(([theme, rows]) => ({ theme, share: sum(rows, (row) => row.share) }))
    .sort((a, b) => b.share - a.share);
  if (themes.some(({ theme, share }) => theme === null && share > MOST_UNEXPLAINED)) return [];
  return themes
    .flatMap(({ theme, share }) => (theme && share >= LEAST_SHARE_NAMED ? [{ theme, share }] : []))
    .slice(0, 2);
}

/** Where events show every request and no transcript was read, these stand in for unseen spend. */
export function sideRequestsOf({
  bySource,
  hidden,
  costUsd,
  requestsIsFloor,
}: Account): (Part & { requests: number }) | null {
  const isOpen = bySource.some(
    (row) => !row.tokens || row.costUsd === null || [UNATTRIBUTED, UNKNOWN_SOURCE].includes(row.source),
  );
  if (hidden.costUsd !== null || requestsIsFloor || isOpen || !costUsd || bySource.length === 0) return null;
  const rows = bySource.filter(({ source }) => !isConversation(source));
  const usd = sum(rows, (row) => row.costUsd);
  return { costUsd: usd, share: usd / costUsd, basis: weakestOf(rows), requests: sum(rows, (row) => row.requests) };
}

/** Summaries that nothing confirms are left out where they would not matter. */
export function inferredOf({ inferredSummaries: inferred }: Account): Account["inferredSummaries"] {
  return inferred?.sent && !(inferred.atMost && (inferred.share ?? 1) < LEAST_SHARE_NAMED) ? inferred : null;
}

/** The counted share, or else the inferred one. Transcripts cannot show that it is 0. */
export function summaryShareOf(account: Account): string {
  const { summaryShare, summaryShareBasis } = account;
  const inferred = inferredOf(account);
  if (summaryShare !== null || !inferred?.share) return formatShare(summaryShare, summaryShareBasis);
  return inferred.atMost ? `≤${formatShare(inferred.share)}` : formatShare(inferred.share, "estimated");
}

/** `ending` comes before the full stop. */
export function spentSentence(
  { costUsd, basis, costIsFloor }: Pick<Account, "costUsd" | "basis" | "costIsFloor">,
  ending: string,
): string {
  if (costUsd === null) return "The cost is unknown.";
  return `${costIsFloor ? `At least ${formatUsd(costUsd)}` : formatUsd(costUsd, basis)} spent${ending}.`;
}

export function headline(account: Account, withCauses = true): string {
  const themes = withCauses ? mainThemes(account).map(({ theme, share }) => `${formatPercent(share)} on ${theme}`) : [];
  const spent = spentSentence(account, themes.length > 0 ? `: ${themes.join(", ")}` : "");
  return [spent, unseenSentence(account), summarySentence(account)].filter(Boolean).join(" ");
}

const ofPart = (fraction: number): string => (fraction < 1 ? " where known" : "");

function unseenSentence(account: Account): string {
  const { hidden, coverage } = account;
  const side = sideRequestsOf(account);
  if (side?.costUsd)
    return `${formatUsd(side.costUsd, side.basis)} (${formatShare(side.share, side.basis)}) went to ${plural(side.requests, "extra request")}, such as summaries and titles.`;
  if (hidden.costUsd) {
    const requests = hidden.requests === null ? "requests" : plural(hidden.requests, "request");
    const share = formatShare(hidden.share, hidden.basis) + ofPart(coverage.hidden);
    return `${formatUsd(hidden.costUsd, hidden.basis)} (${share}) went to ${requests} that no transcript lists.`;
  }
  if (hidden.requests) return `No transcript lists ${formatCount(hidden.requests)} of the requests.`;
  return hidden.costUsd === 0 && coverage.hidden === 1 ? "The transcripts list all of it." : "";
}

function summarySentence(account: Account): string {
  const { summaries, summaryShare, coverage } = account;
  const inferred = inferredOf(account);
  const sentences: string[] = [];
  if (summaries.sent === 0) sentences.push(`No progress summaries were sent${ofPart(coverage.summaries)}.`);
  else if (summaries.sent !== null && !(inferred && summaryShare === null)) {
    const share = formatShare(summaryShare, account.summaryShareBasis) + ofPart(coverage.summaries);
    const counted = formatSummaries(summaries.sent);
    sentences.push(
      summaryShare === null ? `${counted}; their share is unknown.` : `Summary share: ${share} (${counted}).`,
    );
  }
  if (inferred) {
    const lead = sentences.length === 0 ? "Summary share" : "Elsewhere";
    const share = formatShare(inferred.share, "estimated");
    sentences.push(
      inferred.share === null
        ? `Subagents' times suggest ${inferred.atMost ? "at most" : "about"} ${formatSummaries(inferred.sent)}.`
        : `${lead}: ${inferred.atMost ? "at most " : ""}${share} (${formatSummaries(inferred.sent)}, by the subagents' times).`,
    );
  }
  return sentences.join(" ");
}

/** Only what is known. */
export function keyFigures(account: Account): Block {
  const { hidden, summaries, inferredSummaries: inferred, costUsd, peakTokens } = account;
  const side = sideRequestsOf(account);
  const sent = summaries.sent ?? inferred?.sent ?? 0;
  const figures = [
    costUsd === null
      ? { label: "Requests", value: requestsOf(account), note: "" }
      : {
          label: "Cost",
          value: formatTotal(account),
          note: account.requests === null ? "" : `${requestsOf(account)} requests`,
        },
    ...mainThemes(account)
      .slice(0, 1)
      .map(({ theme, share }) => ({ label: capitalised(theme), value: formatPercent(share), note: "of the cost" })),
    {
      label: side ? "Extra requests" : "Unseen spend",
      value: formatUsd((side ?? hidden).costUsd, (side ?? hidden).basis),
      note: `${formatShare((side ?? hidden).share, (side ?? hidden).basis)} of the cost${side ? "" : ofPart(account.coverage.hidden)}`,
    },
    {
      label: "Summary share",
      value: summaryShareOf(account),
      note: plural(sent, "summary", "summaries") + (account.summaryShare === null ? ", inferred" : ""),
    },
    { label: "Peak context", value: formatTokens(peakTokens), note: "tokens" },
  ];
  return { kind: "figures", figures: figures.filter(({ value }) => value !== UNKNOWN) };
}
