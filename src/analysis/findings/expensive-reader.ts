import { isAtLeast, RELEASE } from "../../claude/client-version.js";
import { costOf } from "../../claude/prices.js";
import { allTokens } from "../../claude/usage.js";
import { formatUsd } from "../../report/format.js";
import { sum, sumIfKnown } from "../../util/collections.js";
import { usualModel } from "../sessions.js";
import type { CostRule } from "./rule.js";

/** Dollars per million input tokens: Opus and above. */
const COSTLY_INPUT_PRICE = 4;

export const expensiveReader: CostRule = {
  code: "expensive-reader",
  headline: "Subagents that only read ran on a costly model",
  check({ session, prices, setup: { version } }) {
    // What `haiku` stands for in this client.
    const haiku = isAtLeast(version, RELEASE.haikuMeans55) === false ? "claude-haiku-4-5" : "claude-haiku-5-5";
    return session.agents.flatMap((agent) => {
      if (agent.toolCalls === 0 || agent.readingCalls < agent.toolCalls) return [];
      // Its summaries run on its model, so they would get cheaper too.
      const entries = session.entries.filter((entry) => entry.agentId === agent.id && entry.costUsd !== null);
      const model = usualModel(entries);
      const rates = prices.ratesFor({ model, endedAt: agent.start });
      if (model === null || !rates || rates.input < COSTLY_INPUT_PRICE) return [];
      const costUsd = sum(entries, (entry) => entry.costUsd);
      const cheapUsd = sumIfKnown(entries, (entry) => {
        const { endedAt, promptTokens, usOnly } = entry;
        const cheap = prices.ratesFor({ model: haiku, endedAt, promptTokens, usOnly });
        return cheap && entry.usage && costOf(entry.usage, cheap);
      });
      if (cheapUsd === null || cheapUsd >= costUsd) return [];
      const name = agent.type ?? agent.id;
      return [
        {
          target: name,
          tokens: sum(entries, ({ usage }) => usage && allTokens(usage)),
          savingUsd: costUsd - cheapUsd,
          basis: entries.some((entry) => entry.basis === "estimated") ? "estimated" : "priced",
          message: `The ${name} agent only read and searched, on ${prices.identify(model).label}. On ${prices.identify(haiku).label} its tokens cost ${formatUsd(cheapUsd)}.`,
          advice: 'Ask for Haiku when you delegate reading, or put "model: haiku" in the agent\'s definition.',
        },
      ];
    });
  },
};
