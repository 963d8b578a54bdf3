/** The client makes a title of the first prompt's words. So the cache holds only where a transcript has it. */

import { closeSync, openSync, readSync } from "node:fs";
import { fileChunks } from "../sources/io/bytes.js";

export type TitlePlace = [path: string, position: number, length: number];

/** Null if no file has it as plain JSON, as when it is compressed or gone. */
export function placeOfTitle(title: string, paths: readonly string[]): TitlePlace | null {
  const wanted = Buffer.from(JSON.stringify(title));
  try {
    for (const path of paths) {
      let passed = 0;
      for (const chunk of fileChunks(path)) {
        const at = chunk.indexOf(wanted);
        if (at >= 0) return [path, passed + at, wanted.length];
        passed += chunk.length;
      }
    }
  } catch {
    // It has gone since it was read.
  }
  return null;
}

/** Null if the file no longer has a text there. */
export function titleAt([path, position, length]: TitlePlace): string | null {
  let fd: number | undefined;
  try {
    const bytes = Buffer.alloc(length);
    fd = openSync(path, "r");
    readSync(fd, bytes, 0, length, position);
    const title: unknown = JSON.parse(bytes.toString());
    return typeof title === "string" ? title : null;
  } catch {
    return null;
  } finally {
    if (fd !== undefined) closeSync(fd);
  }
}
