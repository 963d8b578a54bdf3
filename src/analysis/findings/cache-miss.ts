import type { RebuildReason } from "../../claude/cache.js";
import { REASON_NAMES } from "../../report/causes.js";
import { formatTokens, plural } from "../../report/format.js";
import { groupBy } from "../../util/collections.js";
import { costOfRebuilds, largeRebuilds } from "./rebuilds.js";
import type { CostRule } from "./rule.js";

const ADVICE: Record<Exclude<RebuildReason, "expired">, string> = {
  "model-changed": "Each model has its own cache: choose one at the start, or switch just after /compact.",
  "tools-changed": "Connect MCP servers and enable plugins before you start, since a new tool list empties the cache.",
  "system-changed":
    "Resuming with other settings or a newer client changes the system prompt: run /compact before you quit.",
  "messages-changed":
    "Earlier messages can change on a resume, or when old images are dropped: run /compact before you quit, and after work with many images.",
  unknown: "Set the effort, fast mode, MCP servers and plugins before you start: a later change can empty the cache.",
};

export const cacheMiss: CostRule = {
  code: "cache-miss",
  headline: "The cache was written again without a pause",
  check({ session, prices }) {
    return [...groupBy(largeRebuilds(session), ({ parts }) => parts.rebuilt.reason)].flatMap(([reason, rebuilds]) => {
      if (reason === "expired") return [];
      const cost = costOfRebuilds(rebuilds, prices);
      const times = rebuilds.length > 1 ? ` (${plural(rebuilds.length, "time")})` : "";
      const message = `${formatTokens(cost.tokens)} tokens were written to the cache again ${REASON_NAMES[reason]}${times}.`;
      return { ...cost, target: reason, message, advice: ADVICE[reason] };
    });
  },
};
