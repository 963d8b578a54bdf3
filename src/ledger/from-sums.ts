/** Makes requests and sessions of a database's sums, so that the same analysis serves them. */

import { NO_LABELS } from "../claude/dimensions.js";
import type { PriceTable } from "../claude/prices.js";
import type { RequestGroup, Sums } from "../facts/sums.js";
import { groupBy } from "../util/collections.js";
import { COMPLETE_WORD, fromCoverageWords } from "./coverage-words.js";
import { AgentList } from "./join/agents.js";
import { priceRequest } from "./join/pricing.js";
import {
  byEnd,
  type Coverage,
  type JoinedRequest,
  type NewRequest,
  newRequest,
  type Request,
  type Session,
} from "./ledger.js";
import { shareBasis } from "./reconcile/coverage.js";
import { isStandIn, sessionKeyOf } from "./session-keys.js";

export function requestsOf(groups: RequestGroup[], prices: PriceTable): Request[] {
  const requests = groups.map((group) => requestOf(group, prices)).sort(byEnd);
  const own = requests.filter((request) => request.coverage === null);
  const share = shareBasis(own, [{ requests: own, total: null }], true);
  const coverage: Coverage = { total: null, transcripts: false, unseen: null, share, countable: true };
  return requests.map((request) => ({ ...request, among: null, coverage: request.coverage ?? coverage }));
}

function requestOf(group: RequestGroup, prices: PriceTable): JoinedRequest {
  const { source, model, agentId, version, fast, requests: count, usage, costUsd, exported } = group;
  const request: NewRequest = {
    ...newRequest(source, group.lastEnded || null),
    ...{ model, agentId, version, fast, count, usage, costUsd },
    sentAt: group.firstSent || null,
    promptTokens: group.peakPrompt,
    basis: costUsd === null ? null : exported ? (exported.basis ?? "estimated") : "reported",
    ...fromCoverageWords(exported?.coverageWords ?? COMPLETE_WORD),
  };
  priceRequest(request, prices);
  return request;
}

export function sessionsOf({ bySession, agentTools }: Sums, prices: PriceTable): Session[] {
  const tools = groupBy(agentTools, ({ sessionId }) => sessionId);
  return [...groupBy(bySession, ({ key }) => sessionKeyOf({ sessionId: key }))].map(([key, groups]) => {
    const requests = requestsOf(groups, prices);
    const agents = new AgentList();
    for (const request of requests) agents.addRequest(request);
    for (const { agentId, calls, readingCalls } of tools.get(key) ?? [])
      Object.assign(agents.byId.get(agentId) ?? {}, { toolCalls: calls, readingCalls });
    return {
      id: isStandIn(key) ? null : key,
      key,
      version: requests.findLast((request) => request.version !== null)?.version ?? null,
      requests,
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
