import { statSync } from "node:fs";
import { errorCode, fileProblem, UserError } from "../util/errors.js";
import { fileChunks } from "./io/bytes.js";
import { type Reading, readInput } from "./read-input.js";
import type { ReadOptions } from "./reader.js";

export type FileReading = Reading | { kind: "failed"; problem: string; vanished: boolean };

/** A file that cannot be read is a result, not an exception, so that it can cross from a worker thread. */
export async function readFile(
  path: string,
  options: ReadOptions,
  onBytes: (count: number) => void,
): Promise<FileReading> {
  try {
    return await readInput(fileChunks(path, onBytes), path, options);
  } catch (error) {
    if (!(error instanceof UserError) && errorCode(error) === null) throw error;
    return { kind: "failed", problem: fileProblem(error), vanished: errorCode(error) === "ENOENT" };
  }
}

/** Told from the head of the file alone. A pipe is not looked at, since that would use up its head. */
export async function holdsSavedReport(path: string): Promise<boolean> {
  try {
    if (!statSync(path).isFile()) return false;
    function* head(): Generator<Buffer> {
      for (const chunk of fileChunks(path)) return yield chunk;
    }
    return (await readInput(head(), path, { detail: false, keepAttributes: [] })).kind === "report";
  } catch {
    // Reading it as an input will say what is wrong.
    return false;
  }
}
