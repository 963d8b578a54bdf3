import { type Estimate, estimateSummaries } from "../analysis/estimate.js";
import { UserError } from "../util/errors.js";
import { parseTokens } from "../util/quantities.js";
import type { EstimateOptions } from "./options.js";
import { loadPrices } from "./prices.js";

const MOST_CONTEXT_TOKENS = 10_000_000;

export async function runEstimate(options: EstimateOptions): Promise<Estimate> {
  const { model = "sonnet", mode = "notes" } = options;
  const contextTokens = parseTokens("--context", options.context ?? "140k");
  const [minutes, agents] = [Number(options.minutes ?? 60), Number(options.agents ?? 1)];
  if (contextTokens < 1 || contextTokens > MOST_CONTEXT_TOKENS)
    throw new UserError(`--context ${options.context} is no context size. Give one such as 140k.`);
  if (!(minutes > 0 && minutes <= 1e7))
    throw new UserError(`--minutes ${options.minutes} is not a number of minutes. Give one above 0, such as 60.`);
  if (!(Number.isInteger(agents) && agents > 0 && agents <= 1e6))
    throw new UserError(`--agents ${options.agents} is not a number of agents. Give a whole number from 1.`);
  return estimateSummaries({ model, contextTokens, minutes, agents, mode }, await loadPrices(options), Date.now());
}
