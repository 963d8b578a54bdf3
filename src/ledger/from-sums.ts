/** Makes profiles of a database's sums, so that the same analysis serves them. */

import { NO_LABELS } from "../claude/dimensions.js";
import type { PriceTable } from "../claude/prices.js";
import type { RequestEvent } from "../facts/events.js";
import type { RequestGroup, Sums } from "../facts/sums.js";
import { warning } from "../facts/warnings.js";
import type { Agent, Coverage, Profile } from "../profile/profile.js";
import { closed, opened, type Profiles } from "../profile/profiles.js";
import { keyWithoutValue } from "../report/group-keys.js";
import { groupBy } from "../util/collections.js";
import { buildProfiles } from "./build.js";
import { COMPLETE_WORD, fromCoverageWords } from "./coverage-words.js";
import { AgentList } from "./join/agents.js";
import { priceRequest } from "./join/pricing.js";
import { byEnd, type JoinedRequest, type NewRequest, newRequest, type ReconciledRequest } from "./ledger.js";
import { plainRequests } from "./profiles.js";
import { shareBasis } from "./reconcile/coverage.js";
import { isStandIn, sessionKeyOf } from "./session-keys.js";

export function profilesOfSums(sums: Sums, prices: PriceTable, inputs: Profiles["inputs"], by = ""): Profiles {
  const tools = groupBy(sums.agentTools, ({ sessionId }) => sessionId);
  const sessions = [...groupBy(sums.bySession, ({ key }) => sessionKeyOf({ sessionId: key }))].map(([key, groups]) => {
    const requests = requestsOf(groups, prices);
    const agents = new AgentList();
    for (const request of requests) agents.addRequest(request);
    for (const { agentId, calls, readingCalls } of tools.get(key) ?? [])
      Object.assign(agents.byId.get(agentId) ?? {}, { toolCalls: calls, readingCalls });
    return closed(summedProfile(key, requests, agents.inOrder()));
  });
  const allAgents = { id: "", type: null, start: 0, end: sums.agentMs, requests: null, toolCalls: 0, readingCalls: 0 };
  const summed = {
    sessionCount: sums.sessionCount,
    sample: sums.sample?.flatMap(({ weight, requests }) =>
      profilesOfSingles(requests, prices).map((profile) => ({ profile, weight })),
    ),
    all: summedProfile("", requestsOf(sums.all, prices), sums.agentMs === null ? [] : [allAgents]),
    groups: [...groupBy(sums.byKey ?? [], ({ key }) => key ?? keyWithoutValue(by))].map(
      ([key, groups]) => [key, plainRequests(requestsOf(groups, prices))] as const,
    ),
  };
  const damaged = sums.unusable > 0 ? [warning("damaged-lines:rows", { count: sums.unusable })] : [];
  const warnings = [...damaged, warning("causes-from-sums")].map((each) => ({ warning: each, sessionKeys: [] }));
  return { sessions, limitHits: [], prices, inputs, warnings, summed };
}

/** They take the way of any events, which finds each request's predecessor. */
function profilesOfSingles(requests: RequestGroup[], prices: PriceTable): Profile[] {
  const events = requests.map(
    ({ key, agentId, source, model, version, fast, usage, costUsd, firstSent, lastEnded }, sequence): RequestEvent => ({
      ...{ name: "api_request", sessionId: key, time: lastEnded, sequence, agentId, requestId: null },
      ...{ version, source, model, usage, costUsd, fast, durationMs: lastEnded - firstSent },
      ...{ labels: NO_LABELS, attributes: null, exported: null },
    }),
  );
  return [
    ...opened(
      buildProfiles([{ name: "", facts: { kind: "events", events }, warnings: [], discovered: false }], { prices }),
    ),
  ];
}

function requestsOf(groups: RequestGroup[], prices: PriceTable): ReconciledRequest[] {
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

function summedProfile(key: string, requests: ReconciledRequest[], agents: readonly Agent[]): Profile {
  const session = {
    id: isStandIn(key) ? null : key,
    key,
    version: requests.findLast((request) => request.version !== null)?.version ?? null,
    agents,
    itemised: false,
    project: null,
    title: null,
    labels: NO_LABELS,
    attributes: null,
    summariesOff: false,
    continued: false,
    anchor: null,
  };
  return { session, requests: plainRequests(requests), ticks: null, items: null };
}
