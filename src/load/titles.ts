/** The client makes a title of the first prompt's words. So the cache holds only where a transcript has it. */

import { readSync } from "node:fs";
import { withFile } from "./attempt.js";

export type TitlePlace = [path: string, position: number, length: number];

/** A title is mostly within this many bytes of its file's start. */
const block = Buffer.allocUnsafeSlow(48 * 1024);

/** Null if no file has it as plain JSON, as when it is compressed or gone. */
export function placeOfTitle(title: string, paths: readonly string[]): TitlePlace | null {
  // Without the opening quote, since a search is slow if its first byte is a common one.
  const wanted = Buffer.from(JSON.stringify(title).slice(1));
  for (const path of paths) {
    const position = withFile(path, (fd) => {
      // The blocks overlap, so that none cuts the title.
      for (let from = 0, count = block.length; count === block.length; from += block.length - wanted.length) {
        count = readSync(fd, block, 0, block.length, from);
        const at = block.subarray(0, count).indexOf(wanted);
        if (at >= 0) return from + at;
      }
      return null;
    });
    if (position !== null) return [path, position, wanted.length];
  }
  return null;
}

/** Null if the file no longer has a text there. */
export function titleAt([path, position, length]: TitlePlace): string | null {
  return withFile(path, (fd): string =>
    JSON.parse(`"${block.toString("utf8", 0, readSync(fd, block, 0, length, position))}`),
  );
}
