import type { PriceTable } from "../../claude/prices.js";
import { COMPACT } from "../../claude/query-source.js";
import { mcpServerOf } from "../../claude/tool-names.js";
import { isOfEarlierConversation } from "../../facts/detail.js";
import type { Agent, Request, Session } from "../../ledger/ledger.js";
import type {
  Cause,
  CompactionReport,
  ContextSession,
  ItemReport,
  ResultReport,
  StartupPartReport,
  ThreadReport,
} from "../../report/context-report.js";
import type { Calendar } from "../../util/calendar.js";
import { compareText, concat, groupBy, sum } from "../../util/collections.js";
import { sliceBetween } from "../../util/searches.js";
import { usualModel } from "../cost/sessions.js";
import { costliestFirst, spendOf, tidy } from "../sums/spend.js";
import type { Totals } from "../sums/totals.js";
import { threadsOf } from "../threads.js";
import { kindsHeld, seriesByKind } from "./curve.js";
import { delegationsOf } from "./delegation.js";
import { byKindOf, type Followed, follow, type Item, itemsOf, totalOf } from "./items.js";
import { narrowEditsOf } from "./narrow-edits.js";
import { promptsOf } from "./prompts.js";
import { UNCOUNTED_REPLY } from "./sizes.js";
import { nameOf } from "./startup.js";
import { type Thread, threadOf } from "./thread.js";

export interface ContextSubject {
  /** The main thread first, if the inputs have it. */
  threads: Thread[];
  items: Item[];
  report: ContextSession;
}

/** Null for a session without a request of known size, as from a debug log alone. */
export function contextOf(
  session: Session,
  { sums, start, end }: Totals,
  prices: PriceTable,
  calendar: Calendar,
): ContextSubject | null {
  const followed = follow(session, prices);
  const byStep = new Map(followed.map((each) => [each.request.step, each]));
  const threads = [...threadsOf(session)].map(([agentId, steps]) =>
    threadOf(
      agentId,
      steps.map((step) => byStep.get(step)).filter((each) => each !== undefined),
    ),
  );
  threads.sort((a, b) => Number(a.agentId !== null) - Number(b.agentId !== null));
  const held = kindsHeld(followed);
  const agents = new Map<string | null, Agent>(session.agents.map((agent) => [agent.id, agent]));
  const reports = threads.map((thread) => threadReport(thread, agents.get(thread.agentId), held));
  const [first] = reports;
  if (!first) return null;
  const items = itemsOf(followed);
  const itemReports = itemReportsOf(items, threads);
  const { costUsd, basis, costIsFloor, byCause } = sums.account();
  const results = concat(threads.map(resultsOf)).sort((a, b) => costliestFirst(a, b) || b.addedTokens - a.addedTokens);
  const hasTranscript = threads.some(({ steps }) => steps.some((step) => step.detail?.incoming));
  const compacting = groupBy(
    session.requests.filter(({ source }) => source === COMPACT),
    ({ agentId }) => agentId,
  );
  const report: ContextSession = {
    id: session.id,
    title: session.title,
    clientVersion: session.version,
    project: session.project,
    start: start === null ? null : calendar.stamp(start),
    end: end === null ? null : calendar.stamp(end),
    costUsd,
    basis,
    costIsFloor,
    byCause,
    hasTranscript,
    continued: session.continued,
    startupTokens: first.startupTokens,
    startupParts: first.startupParts,
    peakTokens: first.peakTokens,
    threads: reports,
    items: itemReports,
    byKind: byKindOf(itemReports),
    prompts: promptsOf(session, items, calendar),
    results,
    ...causesOf(results),
    compactions: threads.flatMap((thread) => compactionsOf(thread, compacting.get(thread.agentId) ?? [])),
    agents: delegationsOf(threads, agents, session),
    narrowEdits: hasTranscript ? narrowEditsOf(threads) : { count: null, savedTokens: null },
  };
  return { threads, items, report };
}

function threadReport(
  { agentId, steps, followed, growth }: Thread,
  agent: Agent | undefined,
  held: number[][],
): ThreadReport {
  const promptTokens = steps.map((step) => step.promptTokens);
  return {
    agentId,
    type: agent?.type ?? null,
    model: usualModel(steps),
    startupTokens: promptTokens[0] ?? 0,
    startupParts: startupPartsOf(followed[0] as Followed),
    peakTokens: promptTokens.reduce((most, tokens) => Math.max(most, tokens), 0),
    promptTokens,
    tokensByKind: seriesByKind(followed.map(({ request }) => held[request.place] as number[])),
    growth,
  };
}

function startupPartsOf({ request, incoming }: Followed): StartupPartReport[] | null {
  if (request.parts.previous || request.additions.some(isOfEarlierConversation)) return null;
  const parts = incoming.map(({ addition, tokens }) => ({ name: nameOf(addition), tokens }));
  if (!parts.every((part): part is StartupPartReport => part.name !== null)) return null;
  return parts.filter(({ tokens }) => tokens > 0).sort((a, b) => b.tokens - a.tokens);
}

function itemReportsOf(items: Item[], threads: Thread[]): ItemReport[] {
  const indexes = new Map(threads.map((thread) => [thread.agentId, thread.indexes]));
  const reports = items.map((item): ItemReport => {
    const { addition } = item;
    const { step } = item.request;
    const index = indexes.get(step.agentId)?.get(step);
    return {
      kind: addition.kind,
      name: nameOf(addition),
      type: addition.type,
      target: addition.target,
      agentId: step.agentId,
      request: index === undefined ? null : index + 1,
      addedTokens: item.addedTokens,
      sizeIsEstimate: item.isEstimate,
      timesReread: item.timesReread,
      rereadTokens: item.addedTokens * item.timesReread,
      spilledChars: addition.spilledChars,
      costUsd: item.costUsd && tidy(item.costUsd),
      basis: item.basis,
    };
  });
  return reports.sort((a, b) => costliestFirst(a, b) || b.addedTokens - a.addedTokens);
}

function resultsOf({ agentId, carried }: Thread): ResultReport[] {
  return carried
    .filter(({ addition: { kind, type } }) => kind === "result" || type === UNCOUNTED_REPLY)
    .map(({ addition, addedTokens, timesReread, step, costUsd, basis }) => ({
      tool: addition.type ?? "unknown",
      target: addition.target,
      agentId,
      spilledChars: addition.spilledChars,
      addedTokens,
      rereadTokens: addedTokens * timesReread,
      timesReread,
      afterRequest: step + 1,
      costUsd: costUsd && tidy(costUsd),
      basis,
    }));
}

function causesOf(results: ResultReport[]): { byTool: Cause[]; byServer: Cause[] } {
  const byTool = [...groupBy(results, ({ tool }) => tool)].map(([name, alike]) => ({
    name,
    calls: alike.length,
    ...totalOf(alike),
  }));
  return mergedCauses(byTool);
}

/** From the rows of tools, of one session or of several. */
export function mergedCauses(tools: Cause[]): { byTool: Cause[]; byServer: Cause[] } {
  const totalsBy = (keyOf: (tool: Cause) => string | null): Cause[] =>
    [...groupBy(tools, keyOf)]
      .flatMap(([name, alike]) =>
        name === null ? [] : { name, calls: sum(alike, ({ calls }) => calls), ...totalOf(alike) },
      )
      .sort((a, b) => costliestFirst(a, b) || b.addedTokens - a.addedTokens || compareText(a.name, b.name));
  return { byTool: totalsBy(({ name }) => name), byServer: totalsBy(({ name }) => mcpServerOf(name)) };
}

/** Sizes come from the billed prompts on either side: the client's own figures for a compaction are rough. */
function compactionsOf({ agentId, followed, indexes }: Thread, compacting: Request[]): CompactionReport[] {
  return followed
    .filter(({ request }) => request.isCompacted)
    .flatMap(({ request: { step, previous } }) => {
      const index = previous ? indexes.get(previous.step) : undefined;
      if (!previous || index === undefined) return [];
      const requests = sliceBetween(
        compacting,
        ({ endedAt }) => endedAt ?? 0,
        previous.step.endedAt ?? 0,
        step.endedAt ?? 0,
      );
      const { costUsd, basis } = spendOf(requests);
      const [beforeTokens, afterTokens] = [previous.step.promptTokens, step.promptTokens];
      return [{ agentId, afterRequest: index + 1, beforeTokens, afterTokens, costUsd, basis }];
    });
}
