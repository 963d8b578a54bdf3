import { STARTUP_PARTS } from "../../claude/attachments.js";
import type { PriceTable } from "../../claude/prices.js";
import { COMPACT } from "../../claude/query-source.js";
import { nameOf } from "../../facts/detail.js";
import type { Agent, Profile, Request } from "../../profile/profile.js";
import type { SizedRequest } from "../../profile/tree.js";
import type {
  CompactionReport,
  ContextSession,
  ItemReport,
  PromptReport,
  StartupPartReport,
  ThreadReport,
} from "../../report/context-report.js";
import type { Calendar } from "../../util/calendar.js";
import { groupBy } from "../../util/collections.js";
import { sliceBetween } from "../../util/searches.js";
import { costliestFirst, spendOf, tidy, usualModel } from "../sums/spend.js";
import type { Totals } from "../sums/totals.js";
import type { Carrying } from "./carrying.js";
import { carryingsOf } from "./carrying.js";
import { kindsHeld, seriesByKind } from "./curve.js";
import { delegationsOf } from "./delegation.js";
import type { CostedItem } from "./items.js";
import { byKindOf, costedItemsOf } from "./items.js";
import { narrowEditsOf } from "./narrow-edits.js";
import { promptsOf } from "./prompts.js";
import { causesOf, resultOf } from "./results.js";
import { stepBefore, type Thread, threadsOf } from "./thread.js";

export interface ContextSubject {
  key: string;
  /** The main thread first, if the inputs have it. */
  threads: Thread[];
  items: CostedItem[];
  report: ContextSession;
  /** For the report's rows that are prompts: the lines of the transcript that hold their words. */
  promptLines: Map<ItemReport | PromptReport, string>;
}

/** Null for a session without a request of known size, as from a debug log alone. Only curves need `tokensByKind`. */
export function contextOf(
  profile: Profile,
  { sums, start, end }: Totals,
  prices: PriceTable,
  calendar: Calendar,
  withCurves = true,
): ContextSubject | null {
  const { session, requests } = profile;
  const carryings = carryingsOf(profile, prices);
  const items = costedItemsOf(carryings);
  const threads = threadsOf(carryings, items);
  const held = withCurves ? kindsHeld(carryings) : null;
  const agents = new Map<string | null, Agent>(session.agents.map((agent) => [agent.id, agent]));
  const reports = threads.map((thread) => threadReport(thread, agents.get(thread.agentId), held));
  const [first] = reports;
  if (!first) return null;
  const rows = items.map((costed) => ({ costed, row: itemReport(costed) }));
  rows.sort(({ row: a }, { row: b }) => costliestFirst(a, b) || b.addedTokens - a.addedTokens);
  const itemReports = rows.map(({ row }) => row);
  const results = rows
    .filter(({ row }) => row.kind === "result")
    .map(({ costed, row }) => resultOf(row, numberOf(stepBefore(costed.first))));
  const prompts = promptsOf(profile, items, calendar);
  const promptLines: ContextSubject["promptLines"] = new Map();
  for (const { costed, row } of rows) if (costed.item.line !== null) promptLines.set(row, costed.item.line);
  for (const [item, row] of prompts) if (item?.line) promptLines.set(row, item.line);
  const { costUsd, basis, costIsFloor, byCause, peakTokens } = sums.account();
  const hasTranscript = threads.some((thread) => thread.requests.some(({ hasLines }) => hasLines));
  const compacting = groupBy(
    requests.filter(({ source }) => source === COMPACT),
    ({ agentId }) => agentId,
  );
  const report: ContextSession = {
    id: session.id,
    title: session.title,
    clientVersion: session.version,
    project: session.project,
    start: calendar.stamp(start),
    end: calendar.stamp(end),
    costUsd,
    basis,
    costIsFloor,
    byCause,
    hasTranscript,
    continued: session.continued || (first.agentId === null && startsLate(threads[0]?.carryings[0] as Carrying)),
    startupTokens: first.startupTokens,
    startupParts: first.startupParts,
    peakTokens: peakTokens ?? 0,
    threads: reports,
    items: itemReports,
    byKind: byKindOf(itemReports),
    prompts: prompts.map(([, row]) => row),
    results,
    ...causesOf(results),
    compactions: threads.flatMap((thread) => compactionsOf(thread, compacting.get(thread.agentId) ?? [])),
    agents: delegationsOf(threads, agents, requests),
    narrowEdits: hasTranscript ? narrowEditsOf(threads) : { count: null, savedTokens: null },
  };
  return { key: session.key, threads, items, report, promptLines };
}

/** Reports number a thread's requests from 1. */
const numberOf = (step: number | null): number | null => (step === null ? null : step + 1);

/** Its thread began before its transcript does. */
function startsLate({ items }: Carrying): boolean {
  return items.some(({ type }) => type === STARTUP_PARTS.unseenEarlier);
}

function threadReport(
  { agentId, requests, carryings, growth }: Thread,
  agent: Agent | undefined,
  held: number[][] | null,
): ThreadReport {
  const promptTokens = requests.map((request) => request.promptTokens);
  return {
    agentId,
    type: agent?.type ?? null,
    model: usualModel(requests),
    startupTokens: promptTokens[0] ?? 0,
    startupParts: startupPartsOf(carryings[0] as Carrying),
    peakTokens: promptTokens.reduce((most, tokens) => Math.max(most, tokens), 0),
    promptTokens,
    tokensByKind: held ? seriesByKind(carryings.map(({ node }) => held[node.place] as number[])) : {},
    growth,
  };
}

function startupPartsOf(first: Carrying): StartupPartReport[] | null {
  if (first.node.request.parts.before || startsLate(first)) return null;
  const parts = first.items
    .filter(({ tokens }) => tokens > 0)
    .map((item) => ({ name: nameOf(item), tokens: item.tokens }));
  if (!parts.every((part): part is StartupPartReport => part.name !== null)) return null;
  return parts.sort((a, b) => b.tokens - a.tokens);
}

function itemReport({ item, first, timesReread, costUsd, basis }: CostedItem): ItemReport {
  return {
    kind: item.kind,
    name: nameOf(item),
    type: item.type,
    target: item.target,
    agentId: first.node.request.agentId,
    request: numberOf(first.step),
    addedTokens: item.tokens,
    sizeIsEstimate: item.isEstimate,
    timesReread,
    rereadTokens: item.tokens * timesReread,
    spilledChars: item.spilledChars,
    costUsd: costUsd && tidy(costUsd),
    basis,
  };
}

/** Sizes come from the billed prompts on either side: the client's own figures for a compaction are rough. */
function compactionsOf({ agentId, carryings, requests }: Thread, compacting: Request[]): CompactionReport[] {
  return carryings.flatMap((each) => {
    const step = each.node.isCompacted ? stepBefore(each) : null;
    if (step === null) return [];
    const [before, after] = [requests[step] as SizedRequest, each.node.request];
    const between = sliceBetween(compacting, ({ endedAt }) => endedAt ?? 0, before.endedAt ?? 0, after.endedAt ?? 0);
    const { costUsd, basis } = spendOf(between);
    const [beforeTokens, afterTokens] = [before.promptTokens, after.promptTokens];
    return [{ agentId, afterRequest: step + 1, beforeTokens, afterTokens, costUsd, basis }];
  });
}
