import { posix } from "node:path";
import { crc32 } from "node:zlib";
import { isFileTool, isShell } from "../../claude/tool-names.js";
import type { FileAccess } from "../../facts/detail.js";
import { asCount, asObject, asObjects, type Json } from "../../facts/values.js";
import { sum } from "../../util/collections.js";
import { contentBytes, countLines } from "./content.js";
import { isCompound } from "./shell-commands.js";
import { isLimited, onlyReads, targetOf } from "./tools.js";

/** What is kept of a tool call until its result comes. */
export interface Call {
  tool: string;
  target: string | null;
  onlyRead: boolean;
  /** The one file that the call reads or changes. */
  path: string | null;
  isLimited: boolean;
  isCompound: boolean;
  editedLines: number;
}

const PLAIN_CAT = /^(?:cat|Get-Content)\s+(?:-n\s+)?(?:"([^"$`]+)"|'([^']+)'|([^\s|;&<>*?$`"'-][^\s|;&<>*?$`"']*))\s*$/;
const LINE_NUMBER = /^ *\d+[\t→]/gm;

export function describeCall(tool: string, input: Json | null, cwd: string | null, withText: boolean): Call {
  const target = targetOf(tool, input, withText);
  const edits = tool === "MultiEdit" ? asObjects(input?.edits) : tool === "Edit" && input ? [input] : [];
  const lines = (text: unknown): number => (typeof text === "string" ? countLines(text) : 0);
  const command = isShell(tool) && typeof input?.command === "string" ? input.command.trim() : "";
  const catted = PLAIN_CAT.exec(command)?.slice(1).find(Boolean);
  const path = isFileTool(tool) ? target : catted;
  return {
    tool,
    target,
    onlyRead: onlyReads(tool, input),
    path: path ? absolute(path, cwd) : null,
    isLimited: isLimited(tool, input),
    isCompound: command !== "" && isCompound(command),
    editedLines: sum(edits, (edit) => Math.max(lines(edit.old_string), lines(edit.new_string))),
  };
}

/** The transcript may come from another system, so this does not ask the one it runs on. */
function absolute(path: string, cwd: string | null): string {
  const plain = path.replaceAll("\\", "/");
  return /^(?:[A-Za-z]:)?\//.test(plain) || cwd === null ? plain : posix.join(cwd.replaceAll("\\", "/"), plain);
}

/** `text` is what the model saw; `outcome` is the client's own record, which subagents' transcripts can lack. */
export function fileAccess(call: Call, text: string, outcome: Json | null): FileAccess | null {
  const { path, tool } = call;
  if (path === null) return null;
  if (tool === "Write") return { action: "write", path };
  if (call.editedLines > 0) return editOf(path, call.editedLines, outcome);
  if (outcome?.type === "file_unchanged" || text === "") return null;
  const file = asObject(outcome?.file);
  const content = typeof file?.content === "string" ? file.content : text.replace(LINE_NUMBER, "");
  const lines = asCount(file?.numLines) ?? countLines(text);
  const totalLines = asCount(file?.totalLines) ?? (call.isLimited ? null : lines);
  const trimmed = content.trim();
  // Without a range, Read stops only at its own limit: the intent was the whole file.
  const whole = lines === totalLines || !call.isLimited;
  return { action: "read", path, lines, totalLines, whole, fingerprint: `${trimmed.length} ${crc32(trimmed)}` };
}

function editOf(path: string, lines: number, outcome: Json | null): FileAccess {
  const original = outcome?.originalFile;
  if (typeof original === "string" && original !== "") {
    const fileLines = countLines(original);
    return { action: "edit", path, lines, fileLines, lineBytes: contentBytes(original) / fileLines };
  }
  // A patch line has a one-character mark where the file has a newline.
  const sample = asObjects(outcome?.structuredPatch).flatMap((hunk) => (Array.isArray(hunk.lines) ? hunk.lines : []));
  const bytes = sum(sample, contentBytes);
  return { action: "edit", path, lines, fileLines: null, lineBytes: bytes > 0 ? bytes / sample.length : null };
}
