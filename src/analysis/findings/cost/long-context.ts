import { formatTokens, plural } from "../../../report/format.js";
import { type CostRule, LEAST_SHARE } from "./rule.js";

const LONG = 200_000;

export const longContext: CostRule<{ peak: number; costUsd: number }> = {
  code: "long-context",
  headline: "A context past 200k tokens was costly",
  levers: ["compact-window"],
  check: ({ account: { peakTokens: peak, costUsd } }) => (peak && peak > LONG && costUsd ? { peak, costUsd } : null),
  advise({ peak, costUsd }, { savingUsd, compactions, changes, isDone, tokens }) {
    if (savingUsd < costUsd * LEAST_SHARE) return [];
    return [
      {
        tokens: Math.max(0, tokens),
        savingUsd,
        basis: "estimated",
        message: `The context reached ${formatTokens(peak)} tokens.${compactions > 0 ? ` The saving is net of ${plural(compactions, "more compaction")}.` : ""}`,
        advice: isDone
          ? "Your sessions now compact sooner."
          : `Put "autoCompactWindow": ${changes.window} in settings.json. Claude then keeps only a summary of older turns, and may read files again.`,
      },
    ];
  },
};
