/** What a subagent kept out of the main context, and whether that also saved money. */

import { launchesAgent } from "../../claude/tool-names.js";
import type { Agent, Session } from "../../ledger/ledger.js";
import type { DelegationReport } from "../../report/context-report.js";
import { sum, sumIfKnown } from "../../util/collections.js";
import { usualModel } from "../sessions.js";
import { spendOf, tidy } from "../spend.js";
import type { Step } from "../threads.js";
import type { Carried, Thread } from "./thread.js";

export function delegationOf(agent: Agent, own: Thread, threads: Thread[], session: Session): DelegationReport {
  const entries = session.entries.filter(
    (entry) => entry.agentId === agent.id && entry.source === own.steps[0]?.source,
  );
  const { costUsd, basis } = spendOf(entries);
  const main = threads.find((thread) => thread.agentId === null);
  const named = threads.flatMap((thread) =>
    thread.carried.filter(({ addition }) => addition.agentId === agent.id).map((carried) => ({ thread, carried })),
  );
  const returned = named.length > 0 ? named.map(({ carried }) => carried) : main ? returnedByTime(own, main) : [];
  const returnedTokens = returned.length > 0 ? sum(returned, (each) => each.addedTokens) : null;
  const keptOutTokens = Math.max(0, own.growth.billed - (returnedTokens ?? 0));
  const withSummaries = spendOf(session.entries.filter((entry) => entry.agentId === agent.id)).costUsd;
  const parent = named[0]?.thread ?? main;
  const inlineUsd = parent && returned.length > 0 ? costInline(own, parent, returned, keptOutTokens) : null;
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
function returnedByTime(own: Thread, main: Thread): Carried[] {
  const began = own.steps[0]?.sentAt ?? own.steps[0]?.endedAt ?? 0;
  const launch = main.carried.findLast(
    ({ addition, step }) =>
      launchesAgent(addition.type) && (main.steps[step]?.sentAt ?? main.steps[step]?.endedAt ?? 0) <= began,
  );
  if (!launch) return [];
  const ended = own.steps.at(-1)?.endedAt ?? 0;
  const index = main.steps.findIndex((step) => (step.endedAt ?? 0) > ended) - 1;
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
function costInline(own: Thread, parent: Thread, returned: Carried[], keptOutTokens: number): number | null {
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
  const goesOn = parent.carried.some(({ step, addition }) => step === launch.step + 1 && addition.kind === "result");
  const noticeUsd = last.step > launch.step && !goesOn ? (contextTokens * rates.cacheRead) / 1e6 : 0;
  const returnedUsd = (sum(returned, (each) => each.addedTokens) * rates.cacheWrite) / 1e6;
  return steps === null ? null : steps + keptOutTokens * later - noticeUsd - returnedUsd;
}
