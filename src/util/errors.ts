/** A problem that the user can fix. The CLI prints its message without a stack trace and exits with 2. */
export class UserError extends Error {
  override readonly name = "UserError";

  /** The message ends with the `choices`, one on each line. */
  constructor(
    readonly problem: string,
    readonly choices: readonly string[] = [],
  ) {
    super([problem, ...choices].join("\n  "));
  }
}

export function errorCode(error: unknown): string | null {
  const code = (error as { code?: unknown } | null)?.code;
  return typeof code === "string" ? code : null;
}

/** Nothing is at the path. */
export function isMissing(error: unknown): boolean {
  return errorCode(error) === "ENOENT" || errorCode(error) === "ENOTDIR";
}

export function errorText(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

const FILE_PROBLEMS: Record<string, string> = {
  ENOENT: "no such file or folder. Check the path.",
  ENOTDIR: "a part of the path is not a folder. Check the path.",
  EEXIST: "a part of the path is a file, not a folder. Check the path.",
  EACCES: "permission denied. Change its permissions, or run as its owner.",
  EPERM: "permission denied. Change its permissions, or run as its owner.",
  EBUSY: "another program has it open. Close that program, and try again.",
  EISDIR: "it is a folder. Name a file.",
  ELOOP: "its symbolic links form a loop. Name the real file.",
  ENOSPC: "the disk is full. Free some space and try again.",
  EROFS: "the file system is read-only. Choose another place.",
};

/** The cause of a failed file operation and its fix, without the path. */
export function fileProblem(error: unknown): string {
  if (error instanceof UserError) return error.message;
  const code = errorCode(error);
  if (code === null) return `${errorText(error)}.`;
  // Windows gives one code for both causes.
  if (code === "EPERM" && process.platform === "win32")
    return "another program has it open, or permission is denied. Close that program, or check the permissions.";
  return FILE_PROBLEMS[code] ?? `the system reported ${code}. Check the file and its disk.`;
}
