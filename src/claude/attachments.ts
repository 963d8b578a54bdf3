/** What the client puts into a context beside the conversation, and our names for it. */

export const STARTUP_PARTS = {
  system: "system prompt",
  tools: "tool definitions",
  server: "MCP server",
  /** Where the transcript records neither. Older clients do not record memory files either. */
  unrecorded: "tool definitions and system prompt",
  memory: "memory file",
  skills: "skills",
  agents: "agent list",
  toolNames: "deferred tool names",
  serverNotes: "MCP instructions",
  hook: "hook",
  skill: "skill",
  file: "attached file",
  prompt: "first prompt and environment",
  earlier: "earlier conversation",
  /** Where the inputs lack that conversation, so that it cannot be told from its system prompt and tools. */
  unseenEarlier: "earlier conversation and its start-up",
} as const;

/** Attachments that open every context, also after a compaction, with their names as parts of the start-up. */
export const OPENING_ATTACHMENTS: ReadonlyMap<string | null, string> = new Map([
  ["instructions", STARTUP_PARTS.memory],
  ["nested_memory", STARTUP_PARTS.memory],
  ["skill_listing", STARTUP_PARTS.skills],
  ["agent_listing_delta", STARTUP_PARTS.agents],
  ["deferred_tools_delta", STARTUP_PARTS.toolNames],
  ["mcp_instructions_delta", STARTUP_PARTS.serverNotes],
]);

/** The client's notes to itself. The model never sees them. */
export const UNSENT_ATTACHMENTS: ReadonlySet<string> = new Set([
  "command_permissions",
  "deferred_tools_record",
  "hook_cancelled",
  "hook_non_blocking_error",
  "hook_permission_decision",
  "hook_system_message",
  "model_call",
  "prompt_snapshot",
  "session_context",
  "structured_output",
]);

/** Tokens of the client's own wording, which older transcripts leave out. Measured on real sessions. */
export const WORDING_TOKENS: ReadonlyMap<string, number> = new Map([
  ["task_reminder", 110],
  ["todo_reminder", 110],
  ["plan_mode", 1100],
]);

/** Types of our own, for what the client has no word for. */
export const NOTE = "note from the client";
export const COMMAND_OUTPUT = "output of your own command";
export const TASK = "task";
export const TASK_NOTIFICATION = "task notification";
export const AGENT_MESSAGE = "message from an agent";
export const CHANGED_SYSTEM_PROMPT = "changes to the system prompt";
/** The part of a start-up that a compaction has replaced. */
export const AFTER_FIRST_PROMPT = "compaction summary, in place of the first prompt";
export const IMAGE = "image";
export const PDF = "PDF";
