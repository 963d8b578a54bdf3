/** A frame is one step on the way from a total to an item. `why`, the page and pprof all name frames as here. */

import { mcpServerOf } from "../claude/tool-names.js";
import type { ItemKind } from "../facts/detail.js";
import { CAUSE_NAMES } from "./causes.js";
import { shortId } from "./format.js";
import type { CostCause } from "./report.js";

export type FrameKind =
  | "project"
  | "session"
  | "day"
  | "thread"
  | "cause"
  | "tool"
  /** What stands in a tool's place: a kind of item, a model, a source, or the reason for a rebuild. */
  | "part"
  | "program"
  | "folder"
  | "file"
  | "command"
  | "skill"
  /** Anything else that has a name. */
  | "item";

export interface Frame {
  readonly kind: FrameKind;
  readonly name: string;
  /** Equal frames have equal keys. */
  readonly key: string;
  /** Of a session. */
  readonly title: string | null;
}

export function frameOf(kind: FrameKind, name: string, title: string | null = null): Frame {
  return { kind, name, key: `${kind}:${name}`, title };
}

const PATH = /^(?:[A-Za-z]:)?[/\\]/;
const LONG_PATH_IN_COMMAND = /(?<= )(?:[A-Za-z]:|~)?[/\\](?:[^/\\\s]+[/\\]){2,}/g;

/** Its last parts, since a whole path would not fit a row. */
function endOf(path: string, parts: number): string {
  const all = path.split(/[/\\]/).filter(Boolean);
  return all.length > parts && PATH.test(path) ? `…/${all.slice(-parts).join("/")}` : path;
}

/** Short enough for a row. */
export function labelOf({ kind, name, title }: Pick<Frame, "kind" | "name" | "title">): string {
  switch (kind) {
    case "session":
      return title === null ? shortId(name) : `${shortId(name)} ${title}`;
    case "cause":
      return CAUSE_NAMES[name as CostCause];
    case "tool":
      return toolLabel(name);
    case "folder":
      return name.endsWith("/*") ? endOf(name, 3) : `${endOf(name, 2)}/`;
    case "command":
      return name.replace(LONG_PATH_IN_COMMAND, "…/");
    default:
      return endOf(name, 2);
  }
}

export function toolLabel(tool: string): string {
  const server = mcpServerOf(tool);
  return server === null ? tool : `MCP ${server} ${tool.slice(`mcp__${server}__`.length)}`;
}

const ATTACHMENT_NAMES = new Map([
  ["file", "attached file"],
  ["edited_text_file", "changed file"],
  ["nested_memory", "memory file"],
  ["instructions", "memory file"],
  ["deferred_tools_delta", "names"],
]);

/** An item's type, in plain words. */
export function typeLabel({ kind, type }: { kind: ItemKind; type: string | null }): string | null {
  if (type === null) return null;
  const isClientWord = kind === "attachment" || type === "deferred_tools_delta";
  return isClientWord ? (ATTACHMENT_NAMES.get(type) ?? type.replaceAll("_", " ")) : toolLabel(type);
}
