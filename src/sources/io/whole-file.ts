import {
  closeSync,
  fchmodSync,
  fsyncSync,
  lstatSync,
  openSync,
  readlinkSync,
  realpathSync,
  renameSync,
  rmSync,
  statSync,
  writeFileSync,
} from "node:fs";
import { devNull } from "node:os";
import { dirname, resolve } from "node:path";
import { errorCode, fileProblem, UserError } from "../../util/errors.js";

/** Windows' NUL is in no folder. */
export function outputPath(path: string, cwd: string): string {
  return process.platform === "win32" && /^(?:\\\\\.\\)?nul:?$/i.test(path) ? devNull : resolve(cwd, path);
}

/** Replaces the file only once the new one is whole. It keeps the mode, and a link stays a link. */
export function writeWholeFile(
  path: string,
  cwd: string,
  chunks: Iterable<string | Uint8Array>,
  newMode = 0o666,
): void {
  let temporary: string | null = null;
  try {
    const whole = outputPath(path, cwd);
    const existing = statSync(whole, { throwIfNoEntry: false });
    // A device or a pipe, such as /dev/stdout, cannot be replaced.
    const target = existing?.isFile() === false ? whole : behindLinks(whole);
    if (!existing || existing.isFile()) temporary = `${target}.${process.pid}.tmp`;
    const fd = openSync(temporary ?? target, temporary ? "wx" : "w", existing?.mode ?? newMode);
    try {
      // Opening it has applied the umask.
      if (temporary && existing) fchmodSync(fd, existing.mode);
      for (const chunk of chunks) writeFileSync(fd, chunk);
      if (temporary) fsyncSync(fd);
    } finally {
      closeSync(fd);
    }
    if (temporary) renameSync(temporary, target);
  } catch (error) {
    if (errorCode(error) !== "ENOTDIR" && temporary) rmSync(temporary, { force: true });
    throw errorCode(error) ? new UserError(`cannot write ${path}: ${fileProblem(error)}`) : error;
  }
}

/** Unlike `realpath`, it also follows a link to a file that is not there yet. */
function behindLinks(path: string): string {
  const isLink = lstatSync(path, { throwIfNoEntry: false })?.isSymbolicLink();
  return isLink ? behindLinks(resolve(realpathSync(dirname(path)), readlinkSync(path))) : path;
}
