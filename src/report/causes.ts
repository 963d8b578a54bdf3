/** What the causes, the reasons for a rebuild and the kinds of items are called in every report. */

import type { RebuildReason } from "../claude/cache.js";
import type { ItemKind } from "../facts/detail.js";
import type { CostCause } from "./report.js";

export const CAUSE_NAMES: Record<CostCause, string> = {
  startup: "Re-reading what each session starts with",
  replies: "Re-reading Claude's earlier replies",
  incoming: "Re-reading tool results, prompts and skills",
  output: "Writing replies",
  "cache-rebuild": "Rebuilding the cache",
  "side-requests": "Extra requests, such as summaries and titles",
  unexplained: "Not explained by these inputs",
};
export const SHORT_CAUSE_NAMES: Record<CostCause, string> = {
  startup: "start-up context",
  replies: "earlier replies",
  incoming: "results, prompts",
  output: "writing replies",
  "cache-rebuild": "cache rebuilds",
  "side-requests": "extra requests",
  unexplained: "not explained",
};
export const COST_CAUSES = Object.keys(CAUSE_NAMES) as CostCause[];

/** With a larger share of the dollars unexplained, the causes say little. */
export const MOST_UNEXPLAINED = 0.25;

export const REASON_NAMES: Record<RebuildReason, string> = {
  expired: "after a pause",
  "model-changed": "after a switch of model",
  "tools-changed": "after the tool list changed",
  "system-changed": "after the system prompt changed",
  "messages-changed": "after earlier messages changed",
  "tool-search": "after Claude loaded more tools with ToolSearch",
  "effort-changed": "after the effort changed",
  unknown: "for a reason that the inputs do not give",
};

export const KIND_NAMES: Record<ItemKind, { one: string; all: string }> = {
  startup: { one: "Start-up", all: "Start-up" },
  "earlier-conversation": { one: "Earlier conversation", all: "Earlier conversation" },
  result: { one: "Tool result", all: "Tool results" },
  reply: { one: "Reply", all: "Replies' text" },
  thinking: { one: "Thinking", all: "Thinking" },
  "tool-input": { one: "Input", all: "Tool input" },
  prompt: { one: "Prompt", all: "Prompts and messages" },
  skill: { one: "Skill", all: "Skills and commands" },
  hook: { one: "Hook", all: "Hooks" },
  attachment: { one: "Attachment", all: "Attachments" },
  "tool-definitions": { one: "Tool definitions", all: "Later tool definitions" },
  "compaction-summary": { one: "Compaction summary", all: "Compaction summaries" },
  unexplained: { one: "Unexplained", all: "Unexplained" },
};
