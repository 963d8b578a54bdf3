/** What a subagent kept out of the main context, and whether that also saved money. */

import { launchesAgent } from "../../claude/tool-names.js";
import { INCOMING } from "../../profile/layers.js";
import type { Agent, Request } from "../../profile/profile.js";
import { startOf } from "../../profile/profile.js";
import type { SizedRequest } from "../../profile/tree.js";
import type { DelegationReport } from "../../report/context-report.js";
import { firstPlaceWhere, groupBy, sum, sumIfKnown } from "../../util/collections.js";
import { lastUpTo, onceEach } from "../../util/searches.js";
import { spendOf, tidy, usualModel } from "../sums/spend.js";
import type { Carrying } from "./carrying.js";
import type { CostedItem } from "./items.js";
import { stepOf, stepsWithResults, type Thread } from "./thread.js";

/** What delegating added to the launching thread: the result of the launch, or the agent's report. */
interface Returned {
  /** The step that it followed. */
  step: number;
  tokens: number;
  /** Of the first request that held it. */
  first: Carrying;
}

/** What is looked up for each agent of a session. */
interface Launches {
  main: Thread | undefined;
  /** By agent id: the items that name it. */
  named: Map<string | null, { thread: Thread; costed: CostedItem }[]>;
  /** The main thread's last launch of any agent up to a time. */
  lastBy(time: number): CostedItem | undefined;
  stepsWithResults(thread: Thread): Set<number>;
}

const returnedOf = (costed: CostedItem): Returned => ({
  step: stepOf(costed),
  tokens: costed.item.tokens,
  first: costed.first,
});

export function delegationsOf(
  threads: Thread[],
  agents: ReadonlyMap<string | null, Agent>,
  requests: readonly Request[],
): DelegationReport[] {
  if (agents.size === 0) return [];
  const byAgent = groupBy(requests, ({ agentId }) => agentId);
  const launches = launchesOf(threads);
  return threads.flatMap((thread) => {
    const agent = agents.get(thread.agentId);
    return agent ? delegationOf(agent, thread, byAgent.get(agent.id) ?? [], launches) : [];
  });
}

function launchesOf(threads: Thread[]): Launches {
  const main = threads.find((thread) => thread.agentId === null);
  const named = threads.flatMap((thread) =>
    thread.incoming.filter(({ item }) => item.agentId !== null).map((costed) => ({ thread, costed })),
  );
  return {
    main,
    named: groupBy(named, ({ costed }) => costed.item.agentId),
    lastBy: lastUpTo(main?.incoming.filter(({ item }) => launchesAgent(item.type)) ?? [], (launch) =>
      startOf(main?.requests[stepOf(launch)]),
    ),
    stepsWithResults: onceEach(({ incoming }) => stepsWithResults(incoming)),
  };
}

function delegationOf(agent: Agent, own: Thread, requests: Request[], launches: Launches): DelegationReport {
  const { costUsd, basis } = spendOf(requests.filter(({ source }) => source === own.requests[0]?.source));
  const named = launches.named.get(agent.id) ?? [];
  const returned = named.length > 0 ? named.map(({ costed }) => returnedOf(costed)) : returnedByTime(own, launches);
  const returnedTokens = returned.length > 0 ? sum(returned, ({ tokens }) => tokens) : null;
  const keptOutTokens = Math.max(0, own.growth.billed - (returnedTokens ?? 0));
  const withSummaries = spendOf(requests).costUsd;
  const parent = named[0]?.thread ?? launches.main;
  const inlineUsd = parent && returned.length > 0 ? costInline(own, parent, returned, keptOutTokens, launches) : null;
  const savedUsd = inlineUsd === null || withSummaries === null ? null : tidy(inlineUsd - withSummaries);
  return {
    id: agent.id,
    type: agent.type,
    model: usualModel(own.requests),
    keptOutTokens,
    returnedTokens,
    costUsd,
    basis,
    savedUsd,
  };
}

/** Events do not say which agent a result launched; the time does. The report is the growth after the agent's end. */
function returnedByTime(own: Thread, { main, lastBy }: Launches): Returned[] {
  const launched = lastBy(startOf(own.requests[0]));
  if (!main || !launched) return [];
  const launch = returnedOf(launched);
  const ended = own.requests.at(-1)?.endedAt ?? 0;
  const step = firstPlaceWhere(main.requests, ({ endedAt }) => (endedAt ?? 0) > ended) - 1;
  const [before, first] = [main.requests[step], main.carryings[step + 1]];
  if (step <= launch.step || !before || !first || before.hasLines || before.calls || before.compactedAfter)
    return [launch];
  const tokens = Math.max(0, first.node.request.promptTokens - before.promptTokens - (before.usage?.output ?? 0));
  return [launch, { step, tokens, first }];
}

/**
 * The agent's steps as if the launching thread had made them, less what delegating cost that thread. The first and
 * the last step take the place of the requests that launched the agent and read its report.
 */
function costInline(
  own: Thread,
  parent: Thread,
  returned: Returned[],
  keptOutTokens: number,
  launches: Launches,
): number | null {
  const [launch, last] = [returned[0] as Returned, returned.at(-1) as Returned];
  const rates = parent.carryings[launch.step]?.rates;
  const later = last.first.lacksCost ? null : last.first.laterUsd[INCOMING];
  const contextTokens = (parent.requests[launch.step] as SizedRequest).promptTokens;
  const startup = (own.requests[0] as SizedRequest).promptTokens;
  if (!rates || later === null) return null;
  const steps = sumIfKnown(own.requests.entries(), ([index, request]) => {
    const before = own.requests[index - 1]?.promptTokens ?? startup;
    const read = Math.max(0, before - startup) + (index > 0 && index < own.requests.length - 1 ? contextTokens : 0);
    return (
      request.usage &&
      (read * rates.cacheRead +
        Math.max(0, request.promptTokens - before) * rates.cacheWrite +
        request.usage.output * rates.output) /
        1e6
    );
  });
  // A background launch costs the parent one more request, to read the launch notice.
  const goesOn = launches.stepsWithResults(parent).has(launch.step + 1);
  const noticeUsd = last.step > launch.step && !goesOn ? (contextTokens * rates.cacheRead) / 1e6 : 0;
  const returnedUsd = (sum(returned, (each) => each.tokens) * rates.cacheWrite) / 1e6;
  return steps === null ? null : steps + keptOutTokens * later - noticeUsd - returnedUsd;
}
