import type { PriceTable } from "../../claude/prices.js";
import { type Warning, type WarningKey, warning } from "../../facts/warnings.js";
import type { Request } from "../../profile/profile.js";
import { isUncosted } from "../../profile/profile.js";
import { formatShare } from "../../report/format.js";
import type { Account } from "../../report/report.js";
import { type Plain, PlainMap, PlainSet } from "../../util/plain-data.js";

/** What a reader must know about the dollars of some requests. */
export class Caveats {
  readonly estimatedModels = new PlainSet<string>();
  /** Requests by model. */
  readonly unpriced = new PlainMap<string | null, number>();
  /** Requests whose dollars no total holds either. */
  uncosted = 0;

  add(request: Request): void {
    const { basis, model, usage, count, coverage } = request;
    if (basis === "estimated" && model !== null) this.estimatedModels.add(model);
    if (!isUncosted(request)) return;
    if (usage) this.addUnpriced(model, count ?? 0);
    if (coverage.total === null) this.uncosted += count ?? 0;
  }

  merge(other: Plain<Caveats>): void {
    for (const model of other.estimatedModels) this.estimatedModels.add(model);
    for (const [model, requests] of other.unpriced) this.addUnpriced(model, requests);
    this.uncosted += other.uncosted;
  }

  ofPrices(prices: PriceTable): Warning[] {
    const guessed = [...this.estimatedModels]
      .filter((model) => prices.isGuess(model))
      .map((model) => warning("guessed-model", { detail: `${model} is taken for ${prices.identify(model).label}` }));
    const lacking = [...this.unpriced].map(([model, count]) =>
      warning("unpriced-model", { detail: model ?? "requests that name no model", count }),
    );
    return [...lacking, ...guessed];
  }

  /** `totals` is the account of the same requests. */
  ofTotals(totals: Account, prices: PriceTable): Warning[] {
    const warnings = this.ofPrices(prices);
    const count = this.uncosted;
    if (totals.costIsFloor)
      warnings.push(count > 0 ? warning("cost-is-floor:uncosted", { count }) : warning("cost-is-floor:no-total"));
    const partly = (key: WarningKey, fraction: number): void => {
      if (fraction > 0 && fraction < 1) warnings.push(warning(key, { detail: formatShare(Math.min(fraction, 0.999)) }));
    };
    partly("partial-coverage:summaries", totals.coverage.summaries);
    partly("partial-coverage:unseen", totals.coverage.hidden);
    return warnings;
  }

  private addUnpriced(model: string | null, requests: number): void {
    this.unpriced.set(model, (this.unpriced.get(model) ?? 0) + requests);
  }
}
