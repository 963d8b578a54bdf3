/** The `why` commands that screens print. They repeat what chose the inputs, so that they can be run as they stand. */

export interface Inputs {
  paths: readonly string[];
  /** By the flag's name. True for one without a value. */
  flags: Readonly<Record<string, string | boolean | undefined>>;
}

/** For a POSIX shell, or on Windows for PowerShell. Where it can, it takes the quotes that cmd.exe knows too. */
export function quoted(word: string, isWindows = process.platform === "win32"): string {
  if (/^[\p{L}\p{N}_:./+-]+$/u.test(word)) return word;
  if (!isWindows) return `'${word.replaceAll("'", "'\\''")}'`;
  // PowerShell takes typographic quotes for plain ones.
  return /[$`"“”„%!]|\\$/.test(word) ? `'${word.replace(/['‘’‚‛]/g, "$&$&")}'` : `"${word}"`;
}

export function whyCommand({ paths, flags }: Inputs, target: string | null, more: Inputs["flags"] = {}): string {
  const options = Object.entries({ ...flags, ...more }).flatMap(([name, value]) =>
    !value ? [] : value === true ? `--${name}` : [`--${name}`, value],
  );
  // The first path would be taken for the target.
  const first = target ?? (paths.length > 0 ? EVERYTHING : []);
  return ["ccunseen", "why", first, paths, options]
    .flat()
    .map((word) => quoted(word))
    .join(" ");
}

/** The target that stands for all that is selected. */
export const EVERYTHING = "all";
