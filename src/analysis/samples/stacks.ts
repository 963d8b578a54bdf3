/** Gives each item its frames below the cause: the tool, the program or folder, and the item itself. */

import { STARTUP_PARTS } from "../../claude/attachments.js";
import { isFileTool, isShell } from "../../claude/tool-names.js";
import { withoutWorktree } from "../../claude/worktrees.js";
import { programOf } from "../../facts/call-names.js";
import type { Item } from "../../profile/profile.js";
import { KIND_NAMES } from "../../report/causes.js";
import { capitalised, formatMinute } from "../../report/format.js";
import { type Frame, frameOf, typeLabel } from "../../report/frames.js";
import type { CostCause } from "../../report/report.js";
import type { Calendar } from "../../util/calendar.js";
import { getOrAdd } from "../../util/collections.js";
import type { Stack } from "./sample.js";

/** Equal stacks are one object, so that their samples can be added up. */
export class Stacks {
  private readonly known = new Map<string, Stack>();

  constructor(private readonly calendar: Calendar) {}

  ofPart(cause: CostCause, part: string): Stack {
    return getOrAdd(this.known, `${cause}\n${part}`, () => ({
      frames: [frameOf("cause", cause), frameOf("part", part)],
      file: null,
    }));
  }

  ofItem(cause: CostCause, item: Item): Stack {
    const { kind, type, target, file, asked } = item;
    return getOrAdd(this.known, `${cause}\n${kind}\n${type}\n${target}\n${file?.path}\n${asked?.time}`, () => {
      const frames = [frameOf("cause", cause), ...this.framesOf(item)];
      return { frames, file: frames.find(({ kind }) => kind === "file") ?? (file && fileFrame(file.path)) };
    });
  }

  private framesOf(item: Item): Frame[] {
    const { kind, type, target, asked } = item;
    if (kind === "result" || kind === "tool-input")
      return [frameOf("tool", type ?? "unknown"), ...(target === null ? [] : callFrames(type, target))];
    const named = target === null ? [] : [targetFrame(item, target)];
    if (kind === "startup") return [frameOf("part", capitalised(type ?? KIND_NAMES.startup.all)), ...named];
    const time = this.calendar.stamp(asked?.time ?? null);
    const label = typeLabel(item) ?? (kind === "prompt" && time ? `your prompt of ${formatMinute(time)}` : null);
    return [frameOf("part", KIND_NAMES[kind].all), ...(label === null ? [] : [frameOf("item", label)]), ...named];
  }
}

/** The same file has one name on every system, and in every worktree. */
function fileFrame(path: string): Frame {
  return frameOf("file", withoutWorktree(path).replaceAll("\\", "/"));
}

function callFrames(tool: string | null, target: string): Frame[] {
  if (isShell(tool)) {
    const whole = programOf(target) ?? "(shell)";
    const [program = whole] = /^\S+(?= )/.exec(whole) ?? [];
    // Or else two rows of one name would have two costs.
    const command = frameOf("command", target === whole ? `${target} (no file named)` : target);
    return [...[...new Set([program, whole])].map((name) => frameOf("program", name)), command];
  }
  if (tool === "Skill") return [frameOf("skill", target)];
  if (!isFileTool(tool)) {
    const host = /^[a-z]+:\/\/([^/]+)\/./.exec(target)?.[1];
    return [...(host ? [frameOf("item", host)] : []), frameOf("item", target)];
  }
  const file = fileFrame(target);
  // The star says that it holds no subfolder.
  const end = file.name.lastIndexOf("/");
  return end < 0 ? [file] : [frameOf("folder", `${file.name.slice(0, end)}/*`), file];
}

function targetFrame({ kind, type }: Item, target: string): Frame {
  if (kind === "skill" || type === STARTUP_PARTS.skill) return frameOf("skill", target);
  // A pasted image has a word in brackets, in place of a path.
  const isFile = kind === "attachment" || type === STARTUP_PARTS.memory || type === STARTUP_PARTS.file;
  return isFile && !target.startsWith("(") ? fileFrame(target) : frameOf("item", target);
}
