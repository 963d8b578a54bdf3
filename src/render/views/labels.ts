/** How sessions, agents and items are named in every view. */

import { parseModelId } from "../../claude/model-id.js";
import { KIND_NAMES } from "../../report/causes.js";
import type { ItemReport } from "../../report/context-report.js";
import { capitalised, formatDuration, inProject, lastPathPart, shortened, shortId } from "../../report/format.js";
import { typeLabel } from "../../report/frames.js";
import type { AgentReport, SessionReport } from "../../report/report.js";
import { WEEKDAYS } from "../../util/calendar.js";

const LONGEST_NAME = 32;

/** In a sentence. */
export function sessionName(id: string | null, title: string | null): string {
  if (title === null) return `Session ${shortId(id)}`;
  return `“${shortened(title, LONGEST_NAME)}” (${shortId(id)})`;
}

export function sessionHeading({
  id,
  title,
  project,
  clientVersion,
  attributes,
  start,
  end,
}: Pick<SessionReport, "id" | "project" | "clientVersion" | "start" | "end"> &
  Partial<Pick<SessionReport, "title" | "attributes">>): string {
  const duration = start && end && start !== end ? formatDuration(Date.parse(end) - Date.parse(start)) : null;
  const parts = [
    title,
    id === null ? "Session (no id in the inputs)" : `Session ${shortId(id)}`,
    project && lastPathPart(project),
    ...Object.entries(attributes ?? {}).map(([key, value]) => `${key}=${value}`),
    clientVersion && `Claude Code ${clientVersion}`,
    duration,
  ];
  return parts.filter(Boolean).join(" · ");
}

export function dayHeading(day: string): string {
  return [WEEKDAYS[new Date(day).getUTCDay()], day].filter(Boolean).join(" ");
}

export function agentLabel({ id, type, model }: Pick<AgentReport, "id" | "type" | "model">): string {
  return [type ?? id, model && parseModelId(model).label].filter(Boolean).join(", ");
}

export function itemLabel(item: Pick<ItemReport, "kind" | "type" | "target">, project: string | null): string {
  const { kind, target } = item;
  const type = typeLabel(item);
  const what = target === null ? null : kind === "prompt" ? `“${target}”` : targetLabel(target, project);
  const name = [type, what].filter(Boolean).join(" ");
  if (kind === "result") return name;
  if (kind === "attachment") return capitalised(name);
  return name ? `${KIND_NAMES[kind].one}: ${name}` : KIND_NAMES[kind].one;
}

function targetLabel(target: string, project: string | null): string {
  const short = inProject(target, project);
  const isPath = /^(?:[A-Za-z]:\\[^"|;&]*|(?:[A-Za-z]:)?[/\\]\S*)$/.test(target);
  return isPath && short.length > LONGEST_NAME ? `…/${lastPathPart(short)}` : short;
}
