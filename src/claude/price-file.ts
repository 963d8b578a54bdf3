import * as v from "valibot";
import { compareText } from "../util/collections.js";
import { anyObject, checked, objectWith } from "../util/schema.js";
import type { PriceFile } from "./prices.js";

const NOT_A_NUMBER = "must be a number, 0 or more.";
const NOT_A_DAY = 'must be a day such as "2026-10-07".';
const amount = v.pipe(v.number(NOT_A_NUMBER), v.minValue(0, NOT_A_NUMBER), v.maxValue(1e9, NOT_A_NUMBER));
const day = v.pipe(v.string(NOT_A_DAY), v.isoDate(NOT_A_DAY));
const RATES = { input: amount, cacheWrite5m: amount, cacheWrite1h: amount, cacheRead: amount, output: amount };

const EARLIER_RATES = v.pipe(
  v.unknown(),
  v.transform((oneOrMore) => [oneOrMore].flat()),
  v.array(objectWith({ ...RATES, until: day })),
  v.sortItems((a, b) => compareText(a.until, b.until)),
);
const MODEL_PRICE = objectWith({
  ...RATES,
  earlier: v.optional(EARLIER_RATES),
  longPrompt: v.optional(objectWith({ ...RATES, over: amount, until: v.optional(day) })),
  fast: v.optional(objectWith({ factor: amount, until: v.optional(day) })),
});
const PRICE_FILE = objectWith({
  models: v.nullish(v.pipe(anyObject(), v.any(), v.record(v.string(), MODEL_PRICE)), {}),
  aliases: v.nullish(
    v.pipe(anyObject(), v.any(), v.record(v.string(), v.string("must be a model id, in quotes."))),
    {},
  ),
});

export function checkPriceFile(value: unknown): PriceFile {
  return checked(PRICE_FILE, value);
}
