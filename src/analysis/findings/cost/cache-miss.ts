import type { RebuildReason } from "../../../claude/cache.js";
import { REASON_NAMES } from "../../../report/causes.js";
import { formatTokens, plural } from "../../../report/format.js";
import { groupBy, sum } from "../../../util/collections.js";
import { LEAST_REBUILD, type Replayed } from "../../replay/replay.js";
import { type CostRule, savedBy, wereOrWouldBe } from "./rule.js";

type Reason = Exclude<RebuildReason, "expired">;

const ADVICE: Record<Reason, string> = {
  "model-changed": "Choose the model at the start, or switch just after /compact.",
  "tools-changed":
    "Turn on plugins and Remote Control before the context grows, and MCP servers too unless their tools load on demand.",
  "system-changed": "Keep Claude Code up to date: newer clients keep the system prompt of a session that you resume.",
  "messages-changed": "Use /clear between tasks, so that a changed old message costs little.",
  "tool-search": "Name the tools that a task needs at its start, so that Claude loads them while the context is small.",
  "effort-changed":
    "Choose the effort at the start. Only models from 5.5 on keep their cache when it changes, and not on Bedrock or Vertex.",
  unknown: "Set fast mode, MCP servers and plugins before the context grows.",
};
/** Subagents and headless runs have no /compact, and their prompts change when they are resumed. */
const OF_RESUMING: Reason[] = ["model-changed", "system-changed", "messages-changed"];

export const cacheMiss: CostRule<true> = {
  code: "cache-miss",
  headline: "The cache was written again without a pause",
  check: ({ work }) =>
    work.rows.some(
      (row) => row.miss && (row.miss !== "expired" || row.isChanged) && row.readable - row.cacheRead >= LEAST_REBUILD,
    ) || null,
  habit: () => ({ avoidsMisses: true }),
  advise: (_, effect) =>
    [...groupBy(effect.rows(), ({ before }) => `${reasonOf(before)} ${adviceFor(before)}`).values()].map((misses) => {
      const first = misses[0]?.before as Replayed;
      const tokens = sum(misses, ({ before }) => before.rebuilt);
      const times = misses.length > 1 ? ` (${plural(misses.length, "time")})` : "";
      return {
        ...{ target: reasonOf(first), tokens, savingUsd: sum(misses, savedBy), basis: "estimated" },
        message: `${formatTokens(tokens)} tokens ${wereOrWouldBe(effect)} written to the cache again ${REASON_NAMES[reasonOf(first)]}${times}.`,
        advice: adviceFor(first),
      };
    }),
};

/** A longer lifetime can leave a miss that the pause had hidden. */
function reasonOf({ row: { miss } }: Replayed): Reason {
  return miss === "expired" || miss === null ? "unknown" : miss;
}

function adviceFor(miss: Replayed): string {
  const [reason, { thread }] = [reasonOf(miss), miss.terms.lane];
  if (thread === "main" || !OF_RESUMING.includes(reason)) return ADVICE[reason];
  return thread === "headless"
    ? "Resume a long session with the same model and options, or start a new session."
    : "Start a new subagent rather than send more work to one that has finished.";
}
