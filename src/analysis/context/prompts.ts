/** What each thing that the user asked for cost and added. */

import { TASK_NOTIFICATION } from "../../claude/attachments.js";
import { isMain } from "../../claude/query-source.js";
import type { Addition } from "../../facts/detail.js";
import { type PromptParts, type Request, type Session, startOf } from "../../ledger/ledger.js";
import { splitRemainder } from "../../ledger/select.js";
import type { PromptReport } from "../../report/context-report.js";
import type { Calendar } from "../../util/calendar.js";
import { getOrAdd, groupBy, sum } from "../../util/collections.js";
import { spendOf } from "../sums/spend.js";
import type { Item } from "./items.js";

/** Null for what was spent before the first prompt that the inputs show. */
type Prompt = Addition | null;

/** In order of time. Only transcripts show prompts. */
export function promptsOf(session: Session, items: Item[], calendar: Calendar): PromptReport[] {
  if (!session.requests.some(({ inTranscript, detail }) => inTranscript && detail)) return [];
  const promptOf = promptsByRequest(session.requests);
  const spent = new Map<Prompt, Request[]>();
  const keyOf = (request: Request): Prompt => promptOf.get(request) ?? null;
  for (const request of session.requests)
    for (const [prompt, part] of splitRemainder(request, keyOf)) getOrAdd(spent, prompt, () => []).push(part);
  const added = groupBy(
    items.filter(({ addition }) => addition.kind !== "startup"),
    ({ owner }) => keyOf(owner),
  );
  const timeOf = (prompt: Prompt): number | null => prompt?.asked?.time ?? null;
  return [...spent]
    .sort(([a], [b]) => (timeOf(a) ?? 0) - (timeOf(b) ?? 0))
    .map(([prompt, requests]) => {
      const { costUsd, basis } = spendOf(requests);
      const time = timeOf(prompt);
      return {
        time: time === null ? null : calendar.stamp(time),
        text: prompt?.target ?? null,
        requests: sum(requests, ({ count }) => count),
        addedTokens: sum(added.get(prompt) ?? [], ({ addedTokens }) => addedTokens),
        costUsd,
        basis,
      };
    });
}

/**
 * A request of the main thread serves the latest prompt on its branch. A subagent serves the prompt during which it
 * got its task, however long it runs. Other requests go by their time.
 */
function promptsByRequest(requests: readonly Request[]): Map<Request, Prompt> {
  const found = new Map<Request, Prompt>();
  const byParts = new Map<PromptParts | null | undefined, Prompt>();
  const main = requests.filter(({ source }) => isMain(source));
  const starts: { time: number; prompt: Prompt }[] = [];
  for (const request of main) {
    const own = request.detail?.incoming?.findLast(({ asked }) => asked);
    const prompt = own ?? byParts.get(request.parts?.previous) ?? starts.at(-1)?.prompt ?? null;
    if (request.parts) byParts.set(request.parts, prompt);
    if (prompt !== starts.at(-1)?.prompt) starts.push({ time: own?.asked?.time ?? startOf(request), prompt });
    found.set(request, prompt);
  }
  const ofAgents = new Map<string | null, Prompt>();
  let current = -1;
  for (const request of requests.filter((each) => !found.has(each)).sort((a, b) => startOf(a) - startOf(b))) {
    while ((starts[current + 1]?.time ?? Number.POSITIVE_INFINITY) <= startOf(request)) current++;
    const hasNewTask = request.detail?.incoming?.some(
      ({ kind, type }) => kind === "prompt" && type !== TASK_NOTIFICATION,
    );
    const prompt = (hasNewTask ? null : ofAgents.get(request.agentId)) ?? starts[current]?.prompt ?? null;
    if (request.agentId !== null) ofAgents.set(request.agentId, prompt);
    found.set(request, prompt);
  }
  return found;
}
