import { closest } from "fastest-levenshtein";
import type { Limits } from "../analysis/budgets.js";
import { asObject, type Json } from "../facts/values.js";
import { UserError } from "../util/errors.js";
import { parseShare, parseTokens, parseUsd } from "../util/quantities.js";
import type { LimitOptions } from "./options.js";

export const CONFIG_FILE = "ccunseen.config.json";

export interface Config {
  total: Limits;
  perSession: Limits;
  baseline?: string | undefined;
  maxIncrease?: number | undefined;
}

const PARSERS: Record<keyof Limits, (name: string, value: unknown) => number> = {
  maxSummaryShare: parseShare,
  maxHiddenShare: parseShare,
  maxCost: parseUsd,
  maxContext: parseTokens,
};
export const LIMIT_KEYS = Object.keys(PARSERS) as (keyof Limits)[];
export const CONFIG_KEYS = [...LIMIT_KEYS, "perSession", "baseline", "maxIncrease", "$schema"];

export function parseLimits(given: LimitOptions | Json, nameOf: (key: string) => string): Limits {
  return Object.fromEntries(
    LIMIT_KEYS.flatMap((key) => (given[key] === undefined ? [] : [[key, PARSERS[key](nameOf(key), given[key])]])),
  );
}

export function parseIncrease(name: string, value: unknown): number | undefined {
  return value === undefined ? undefined : parseShare(name, value, Number.POSITIVE_INFINITY);
}

/** docs/config.schema.json says the same to editors; a test holds the two together. */
export function checkConfig(value: unknown): Config {
  const config = objectWith(value, "the file", CONFIG_KEYS);
  const perSession = objectWith(config.perSession ?? {}, "perSession", LIMIT_KEYS);
  if (config.baseline !== undefined && typeof config.baseline !== "string")
    throw new UserError("baseline must be a path, in quotes.");
  return {
    total: parseLimits(config, (key) => key),
    perSession: parseLimits(perSession, (key) => `perSession.${key}`),
    baseline: config.baseline,
    maxIncrease: parseIncrease("maxIncrease", config.maxIncrease),
  };
}

function objectWith(value: unknown, where: string, keys: string[]): Json {
  const object = asObject(value);
  if (!object) throw new UserError(`${where} must be a JSON object, such as {"maxCost": "$5"}.`);
  const stray = Object.keys(object).find((key) => !keys.includes(key));
  if (stray !== undefined)
    throw new UserError(`${where} has the unknown key "${stray}". Did you mean "${closest(stray, keys)}"?`);
  return object;
}
