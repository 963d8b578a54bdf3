import type { Facts } from "../facts/input.js";
import type { Warnings } from "../facts/warnings.js";

/** How much of the user's own words the detail keeps: prompts' first words, or also commands' arguments. */
export type KeptText = "none" | "prompts" | "all";

export interface ReadOptions {
  /** Also measure tool results and start-up parts, for `context`. */
  detail: boolean;
  /** Default: none. */
  text?: KeptText | undefined;
  keepAttributes: string[];
}

export function readOptionsOf({ detail = false, text, keepAttributes = [] }: Partial<ReadOptions>): ReadOptions {
  return { detail, text, keepAttributes };
}

export interface ReadContext extends ReadOptions {
  /** Gives ids that the content lacks. It never decides the kind of a file. */
  path: string;
  warnings: Warnings;
}

export interface Reader {
  /** The chunk is reused after the call. */
  push(chunk: Buffer): void;
  /** Null when nothing in the input was of this reader's kind. */
  finish(): Facts | null;
}
