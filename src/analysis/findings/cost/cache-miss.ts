import type { RebuildReason } from "../../../claude/cache.js";
import { HEADLESS_MAIN, isMain } from "../../../claude/query-source.js";
import { REASON_NAMES } from "../../../report/causes.js";
import { formatTokens, plural } from "../../../report/format.js";
import { groupBy } from "../../../util/collections.js";
import { asFound, type CostRule } from "../rule.js";
import { costOfRebuilds, largeRebuilds, type Rebuild } from "./rebuilds.js";

const ADVICE: Record<Exclude<RebuildReason, "expired">, string> = {
  "model-changed": "Choose the model at the start, or switch just after /compact.",
  "tools-changed": "Turn on MCP servers, plugins and Remote Control before the context grows.",
  "system-changed": "Run /compact before you quit a session that you will resume.",
  "messages-changed": "Use /clear between tasks, so that a changed old message costs little.",
  unknown: "Set the effort, fast mode, MCP servers and plugins before the context grows.",
};

export const cacheMiss: CostRule = {
  code: "cache-miss",
  headline: "The cache was written again without a pause",
  advise: asFound,
  check({ profile, prices }) {
    const misses = largeRebuilds(profile.requests, prices, (reason) => reason !== "expired");
    return [...groupBy(misses, (miss) => `${miss.reason} ${adviceFor(miss)}`).values()].map((rebuilds) => {
      const [first] = rebuilds as [Rebuild];
      const { reason } = first;
      const cost = costOfRebuilds(rebuilds);
      const times = rebuilds.length > 1 ? ` (${plural(rebuilds.length, "time")})` : "";
      const message = `${formatTokens(cost.tokens)} tokens were written to the cache again ${REASON_NAMES[reason]}${times}.`;
      return { ...cost, target: reason, message, advice: adviceFor(first) };
    });
  },
};

/** Subagents and headless runs have no /compact, and their prompts change when they are resumed. */
function adviceFor({ source, reason }: Rebuild): string {
  const advice = ADVICE[reason as keyof typeof ADVICE];
  if (reason === "tools-changed" || reason === "unknown") return advice;
  if (source === HEADLESS_MAIN) return "Resume a long session with the same model and options, or start a new session.";
  return isMain(source) ? advice : "Start a new subagent rather than send more work to one that has finished.";
}
