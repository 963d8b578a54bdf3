/** The inputs of action.yml. They come as environment variables, so no shell ever parses them. */
import type { CiOptions } from "../../api/options.js";
import { type Environment, withHome } from "../../sources/locations.js";
import { UserError } from "../../util/errors.js";

const NO_PATHS =
  "The input paths is empty, so there is no run to judge. The Claude step was probably skipped, or failed before it wrote its execution_file: see that step's log. If it is meant to be skipped, give this step the same condition.";

/** The runner passes an input that was not given as an empty text. */
export function input(env: Environment, name: string): string | undefined {
  return env[`INPUT_${name.toUpperCase().replaceAll("-", "_")}`]?.trim() || undefined;
}

export function isOn(env: Environment, name: string): boolean {
  const value = input(env, name) ?? "false";
  if (/^(?:true|false)$/i.test(value)) return value.toLowerCase() === "true";
  throw new UserError(`The input ${name} is "${value}". Write true or false.`);
}

export function pathsOf(env: Environment): string[] {
  const lines = input(env, "paths")?.split("\n");
  if (!lines) throw new UserError(NO_PATHS);
  return lines.flatMap((line) => (line.trim() ? withHome(line.trim(), env) : []));
}

export function optionsOf(env: Environment): CiOptions {
  const file = (name: string): string | undefined => {
    const path = input(env, name);
    return path && withHome(path, env);
  };
  return {
    maxCost: input(env, "max-cost"),
    maxSummaryShare: input(env, "max-summary-share"),
    maxHiddenShare: input(env, "max-hidden-share"),
    maxContext: input(env, "max-context"),
    perSession: isOn(env, "per-session"),
    acceptFloors: isOn(env, "accept-floors"),
    baseline: file("baseline"),
    maxIncrease: input(env, "max-increase"),
    config: file("config"),
    prices: file("prices"),
  };
}
