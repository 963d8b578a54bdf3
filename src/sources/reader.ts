import type { Facts } from "../facts/input.js";
import type { Warnings } from "../facts/warnings.js";

export interface ReadOptions {
  /** Also measure tool results and start-up parts, for `context`. */
  detail: boolean;
  keepAttributes: string[];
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
