/** What the client's `query_source` values mean. The set is open: unknown values keep their own rows. */

export const SUMMARY = "agent_summary";
export const COMPACT = "compact";
export const SUGGESTION = "prompt_suggestion";
export const RECAP = "away_summary";
export const AUTO_MODE = "auto_mode";
/** The debug log's word for requests that events name by their purpose. */
export const SIDE_QUERY = "side_query";
export const MAIN = "repl_main_thread";
export const HEADLESS_MAIN = "sdk";
export const UNATTRIBUTED = "unattributed";
export const UNKNOWN_SOURCE = "unknown";

const BUILT_IN_AGENTS = new Set([
  "general-purpose",
  "Explore",
  "Plan",
  "claude",
  "claude-code-guide",
  "statusline-setup",
  "Bash",
  "fork",
]);

const SINGLE_REQUESTS = new Set([COMPACT, SUMMARY, RECAP, SUGGESTION, "side_question"]);
/** Older versions file these as agents: `acompact-946d2b`. */
const FILED_AS_AGENTS = new Set([...SINGLE_REQUESTS, "auto_dream", "extract_memories", "magic_docs", "session_memory"]);

/** The name in an id such as `abuilder-5c1e0d2b`, which a teammate or a named fork has. */
export function nameInAgentId(agentId: string | null): string | null {
  return agentId?.includes("-") ? (/^a(.+)-[0-9a-f]+$/s.exec(agentId)?.[1] ?? null) : null;
}

/** The source of an "agent" that is really a side request. */
export function sideRequestOf(agentId: string | null): string | null {
  const name = nameInAgentId(agentId);
  return name !== null && FILED_AS_AGENTS.has(name) ? name : null;
}

/** Other side requests can use tools, and so take several steps. */
export function isSingleRequest(source: string): boolean {
  return SINGLE_REQUESTS.has(source);
}

export function isMain(source: string): boolean {
  return source === MAIN || source === HEADLESS_MAIN || (source[0] === "r" && source.startsWith(MAIN));
}

export function isSubagent(source: string): boolean {
  return source[0] === "a" && (source === "agent" || source.startsWith("agent:"));
}

/** A step of the main thread or of a subagent: the requests that transcripts list. */
export function isConversation(source: string): boolean {
  return isMain(source) || isSubagent(source);
}

/** Inputs spell one source in several ways; the family is the same in all of them. */
export function kindOfSource(source: string): string {
  if (isMain(source)) return MAIN;
  return isSubagent(source) ? "agent" : source;
}

export function isBuiltInAgent(type: string): boolean {
  return BUILT_IN_AGENTS.has(type);
}

export function agentSource(type: string | null, builtIn: boolean | null): string {
  if (type === null) return "agent";
  return `agent:${(builtIn ?? isBuiltInAgent(type)) ? "builtin" : "custom"}:${type}`;
}

export function agentTypeOf(source: string): string | null {
  if (source === "agent:custom") return "custom";
  return /^agent:(?:builtin|custom):(.+)$/s.exec(source)?.[1] ?? null;
}
