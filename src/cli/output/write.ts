import { accessSync, constants, statSync } from "node:fs";
import { dirname, resolve } from "node:path";
import { outputPath } from "../../sources/io/whole-file.js";
import { errorCode, fileProblem, UserError } from "../../util/errors.js";
import type { Output } from "../host.js";

/** Resolves once the text is handed over. A reader that has gone away, as `head` does, is no failure. */
export async function writeStream(stream: Output, chunks: Iterable<string | Uint8Array>): Promise<void> {
  for (const chunk of chunks) {
    const error = await new Promise((done) => stream.write(chunk, done));
    if (errorCode(error) === "EPIPE") return;
    if (error) throw new UserError(`cannot write the report: ${fileProblem(error)}`);
  }
}

export function refuseToOverwrite(path: string, cwd: string, inputs: string[]): void {
  const identity = (file: string): string | null => {
    try {
      const stats = statSync(resolve(cwd, file), { bigint: true });
      return stats.isFile() ? `${stats.dev} ${stats.ino}` : null;
    } catch {
      return null;
    }
  };
  const target = identity(path);
  if (target !== null && inputs.some((input) => identity(input) === target)) {
    throw new UserError(`${path}: it is one of the inputs, and will not be overwritten. Name another file.`);
  }
}

/** For commands that run long before they write. */
export function checkWritable(path: string | undefined, cwd: string): void {
  if (path === undefined || path === "-") return;
  try {
    const existing = statSync(outputPath(path, cwd), { throwIfNoEntry: false });
    if (existing?.isDirectory()) throw new UserError("it is a folder. Name a file.");
    if (!existing) accessSync(dirname(resolve(cwd, path)), constants.W_OK);
  } catch (error) {
    throw new UserError(`cannot write ${path}: ${fileProblem(error)}`);
  }
}
