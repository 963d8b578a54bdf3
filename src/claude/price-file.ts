import { asObject, type Json } from "../facts/values.js";
import { UserError } from "../util/errors.js";
import type { ModelPrice, PriceFile, Rates } from "./prices.js";

const RATE_NAMES = ["input", "cacheWrite5m", "cacheWrite1h", "cacheRead", "output"] as const;

/** Checks a user's price file. Throws a `UserError` that names the faulty key. */
export function checkPriceFile(value: unknown): PriceFile {
  const file = objectWith(value, "the file", ["models", "aliases"]);
  const models = Object.entries(objectWith(file.models ?? {}, "models"));
  const aliases = Object.entries(objectWith(file.aliases ?? {}, "aliases"));
  for (const [id, target] of aliases) {
    if (typeof target !== "string") throw new UserError(`aliases.${id} must be a model id, in quotes.`);
  }
  return {
    models: Object.fromEntries(models.map(([id, price]) => [id, modelPrice(price, `models.${id}`)])),
    aliases: Object.fromEntries(aliases) as Record<string, string>,
  };
}

function modelPrice(value: unknown, where: string): ModelPrice {
  const given = objectWith(value, where, [...RATE_NAMES, "earlier", "longPrompt", "fast"]);
  const price: ModelPrice = rates(given, where);
  if (given.earlier !== undefined) {
    price.earlier = [given.earlier].flat().map((each) => {
      const at = `${where}.earlier`;
      const past = objectWith(each, at, [...RATE_NAMES, "until"]);
      return { ...rates(past, at), until: day(past.until, at) };
    });
    price.earlier.sort((a, b) => Date.parse(a.until) - Date.parse(b.until));
  }
  if (given.longPrompt !== undefined) {
    const at = `${where}.longPrompt`;
    const tier = objectWith(given.longPrompt, at, [...RATE_NAMES, "over", "until"]);
    price.longPrompt = { ...rates(tier, at), over: number(tier, "over", at), ...optionalEnd(tier, at) };
  }
  if (given.fast !== undefined) {
    const at = `${where}.fast`;
    const fast = objectWith(given.fast, at, ["factor", "until"]);
    price.fast = { factor: number(fast, "factor", at), ...optionalEnd(fast, at) };
  }
  return price;
}

function objectWith(value: unknown, where: string, keys?: readonly string[]): Json {
  const object = asObject(value);
  if (!object) throw new UserError(`${where} must be a JSON object.`);
  const stray = keys && Object.keys(object).find((key) => !keys.includes(key));
  if (stray !== undefined) throw new UserError(`${where} has the unknown key "${stray}". Use ${keys?.join(", ")}.`);
  return object;
}

function rates(given: Json, where: string): Rates {
  return Object.fromEntries(RATE_NAMES.map((name) => [name, number(given, name, where)])) as unknown as Rates;
}

function number(given: Json, key: string, where: string): number {
  const value = given[key];
  if (typeof value === "number" && value >= 0 && value <= 1e9) return value;
  throw new UserError(`${where}.${key} must be a number, 0 or more.`);
}

function optionalEnd(given: Json, where: string): { until?: string } {
  return given.until === undefined ? {} : { until: day(given.until, where) };
}

function day(value: unknown, where: string): string {
  if (typeof value === "string" && /^\d{4}-\d\d-\d\d$/.test(value) && !Number.isNaN(Date.parse(value))) return value;
  throw new UserError(`${where}.until must be a day such as "2026-10-07".`);
}
