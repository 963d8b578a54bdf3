/** Puts each tool result of the events on the request that called the tool, and for `context` its size too. */

import { isConversation, isMain } from "../../claude/query-source.js";
import { isReadingTool } from "../../claude/tool-names.js";
import { detailOf, type ItemKind, type SeenItem, seenItem, unsizedItem } from "../../facts/detail.js";
import type { TelemetryEvent, ToolEvent } from "../../facts/events.js";
import { startOf } from "../../profile/profile.js";
import { firstPlaceWhere, getOrAdd, groupBy, maxBy } from "../../util/collections.js";
import type { NewRequest } from "../ledger.js";
import { threadOf } from "./predecessors.js";

/** An event's duration can start a little before the result that it carries was logged. */
const LEAD_MS = 100;
/** What these tools load is not in their result's size. */
const LOADED_BY = new Map<string, ItemKind>([
  ["Skill", "skill"],
  ["ToolSearch", "tool-definitions"],
]);

/** The requests must be in order of time. */
export function addEventDetail(events: readonly TelemetryEvent[], requests: NewRequest[], detail: boolean): void {
  if (events.length === 0 || requests.every(({ inTranscript }) => inTranscript)) return;
  const steps = requests.filter((request) => isConversation(request.source) && request.count === 1);
  const threads = groupBy(steps, threadOf);
  const byRequestId = groupBy(steps, (request) => request.requestId);
  const hasAgentIds = steps.every((request) => isMain(request.source) || request.agentId !== null);
  const results = new Map<NewRequest, ToolEvent[]>();
  for (const event of events) {
    const thread = threads.get(event.agentId) ?? [];
    if (event.name === "compaction") {
      const last = thread[firstPlaceWhere(thread, ({ endedAt }) => (endedAt ?? 0) > event.time) - 1];
      if (last && !last.inTranscript && (hasAgentIds || threads.size === 1)) last.compactedAfter = true;
    } else if (event.name === "tool_result") {
      const [named, another] = event.requestId === null ? [] : (byRequestId.get(event.requestId) ?? []);
      const caller = named && !another ? named : callerByTime(event, hasAgentIds ? [thread] : [...threads.values()]);
      if (caller && !caller.inTranscript) getOrAdd(results, caller, () => []).push(event);
    }
  }
  for (const [caller, own] of results) addResults(caller, own, detail);
}

function addResults(caller: NewRequest, results: ToolEvent[], detail: boolean): void {
  const tools = [...(caller.tools ?? [])];
  const ids = new Set(tools.map(({ id }) => id));
  for (const result of results) {
    const { toolUseId: id, tool: name } = result;
    if (id === null || !ids.has(id)) tools.push({ id, name, onlyRead: isReadingTool(name) });
    ids.add(id);
    if (detail) detailOf(caller).leftOver.push(...itemsOf(result));
  }
  caller.tools = tools;
}

function itemsOf({ tool, resultBytes }: ToolEvent): SeenItem[] {
  const result = resultBytes === null ? unsizedItem("result", tool) : seenItem("result", tool, resultBytes);
  const loaded = LOADED_BY.get(tool);
  return [{ ...result, onlyRead: isReadingTool(tool) }, ...(loaded ? [unsizedItem(loaded, `loaded by ${tool}`)] : [])];
}

/** A result sets off its thread's next request, so the caller is the request before that one. */
function callerByTime(event: ToolEvent, threads: NewRequest[][]): NewRequest | undefined {
  const pairs = threads.flatMap((thread) => {
    let next = firstPlaceWhere(thread, ({ endedAt }) => (endedAt ?? 0) > event.time);
    while ((thread[next]?.sentAt ?? event.time) < event.time - LEAD_MS) next++;
    const [caller, carrier] = [thread[next - 1], thread[next]];
    return caller && carrier ? [{ caller, carrier }] : [];
  });
  // The launch of a background agent also sets off that agent's first request, which has no caller.
  return maxBy(pairs, ({ carrier }) => -startOf(carrier))?.caller;
}
