/** What each thing that the user asked for cost and added. */

import { TASK_NOTIFICATION } from "../../claude/attachments.js";
import { isMain } from "../../claude/query-source.js";
import { type Item, type Profile, type Request, startOf } from "../../profile/profile.js";
import { requestsBy } from "../../profile/remainders.js";
import type { PromptReport } from "../../report/context-report.js";
import type { Calendar } from "../../util/calendar.js";
import { getOrAdd, groupBy, sum } from "../../util/collections.js";
import { spendOf } from "../sums/spend.js";
import type { CostedItem } from "./items.js";

/** Null for what was spent before the first prompt that the inputs show. */
type Prompt = Item | null;

/** In order of time. Only transcripts show prompts. */
export function promptsOf(
  profile: Profile,
  items: readonly CostedItem[],
  calendar: Calendar,
): [Prompt, PromptReport][] {
  const { requests } = profile;
  if (!requests.some(({ hasLines }) => hasLines)) return [];
  const promptOf = promptsByRequest(profile);
  const keyOf = (request: Request): Prompt => promptOf.get(request) ?? null;
  const spent = requestsBy(requests, keyOf);
  const added = groupBy(
    items.filter(({ item }) => item.kind !== "startup" && item.kind !== "earlier-conversation"),
    ({ item, first: { node } }) => keyOf(((item.role === "reply" && node.previous) || node).request),
  );
  const timeOf = (prompt: Prompt): number | null => prompt?.asked?.time ?? null;
  return [...spent]
    .sort(([a], [b]) => (timeOf(a) ?? 0) - (timeOf(b) ?? 0))
    .map(([prompt, own]) => {
      const { costUsd, basis } = spendOf(own);
      const report = {
        time: calendar.stamp(timeOf(prompt)),
        text: prompt?.target ?? null,
        requests: sum(own, ({ count }) => count),
        addedTokens: sum(added.get(prompt) ?? [], ({ item }) => item.tokens),
        costUsd,
        basis,
      };
      return [prompt, report];
    });
}

/**
 * A request of the main thread serves the latest prompt on its branch. A subagent serves the prompt during which it
 * got its task, however long it runs. Other requests go by their time.
 */
function promptsByRequest({ requests, items }: Profile): Map<Request, Prompt> {
  const asked = new Map<Request | undefined, Item>();
  const givenTask = new Set<Request | undefined>();
  const firstListed = new Map<unknown, Item>();
  for (const item of items ?? []) {
    const request = requests[item.request];
    if (item.asked)
      asked.set(
        request,
        getOrAdd(firstListed, item.line ?? item, () => item),
      );
    if (item.kind === "prompt" && item.type !== TASK_NOTIFICATION && request?.hasLines) givenTask.add(request);
  }
  const found = new Map<Request, Prompt>();
  const starts: { time: number; prompt: Prompt }[] = [];
  for (const request of requests.filter(({ source }) => isMain(source))) {
    const [own, previous] = [asked.get(request), requests[request.previous ?? -1]];
    const prompt = own ?? (previous && found.get(previous)) ?? starts.at(-1)?.prompt ?? null;
    if (prompt !== starts.at(-1)?.prompt) starts.push({ time: own?.asked?.time ?? startOf(request), prompt });
    found.set(request, prompt);
  }
  const ofAgents = new Map<string | null, Prompt>();
  let current = -1;
  for (const request of requests.filter((each) => !found.has(each)).sort((a, b) => startOf(a) - startOf(b))) {
    while ((starts[current + 1]?.time ?? Number.POSITIVE_INFINITY) <= startOf(request)) current++;
    const prompt = (givenTask.has(request) ? null : ofAgents.get(request.agentId)) ?? starts[current]?.prompt ?? null;
    if (request.agentId !== null) ofAgents.set(request.agentId, prompt);
    found.set(request, prompt);
  }
  return found;
}
