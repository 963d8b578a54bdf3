/** One conversation, request by request. */

import type { FileAccess } from "../../facts/detail.js";
import type { Item } from "../../profile/profile.js";
import type { SizedRequest } from "../../profile/tree.js";
import type { Growth } from "../../report/context-report.js";
import { groupBy, sum } from "../../util/collections.js";
import { type Carrying, isOfThread } from "./carrying.js";
import type { CostedItem } from "./items.js";

export interface Thread {
  agentId: string | null;
  /** In order of time. A step is an index here. */
  requests: SizedRequest[];
  carryings: Carrying[];
  /** What came in between two of its requests, in order. */
  incoming: CostedItem[];
  /** Also those of the last request, whose results no prompt holds. `step` is the caller's. */
  accesses: { item: Item; file: FileAccess; step: number }[];
  growth: Growth;
  /** Results that came when the context shrank, so that no billed growth shows their size. */
  unmeasured: number;
}

/** The main thread first, if the inputs have it. This numbers the steps of `carryings`. */
export function threadsOf(carryings: readonly Carrying[], items: readonly CostedItem[]): Thread[] {
  const byTime = carryings.filter(({ node }) => isOfThread(node.request)).sort((a, b) => a.node.index - b.node.index);
  const byFirst = groupBy(items, ({ first }) => first);
  const threads = [...groupBy(byTime, ({ node }) => node.request.agentId)].map(([agentId, own]) => {
    for (const [step, each] of own.entries()) each.step = step;
    return threadOf(agentId, own, byFirst);
  });
  return threads.sort((a, b) => Number(a.agentId !== null) - Number(b.agentId !== null));
}

/** The step that a request continues. Null at its thread's start. */
export function stepBefore({ node, previous }: Carrying): number | null {
  return previous?.node.request.agentId === node.request.agentId ? previous.step : null;
}

/** For an item of `Thread.incoming`: the step that it followed. */
export const stepOf = ({ first }: CostedItem): number => stepBefore(first) as number;

export function stepsWithResults(incoming: readonly CostedItem[]): Set<number> {
  return new Set(incoming.filter(({ item }) => item.kind === "result").map(stepOf));
}

function threadOf(agentId: string | null, carryings: Carrying[], byFirst: Map<Carrying, CostedItem[]>): Thread {
  const thread: Thread = {
    agentId,
    requests: carryings.map(({ node }) => node.request),
    carryings,
    incoming: [],
    accesses: [],
    growth: { billed: 0, results: 0, prompts: 0, replies: 0, dropped: 0 },
    unmeasured: 0,
  };
  const accessed = new Set<string | null>();
  for (const [step, each] of carryings.entries()) {
    const before = stepBefore(each);
    for (const item of each.items) {
      const { file, sharedId, role } = item;
      if (!file || accessed.has(sharedId)) continue;
      thread.accesses.push({ item, file, step: role === "left-over" ? step : (before ?? step) });
      if (sharedId !== null) accessed.add(sharedId);
    }
    if (before === null) continue;
    const { isCompacted } = each.node;
    // After a compaction, all but the results are the client's own choice.
    for (const costed of byFirst.get(each) ?? [])
      if (costed.item.role === "incoming" && (!isCompacted || costed.item.kind === "result"))
        thread.incoming.push(costed);
    if (!isCompacted) addGrowth(thread, each, thread.requests[before] as SizedRequest);
  }
  return thread;
}

function addGrowth(thread: Thread, { node, items }: Carrying, previous: SizedRequest): void {
  const { growth } = thread;
  const results = items.filter(({ kind, role }) => kind === "result" && role === "incoming");
  const billed = node.request.promptTokens - previous.promptTokens;
  const resultTokens = sum(results, ({ tokens }) => tokens);
  // What the client dropped of a reply was written all the same.
  const replyTokens = Math.max(
    previous.usage?.output ?? 0,
    sum(items, ({ role, tokens }) => (role === "reply" ? tokens : 0)),
  );
  const rest = billed - replyTokens - resultTokens;
  growth.billed += billed;
  growth.replies += replyTokens;
  growth.results += resultTokens;
  growth[rest < 0 ? "dropped" : "prompts"] += rest;
  if (rest < 0) thread.unmeasured += results.length;
}
