import { closest } from "fastest-levenshtein";
import * as v from "valibot";
import type { Limits } from "../analysis/budgets/budgets.js";
import type { Json } from "../facts/values.js";
import { UserError } from "../util/errors.js";
import { parseShare, parseTokens, parseUsd } from "../util/quantities.js";
import { checked, objectWith } from "../util/schema.js";
import type { LimitOptions } from "./options.js";

export const CONFIG_FILE = "ccunseen.config.json";

export interface Config {
  total: Limits;
  perSession: Limits;
  baseline?: string | undefined;
  maxIncrease?: number | undefined;
  acceptFloors?: boolean | undefined;
}

const PARSERS: Record<keyof Limits, (name: string, value: unknown) => number> = {
  maxSummaryShare: parseShare,
  maxHiddenShare: parseShare,
  maxCost: parseUsd,
  maxContext: parseTokens,
};
const LIMIT_KEYS = Object.keys(PARSERS) as (keyof Limits)[];

export function parseLimits(given: LimitOptions | Json, nameOf: (key: string) => string): Limits {
  return Object.fromEntries(
    LIMIT_KEYS.flatMap((key) => (given[key] === undefined ? [] : [[key, PARSERS[key](nameOf(key), given[key])]])),
  );
}

export function parseIncrease(name: string, value: unknown): number | undefined {
  return value === undefined ? undefined : parseShare(name, value, Number.POSITIVE_INFINITY);
}

const suggestion = (unknownKey: string, keys: string[]): string => `Did you mean "${closest(unknownKey, keys)}"?`;
const NOT_AN_OBJECT = 'must be a JSON object, such as {"maxCost": "$5"}.';
/** Amounts are left to the parsers that the flags use too. */
const anyValue = v.optional(v.unknown());
const LIMITS = v.entriesFromList(LIMIT_KEYS, anyValue);
/** docs/config.schema.json says the same to editors; a test holds the two together. */
export const CONFIG_ENTRIES = {
  ...LIMITS,
  perSession: v.nullish(objectWith(LIMITS, suggestion, NOT_AN_OBJECT), {}),
  baseline: v.optional(v.string("must be a path, in quotes.")),
  maxIncrease: anyValue,
  acceptFloors: v.optional(v.boolean("must be true or false, without quotes.")),
  $schema: anyValue,
};

/** Of a key that is written twice, `JSON.parse` keeps the last. */
function refuseRepeatedKeys(value: unknown, text: string): void {
  const keysIn = (json: string): string[] =>
    [...json.matchAll(/("(?:[^"\\]|\\.)*")(\s*:)?/g)].flatMap(([, key, colon]) =>
      colon ? JSON.parse(key as string) : [],
    );
  const written = keysIn(text);
  for (const key of keysIn(JSON.stringify(value))) written.splice(written.indexOf(key), 1);
  if (written.length > 0) throw new UserError(`"${written[0]}" is written twice. Keep one of them.`);
}

export function checkConfig(value: unknown, text: string): Config {
  const config = checked(objectWith(CONFIG_ENTRIES, suggestion, NOT_AN_OBJECT), value);
  refuseRepeatedKeys(value, text);
  return {
    total: parseLimits(config, (key) => key),
    perSession: parseLimits(config.perSession, (key) => `perSession.${key}`),
    baseline: config.baseline,
    maxIncrease: parseIncrease("maxIncrease", config.maxIncrease),
    acceptFloors: config.acceptFloors,
  };
}
