import type { PriceTable } from "../../claude/prices.js";
import { COMPACT } from "../../claude/query-source.js";
import { mcpServerOf } from "../../claude/tool-names.js";
import { CHARS_PER_TOKEN, weakestOf } from "../../claude/usage.js";
import type { Session } from "../../ledger/ledger.js";
import type {
  Cause,
  CompactionReport,
  ContextSession,
  ResultReport,
  StartupPartReport,
  ThreadReport,
} from "../../report/context-report.js";
import type { Calendar } from "../../util/calendar.js";
import { apportion, compareText, concat, groupBy, sum, sumIfKnown } from "../../util/collections.js";
import { accountOf } from "../account.js";
import { timeRangeOf, usualModel } from "../sessions.js";
import { costliestFirst, spendOf, tidy } from "../spend.js";
import { type Step, threadsOf } from "../threads.js";
import { delegationOf } from "./delegation.js";
import { narrowEditsOf } from "./narrow-edits.js";
import { followThread, type Thread } from "./thread.js";

export interface ContextSubject {
  /** The main thread first, if the inputs have it. */
  threads: Thread[];
  report: ContextSession;
}

/** Null for a session without a request of known size, as from a debug log alone. */
export function contextOf(session: Session, prices: PriceTable, calendar: Calendar): ContextSubject | null {
  const threads = [...threadsOf(session)].map(([agentId, steps]) => followThread(agentId, steps, prices));
  threads.sort((a, b) => Number(a.agentId !== null) - Number(b.agentId !== null));
  const reports = threads.map((thread) => threadReport(thread, session));
  const [first] = reports;
  if (!first) return null;
  const { costUsd, basis, costIsFloor } = accountOf(session, true, prices);
  const { start, end } = timeRangeOf(session.entries);
  const results = concat(threads.map(resultsOf)).sort((a, b) => costliestFirst(a, b) || b.addedTokens - a.addedTokens);
  const hasTranscript = threads.some(({ steps }) => steps.some((step) => step.inTranscript));
  const report: ContextSession = {
    id: session.id,
    clientVersion: session.version,
    project: session.project,
    start: start === null ? null : calendar.stamp(start),
    end: end === null ? null : calendar.stamp(end),
    costUsd,
    basis,
    costIsFloor,
    hasTranscript,
    continued: session.continued,
    startupTokens: first.startupTokens,
    startupParts: first.startupParts,
    peakTokens: first.peakTokens,
    threads: reports,
    results,
    ...causesOf(results),
    compactions: threads.flatMap((thread) => compactionsOf(thread, session)),
    agents: threads.flatMap((thread) =>
      session.agents
        .filter(({ id }) => id === thread.agentId)
        .map((agent) => delegationOf(agent, thread, threads, session)),
    ),
    narrowEdits: hasTranscript ? narrowEditsOf(threads) : { count: null, savedTokens: null },
  };
  return { threads, report };
}

function threadReport({ agentId, steps, growth }: Thread, session: Session): ThreadReport {
  const promptTokens = steps.map((step) => step.promptTokens);
  return {
    agentId,
    type: session.agents.find(({ id }) => id === agentId)?.type ?? null,
    model: usualModel(steps),
    startupTokens: promptTokens[0] ?? 0,
    startupParts: startupPartsOf(steps[0] as Step),
    peakTokens: promptTokens.reduce((most, tokens) => Math.max(most, tokens), 0),
    promptTokens,
    growth,
  };
}

function startupPartsOf({ detail, promptTokens }: Step): StartupPartReport[] | null {
  if (!detail?.startup) return null;
  const parts = detail.startup.map(({ name, target, chars }) => ({
    name: target === null ? name : `${name} ${target}`,
    chars,
  }));
  // Without the request's shape, the transcript shows only the smaller parts.
  const unrecorded = promptTokens * CHARS_PER_TOKEN - sum(parts, (part) => part.chars);
  if (!parts.some(({ name }) => name === "system prompt") && unrecorded > 0)
    parts.push({ name: "tool definitions and system prompt", chars: unrecorded });
  const tokens = apportion(
    promptTokens,
    parts.map((part) => part.chars),
  );
  const sized = parts.map(({ name }, index) => ({ name, tokens: tokens[index] as number }));
  return [...groupBy(sized, (part) => part.name)]
    .map(([name, same]) => ({ name, tokens: sum(same, (part) => part.tokens) }))
    .sort((a, b) => b.tokens - a.tokens);
}

function resultsOf({ agentId, carried }: Thread): ResultReport[] {
  return carried
    .filter(({ addition: { kind } }) => kind === "result" || kind === "reply")
    .map(({ addition, addedTokens, rereadTokens, timesReread, step, costUsd, basis }) => ({
      tool: addition.tool ?? "unknown",
      target: addition.target,
      agentId,
      spilledChars: addition.spilledChars,
      addedTokens,
      rereadTokens,
      timesReread,
      afterRequest: step + 1,
      costUsd: costUsd && tidy(costUsd),
      basis,
    }));
}

export function causesOf(results: ResultReport[]): { byTool: Cause[]; byServer: Cause[] } {
  const totalsBy = (nameOf: (result: ResultReport) => string | null): Cause[] =>
    [...groupBy(results, nameOf)]
      .flatMap(([name, alike]) => (name === null ? [] : [causeOf(name, alike)]))
      .sort((a, b) => costliestFirst(a, b) || b.addedTokens - a.addedTokens || compareText(a.name, b.name));
  return { byTool: totalsBy(({ tool }) => tool), byServer: totalsBy(({ tool }) => mcpServerOf(tool)) };
}

function causeOf(name: string, results: ResultReport[]): Cause {
  const isComplete = sumIfKnown(results, (result) => result.costUsd) !== null;
  const costUsd = results.some((result) => result.costUsd !== null)
    ? tidy(sum(results, (result) => result.costUsd))
    : null;
  const basis = weakestOf(results, isComplete ? null : "estimated");
  return {
    name,
    calls: results.length,
    addedTokens: sum(results, (result) => result.addedTokens),
    rereadTokens: sum(results, (result) => result.rereadTokens),
    costUsd,
    basis: costUsd === null ? null : basis,
  };
}

/** Sizes come from the billed prompts on either side: the client's own figures for a compaction are rough. */
function compactionsOf({ agentId, steps }: Thread, { entries }: Session): CompactionReport[] {
  if (!steps.some((step) => step.compactedAfter)) return [];
  return steps.flatMap((step, index) => {
    const next = steps[index + 1];
    if (!step.compactedAfter || !next) return [];
    const requests = entries.filter(
      (entry) =>
        entry.source === COMPACT &&
        entry.agentId === agentId &&
        (entry.endedAt ?? 0) >= (step.endedAt ?? 0) &&
        (entry.endedAt ?? 0) <= (next.endedAt ?? 0),
    );
    const { costUsd, basis } = spendOf(requests);
    return [
      {
        agentId,
        afterRequest: index + 1,
        beforeTokens: step.promptTokens,
        afterTokens: next.promptTokens,
        costUsd,
        basis,
      },
    ];
  });
}
