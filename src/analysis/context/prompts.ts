/** What each thing that the user asked for cost and added. */

import { TASK_NOTIFICATION } from "../../claude/attachments.js";
import { isMain } from "../../claude/query-source.js";
import type { Addition } from "../../facts/detail.js";
import { type Entry, type PromptParts, type Session, startOf } from "../../ledger/ledger.js";
import { splitRemainder } from "../../ledger/select.js";
import type { PromptReport } from "../../report/context-report.js";
import type { Calendar } from "../../util/calendar.js";
import { getOrAdd, groupBy, sum } from "../../util/collections.js";
import { spendOf } from "../spend.js";
import type { Item } from "./items.js";

/** Null for what was spent before the first prompt that the inputs show. */
type Prompt = Addition | null;

/** In order of time. Only transcripts show prompts. */
export function promptsOf(session: Session, items: Item[], calendar: Calendar): PromptReport[] {
  if (!session.entries.some(({ inTranscript, detail }) => inTranscript && detail)) return [];
  const promptOf = promptsByEntry(session.entries);
  const spent = new Map<Prompt, Entry[]>();
  const keyOf = (entry: Entry): Prompt => promptOf.get(entry) ?? null;
  for (const entry of session.entries)
    for (const [prompt, part] of splitRemainder(entry, keyOf)) getOrAdd(spent, prompt, () => []).push(part);
  const added = groupBy(
    items.filter(({ addition }) => addition.kind !== "startup"),
    ({ owner }) => keyOf(owner),
  );
  const timeOf = (prompt: Prompt): number | null => prompt?.asked?.time ?? null;
  return [...spent]
    .sort(([a], [b]) => (timeOf(a) ?? 0) - (timeOf(b) ?? 0))
    .map(([prompt, entries]) => {
      const { costUsd, basis } = spendOf(entries);
      const time = timeOf(prompt);
      return {
        time: time === null ? null : calendar.stamp(time),
        text: prompt?.target ?? null,
        requests: sum(entries, ({ requests }) => requests),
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
function promptsByEntry(entries: readonly Entry[]): Map<Entry, Prompt> {
  const found = new Map<Entry, Prompt>();
  const byParts = new Map<PromptParts | null | undefined, Prompt>();
  const main = entries.filter(({ source }) => isMain(source));
  const starts: { time: number; prompt: Prompt }[] = [];
  for (const entry of main) {
    const own = entry.detail?.incoming?.findLast(({ asked }) => asked);
    const prompt = own ?? byParts.get(entry.parts?.previous) ?? starts.at(-1)?.prompt ?? null;
    if (entry.parts) byParts.set(entry.parts, prompt);
    if (prompt !== starts.at(-1)?.prompt) starts.push({ time: own?.asked?.time ?? startOf(entry), prompt });
    found.set(entry, prompt);
  }
  const ofAgents = new Map<string | null, Prompt>();
  let current = -1;
  for (const entry of entries.filter((each) => !found.has(each)).sort((a, b) => startOf(a) - startOf(b))) {
    while ((starts[current + 1]?.time ?? Number.POSITIVE_INFINITY) <= startOf(entry)) current++;
    const hasNewTask = entry.detail?.incoming?.some(
      ({ kind, type }) => kind === "prompt" && type !== TASK_NOTIFICATION,
    );
    const prompt = (hasNewTask ? null : ofAgents.get(entry.agentId)) ?? starts[current]?.prompt ?? null;
    if (entry.agentId !== null) ofAgents.set(entry.agentId, prompt);
    found.set(entry, prompt);
  }
  return found;
}
