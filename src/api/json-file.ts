import { resolve } from "node:path";
import { Warnings } from "../facts/warnings.js";
import { fileChunks, plainBytes } from "../sources/io/bytes.js";
import { errorText, fileProblem, UserError } from "../util/errors.js";
import { MIB } from "../util/limits.js";

const LARGEST_FILE = 256 * MIB;

/** Reads a whole JSON file of the user's, and hands it to `check`. Every fault names the file. */
export async function readJsonFile<T>(
  path: string,
  cwd: string,
  check: (value: unknown, text: string) => T,
  ifEmpty?: T,
): Promise<T> {
  try {
    const parts: Buffer[] = [];
    let size = 0;
    for await (const chunk of plainBytes(fileChunks(resolve(cwd, path)), new Warnings())) {
      size += chunk.length;
      if (size > LARGEST_FILE)
        throw new UserError(`it is over ${LARGEST_FILE / MIB} MiB. Check that this is the right file.`);
      parts.push(Buffer.from(chunk));
    }
    const text = Buffer.concat(parts).toString();
    return ifEmpty !== undefined && text.trim() === "" ? ifEmpty : check(JSON.parse(text), text);
  } catch (error) {
    const notJson = `it is not valid JSON (${errorText(error)}). Correct it and try again.`;
    throw new UserError(`${path}: ${error instanceof SyntaxError ? notJson : fileProblem(error)}`);
  }
}
