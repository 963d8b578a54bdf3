/** Makes entries and sessions of a database's sums, so that the same analysis serves them. */

import type { PriceTable } from "../claude/prices.js";
import { agentTypeOf } from "../claude/query-source.js";
import type { RequestGroup, Sums } from "../facts/sums.js";
import { groupBy, maxBy } from "../util/collections.js";
import { shareBasis } from "./coverage.js";
import { Draft } from "./draft.js";
import { sessionKeyOf } from "./events.js";
import { applyCoverageWords } from "./exported.js";
import { byTime, Entry, NO_COVERAGE, type Session } from "./ledger.js";
import { priceEntry } from "./pricing.js";

export function entriesOf(groups: RequestGroup[], prices: PriceTable): Entry[] {
  const entries = groups.map((group) => entryOf(group, prices)).sort(byTime);
  const own = entries.filter((entry) => entry.coverage === NO_COVERAGE);
  const coverage = { ...NO_COVERAGE, share: shareBasis(own, [{ entries: own, control: null }], true) };
  for (const entry of own) entry.coverage = coverage;
  return entries;
}

function entryOf(group: RequestGroup, prices: PriceTable): Entry {
  const { source, model, agentId, version, fast, requests, usage, costUsd, exported } = group;
  const entry = new Entry(source, group.lastEnded || null).with({
    ...{ model, agentId, version, fast, requests, usage, costUsd },
    sentAt: group.firstSent || null,
    promptTokens: group.peakPrompt,
    basis: costUsd === null ? null : exported ? (exported.basis ?? "estimated") : "reported",
    watched: true,
  });
  if (exported) applyCoverageWords(entry, exported.coverage);
  priceEntry(entry, prices);
  return entry;
}

export function sessionsOf({ bySession, agentTools }: Sums, prices: PriceTable): Session[] {
  const tools = groupBy(agentTools, ({ sessionId }) => sessionId);
  return [...groupBy(bySession, ({ key }) => sessionKeyOf({ sessionId: key }))].map(([key, groups]) => {
    const draft = new Draft(key);
    const entries = entriesOf(groups, prices);
    for (const { agentId, sentAt, time, source } of entries)
      if (agentId !== null) draft.agent(agentId, sentAt, time).type ??= agentTypeOf(source);
    for (const { agentId, calls, readingCalls } of tools.get(key) ?? [])
      Object.assign(draft.agents.get(agentId) ?? {}, { toolCalls: calls, readingCalls });
    const version =
      maxBy(
        entries.filter((entry) => entry.version !== null),
        (entry) => entry.time ?? 0,
      )?.version ?? null;
    return { ...draft.session, entries, version, agents: draft.agentsInOrder(), itemised: false };
  });
}
