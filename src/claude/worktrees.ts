/** The client makes a worktree at `PROJECT/.claude/worktrees/NAME`. Its sessions belong to PROJECT. */

const WORKTREE = /[\\/]\.claude[\\/]worktrees[\\/][^\\/]+/;

export function projectOf(cwd: string): string {
  return cwd.split(WORKTREE, 1)[0] || cwd;
}

/** The path of the same file in the project itself. */
export function withoutWorktree(path: string): string {
  return path.replace(WORKTREE, "");
}
