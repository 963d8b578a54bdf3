/** What progress summaries would cost, from a model of what they send. */

import { FAMILIES, modelNamed } from "../claude/model-names.js";
import { costOf, type PriceTable } from "../claude/prices.js";
import { notesSummaryUsage, SUMMARY_INTERVAL_SECONDS, SUMMARY_OUTPUT_TOKENS } from "../claude/summary-usage.js";
import { noUsage, promptTokens, type Usage } from "../claude/usage.js";
import { formatCount } from "../report/format.js";
import { UserError } from "../util/errors.js";
import { tidy } from "./sums/spend.js";

export type SummaryMode = "fork" | "notes";

export interface Job {
  model: string;
  contextTokens: number;
  minutes: number;
  agents: number;
  mode: SummaryMode;
}

export interface ModelEstimate {
  model: string;
  forkUsd: number;
  notesUsd: number;
}

export interface Estimate extends Job {
  schemaVersion: 1;
  summaries: number;
  /** In `mode`. */
  costUsd: number;
  basis: "estimated";
  forkUsd: number;
  notesUsd: number;
  assumptions: string[];
  /** The same job on the newest model of each family. */
  models: ModelEstimate[];
}

/** A fork pays the full price for the summary instruction and the agent's latest short step. */
const UNCACHED_FORK_TOKENS = 650;
const NOTES_CHARS = 500;

export function estimateSummaries(job: Job, prices: PriceTable, now: number): Estimate {
  const summaries = Math.floor((job.minutes * 60) / SUMMARY_INTERVAL_SECONDS) * job.agents;
  const uncached = Math.min(UNCACHED_FORK_TOKENS, job.contextTokens);
  const fork: Usage = {
    ...noUsage(),
    input: uncached,
    cacheRead: job.contextTokens - uncached,
    output: SUMMARY_OUTPUT_TOKENS,
  };
  const notes = notesSummaryUsage(NOTES_CHARS, false);
  const on = (model: string): ModelEstimate => {
    const cost = (usage: Usage): number => {
      const rates = prices.ratesFor({ model, endedAt: now, promptTokens: promptTokens(usage) });
      if (!rates)
        throw new UserError(
          `--model ${model}: no price is known for it. Use one such as ${newestModels(prices).join(", ")}, or give --prices FILE.`,
        );
      return tidy(summaries * costOf(usage, rates));
    };
    return { model, forkUsd: cost(fork), notesUsd: cost(notes) };
  };
  const chosen = on(modelNamed(job.model, prices)?.id ?? job.model);
  const others = newestModels(prices).filter((model) => model !== prices.identify(chosen.model).canonical);
  return {
    schemaVersion: 1,
    ...job,
    ...chosen,
    summaries,
    costUsd: job.mode === "fork" ? chosen.forkUsd : chosen.notesUsd,
    basis: "estimated",
    assumptions: [
      `One summary for each agent every ${SUMMARY_INTERVAL_SECONDS} s. None is skipped, since the agent takes short steps.`,
      `Fork: the whole context from a warm cache, but for its last ${uncached} tokens.`,
      `Notes: ${formatCount(notes.input)} input tokens, whatever the size of the context.`,
      `Each answer has ${SUMMARY_OUTPUT_TOKENS} tokens, from the agent's own model, at list prices.`,
    ],
    models: [chosen, ...others.map(on)],
  };
}

function newestModels(prices: PriceTable): string[] {
  return FAMILIES.flatMap((family) => modelNamed(family, prices)?.id ?? []);
}
