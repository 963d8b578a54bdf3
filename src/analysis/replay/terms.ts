/** The terms under which a lane is replayed: its model's prices, where it compacts, and its cache's lifetime. */

import { contextLimitOf, WINDOW_MARGIN } from "../../claude/compaction.js";
import { isChosen, type ModelChoice } from "../../claude/model-names.js";
import { type PriceTable, type Rates, scaleRates, usualRatios } from "../../claude/prices.js";
import type { Changes } from "./changes.js";
import type { Lane, Outline } from "./work.js";

export interface Conditions {
  lane: Lane;
  model: string | null;
  /** No prompt pays a higher price for being long. */
  isSplit: boolean;
  /** The size at which it compacts. */
  trigger: number;
  /** The same for a thread whose start-up leaves no room below `trigger`. It cannot use the window. */
  triggerWithout: number;
  /** While the context is as it really was: the triggers at which its real compactions stay, and none is added. */
  keepsUpTo: number;
  addsNoneFrom: number;
  /** Null if it stays as it was. */
  lifetime: number | null;
}

/** The listed dollars for one token. Above `longFrom` tokens of prompt, `longRates` apply. */
export interface LanePrices {
  rates: Rates;
  longRates: Rates;
  longFrom: number;
  /** A discount on a known model is taken to hold for another too. */
  keepsScale: boolean;
}

export interface Terms extends Conditions, LanePrices {}

/**
 * The client counts a context roughly, and we see only the prompt before the step that filled it. So a window this
 * close to a thread's peak is taken for the one that the thread had.
 */
export const ROUGHNESS = { below: 10_000, above: 25_000 };
/** Dollars for a million input tokens: Opus and above. */
const COSTLY_INPUT_PRICE = 4;
const NEVER = Number.POSITIVE_INFINITY;

export function conditionsOf(lane: Lane, work: Outline, changes: Changes, prices: PriceTable): Conditions {
  const choice = changes.modelByLane?.get(lane) ?? choiceFor(lane, changes, prices);
  const model = !choice || isChosen(lane.model, choice, prices) ? lane.model : choice.id;
  const id = prices.identify(model ?? "");
  const [ownWindow, ownLimit] = [ownTriggerOf(lane, prices) ?? NEVER, limitTriggerOf(lane, prices)];
  const ranTrigger = Math.min(ownWindow, ownLimit);
  const window = changes.windowByModel?.[id.canonical] ?? changes.window;
  const limit = model === lane.model ? ownLimit : contextLimitOf(id) - WINDOW_MARGIN;
  const triggerWithout = Math.min(limit, ownWindow, (changes.cap ?? NEVER) - WINDOW_MARGIN);
  const kind = lane.thread === "subagent" ? "subagent" : "main";
  const lifetime = kind === "main" ? changes.lifetime : changes.subagentLifetime;
  return {
    lane,
    model,
    isSplit: changes.splitsLongJobs === true && id.family === "haiku",
    trigger: window === undefined ? triggerWithout : Math.min(limit, window - WINDOW_MARGIN),
    triggerWithout,
    keepsUpTo: ranTrigger + ROUGHNESS.above,
    addsNoneFrom: ranTrigger - (lane.wasCompacted ? ROUGHNESS.below : 0),
    lifetime: lifetime === undefined || lifetime === work.lifetimes[kind] ? null : lifetime,
  };
}

/** The prices of a lane's terms. They depend only on its model and on `isSplit`. */
export function pricesOf({ lane, model, isSplit }: Conditions, prices: PriceTable): LanePrices {
  const { endedAt, fast, usOnly } = lane;
  const listed = (promptTokens: number): Rates =>
    prices.ratesFor({ model, endedAt, fast, usOnly, promptTokens }) ?? usualRatios();
  const [short, long] = [listed(0), listed(NEVER)];
  const tiers = long.input === short.input || isSplit ? [] : prices.tiers;
  return {
    rates: scaleRates(short, 1e-6),
    longRates: scaleRates(long, 1e-6),
    keepsScale: model === lane.model || prices.ratesFor(lane) !== null,
    longFrom: Math.min(...tiers.filter((tier) => listed(tier + 1).input !== short.input)),
  };
}

export function termsOf(conditions: Conditions, { rates, longRates, longFrom, keepsScale }: LanePrices): Terms {
  const { lane, model, isSplit, trigger, triggerWithout, keepsUpTo, addsNoneFrom, lifetime } = conditions;
  return {
    lane,
    model,
    isSplit,
    trigger,
    triggerWithout,
    keepsUpTo,
    addsNoneFrom,
    lifetime,
    rates,
    longRates,
    longFrom,
    keepsScale,
  };
}

function limitTriggerOf({ model, peak }: Lane, prices: PriceTable): number {
  return contextLimitOf(prices.identify(model ?? ""), peak) - WINDOW_MARGIN;
}

/** About where a thread compacted, if a window made it do so and not its model's limit. */
export function ownTriggerOf(lane: Lane, prices: PriceTable): number | null {
  return lane.wasCompacted && lane.peak + ROUGHNESS.above < limitTriggerOf(lane, prices) ? lane.peak : null;
}

function choiceFor(lane: Lane, changes: Changes, prices: PriceTable): ModelChoice | undefined {
  if (lane.thread === "none") return undefined;
  if (lane.thread !== "subagent") return changes.model;
  const choice =
    (takesSubagentModel(lane, changes, prices) ? changes.subagentModel : undefined) ??
    (lane.inherits ? changes.model : undefined);
  return changes.readersModel && lane.isReader && isCostly(choice?.id ?? lane.model, prices)
    ? changes.readersModel
    : choice;
}

/** A subagent on a third model got it by name, from its call or its file. */
export function takesSubagentModel(lane: Lane, changes: Changes, prices: PriceTable): boolean {
  const { thread, agentType, inherits, model } = lane;
  if (thread !== "subagent" || agentType === "fork") return false;
  if (changes.isForced) return true;
  const hasNoModelOfItsOwn = inherits || isChosen(model, changes.earlierSubagentModel, prices);
  return hasNoModelOfItsOwn && agentType !== "Explore" && agentType !== "Plan";
}

export function isCostly(model: string | null, prices: PriceTable): boolean {
  return (prices.ratesFor({ model, endedAt: null })?.input ?? 0) >= COSTLY_INPUT_PRICE;
}
