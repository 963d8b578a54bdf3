import { isAtLeast, RELEASE } from "../../../claude/client-version.js";
import { costOf, type PriceTable } from "../../../claude/prices.js";
import { allTokens } from "../../../claude/usage.js";
import type { Agent, Request } from "../../../profile/profile.js";
import { formatUsd } from "../../../report/format.js";
import { groupBy, sum, sumIfKnown } from "../../../util/collections.js";
import { usualModel } from "../../sums/spend.js";
import type { CostRule, Evidence } from "../rule.js";

/** Dollars per million input tokens: Opus and above. */
const COSTLY_INPUT_PRICE = 4;

/** By what `haiku` stands for, which depends on the client. */
type Case = Record<"older" | "newer", Evidence | null>;

export const expensiveReader: CostRule<Case> = {
  code: "expensive-reader",
  headline: "Subagents that only read ran on a costly model",
  check({ profile, prices }) {
    const readers = profile.session.agents.filter(
      ({ toolCalls, readingCalls }) => toolCalls > 0 && readingCalls >= toolCalls,
    );
    // An agent's summaries run on its model, so they would get cheaper too.
    const costed = readers.length > 0 ? profile.requests.filter(({ costUsd }) => costUsd !== null) : [];
    const byAgent = groupBy(costed, ({ agentId }) => agentId);
    return readers.flatMap((agent) => {
      const on = (haiku: string): Evidence | null => savingOn(haiku, agent, byAgent.get(agent.id) ?? [], prices);
      const [older, newer] = [on("claude-haiku-4-5"), on("claude-haiku-5-5")];
      return older || newer ? { older, newer } : [];
    });
  },
  advise: (cases, { version }) =>
    cases.flatMap(({ older, newer }) => (isAtLeast(version, RELEASE.haikuMeans55) === false ? older : newer) ?? []),
};

function savingOn(haiku: string, agent: Agent, requests: Request[], prices: PriceTable): Evidence | null {
  const model = usualModel(requests);
  const rates = prices.ratesFor({ model, endedAt: agent.start });
  if (model === null || !rates || rates.input < COSTLY_INPUT_PRICE) return null;
  const costUsd = sum(requests, (request) => request.costUsd);
  const cheapUsd = sumIfKnown(requests, (request) => {
    const { endedAt, promptTokens, usOnly } = request;
    const cheap = prices.ratesFor({ model: haiku, endedAt, promptTokens, usOnly });
    return cheap && request.usage && costOf(request.usage, cheap);
  });
  if (cheapUsd === null || cheapUsd >= costUsd) return null;
  const name = agent.type ?? agent.id;
  return {
    target: name,
    tokens: sum(requests, ({ usage }) => usage && allTokens(usage)),
    savingUsd: costUsd - cheapUsd,
    basis: requests.some((request) => request.basis === "estimated") ? "estimated" : "priced",
    message: `The ${name} agent only read and searched, on ${prices.identify(model).label}. On ${prices.identify(haiku).label} its tokens cost ${formatUsd(cheapUsd)}.`,
    advice: 'Ask for Haiku when you delegate reading, or put "model: haiku" in the agent\'s definition.',
  };
}
