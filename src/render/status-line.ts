/** One line for Claude Code's status line. It has no text from the inputs, and no colour. */
import { formatPercent, formatTokens } from "../report/format.js";
import type { StatusReport } from "../report/status.js";

export const STATUS_PARTS = ["cost", "unseen", "step", "cache"] as const;
export type StatusPart = (typeof STATUS_PARTS)[number];

/** Below these, a part is left out. */
const LEAST = { unseenShare: 0.01, unseenUsd: 0.005, stepUsd: 0.01, rebuildUsd: 0.25 };
/** What gives way, step by step, until the line fits. */
const CUTS: ("words" | StatusPart)[] = ["words", "step", "cost", "cache", "unseen"];

const cents = (usd: number): string => `$${usd.toFixed(2)}`;
const sizeOf = (tokens: number | null): string =>
  tokens !== null && tokens < 999_500 ? `${Math.round(tokens / 1000)}k` : formatTokens(tokens);
const mark = (isEstimate: boolean): string => (isEstimate ? "~" : "");

/** Each part's usual and short wording, or null if there is nothing to say. */
const WORDINGS: Record<StatusPart, (status: StatusReport) => string[] | null> = {
  cost: ({ costUsd }) => (costUsd === null ? null : [cents(costUsd)]),
  unseen({ hidden }: StatusReport): string[] | null {
    if (!hidden || hidden.share < LEAST.unseenShare || hidden.costUsd < LEAST.unseenUsd) return null;
    return [`${mark(hidden.isEstimate)}${formatPercent(hidden.share)} unseen`];
  },
  step({ contextTokens, stepUsd, cache, isPriceGuessed }: StatusReport): string[] | null {
    if (stepUsd === null || stepUsd < LEAST.stepUsd || cache?.isWarm === false) return null;
    const step = `${mark(isPriceGuessed)}${cents(stepUsd)} a step`;
    return [`${sizeOf(contextTokens)}: ${step}`, step];
  },
  cache({ cache, contextTokens, isPriceGuessed }: StatusReport): string[] | null {
    if (!cache?.rebuildUsd || cache.rebuildUsd < LEAST.rebuildUsd) return null;
    const usd = mark(isPriceGuessed) + cents(cache.rebuildUsd);
    if (!cache.isWarm) return [`${sizeOf(contextTokens)}: cache expired, ${usd} to rebuild`, `${usd} to rebuild`];
    const until = cache.expiresAt && mark(cache.isEstimate) + cache.expiresAt.slice(11, 16);
    return until ? [`cache until ${until}, then ${usd}`, `${usd} after ${until}`] : null;
  },
};

export function statusLine(status: StatusReport, parts: readonly StatusPart[], width: number): string {
  const lineWithout = (cuts: typeof CUTS): string =>
    parts
      .flatMap((part) =>
        cuts.includes(part) ? [] : (WORDINGS[part](status)?.at(cuts.includes("words") ? -1 : 0) ?? []),
      )
      .join(" · ");
  const lines = CUTS.map((_, count) => lineWithout(CUTS.slice(0, count))).filter(Boolean);
  const fitting = [...lines, lineWithout(["step", "cache", "unseen"])].find((line) => line && line.length <= width);
  // A figure that was cut short would be a wrong one.
  return fitting ?? (lines.length > 0 ? "…" : "");
}
