import { existsSync } from "node:fs";
import { resolve, sep } from "node:path";
import glob from "fast-glob";

/** The paths that a pattern matches, in order. Brackets can also be part of a name, as in `logs (old)/*.log`. */
export function matchesOf(argument: string, cwd: string): string[] {
  const parts = (sep === "\\" ? argument.replaceAll("\\", "/") : argument).split(/(?<=\/)/);
  let folder = "";
  while (parts.length > 1 && existsSync(resolve(cwd, folder + parts[0]))) folder += parts.shift();
  const pattern = parts.join("");
  const literals = [/[()]/g, /[()[\]]/g].map((brackets) => pattern.replace(brackets, "\\$&"));
  const matches = glob.sync([pattern, ...literals], {
    cwd: resolve(cwd, folder),
    dot: true,
    onlyFiles: false,
    followSymbolicLinks: false,
    suppressErrors: true,
  });
  return matches.map((match) => folder + match).sort();
}
