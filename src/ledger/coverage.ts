/** Decides what a settled session's figures can claim. */
import { isAtLeast, RELEASE } from "../claude/client-version.js";
import { isConversation, isSubagent, SUMMARY, UNKNOWN_SOURCE } from "../claude/query-source.js";
import { launchesAgent } from "../claude/tool-names.js";
import { type Basis, weakest } from "../claude/usage.js";
import type { Warnings } from "../facts/warnings.js";
import { sum } from "../util/collections.js";
import type { Draft } from "./draft.js";
import { type Entry, isUncosted } from "./ledger.js";
import type { Stretch } from "./stretches.js";

/** With more of the requests uncosted than this, a share would mislead. */
const MOST_UNCOSTED = 0.1;

export function assignCoverage(draft: Draft, stretches: Stretch[], warnings: Warnings): void {
  const share = shareBasis(draft.entries, stretches, draft.hasEvents);
  const countable = draft.hasTranscript || draft.hasEvents || draft.segments.every((segment) => segment.showsRequests);
  const lacksAgents = draft.hasTranscript && lacksAgentTranscripts(draft);
  for (const stretch of stretches) {
    const total: Basis | null = stretch.control && (stretch.control.sure ? "reported" : "estimated");
    const transcripts = draft.hasTranscript && !lacksAgents;
    const unseen = transcripts ? unseenBasis(stretch, draft) : null;
    const coverage = {
      total,
      transcripts,
      unseen: unseen && draft.isDamaged ? ("estimated" as const) : unseen,
      share,
      countable,
    };
    for (const entry of stretch.entries) entry.coverage = coverage;
  }
  if (stretches.some(({ fit }) => fit === "scaled")) warnings.add("price-gap");
  if (draft.entries.some((entry) => entry.source === UNKNOWN_SOURCE)) warnings.add("sources-unknown");
  if (draft.costStates.some((state) => state.guessed)) warnings.add("guessed-price");
  if (draft.entries.some((entry) => entry.partial && entry.listed)) warnings.add("unfinished-usage");
  const isMissing = (entry: Entry): boolean =>
    isConversation(entry.source) && !entry.listed && entry.basis === "reported";
  if (lacksAgents || (draft.hasTranscript && draft.entries.some(isMissing))) warnings.add("transcripts-missing");
  if (draft.segments.some((segment) => segment.showsRequests && !segment.showsTicks))
    warnings.add("summary-lines-hidden");
}

/** A subagent ran, or the main thread did, and its transcript was not read: it would pass for unseen spend. */
function lacksAgentTranscripts({ sightings, entries, agents, lacksAgentFile }: Draft): boolean {
  const listed = sightings.filter(({ entry }) => entry.listed);
  const transcribed = new Set(listed.map(({ entry }) => entry.agentId));
  if (
    lacksAgentFile ||
    [...agents.values()].some(({ id, requests }) => requests && !transcribed.has(id) && transcribed.size > 1)
  )
    return true;
  if (
    entries.some(
      (entry) =>
        isSubagent(entry.source) && entry.agentId !== null && entry.costUsd !== null && !transcribed.has(entry.agentId),
    )
  )
    return true;
  if (listed.some(({ response }) => response.sidechain))
    return listed.every(({ response }) => response.sidechain) && entries.length > listed.length;
  if (entries.some((entry) => entry.watched)) return entries.some((entry) => isSubagent(entry.source));
  return listed.some(({ response }) => !response.copied && response.tools?.some((call) => launchesAgent(call.name)));
}

function unseenBasis({ entries, control, fit, inherits }: Stretch, { session }: Draft): Basis | null {
  const unlisted = entries.filter((entry) => !entry.listed);
  if (!control) {
    if (!entries.every((entry) => entry.watched))
      return entries.some((entry) => entry.watched && entry.basis === "reported") ? "estimated" : null;
    if (unlisted.every((entry) => entry.costUsd !== null))
      return unlisted.reduce<Basis | null>((basis, entry) => weakest(basis, entry.basis), "reported");
    return entries.some((entry) => entry.basis === "reported") ? "estimated" : null;
  }
  // The total minus the listed requests.
  const listed = entries.filter((entry) => entry.listed);
  if (inherits || fit === "unknown" || listed.some((entry) => entry.costUsd === null)) return null;
  if (listed.some((entry) => entry.partial) && !isAtLeast(session.version, RELEASE.finalSubagentUsage)) return null;
  return listed.reduce<Basis | null>(
    (basis, entry) => weakest(basis, entry.basis),
    control.sure ? "reported" : "estimated",
  );
}

export function shareBasis(
  all: Entry[],
  stretches: Pick<Stretch, "entries" | "control">[],
  hasEvents: boolean,
): Basis | null {
  const summaries = all.filter((entry) => entry.source === SUMMARY);
  if (all.some((entry) => entry.source === UNKNOWN_SOURCE)) return null;
  if (summaries.length === 0) return "reported";
  // Where events or usage lines price the others, a summary without either was cut short when its agent ended.
  if (
    summaries.every(isUncosted) ||
    summaries.filter((entry) => isUncosted(entry) && entry.usage).length > summaries.length * MOST_UNCOSTED
  )
    return null;
  // The watched requests' dollars would be in one remainder with those of requests that nothing shows.
  const isMixed = ({ entries }: Pick<Stretch, "entries">): boolean =>
    entries.some((entry) => entry.among && !entry.watched) &&
    entries.some((entry) => entry.watched && isUncosted(entry) && isConversation(entry.source));
  if (stretches.some(isMixed)) return null;
  const outside = stretches.flatMap(({ entries, control }) =>
    control ? [] : entries.filter((entry) => entry.watched && isUncosted(entry)),
  );
  const steps = (entries: Entry[]): number =>
    sum(entries, (entry) => (isConversation(entry.source) ? entry.requests : 0));
  const hasWhole = stretches.some(({ control }) => control) || steps(all) > 0 || hasEvents;
  if (!hasWhole || steps(outside) > steps(all) * MOST_UNCOSTED) return null;
  if (outside.length > 0 || summaries.some(isUncosted)) return "estimated";
  return summaries.reduce<Basis | null>((basis, entry) => weakest(basis, entry.basis), null);
}
