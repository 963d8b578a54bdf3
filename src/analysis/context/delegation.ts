/** What a subagent kept out of the main context, and whether that also saved money. */

import { launchesAgent } from "../../claude/tool-names.js";
import { type Agent, type Request, type Session, startOf } from "../../ledger/ledger.js";
import type { DelegationReport } from "../../report/context-report.js";
import { firstPlaceWhere, groupBy, sum, sumIfKnown } from "../../util/collections.js";
import { lastUpTo, onceEach } from "../../util/searches.js";
import { usualModel } from "../cost/sessions.js";
import { spendOf, tidy } from "../sums/spend.js";
import type { Step } from "../threads.js";
import { type Carried, stepsWithResults, type Thread } from "./thread.js";

/** What is looked up for each agent of a session. */
interface Launches {
  main: Thread | undefined;
  /** By agent id: the results that name it. */
  named: Map<string | null, { thread: Thread; carried: Carried }[]>;
  /** The main thread's last launch of any agent up to a time. */
  lastBy(time: number): Carried | undefined;
  stepsWithResults(thread: Thread): Set<number>;
}

export function delegationsOf(
  threads: Thread[],
  agents: ReadonlyMap<string | null, Agent>,
  session: Session,
): DelegationReport[] {
  if (agents.size === 0) return [];
  const requests = groupBy(session.requests, ({ agentId }) => agentId);
  const launches = launchesOf(threads);
  return threads.flatMap((thread) => {
    const agent = agents.get(thread.agentId);
    return agent ? delegationOf(agent, thread, requests.get(agent.id) ?? [], launches) : [];
  });
}

function launchesOf(threads: Thread[]): Launches {
  const main = threads.find((thread) => thread.agentId === null);
  const named = threads.flatMap((thread) =>
    thread.carried.filter(({ addition }) => addition.agentId !== null).map((carried) => ({ thread, carried })),
  );
  return {
    main,
    named: groupBy(named, ({ carried }) => carried.addition.agentId),
    lastBy: lastUpTo(main?.carried.filter(({ addition }) => launchesAgent(addition.type)) ?? [], ({ step }) =>
      startOf(main?.steps[step]),
    ),
    stepsWithResults: onceEach(({ carried }) => stepsWithResults(carried)),
  };
}

function delegationOf(agent: Agent, own: Thread, requests: Request[], launches: Launches): DelegationReport {
  const { costUsd, basis } = spendOf(requests.filter(({ source }) => source === own.steps[0]?.source));
  const named = launches.named.get(agent.id) ?? [];
  const returned = named.length > 0 ? named.map(({ carried }) => carried) : returnedByTime(own, launches);
  const returnedTokens = returned.length > 0 ? sum(returned, (each) => each.addedTokens) : null;
  const keptOutTokens = Math.max(0, own.growth.billed - (returnedTokens ?? 0));
  const withSummaries = spendOf(requests).costUsd;
  const parent = named[0]?.thread ?? launches.main;
  const inlineUsd = parent && returned.length > 0 ? costInline(own, parent, returned, keptOutTokens, launches) : null;
  const savedUsd = inlineUsd === null || withSummaries === null ? null : tidy(inlineUsd - withSummaries);
  return {
    id: agent.id,
    type: agent.type,
    model: usualModel(own.steps),
    keptOutTokens,
    returnedTokens,
    costUsd,
    basis,
    savedUsd,
  };
}

/** Events do not say which agent a result launched; the time does. The report is the growth after the agent's end. */
function returnedByTime(own: Thread, { main, lastBy }: Launches): Carried[] {
  const launch = lastBy(startOf(own.steps[0]));
  if (!main || !launch) return [];
  const ended = own.steps.at(-1)?.endedAt ?? 0;
  const index = firstPlaceWhere(main.steps, (step) => (step.endedAt ?? 0) > ended) - 1;
  const [step, next] = [main.steps[index], main.steps[index + 1]];
  if (index <= launch.step || !step || !next || step.detail || step.compactedAfter) return [launch];
  return [
    launch,
    {
      ...launch,
      step: index,
      rereadUsd: main.followed[index + 1]?.warm.rereadUsd ?? null,
      addedTokens: Math.max(0, next.promptTokens - step.promptTokens - (step.usage?.output ?? 0)),
    },
  ];
}

/**
 * The agent's steps as if the launching thread had made them, less what delegating cost that thread. The first and
 * the last step take the place of the requests that launched the agent and read its report.
 */
function costInline(
  own: Thread,
  parent: Thread,
  returned: Carried[],
  keptOutTokens: number,
  launches: Launches,
): number | null {
  const [launch, last] = [returned[0] as Carried, returned.at(-1) as Carried];
  const rates = parent.followed[launch.step]?.rates;
  const later = last.rereadUsd;
  const contextTokens = (parent.steps[launch.step] as Step).promptTokens;
  const startup = (own.steps[0] as Step).promptTokens;
  if (!rates || later === null) return null;
  const steps = sumIfKnown(own.steps.entries(), ([index, step]) => {
    const before = own.steps[index - 1]?.promptTokens ?? startup;
    const read = Math.max(0, before - startup) + (index > 0 && index < own.steps.length - 1 ? contextTokens : 0);
    return (
      step.usage &&
      (read * rates.cacheRead +
        Math.max(0, step.promptTokens - before) * rates.cacheWrite +
        step.usage.output * rates.output) /
        1e6
    );
  });
  // A background launch costs the parent one more request, to read the launch notice.
  const goesOn = launches.stepsWithResults(parent).has(launch.step + 1);
  const noticeUsd = last.step > launch.step && !goesOn ? (contextTokens * rates.cacheRead) / 1e6 : 0;
  const returnedUsd = (sum(returned, (each) => each.addedTokens) * rates.cacheWrite) / 1e6;
  return steps === null ? null : steps + keptOutTokens * later - noticeUsd - returnedUsd;
}
