import { formatTokens } from "../../../report/format.js";
import { sumIfKnown } from "../../../util/collections.js";
import type { CostedItem } from "../../context/items.js";
import { stepOf, stepsWithResults } from "../../context/thread.js";
import { tokensOf } from "./carried.js";
import type { ContextRule } from "./instructions.js";
import { net } from "./sparing.js";

const LEAST_CALLS = 10;
const LEAST_TOKENS = 15_000;
/** What a subagent adds: its own first prompt, and its report. */
const AGENT_STARTUP_TOKENS = 10_000;
const REPORT_TOKENS = 2000;

export const undelegatedExploration: ContextRule = {
  code: "undelegated-exploration",
  headline: "Long searches ran in the main thread",
  check({ threads: [main], report, sparing }) {
    if (main?.agentId !== null) return [];
    // Not every client has it.
    const helper = report.agents.some(({ type }) => type === "Explore") ? "an Explore subagent" : "a subagent";
    return runsOfReading(main.incoming).flatMap((run) => {
      const tokens = tokensOf(run);
      if (run.length < LEAST_CALLS || tokens < LEAST_TOKENS) return [];
      return [
        {
          tokens,
          savingUsd: net(
            sumIfKnown(run, (read) => sparing.delegate(read, (read.item.tokens * REPORT_TOKENS) / tokens)),
            sparing.writeUsd(run[0] as CostedItem, AGENT_STARTUP_TOKENS + REPORT_TOKENS),
          ),
          basis: "estimated",
          message: `${run.length} reads and searches in a row added ${formatTokens(tokens)} tokens to the main thread.`,
          advice: `Hand such a search to ${helper}, so that only its answer stays in the context.`,
          teaches: { code: "delegate-searches", name: null },
        },
      ];
    });
  },
};

/** Any other tool ends a run, and so does a new prompt or a compaction. */
function runsOfReading(incoming: CostedItem[]): CostedItem[][] {
  const withResults = stepsWithResults(incoming);
  const runs: CostedItem[][] = [[]];
  for (const each of incoming) {
    const run = runs.at(-1) as CostedItem[];
    if (each.item.kind !== "result" && withResults.has(stepOf(each))) continue;
    if (!each.item.onlyRead) runs.push([]);
    else if ((run[0] ?? each).first.epoch === each.first.epoch) run.push(each);
    else runs.push([each]);
  }
  return runs;
}
