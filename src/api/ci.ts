import { existsSync } from "node:fs";
import { dirname, resolve } from "node:path";
import { type Budgets, checkBudgets, type Verdict } from "../analysis/budgets/budgets.js";
import { UserError } from "../util/errors.js";
import type { Analysis } from "./analyze.js";
import { type AnalysisOptions, runAnalysis } from "./analyze.js";
import { CONFIG_FILE, type Config, checkConfig, parseIncrease, parseLimits } from "./budget-config.js";
import { readJsonFile } from "./json-file.js";
import type { CiOptions } from "./options.js";
import type { Redaction } from "./profiles.js";
import { redactorOf } from "./profiles.js";
import { readSavedReport } from "./saved-report.js";

export async function runGate(
  paths: string[],
  options: CiOptions & AnalysisOptions,
): Promise<Analysis & { verdict: Verdict }> {
  const shared = { ...options, redactor: redactorOf(options) };
  const { budgets, files } = await budgetsOf(shared);
  // On a runner that keeps its home folder, the history has earlier jobs.
  const analysis = await runAnalysis(paths, { ...shared, titles: false, history: false });
  return { ...analysis, files: [...analysis.files, ...files], verdict: checkBudgets(analysis.report, budgets) };
}

/** Options win over the configuration file, budget by budget. */
async function budgetsOf(options: CiOptions & Redaction): Promise<{ budgets: Budgets; files: string[] }> {
  const cwd = options.cwd ?? process.cwd();
  const configPath = options.config ?? (existsSync(resolve(cwd, CONFIG_FILE)) ? CONFIG_FILE : undefined);
  const config: Config =
    configPath === undefined ? { total: {}, perSession: {} } : await readJsonFile(configPath, cwd, checkConfig);
  const given = parseLimits(options, (key) => `--${key.replace(/[A-Z]/g, (letter) => `-${letter.toLowerCase()}`)}`);
  const total = { ...config.total, ...(options.perSession ? {} : given) };
  const perSession = { ...config.perSession, ...(options.perSession ? given : {}) };
  const baselinePath =
    options.baseline ?? (config.baseline && resolve(cwd, dirname(configPath ?? ""), config.baseline));
  const maxIncrease = parseIncrease("--max-increase", options.maxIncrease) ?? config.maxIncrease;
  if (baselinePath === undefined && maxIncrease !== undefined)
    throw new UserError("--max-increase needs --baseline REPORT.json, a saved `analyze --format json`.");
  if (baselinePath !== undefined && maxIncrease === undefined)
    throw new UserError("--baseline needs a limit, such as --max-increase 20%.");
  const baseline =
    baselinePath === undefined || maxIncrease === undefined
      ? undefined
      : { report: await readSavedReport(baselinePath, cwd, options), maxIncrease };
  if (!baseline && Object.keys({ ...total, ...perSession }).length === 0) {
    throw new UserError(
      `no budget is set, so there is nothing to judge. Give one, such as --max-cost 5 or --max-summary-share 10%, or put it in ${CONFIG_FILE}.`,
    );
  }
  return {
    budgets: { total, perSession, baseline, acceptFloors: options.acceptFloors || config.acceptFloors },
    files: [configPath, baselinePath].filter((path) => path !== undefined),
  };
}
