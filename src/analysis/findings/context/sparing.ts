/** What leaving tokens out of a context would save, on the session as it would run under the plan. */

import type { CostedItem } from "../../context/items.js";
import type { Replayed } from "../../replay/replay.js";

/** Of a large item, a better habit is taken to leave this much. No data fixes it, and it keeps a saving modest. */
export const LEFT_OF_LARGE = 0.25;

interface Prices {
  replayed: Replayed;
  /** Dollars for a token in the requests after it: of the conversation, and of the start-up. */
  later: number;
  lasting: number;
}

export class Sparing {
  private readonly byRequest = new Map<number | null, Prices>();
  /** What earlier findings have taken of each item, so that no token is saved twice. */
  private readonly taken = new Map<CostedItem, number>();

  /**
   * The compactions stay where the replay put them. Really they would come a little later, which can make the saving
   * smaller or larger.
   */
  constructor(rows: readonly Replayed[]) {
    const steps = rows.filter(({ row }) => row.role === "step").map((replayed) => ({ replayed, later: 0, lasting: 0 }));
    for (const own of steps.toReversed()) {
      const { row, size, perOld, compaction } = own.replayed;
      this.byRequest.set(row.request, own);
      const before = steps[row.step ?? -1];
      if (!before) continue;
      const kept = compaction ? 0 : Math.min(1, (size - row.startup) / (before.replayed.size - row.startup || 1));
      before.later += Math.max(0, kept) * (perOld + own.later);
      before.lasting += perOld + own.lasting;
    }
  }

  /** Had the item been `leftTokens` long. Null if its cost is unknown. */
  cut(costed: CostedItem, leftTokens: number): number | null {
    const prices = this.pricesOf(costed);
    return prices && this.take(costed, leftTokens) * (prices.replayed.perNew + laterOf(costed, prices));
  }

  /** Had a subagent read it. That pays for the first request too, so only the later ones are saved. */
  delegate(costed: CostedItem, leftTokens: number): number | null {
    const prices = this.pricesOf(costed);
    return prices && this.take(costed, leftTokens) * laterOf(costed, prices);
  }

  /** One more request at this point, as when Claude searches before it reads. */
  requestUsd(costed: CostedItem): number {
    const { size = 0, scale = 0, terms } = this.pricesOf(costed)?.replayed ?? {};
    return Math.max(0, size - costed.item.tokens) * (terms?.rates.cacheRead ?? 0) * scale;
  }

  /** Writing so many tokens to a new cache at this point. */
  writeUsd(costed: CostedItem, tokens: number): number {
    const { scale = 0, terms } = this.pricesOf(costed)?.replayed ?? {};
    return tokens * (terms?.rates.cacheWrite5m ?? 0) * scale;
  }

  private pricesOf({ first, costUsd }: CostedItem): Prices | null {
    return costUsd === null ? null : (this.byRequest.get(first.node.index) ?? null);
  }

  private take(costed: CostedItem, leftTokens: number): number {
    const taken = this.taken.get(costed) ?? 0;
    const tokens = Math.max(0, costed.item.tokens - taken - leftTokens);
    this.taken.set(costed, taken + tokens);
    return tokens;
  }
}

function laterOf({ item }: CostedItem, { replayed, later, lasting }: Prices): number {
  if (item.kind === "startup") return lasting;
  // It filled the window, so it went into the summary at once.
  return replayed.compaction === "window" ? 0 : later;
}

/** A saving less what the other way costs. */
export function net(savingUsd: number | null, costUsd: number): number | null {
  return savingUsd === null ? null : Math.max(0, savingUsd - costUsd);
}
