import { isReadingTool } from "../../claude/tool-names.js";
import type { Json } from "../../facts/values.js";
import { detached } from "../../util/strings.js";

const READING_COMMAND =
  /^\s*(?:cat|nl|bat|head|tail|less|grep|egrep|fgrep|rg|ag|ls|tree|find|fd|wc|sort|uniq|cut|jq|file|stat|du|pwd|cd|echo|diff|sed -n|git (?:log|show|diff|status|blame|grep|ls-files))(?:\s|$)/;
const WRITES = /[>`]|\$\(|\s-(?:delete|exec)\b/;
const LONGEST_CHECKED_COMMAND = 2000;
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

/** Whether a call only reads or searches. A shell command does if each part of it is a known reader. */
export function onlyReads(tool: string, input: Json | null): boolean {
  if (tool !== "Bash") return isReadingTool(tool);
  const command = input?.command;
  if (typeof command !== "string" || command.length > LONGEST_CHECKED_COMMAND) return false;
  const bare = command.replace(/'[^']*'|"[^"$`]*"/g, "''").replace(/2>(?:&1|\/dev\/null)/g, "");
  return (
    !WRITES.test(bare) && bare.split(/&&|\|\|?|[;\n]/).every((part) => part.trim() === "" || READING_COMMAND.test(part))
  );
}

/** The file, command or pattern that names a call in a report. Never its content. */
export function targetOf(tool: string, input: Json | null): string | null {
  for (const key of tool.startsWith("mcp__") ? ["file_path", "path"] : TARGET_KEYS) {
    const value = input?.[key];
    if (typeof value !== "string" || value === "") continue;
    // Later lines of a command can be a here-document, which is file content.
    const line = value
      .trimStart()
      .slice(0, key === "file_path" ? 1024 : LONGEST_TARGET)
      .split("\n", 1)[0] as string;
    return detached(line);
  }
  return null;
}
