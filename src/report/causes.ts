/** What the causes and the reasons for a rebuild are called in every report. */

import type { RebuildReason } from "../claude/cache.js";
import type { CostCause } from "./report.js";

export const CAUSE_NAMES: Record<CostCause, string> = {
  startup: "Carrying the start-up context",
  replies: "Carrying earlier replies",
  incoming: "Carrying tool results, prompts and skills",
  output: "Writing replies",
  "cache-rebuild": "Rebuilding the cache",
  "side-requests": "Side requests, such as summaries",
  unexplained: "Not explained by these inputs",
};
export const COST_CAUSES = Object.keys(CAUSE_NAMES) as CostCause[];

export const REASON_NAMES: Record<RebuildReason, string> = {
  expired: "after a pause",
  "model-changed": "after a switch of model",
  "tools-changed": "after the tool list changed",
  "system-changed": "after the system prompt changed",
  "messages-changed": "after earlier messages changed",
  unknown: "for a reason that the inputs do not give",
};
