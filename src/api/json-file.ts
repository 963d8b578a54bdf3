import { resolve } from "node:path";
import { Warnings } from "../facts/warnings.js";
import { asUtf8, fileChunks, gunzipped, isGzip, peek, utf16Order } from "../sources/io/bytes.js";
import { errorText, fileProblem, UserError } from "../util/errors.js";
import { MIB } from "../util/limits.js";

const LARGEST_FILE = 256 * MIB;

/** Reads a whole JSON file of the user's, and hands it to `check`. Every fault names the file. */
export async function readJsonFile<T>(path: string, cwd: string, check: (value: unknown) => T): Promise<T> {
  try {
    let { head, all } = await peek(fileChunks(resolve(cwd, path)), 16);
    if (isGzip(head)) ({ head, all } = await peek(gunzipped(all, new Warnings()), 16));
    const encoding = utf16Order(head);
    const parts: Buffer[] = [];
    let size = 0;
    for await (const chunk of encoding ? asUtf8(all, encoding) : all) {
      size += chunk.length;
      if (size > LARGEST_FILE)
        throw new UserError(`it is over ${LARGEST_FILE / MIB} MiB. Check that this is the right file.`);
      parts.push(Buffer.from(chunk));
    }
    return check(
      parse(
        Buffer.concat(parts)
          .toString()
          .replace(/^\ufeff/, ""),
      ),
    );
  } catch (error) {
    throw new UserError(`${path}: ${fileProblem(error)}`);
  }
}

function parse(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch (error) {
    throw new UserError(`it is not valid JSON (${errorText(error)}). Correct it and try again.`);
  }
}
