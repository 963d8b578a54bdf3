/** How sessions, agents and tool results are named in every view. */

import { parseModelId } from "../../claude/model-id.js";
import { mcpServerOf } from "../../claude/tool-names.js";
import type { ResultReport } from "../../report/context-report.js";
import { formatDuration, lastPathPart, shortId } from "../../report/format.js";
import type { AgentReport, SessionReport } from "../../report/report.js";

const LONGEST_NAME = 32;

/** In a sentence. */
export function sessionName(id: string | null, title: string | null): string {
  if (title === null) return `Session ${shortId(id)}`;
  const letters = [...title];
  return `“${letters.length > LONGEST_NAME ? `${letters.slice(0, LONGEST_NAME - 1).join("")}…` : title}” (${shortId(id)})`;
}

export function sessionHeading({
  id,
  title,
  project,
  clientVersion,
  start,
  end,
}: Pick<SessionReport, "id" | "project" | "clientVersion" | "start" | "end"> & { title?: string | null }): string {
  const duration = start && end && start !== end ? formatDuration(Date.parse(end) - Date.parse(start)) : null;
  const parts = [
    title,
    id === null ? "Session (no id in the inputs)" : `Session ${shortId(id)}`,
    project && lastPathPart(project),
    clientVersion && `Claude Code ${clientVersion}`,
    duration,
  ];
  return parts.filter(Boolean).join(" · ");
}

export function agentLabel({ id, type, model }: Pick<AgentReport, "id" | "type" | "model">): string {
  return [type ?? id, model && parseModelId(model).label].filter(Boolean).join(", ");
}

export function resultLabel({ tool, target }: ResultReport, project: string | null): string {
  const server = mcpServerOf(tool);
  const name = server === null ? tool : `MCP ${server} ${tool.slice(`mcp__${server}__`.length)}`;
  if (target === null) return name;
  const isInProject = project !== null && target.startsWith(project) && /[/\\]/.test(target.charAt(project.length));
  const isPath = /^(?:[A-Za-z]:)?[/\\]\S*$/.test(target);
  return `${name} ${isInProject ? target.slice(project.length + 1) : isPath && target.length > 32 ? `…/${lastPathPart(target)}` : target}`;
}
