/** On Windows, cmd.exe runs a batch file such as `claude.cmd`, and ends its arguments at the first line break. */

import { readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import which from "which";
import type { Environment } from "../../sources/locations.js";
import { UserError } from "../../util/errors.js";

/** What npm writes only starts this file. */
const NPM_TARGET = /^:find_dp0$[\s\S]*"%dp0%\\([^"]+)"\s+%\*/m;

/** The program that gets these arguments whole. */
export function programFor(program: string, args: string[], env: Environment): string {
  if (process.platform !== "win32" || !args.some((arg) => /[\r\n]/.test(arg))) return program;
  const path = which.sync(program, { path: env.PATH, nothrow: true });
  return path && /\.(?:cmd|bat)$/i.test(path) ? targetOf(path) : program;
}

export function targetOf(batchFile: string): string {
  const target = NPM_TARGET.exec(readFileSync(batchFile, "utf8"))?.[1];
  if (target) return join(dirname(batchFile), ...target.split("\\"));
  throw new UserError(
    `${batchFile} is a batch file, and would get only the first line of the prompt. Pipe the prompt in, or name the program that this file starts.`,
  );
}
