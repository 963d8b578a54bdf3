/** What `run` needs to know about the client's arguments before it adds its own. */

const CONTINUES = /^--(?:continue|resume|from-pr|teleport)(?:=|$)/;
/** Short flags can be joined, as in `-pc`. */
const CONTINUES_SHORT = /^-p?[cr]/;
/** Such as `claude-work`. */
const WRAPPER = /(?:^|[/\\])claude[\w-]*(?:\.sh|\.cmd)?$/;

/** After `--`, everything is the prompt. */
function flagsOf(args: string[]): string[] {
  const end = args.indexOf("--", args.findIndex(isClient) + 1);
  return end < 0 ? args : args.slice(0, end);
}

function isClient(word: string): boolean {
  return /(?:^|[/\\])claude(?:-code)?(?:\.\w+|@[\w.]+)?$/.test(word);
}

export function flagValue(args: string[], flag: string): string | undefined {
  const flags = flagsOf(args);
  const at = flags.findLastIndex((arg) => arg === flag || arg.startsWith(`${flag}=`));
  return at < 0 ? undefined : flags[at] === flag ? flags[at + 1] : flags[at]?.slice(flag.length + 1);
}

/** Only the flags after the client's name: `sh -c` is not `claude -c`. */
export function continuesSession(command: string[]): boolean {
  const at = command.findIndex((word) => isClient(word) || WRAPPER.test(word));
  return flagsOf(command)
    .slice(at + 1)
    .some((arg) => CONTINUES.test(arg) || (at >= 0 && CONTINUES_SHORT.test(arg)) || continuesInScript(arg));
}

/** As in `sh -c "claude --continue"`. */
function continuesInScript(arg: string): boolean {
  const words = arg.split(/[\s;&|()"']+/);
  return words.length > 1 && words.some(isClient) && continuesSession(words);
}

export function isPrintMode(args: string[]): boolean {
  return flagsOf(args).some(
    (arg) => arg === "--print" || /^-[cd]*p(?:[cd]*$|r)|claude\s(?:.*\s)?(?:-p|--print)\b/.test(arg),
  );
}

/** Right after the client's name, so that it also works behind `npx` or `env`; failing that, after the other flags. */
export function withDebugFile(command: string[], path: string): string[] {
  const at = command.findIndex(isClient) + 1 || flagsOf(command).length;
  return command.toSpliced(at, 0, "--debug-file", path);
}
