import { getOrAdd } from "../util/collections.js";
import { withLatest } from "../util/searches.js";
import { type ModelId, parseModelId, withoutAccountId } from "./model-id.js";
import listPrices from "./prices.json" with { type: "json" };
import type { Usage } from "./usage.js";

/** US dollars per million tokens. */
export interface Rates {
  input: number;
  cacheWrite5m: number;
  cacheWrite1h: number;
  cacheRead: number;
  output: number;
}

/** Each `until` is the first day, in UTC, on which the entry no longer applies. */
export interface ModelPrice extends Rates {
  earlier?: (Rates & { until: string })[];
  longPrompt?: Rates & { over: number; until?: string };
  fast?: { factor: number; until?: string };
}

export interface PriceFile {
  models?: Record<string, ModelPrice>;
  /** Ids that do not name their model, such as Bedrock inference profiles. */
  aliases?: Record<string, string>;
}

/** What decides the rates of one request. */
export interface Priceable {
  model: string | null;
  endedAt: number | null;
  promptTokens?: number | null;
  fast?: boolean;
  usOnly?: boolean;
}

export const WEB_SEARCH_USD = 0.01;
const LOCATION_PREMIUM = 1.1;
const FIRST_REGIONAL_GENERATION = 4.5;
const FIRST_US_ONLY_GENERATION = 4.6;

export class PriceTable {
  private readonly models = new Map<string, ModelPrice>(Object.entries(listPrices.models));
  private readonly aliases: Map<string, string>;
  /** Ids that the user priced with a prefix or under a gateway's name. Those prices already hold any premium. */
  private readonly exact = new Map<string, ModelPrice>();
  /** Every request asks several times, and mostly for the model of the one before. */
  private readonly entryOf = withLatest((model: string) => {
    const id = this.identify(model);
    const exact = this.exact.get(id.plain);
    return { id, exact, price: exact ?? this.models.get(id.canonical) };
  });

  /** Equal for equal tables, within a release. */
  readonly fingerprint: string;
  /** The prompt sizes above which any model costs more. */
  readonly tiers: number[];

  constructor(overrides: PriceFile = {}) {
    this.fingerprint = JSON.stringify(overrides);
    this.aliases = new Map(Object.entries(overrides.aliases ?? {}).map(([id, model]) => [withoutAccountId(id), model]));
    for (const [id, price] of Object.entries(overrides.models ?? {})) {
      const { canonical, plain, regional, fast, isGuess } = parseModelId(id);
      if (regional || fast || isGuess) this.exact.set(plain, price);
      else this.models.set(canonical, price);
    }
    this.tiers = [
      ...new Set([...this.models.values(), ...this.exact.values()].flatMap((price) => price.longPrompt?.over ?? [])),
    ];
  }

  modelIds(): string[] {
    return [...this.models.keys()];
  }

  identify(model: string): ModelId {
    return parseModelId((this.aliases.size > 0 && this.aliases.get(model)) || model);
  }

  /** Null for a model that is not in the table: another version's price says nothing about it. */
  ratesFor(request: Priceable): Rates | null {
    if (request.model === null) return null;
    const { id, exact, price } = this.entryOf(request.model);
    if (!price) return null;
    const time = request.endedAt;
    const generation = id.generation ?? Number.POSITIVE_INFINITY;
    let factor = 1;
    if ((request.fast || (id.fast && !exact)) && price.fast && applies(price.fast, time)) factor *= price.fast.factor;
    if (request.usOnly && generation >= FIRST_US_ONLY_GENERATION) factor *= LOCATION_PREMIUM;
    if (id.regional && !exact && generation >= FIRST_REGIONAL_GENERATION) factor *= LOCATION_PREMIUM;
    const { longPrompt } = price;
    const isLong = longPrompt && (request.promptTokens ?? 0) > longPrompt.over && applies(longPrompt, time);
    const rates = isLong ? longPrompt : price.earlier ? ratesAt(price, time) : price;
    return factor === 1 ? rates : scaleRates(rates, factor);
  }

  /** The price is that of the model which a gateway's name suggests. */
  isGuess(model: string): boolean {
    const { id, exact } = this.entryOf(model);
    return id.isGuess && !exact;
  }

  hasFastPrice(model: string): boolean {
    return this.models.get(this.identify(model).canonical)?.fast !== undefined;
  }
}

function ratesAt(price: ModelPrice, time: number | null): Rates {
  return price.earlier?.find((each) => applies(each, time)) ?? price;
}

const parsedDays = new Map<string, number>();

function applies({ until }: { until?: string }, time: number | null): boolean {
  return until === undefined || (time !== null && time < getOrAdd(parsedDays, until, () => Date.parse(until)));
}

export function scaleRates(rates: Rates, factor: number): Rates {
  return {
    input: rates.input * factor,
    cacheWrite5m: rates.cacheWrite5m * factor,
    cacheWrite1h: rates.cacheWrite1h * factor,
    cacheRead: rates.cacheRead * factor,
    output: rates.output * factor,
  };
}

/** The ratios between the five prices of a model whose own are not known. */
export function usualRatios(cacheRead = 0.05): Rates {
  return { input: 1, cacheWrite5m: 1.25, cacheWrite1h: 2, cacheRead, output: 5 };
}

/** For a cache write of which `hourShare` is kept for an hour. */
export function writePrice({ cacheWrite5m, cacheWrite1h }: Rates, hourShare: number): number {
  return cacheWrite5m + (cacheWrite1h - cacheWrite5m) * hourShare;
}

/** Writes of unknown lifetime count as five minutes. */
export function costOf(usage: Usage, rates: Rates, hourWrites = usage.cacheWrite1h ?? 0): number {
  const hour = Math.min(Math.max(hourWrites, 0), usage.cacheWrite);
  const writes = hour * rates.cacheWrite1h + (usage.cacheWrite - hour) * rates.cacheWrite5m;
  return (usage.input * rates.input + writes + usage.cacheRead * rates.cacheRead + usage.output * rates.output) / 1e6;
}

/** The cost if every write of unknown lifetime was for an hour. */
export function highestCostOf(usage: Usage, rates: Rates): number {
  return costOf(usage, rates, usage.cacheWrite1h ?? usage.cacheWrite);
}
