/** Keeps one marked block in a CLAUDE.md. Its key is `RULES`, and the empty key is the file itself. */

import { existsSync, lstatSync, rmSync } from "node:fs";
import { dirname, join } from "node:path";
import type { Edit } from "../report/change.js";
import { UserError } from "../util/errors.js";
import { writeWholeFile } from "./io/whole-file.js";
import { UserFile } from "./user-file.js";

export const RULES = ["rules"];
/** The client leaves such comments out of the prompt, so they cost nothing. */
const START = "<!-- ccunseen:start (ccunseen apply --rules replaces this block) -->";
const END = "<!-- ccunseen:end -->";
const MARKERS = /<!-- ccunseen:(start|end)\b[^\r\n]*-->/g;

export class RulesFile extends UserFile {
  /** Null without a file. Unless it is UTF-16, each character is one byte, so that any encoding stays as it is. */
  private text: string | null;
  private readonly wide: "le" | "be" | null;

  constructor(path: string) {
    super(path);
    const bytes = this.read();
    const mark = bytes && bytes.length % 2 === 0 ? bytes.toString("hex", 0, 2) : "";
    this.wide = mark === "fffe" ? "le" : mark === "feff" ? "be" : null;
    this.text = bytes && (this.wide === "be" ? bytes.swap16() : bytes).toString(this.encoding());
    if (this.text?.includes("\0"))
      throw new UserError(`${path}: it is not plain text, so it was left alone. Save it as UTF-8 first.`);
    this.block();
  }

  valueAt(key: readonly string[]): unknown {
    if (this.text === null) return undefined;
    if (key.length === 0) return this.text === "" ? {} : { isEmpty: false };
    const inside = this.block()
      ?.inside.replace(/[ \t]*(?:\r\n|\r|\n)/g, "\n")
      .trim();
    return inside !== undefined && !this.wide ? Buffer.from(inside, "latin1").toString() : inside;
  }

  change(edits: readonly Edit[]): void {
    for (const { key, after } of edits)
      if (key.length === 0) this.text = after === undefined ? null : "";
      else this.text = this.withBlock(this.text ?? "", after as string | undefined);
  }

  save(): void {
    const bytes = Buffer.from(this.text ?? "", this.encoding());
    if (this.text === null && !lstatSync(this.path).isSymbolicLink()) rmSync(this.path);
    else writeWholeFile(this.path, ".", [this.wide === "be" ? bytes.swap16() : bytes]);
  }

  /** Whether a line outside the block reads so. */
  hasLine(line: string): boolean {
    return this.withBlock(this.text ?? "", undefined)
      .split("\n")
      .some((each) => each.trim() === line);
  }

  private encoding(): BufferEncoding {
    return this.wide ? "utf16le" : "latin1";
  }

  private block(): { from: number; to: number; inside: string } | null {
    const [start, end, ...more] = this.text?.matchAll(MARKERS) ?? [];
    if (!start) return null;
    if (start[1] !== "start" || end?.[1] !== "end" || more.length > 0)
      throw new UserError(
        `${this.path}: its ccunseen:start and ccunseen:end comments are not one pair, so it was left alone. Keep one pair, or remove them.`,
      );
    const inside = (this.text as string).slice(start.index + start[0].length, end.index);
    return { from: start.index, to: end.index + end[0].length, inside };
  }

  /** A new block comes last, after an empty line. It ends as the file did, so that taking it out restores every byte. */
  private withBlock(text: string, rules: string | undefined): string {
    const [old, eol] = [this.block(), /\r?\n/.exec(text)?.[0] ?? "\n"];
    const [head, tail] = old ? [text.slice(0, old.from), text.slice(old.to)] : [text, ""];
    if (rules === undefined) {
      if (!old) return text;
      if (tail === "") return head.replace(/(?:\r?\n){1,2}$/, "");
      return head.replace(/(?<=\n)\r?\n$/, "") + tail.replace(/^\r?\n/, "");
    }
    const lines = [START, rules, END].join("\n").replaceAll("\n", eol);
    const block = this.wide ? lines : Buffer.from(lines).toString("latin1");
    if (old) return head + block + tail;
    if (text === "") return block + eol;
    return text.endsWith("\n") ? text + eol + block + eol : text + eol + eol + block;
  }
}

/** A file that cannot be read, or whose comments are damaged, may still have its rules. */
export function hasBlock(path: string): boolean {
  try {
    return new RulesFile(path).valueAt(RULES) !== undefined;
  } catch (error) {
    if (error instanceof UserError) return true;
    throw error;
  }
}

/** The folder's CLAUDE.md. `claudeFolders` hold the user's own, which is for all projects. */
export function rulesPathIn(folder: string, claudeFolders: readonly string[]): string {
  const [usual, inner] = [join(folder, "CLAUDE.md"), join(folder, ".claude", "CLAUDE.md")];
  if (existsSync(usual)) return usual;
  return existsSync(inner) && !claudeFolders.includes(dirname(inner)) ? inner : usual;
}

/** The nearest one, from this folder upwards. The client reads those only while there is no CLAUDE.md. */
export function agentsFileOf(folder: string): string | null {
  const own = [join(folder, "AGENTS.md"), join(folder, ".claude", "AGENTS.md")].find((path) => existsSync(path));
  return own ?? (dirname(folder) === folder ? null : agentsFileOf(dirname(folder)));
}
