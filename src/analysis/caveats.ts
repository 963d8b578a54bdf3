import type { Warning } from "../facts/warnings.js";
import { type Entry, isUncosted } from "../ledger/ledger.js";
import { formatShare } from "../report/format.js";
import type { Account } from "../report/report.js";
import { groupBy, sum } from "../util/collections.js";

export function caveatsOfPrices(entries: Entry[]): Warning[] {
  const unpriced = groupBy(
    entries.filter((entry) => entry.usage && isUncosted(entry)),
    (entry) => entry.model,
  );
  return [...unpriced].map(([model, ofModel]) => ({
    code: "unpriced-model",
    message: `No price is known for ${model ?? "requests that name no model"}. Its tokens are counted, its dollars are not. Give a price with --prices FILE.`,
    count: sum(ofModel, (entry) => entry.requests),
  }));
}

/** What a reader must know about the totals of these entries. */
export function caveatsOf(entries: Entry[], totals: Account): Warning[] {
  const uncosted = entries.filter(isUncosted);
  const warnings = caveatsOfPrices(uncosted);
  if (totals.costIsFloor) {
    const count = sum(uncosted, (entry) => (entry.coverage.total === null ? entry.requests : 0));
    const cause =
      count > 0
        ? "some requests have no known cost"
        : "transcripts and streamed output leave out some requests, and no running total covers them all (the client was killed, is still running, or is too old to write one)";
    warnings.push({ code: "cost-is-floor", message: `The total is a floor: ${cause}.`, ...(count > 0 && { count }) });
  }
  const partly = (what: string, fraction: number): void => {
    if (fraction <= 0 || fraction >= 1) return;
    const message = `${what} known for only ${formatShare(Math.min(fraction, 0.999))} of the dollars. The counts and the share are of that part.`;
    warnings.push({ code: "partial-coverage", message });
  };
  partly("Summaries are", totals.coverage.summaries);
  partly("Unseen spend is", totals.coverage.hidden);
  return warnings;
}
