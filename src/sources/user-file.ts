/** A file of the user's, of which `apply` and `undo` change some keys and leave every other byte. */

import { accessSync, constants, existsSync, mkdirSync, readFileSync } from "node:fs";
import { dirname } from "node:path";
import { isDeepStrictEqual } from "node:util";
import type { Edit } from "../report/change.js";
import { fileProblem, UserError } from "../util/errors.js";

export abstract class UserFile {
  constructor(readonly path: string) {}

  abstract valueAt(key: readonly string[]): unknown;

  /** Sets each key to its `after`, in memory. */
  abstract change(edits: readonly Edit[]): void;

  abstract save(): void;

  holds(key: readonly string[], value: unknown): boolean {
    return isDeepStrictEqual(this.valueAt(key), value);
  }

  checkWritable(): void {
    try {
      mkdirSync(dirname(this.path), { recursive: true });
      // Replacing a file would get round its being read-only.
      if (existsSync(this.path)) accessSync(this.path, constants.W_OK);
    } catch (error) {
      throw new UserError(`cannot write ${this.path}: ${fileProblem(error)}`);
    }
  }

  /** Null if there is no file. */
  protected read(): Buffer | null {
    try {
      return existsSync(this.path) ? readFileSync(this.path) : null;
    } catch (error) {
      throw new UserError(`${this.path}: ${fileProblem(error)}`);
    }
  }
}
