/** For the cache's work with files, where any failure only means that a session is read again. */

import { closeSync, openSync } from "node:fs";

/** Null if it fails. */
export function attempt<T>(action: () => T): T | null {
  try {
    return action();
  } catch {
    return null;
  }
}

/** Null if the file cannot be opened, or `read` fails. */
export function withFile<T>(path: string, read: (fd: number) => T): T | null {
  const fd = attempt(() => openSync(path, "r"));
  if (fd === null) return null;
  const result = attempt(() => read(fd));
  closeSync(fd);
  return result;
}
