/** What a typed word can stand for. */

import { mcpServerOf } from "../../claude/tool-names.js";
import { lastPathPart } from "../../report/format.js";
import { type Frame, type FrameKind, frameOf, labelOf } from "../../report/frames.js";
import { EVERYTHING } from "../../report/why-command.js";
import type { Sample } from "../samples/sample.js";

/** These can stand before a name, as in `skill:review`. */
const KINDS = [
  "session",
  "tool",
  "file",
  "folder",
  "skill",
  "program",
  "command",
  "thread",
  "cause",
  "part",
  "item",
] as const;
const DAY_WORDS = /^(?:today|yesterday|(?:mon|tues|wednes|thurs|fri|satur|sun)day)$/i;
const DATE = /^(?:\d{1,4}[-/.]\d\d?[-/.]\d{1,4}|20\d\d[01]\d[0-3]\d)$/;

export interface Typed {
  kind: FrameKind | null;
  name: string;
  /** The same as a whole path, from the working folder. */
  path: string | null;
}

export function parseTarget(word: string, pathOf: (name: string) => string | null = () => null): Typed {
  const text = word.trim().normalize();
  if (DAY_WORDS.test(text) || DATE.test(text)) return { kind: "day", name: text, path: null };
  const kind = KINDS.find((each) => text.toLowerCase().startsWith(`${each}:`)) ?? null;
  const name = (kind ? text.slice(kind.length + 1) : text).replaceAll("\\", "/");
  return { kind, name, path: pathOf(name)?.replaceAll("\\", "/") ?? null };
}

/** The lower, the closer. */
export const RANK = { wholePath: 0, spelling: 1, anyCase: 2, item: 3, mention: 4 } as const;

export interface Match {
  /** It can hold more than the frame that matched, as a folder holds a file. */
  subject: Frame;
  rank: number;
}

/** The frames by which a sample can be asked for. */
export function namedFrames({ payer, stack }: Sample): Frame[] {
  // A command that prints one file is that file's.
  const frames = stack.frames.filter(({ kind }) => !stack.file || (kind !== "command" && kind !== "file"));
  return [payer.thread, ...frames, ...(stack.file ? [stack.file] : [])];
}

export function matchesOf(typed: Typed, frame: Frame): Match[] {
  return spellingsOf(typed, frame).flatMap(({ subject, spellings, rank }): Match[] => {
    // Those commands are also shown beside their file.
    if ((typed.kind ?? subject.kind) !== subject.kind && !(typed.kind === "file" && rank === RANK.mention)) return [];
    if (rank !== undefined) return [{ subject, rank }];
    const lower = typed.name.toLowerCase();
    if (!spellings.some((each) => each.toLowerCase() === lower)) return [];
    // The call that starts a subagent is an item of the same name.
    return [
      {
        subject,
        rank: subject.kind === "item" ? RANK.item : spellings.includes(typed.name) ? RANK.spelling : RANK.anyCase,
      },
    ];
  });
}

/** With a `rank`, it is known to match. */
function spellingsOf(typed: Typed, frame: Frame): { subject: Frame; spellings: string[]; rank?: number }[] {
  const { kind, name } = frame;
  const as = (subject: Frame, ...spellings: string[]): { subject: Frame; spellings: string[] } => ({
    subject,
    spellings: [subject.name, labelOf(subject), ...spellings].map((each) => each.replaceAll("\\", "/")),
  });
  switch (kind) {
    case "tool": {
      const server = mcpServerOf(name);
      if (server === null) return [as(frame)];
      return [as(frame, name.slice(`mcp__${server}__`.length)), as(frameOf(kind, `mcp__${server}`), server)];
    }
    case "thread":
      return [as(frame, name.replace(/^Subagent /, ""))];
    case "skill":
      return [as(frame, `/${name}`, name.replace(/^.*:/, ""))];
    case "folder": {
      const rank = rankOfPath(typed, name.normalize());
      return rank === null ? [] : [{ subject: frame, spellings: [], rank }];
    }
    case "file":
      return startsOf(name).flatMap((path) => {
        const rank = rankOfPath(typed, path.normalize());
        return rank === null ? [] : { subject: path === name ? frame : frameOf("folder", path), spellings: [], rank };
      });
    case "command": {
      const file = lastPathPart(typed.name);
      const namesIt = file.includes(".") && name.split(" ").slice(1).map(lastPathPart).includes(file);
      return namesIt ? [{ subject: frameOf(kind, file), spellings: [], rank: RANK.mention }] : [];
    }
    default:
      return [as(frame)];
  }
}

/** `a/b/c` gives `a`, `a/b` and `a/b/c`. */
function startsOf(path: string): string[] {
  const parts = path.split("/");
  return parts.map((_, place) => parts.slice(0, place + 1).join("/")).filter(Boolean);
}

function rankOfPath({ name, path: whole }: Typed, path: string): number | null {
  // A table puts … in place of a path's start.
  const end = name.replace(/^(?:…|\.{1,3})\/|\/+$/g, "");
  // A bare word such as `test` is no more likely a folder here than a program or a skill.
  if (path === whole && /[./]/.test(name)) return RANK.wholePath;
  const endsWith = (text: string, last: string): boolean => text === last || text.endsWith(`/${last}`);
  if (endsWith(path, end)) return RANK.spelling;
  return endsWith(path.toLowerCase(), end.toLowerCase()) ? RANK.anyCase : null;
}

/** Those of the best rank, each once. */
export function closest(matches: Iterable<Match>): Frame[] {
  const all = [...matches];
  const best = all.reduce((least, { rank }) => Math.min(least, rank), Number.POSITIVE_INFINITY);
  return [...new Map(all.filter(({ rank }) => rank === best).map(({ subject }) => [subject.key, subject])).values()];
}

/** The shortest word that stands for the subject alone, among these frames. Null if `why` cannot be asked for it. */
export function wordFor({ kind, name, key }: Frame, frames: readonly Frame[]): string | null {
  if (!KINDS.some((each) => each === kind)) return null;
  const parts = kind === "file" || kind === "folder" ? name.split("/") : [name];
  const ends = parts.map((_, place) => parts.slice(-place - 1).join("/")).filter((end) => end !== "*");
  const last = (ends[0] ?? "").toLowerCase();
  const rivals = frames.filter((each) =>
    `${each.name} ${labelOf(each)}`.normalize().toLowerCase().includes(last.normalize()),
  );
  const words = ends.flatMap((end) => [end, `${kind}:${end}`]);
  return (
    words.find((word) => {
      // It would be taken for a flag, a session or everything.
      if (/^-|^[\da-f-]+$/i.test(word) || word.toLowerCase() === EVERYTHING) return false;
      const typed = parseTarget(word);
      const [only, ...others] = closest(rivals.flatMap((each) => matchesOf(typed, each)));
      return only?.key === key && others.length === 0;
    }) ?? null
  );
}
