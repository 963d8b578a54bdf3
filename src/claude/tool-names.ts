export const READ = "Read";
export const TOOL_SEARCH = "ToolSearch";
/** They read and search this machine. */
export const LOCAL_READING_TOOLS: readonly string[] = [READ, "Grep", "Glob", "LS", "NotebookRead", TOOL_SEARCH];

export function isWebTool(name: string): boolean {
  return name === "WebFetch" || name === "WebSearch";
}

export function isReadingTool(name: string): boolean {
  return LOCAL_READING_TOOLS.includes(name) || isWebTool(name);
}

/** It reads or changes one file, whose path names the call. */
export function isFileTool(name: string | null): boolean {
  return name === READ || name === "Edit" || name === "MultiEdit" || name === "Write";
}

export function isShell(name: string | null): boolean {
  return name === "Bash" || name === "PowerShell";
}

export function launchesAgent(name: string | null): boolean {
  return name === "Agent" || name === "Task";
}

/** `mcp__editor__read_logs` belongs to the server `editor`. */
export function mcpServerOf(name: string): string | null {
  return /^mcp__(.+?)__/.exec(name)?.[1] ?? null;
}

/** It runs any number of subagents, and its result names none. */
const WORKFLOW = "Workflow";

export function runsAgents(name: string): boolean {
  return launchesAgent(name) || name === WORKFLOW;
}
