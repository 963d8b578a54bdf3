/** Makes entries and sessions of a database's sums, so that the same analysis serves them. */

import { NO_LABELS } from "../claude/dimensions.js";
import type { PriceTable } from "../claude/prices.js";
import type { RequestGroup, Sums } from "../facts/sums.js";
import { groupBy } from "../util/collections.js";
import { COMPLETE_WORD, fromCoverageWords } from "./coverage-words.js";
import { AgentList } from "./join/agents.js";
import { priceEntry } from "./join/pricing.js";
import { byEnd, type Coverage, type Entry, type JoinedEntry, type NewEntry, newEntry, type Session } from "./ledger.js";
import { shareBasis } from "./reconcile/coverage.js";
import { isStandIn, sessionKeyOf } from "./session-keys.js";

export function entriesOf(groups: RequestGroup[], prices: PriceTable): Entry[] {
  const entries = groups.map((group) => entryOf(group, prices)).sort(byEnd);
  const own = entries.filter((entry) => entry.coverage === null);
  const share = shareBasis(own, [{ entries: own, total: null }], true);
  const coverage: Coverage = { total: null, transcripts: false, unseen: null, share, countable: true };
  return entries.map((entry) => ({ ...entry, among: null, coverage: entry.coverage ?? coverage }));
}

function entryOf(group: RequestGroup, prices: PriceTable): JoinedEntry {
  const { source, model, agentId, version, fast, requests, usage, costUsd, exported } = group;
  const entry: NewEntry = {
    ...newEntry(source, group.lastEnded || null),
    ...{ model, agentId, version, fast, requests, usage, costUsd },
    sentAt: group.firstSent || null,
    promptTokens: group.peakPrompt,
    basis: costUsd === null ? null : exported ? (exported.basis ?? "estimated") : "reported",
    ...fromCoverageWords(exported?.coverageWords ?? COMPLETE_WORD),
  };
  priceEntry(entry, prices);
  return entry;
}

export function sessionsOf({ bySession, agentTools }: Sums, prices: PriceTable): Session[] {
  const tools = groupBy(agentTools, ({ sessionId }) => sessionId);
  return [...groupBy(bySession, ({ key }) => sessionKeyOf({ sessionId: key }))].map(([key, groups]) => {
    const entries = entriesOf(groups, prices);
    const agents = new AgentList();
    for (const entry of entries) agents.addEntry(entry);
    for (const { agentId, calls, readingCalls } of tools.get(key) ?? [])
      Object.assign(agents.byId.get(agentId) ?? {}, { toolCalls: calls, readingCalls });
    return {
      id: isStandIn(key) ? null : key,
      key,
      version: entries.findLast((entry) => entry.version !== null)?.version ?? null,
      entries,
      agents: agents.inOrder(),
      itemised: false,
      project: null,
      title: null,
      labels: NO_LABELS,
      attributes: null,
      ticks: null,
      summariesOff: false,
      continued: false,
      anchor: null,
    };
  });
}
