import { isReadingTool, isShell } from "../../claude/tool-names.js";
import { commandName, pathName, urlName } from "../../facts/call-names.js";
import type { Json } from "../../facts/values.js";
import { detached } from "../../util/strings.js";
import { commandLabel, limitsOutput, onlyReadsFiles } from "./shell-commands.js";

const LONGEST_TARGET = 200;
const TARGET_KEYS = [
  "file_path",
  "notebook_path",
  "command",
  "pattern",
  "url",
  "query",
  "skill",
  "subagent_type",
  "path",
];
export const LIMIT_KEYS = ["offset", "limit", "head_limit", "pages"];

/** Whether a call only reads or searches. */
export function onlyReads(tool: string, input: Json | null): boolean {
  if (!isShell(tool)) return isReadingTool(tool);
  return typeof input?.command === "string" && onlyReadsFiles(input.command);
}

/** Whether a call asks for a part only. */
export function isLimited(tool: string, input: Json | null): boolean {
  if (!isShell(tool)) return LIMIT_KEYS.some((key) => input?.[key] !== undefined);
  return typeof input?.command === "string" && limitsOutput(input.command);
}

/** What names a call in a report. Never its content, and only `withText` its arguments. */
export function targetOf(tool: string, input: Json | null, withText: boolean): string | null {
  for (const key of tool.startsWith("mcp__") ? ["file_path", "path"] : TARGET_KEYS) {
    const value = input?.[key];
    if (typeof value !== "string" || value === "") continue;
    const text = key === "command" ? commandLabel(value) : value.trimStart();
    const name = withText ? text : safeName(tool, key, text);
    if (name === null) continue;
    // Later lines of a command can be a here-document, which is file content.
    return detached(name.slice(0, key === "file_path" ? 1024 : LONGEST_TARGET).split(/\r?\n/, 1)[0] as string);
  }
  return null;
}

function safeName(tool: string, key: string, text: string): string | null {
  if (key === "command") return commandName(text);
  if (key === "url") return urlName(text);
  if (key === "path" && tool.startsWith("mcp__")) return pathName(text);
  // Glob's pattern is a path. Any other search can be for a secret.
  return key === "query" || (key === "pattern" && tool !== "Glob") ? null : text;
}
