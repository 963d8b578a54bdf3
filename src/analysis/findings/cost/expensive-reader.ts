import { modelNamed } from "../../../claude/model-names.js";
import { isBuiltInAgent } from "../../../claude/query-source.js";
import { allTokens } from "../../../claude/usage.js";
import { formatUsd } from "../../../report/format.js";
import { groupBy, sum } from "../../../util/collections.js";
import { isCostly } from "../../replay/terms.js";
import { type ChangedRow, type CostRule, savedBy } from "./rule.js";

export const expensiveReader: CostRule<true> = {
  code: "expensive-reader",
  headline: "Subagents that only read ran on a costly model",
  check: ({ work, prices }) => work.lanes.some(({ isReader, model }) => isReader && isCostly(model, prices)) || null,
  levers: ["subagent-model", "forced-subagent-model"],
  habit: ({ version, prices }) => ({ readersModel: modelNamed("haiku", prices, version) ?? undefined }),
  advise: (_, { rows }, { prices }) =>
    [...groupBy(rows(), ({ before }) => before.terms.lane.agentId).values()].flatMap((own) => {
      const { before, after } = own[0] as ChangedRow;
      const { agentType, agentId, isReader } = before.terms.lane;
      const [name, savingUsd] = [agentType ?? agentId ?? "unnamed", sum(own, savedBy)];
      const [costly, cheap] = [before, after].map(({ terms }) => prices.identify(terms.model ?? "").label);
      if (savingUsd <= 0 || !isReader || !isCostly(before.terms.model, prices)) return [];
      return {
        ...{ target: name, tokens: sum(own, (row) => allTokens(row.before)), savingUsd, basis: "estimated" as const },
        message: `The ${name} agent only read and searched, on ${costly}. On ${cheap} its tokens cost ${formatUsd(sum(own, (row) => row.after.usd))}.`,
        advice:
          agentType === null || isBuiltInAgent(agentType)
            ? 'Ask for "a Haiku subagent" when you delegate reading.'
            : 'Put "model: haiku" in the agent\'s file.',
      };
    }),
};
