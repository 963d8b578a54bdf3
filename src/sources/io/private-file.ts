import { mkdirSync, renameSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";

/** For the status line. Renaming is atomic, so another run, or the one after a kill, sees the old content or the new. */
export function replacePrivateFile(path: string, content: string | Buffer): void {
  const temporary = `${path}.${process.pid}.${Math.random().toString(36).slice(2)}.tmp`;
  mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
  writeFileSync(temporary, content, { mode: 0o600 });
  renameSync(temporary, path);
}
