/** What Claude can be told in CLAUDE.md. The journal of changes stores these codes, so a code never changes. */

import { isShell, READ } from "../../../claude/tool-names.js";
import { programOf } from "../../../facts/call-names.js";
import type { Item } from "../../../profile/profile.js";
import { inProject, lastPathPart, listOf } from "../../../report/format.js";

interface Wording {
  /** `{}` stands for the names of its cases. */
  line: string;
  /** What breaks it. */
  cases: string;
  names?: "files" | "commands" | "tools";
}

const LESSONS = {
  "read-ranges": {
    line: "Do not Read {} whole: search for the place, and Read only that range.",
    cases: "Large whole-file reads of {}",
    names: "files",
  },
  "read-few-lines": {
    line: "Read only a few lines of {}: search for the ones that matter.",
    cases: "Reads of long ranges of {}",
    names: "files",
  },
  "read-once": {
    line: "Do not read {} again unless changed: the text is still in the context.",
    cases: "Repeated reads of {}",
    names: "files",
  },
  "filter-output": {
    line: "Filter long output of {} inside the call, with grep, head or tail.",
    cases: "Long unfiltered outputs of {}",
    names: "commands",
  },
  "filter-powershell": {
    line: "Filter long output of {} inside the call, with Select-String or Select-Object -First.",
    cases: "Long unfiltered PowerShell outputs of {}",
    names: "commands",
  },
  "short-output": {
    line: "Keep the output of {} to a few short lines; send the rest to a file.",
    cases: "Long filtered outputs of {}",
    names: "commands",
  },
  "narrow-calls": {
    line: "Ask {} for little at a time: pass a limit or a narrow query.",
    cases: "Large results of {}",
    names: "tools",
  },
  "short-reports": { line: "Ask each subagent for a short report.", cases: "Long reports of subagents" },
  "usable-reports": {
    line: "Ask a subagent for file names, line numbers and the lines that matter, and do not re-read what it read.",
    cases: "Sessions that read what a subagent had",
  },
  "delegate-searches": {
    line: "Hand a search that needs more than a few files to a subagent.",
    cases: "Long searches in the main thread",
  },
  "short-answers": { line: "Keep answers short, and do not repeat what a file holds.", cases: "Long answers" },
  "write-elsewhere": {
    line: "Write long files in a subagent or with a script, and change existing files in place.",
    cases: "Long files written in one call",
  },
  "short-memory": {
    line: "Keep this file short: it is sent with every request. Put what is seldom needed in skills, or in files that are named without @.",
    cases: "Sessions that started with long memory files",
  },
} satisfies Record<string, Wording>;

export type LessonCode = keyof typeof LESSONS;

/** What Claude could be told about one finding. */
export interface Lesson {
  code: LessonCode;
  /** The file, command or tool. */
  name: string | null;
  /** How many cases the finding stands for. Default: 1. */
  times?: number;
}

const TEMPORARY = /(?:^\/tmp|^\/var\/folders|[/\\]Temp|[/\\]tool-results)[/\\]/;

export function isLessonCode(code: string): code is LessonCode {
  return Object.hasOwn(LESSONS, code);
}

export function namesOf(code: LessonCode): Wording["names"] {
  return (LESSONS[code] as Wording).names;
}

/** Undefined for an item that the lesson is not about, or a file that will not be read again. */
export function lessonOf(code: LessonCode, item: Item, project: string | null): Lesson | undefined {
  const { type, target, isCompound } = item;
  const names = namesOf(code);
  if (names === "commands")
    return isShell(type ?? "") ? { code, name: isCompound ? null : programOf(target ?? "") } : undefined;
  if (names !== "files") return { code, name: names ? type : null };
  const path = item.file?.action === "read" ? item.file.path : type === READ ? target : null;
  if (path === null) return undefined;
  const inside = inProject(path, project);
  if (inside !== path) return { code, name: inside.replaceAll("\\", "/") };
  return TEMPORARY.test(path) ? undefined : { code, name: lastPathPart(path) };
}

/** A null among `names` stands for the commands that have none. */
export function wordsOf(code: LessonCode, part: "line" | "cases", names: (string | null)[]): string {
  const shown = names.flatMap((name) => (name === null ? [] : asCode(name)));
  if (shown.length < names.length) shown.push(`${shown.length > 0 ? "other " : ""}${namesOf(code)}`);
  return LESSONS[code][part].replace("{}", () => listOf(shown));
}

/** Inside a code span, a name is neither Markdown nor one of CLAUDE.md's `@` imports. */
function asCode(name: string): string {
  return `\`${name.replace(/[`\p{C}\p{Zl}\p{Zp}]/gu, "?")}\``;
}
