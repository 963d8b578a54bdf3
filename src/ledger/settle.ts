/** Holds a stretch's entries against the client's total for it, so that they add up to that total. */

import { costOf, highestCostOf, type PriceTable, type Rates, usualRatios, WEB_SEARCH_USD } from "../claude/prices.js";
import { UNATTRIBUTED } from "../claude/query-source.js";
import {
  addUsage,
  allTokens,
  type Basis,
  noUsage,
  promptTokens,
  subtractUsage,
  TOKEN_KINDS,
  type Usage,
  weakest,
} from "../claude/usage.js";
import { apportion, concat, groupBy, latest, sum } from "../util/collections.js";
import { type Control, mergeModels, usageOf } from "./control.js";
import { Entry } from "./ledger.js";

/** Whether our prices are the client's: yes; no, and ours were scaled to fit; or there is no telling. */
export type PriceFit = "same" | "scaled" | "unknown";

export interface Settlement {
  remainders: Entry[];
  fit: PriceFit;
}

interface Context {
  control: Control;
  prices: PriceTable;
  guessed: Set<Entry>;
  /** Every request of the stretch has an entry, so the rest of the total can only belong to the uncosted ones. */
  complete: boolean;
  stretch: Entry[];
}

/** The entries of one model, or of all where the total is not split, with what the client says they cost. */
interface Pot {
  model: string | null;
  costUsd: number;
  usage: Usage | null;
  webSearches: number;
  entries: Entry[];
}

const PRICE_TOLERANCE = 0.001;

export function settle(
  stretch: Entry[],
  control: Control,
  given: Pick<Context, "prices" | "guessed" | "complete">,
): Settlement {
  const context = { prices: given.prices, guessed: given.guessed, complete: given.complete, control, stretch };
  const settled = potsOf(context).map((pot) => settlePot(pot, context));
  const fits = settled.map(({ fit }) => fit);
  return {
    remainders: settled.flatMap(({ remainders }) => remainders),
    fit: fits.includes("unknown") ? "unknown" : fits.includes("scaled") ? "scaled" : "same",
  };
}

function potsOf({ control, stretch, prices, guessed }: Context): Pot[] {
  const keyOf = (model: string | null): string => (model === null ? "" : prices.identify(model).canonical);
  if (control.models.length === 0)
    return [{ model: null, costUsd: control.costUsd, usage: null, webSearches: 0, entries: stretch }];
  const totals = mergeModels(control.models, keyOf);
  const byModel = groupBy(stretch, (entry) =>
    totals.length === 1 && entry.model === null ? keyOf(totals[0]?.model ?? null) : keyOf(entry.model),
  );
  const pots = totals.map(({ model, costUsd, usage, webSearches }) => ({
    model,
    costUsd,
    usage,
    webSearches,
    entries: byModel.get(keyOf(model)) ?? [],
  }));
  for (const { model } of totals) byModel.delete(keyOf(model));
  const isExact = (entry: Entry): boolean => !guessed.has(entry);
  const holds = (pot: (typeof pots)[number]): boolean => {
    const known = usageOf(pot.entries.filter(isExact));
    return TOKEN_KINDS.every((kind) => known[kind] <= pot.usage[kind]);
  };
  if (
    pots.length > 0 &&
    pots.every(holds) &&
    [...byModel.values()].every((potless) => potless.every((entry) => !entry.usage && entry.costUsd === null))
  )
    return pots;
  // Behind a gateway, the total and the responses can name one model differently.
  const usage = totals.length > 0 ? usageOf(totals) : null;
  return [
    {
      model: null,
      costUsd: control.costUsd,
      usage,
      webSearches: sum(totals, (total) => total.webSearches),
      entries: stretch,
    },
  ];
}

function settlePot(pot: Pot, context: Context): Settlement {
  const guesses = pot.entries.filter((entry) => context.guessed.has(entry));
  const known = pot.entries.filter((entry) => !context.guessed.has(entry));
  const ours = known.filter((entry) => entry.usage && entry.basis !== "reported");
  const left = (): number => pot.costUsd - sum(known, (entry) => entry.costUsd);
  let restUsage = pot.usage && subtractUsage(pot.usage, usageOf(known));
  let fit: PriceFit = "same";
  if (restUsage) {
    // The client counts a model that it has no price for as free.
    if (pot.costUsd <= 0) return { remainders: unpricedRest(pot, restUsage, context), fit: "unknown" };
    if (
      ours.length > 0 &&
      (ours.some((entry) => entry.costUsd === null) || !explains(restUsage, left(), pot, context))
    ) {
      shareOut(ours, restUsage, pot, context.prices);
      fit = "scaled";
    }
  } else if (left() < -context.control.tolerance) {
    scale(ours, left() + sum(ours, (entry) => entry.costUsd));
    fit = "unknown";
  } else {
    const { uncached } = context.control;
    const counted = usageOf(known);
    const candidate = uncached && {
      ...noUsage(),
      input: uncached.input - counted.input,
      output: uncached.output - counted.output,
    };
    if (
      candidate &&
      known.some((entry) => entry.usage) &&
      ours.every((entry) => entry.costUsd !== null) &&
      explains(candidate, left(), pot, context)
    )
      restUsage = candidate;
    else if (ours.length > 0) fit = "unknown";
  }
  return { remainders: placeRest(left(), restUsage, guesses, fit, pot, context), fit };
}

/** Whether the tokens that no entry has cost what is left of the total, at any of the prices they can have had. */
function explains(usage: Usage, costUsd: number, pot: Pot, { prices, control, guessed, stretch }: Context): boolean {
  const open = pot.entries.filter((entry) => entry.costUsd === null || entry.partial || guessed.has(entry));
  const named =
    pot.model !== null
      ? [pot.model]
      : control.models.length > 0
        ? control.models.map((total) => total.model)
        : (open.length > 0 ? open : pot.entries).map((entry) => entry.model);
  const [fast, usOnly] = [pot.entries.some((entry) => entry.fast), pot.entries.some((entry) => entry.usOnly)];
  const times = [stretch[0]?.time ?? null, stretch.at(-1)?.time ?? null];
  const ratesAt = (high: boolean): Rates[] => {
    const promptTokens = high ? Number.POSITIVE_INFINITY : 0;
    const atTimes = [...new Set(named)].map((model) =>
      times.map((time) => prices.ratesFor({ model, time, promptTokens, fast: high && fast, usOnly: high && usOnly })),
    );
    return concat(atTimes).filter((rates) => rates !== null);
  };
  const slack = control.tolerance + pot.costUsd * PRICE_TOLERANCE;
  if (allTokens(usage) === 0 && pot.webSearches === 0) return Math.abs(costUsd) <= slack;
  const mayBeLong =
    promptTokens(usage) > 100_000 || pot.entries.some((entry) => entry.partial || entry.fast || entry.usOnly);
  const lowest = Math.min(...ratesAt(false).map((rates) => costOf(usage, rates)));
  const highest =
    Math.max(...ratesAt(mayBeLong).map((rates) => highestCostOf(usage, rates))) + pot.webSearches * WEB_SEARCH_USD;
  return costUsd >= lowest - slack && costUsd <= highest + slack;
}

/** The client's dollars outrank our prices, which then serve only as weights. */
function shareOut(entries: Entry[], restUsage: Usage, pot: Pot, prices: PriceTable): void {
  const available = pot.costUsd - sum(pot.entries, (entry) => (entry.basis === "reported" ? entry.costUsd : 0));
  const all = addUsage(usageOf(entries), restUsage);
  const listed =
    pot.model === null
      ? null
      : prices.ratesFor({
          model: pot.model,
          time: entries[0]?.time ?? null,
          promptTokens: 0,
          fast: false,
          usOnly: false,
        });
  // List prices are round numbers, which shows how the client weighs a cache read.
  const roundRatios = [0.05, 0.1, 0.025].map(usualRatios).find((ratios) => {
    const twentieths = (available / costOf(all, ratios)) * 20;
    return Math.abs(twentieths - Math.round(twentieths)) < 1e-6;
  });
  const rates = roundRatios ?? listed ?? usualRatios();
  const keepsOwn = !roundRatios && entries.every((entry) => entry.costUsd !== null);
  if (!keepsOwn) for (const entry of entries) entry.costUsd = costOf(entry.usage as Usage, rates);
  const weight = sum(entries, (entry) => entry.costUsd);
  const restWeight =
    keepsOwn && !listed
      ? (weight * costOf(restUsage, rates)) / costOf(usageOf(entries), rates)
      : costOf(restUsage, rates);
  scale(entries, weight > 0 ? (available * weight) / (weight + restWeight) : 0);
}

function scale(entries: Entry[], toUsd: number): void {
  const total = sum(entries, (entry) => entry.costUsd);
  for (const entry of entries) {
    if (entry.costUsd === null) continue;
    entry.costUsd = total > 0 ? (entry.costUsd * Math.max(0, toUsd)) / total : entry.costUsd;
    entry.basis = "estimated";
  }
}

function unpricedRest(pot: Pot, usage: Usage, context: Context): Entry[] {
  return allTokens(usage) > 0 ? [remainder(pot, usage, context)] : [];
}

/** Gives what is left of the total to the requests that it must belong to, or else to `unattributed`. */
function placeRest(
  leftUsd: number,
  leftUsage: Usage | null,
  guesses: Entry[],
  fit: PriceFit,
  pot: Pot,
  context: Context,
): Entry[] {
  const uncosted = pot.entries.filter((entry) => entry.costUsd === null && !context.guessed.has(entry));
  const isAccountedFor = context.complete && fit !== "unknown" && !pot.entries.some((entry) => entry.partial);
  fitGuesses(guesses, leftUsd, leftUsage, isAccountedFor && uncosted.length === 0);
  const costUsd = leftUsd - sum(guesses, (entry) => entry.costUsd);
  const usage = leftUsage && subtractUsage(leftUsage, usageOf(guesses));
  const owners = [...uncosted, ...guesses.filter((entry) => entry.costUsd === null)];
  const isNoise =
    costUsd <=
    (owners.length > 0 && !pot.entries.some((entry) => entry.basis === "reported") ? 1e-9 : context.control.tolerance);
  if (isNoise && (!pot.usage || !usage || allTokens(usage) === 0)) return [];

  let basis: Basis | null = context.control.sure ? "reported" : "estimated";
  for (const entry of pot.entries) basis = weakest(basis, entry.basis);
  const rest = remainder(pot, usage, context);
  rest.costUsd = Math.max(0, costUsd);
  rest.basis = basis;
  const [first] = owners;
  if (!isAccountedFor || !first || owners.some((entry) => entry.source !== first.source || entry.usage)) return [rest];
  if (owners.length === 1) {
    Object.assign(first, { usage, costUsd: rest.costUsd, basis });
    return [];
  }
  for (const entry of owners) entry.pooled = true;
  const model = pot.model ?? (owners.every((entry) => entry.model === first.model) ? first.model : null);
  return [
    rest.with({
      source: first.source,
      model,
      requests: 0,
      listed: owners.every((entry) => entry.listed),
      among: owners,
    }),
  ];
}

/** Guesses may not exceed what is left of the total. If nothing else is open, they take all of it. */
function fitGuesses(guesses: Entry[], leftUsd: number, leftUsage: Usage | null, takeAll: boolean): void {
  if (guesses.length === 0) return;
  if (takeAll && guesses.some((entry) => entry.costUsd === null))
    for (const entry of guesses) entry.costUsd = costOf(entry.usage as Usage, usualRatios());
  if (leftUsd > 0 && (takeAll || sum(guesses, (entry) => entry.costUsd) > leftUsd)) scale(guesses, leftUsd);
  const guessed = usageOf(guesses);
  for (const kind of TOKEN_KINDS) {
    if (!leftUsage || (!takeAll && guessed[kind] <= leftUsage[kind])) continue;
    const parts = apportion(
      leftUsage[kind],
      guesses.map((entry) => entry.usage?.[kind] ?? 0),
    );
    for (const [index, entry] of guesses.entries()) entry.usage = { ...(entry.usage as Usage), [kind]: parts[index] };
  }
  // The total holds none of them: they were cut short, and their cost is unknown.
  if (leftUsd <= 0) for (const entry of guesses) Object.assign(entry, { costUsd: null, basis: null });
}

function remainder(pot: Pot, usage: Usage | null, { stretch, complete }: Context): Entry {
  const rest = new Entry(
    UNATTRIBUTED,
    stretch.reduce<number | null>((last, entry) => latest(last, entry.time), null),
  );
  rest.model = pot.model;
  rest.usage = usage;
  rest.requests = null;
  rest.watched = complete;
  rest.among = stretch;
  return rest;
}
