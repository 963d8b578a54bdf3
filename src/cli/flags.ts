import { type Command, InvalidArgumentError, Option } from "commander";
import type { AnalyzeOptions } from "../api/options.js";
import { GROUP_KEYS } from "../report/group-keys.js";
import { type Environment, withHome } from "../sources/locations.js";
import { type Host, say } from "./host.js";
import { Progress } from "./output/progress.js";
import { tuneV8 } from "./v8-flags.js";

export const FORMATS = ["table", "json", "csv", "markdown", "html"] as const;
export type Format = (typeof FORMATS)[number] | "pprof";

export interface OutputFlags {
  format?: Format;
  output?: string;
  all?: boolean;
  prices?: string;
}

/** The library's options under the same names, but for the one that is given once for each value. */
export interface ReadingFlags extends OutputFlags, Omit<AnalyzeOptions, "prices"> {
  keepAttribute?: string[];
}

export function wholeNumber(least: number, most: number): (text: string) => number {
  return (text) => {
    if (/^\d+$/.test(text) && Number(text) >= least && Number(text) <= most) return Number(text);
    throw new InvalidArgumentError(`Give a whole number from ${least} to ${most}.`);
  };
}

export function collect(value: string, earlier: string[] = []): string[] {
  return [...earlier, value];
}

/** For a flag whose second use would otherwise drop the first without a word. */
export function once(value: string, earlier: string | undefined): string {
  if (earlier === undefined || earlier === value) return value;
  throw new InvalidArgumentError(`It was given as '${earlier}' already, and takes one value. Give one of them.`);
}

/** In any case of letters. */
export function choiceOf(flags: string, description: string, choices: readonly string[]): Option {
  const option = new Option(flags, description).choices(choices);
  const check = option.parseArg as (value: string, earlier: string) => string;
  return option.argParser((value: string, earlier: string) => check(value.toLowerCase(), earlier));
}

/** Expands `~` in the arguments and in the flags that name a file. The client's own arguments stay as they are. */
export function expandHome(command: Command, env: Environment): void {
  const expand = (value: unknown): unknown =>
    typeof value === "string" ? withHome(value, env) : Array.isArray(value) ? value.map(expand) : value;
  if (command.name() !== "run") command.processedArgs = command.processedArgs.map(expand);
  for (const option of command.options.filter(({ flags }) => /<(?:file|path|report)>/.test(flags))) {
    const value = command.getOptionValue(option.attributeName());
    if (value !== undefined) command.setOptionValue(option.attributeName(), expand(value));
  }
}

export function withOutputFlags(command: Command, formats: readonly Format[] = FORMATS): Command {
  return command
    .addOption(choiceOf("-f, --format <format>", "default: table, or by --output's ending", formats))
    .option("-o, --output <file>", "write the report to a file")
    .option("--prices <file>", "add to or override the price table", once);
}

export function withKeepAttribute(command: Command): Command {
  return command.option("--keep-attribute <key>", "keep this attribute of events; repeatable", collect);
}

export function withSelectionFlags(command: Command): Command {
  return withKeepAttribute(command)
    .option("--since <time>", "from this day, time or age (2026-12-01, today, 7d)", once)
    .option("--until <time>", "up to this time, or through this day", once)
    .option("--timezone <zone>", "for days and times; default: this machine's")
    .option("--session <id>", "only this session; the id's start is enough", once)
    .option("--project <path>", "only this project: its folder, such as ., or its name", once)
    .option("--no-discover", "read only the paths given")
    .option("--no-cache", "neither read nor write the cache")
    .option("--no-history", "neither read nor write the history")
    .option("--threads <count>", "threads that read; default: by input size", wholeNumber(1, 64));
}

export function withHistoryFlags(command: Command): Command {
  return command
    .addOption(choiceOf("-f, --format <format>", "default: table", ["table", "json"]))
    .option("--timezone <zone>", "for days and times; default: this machine's");
}

export function withReportFlags(command: Command, formats?: readonly Format[]): Command {
  return withOutputFlags(command, formats)
    .option("--all", "list everything, not only the costliest")
    .option("--redact", "hide titles, paths, projects, branches and commands");
}

export function withGrouping(command: Command): Command {
  return command.option("--by <key>", `${GROUP_KEYS.join(", ")} or an attribute`, once);
}

export function withClickHouse(command: Command): Command {
  return command
    .option("--clickhouse <url>", "read the Collector's table, not files")
    .option("--table <name>", "in ClickHouse; default: otel_logs")
    .option("--timeout <seconds>", "for one ClickHouse query; default: 120", wholeNumber(1, 86_400));
}

export function withAssumptions(command: Command): Command {
  return command.option("--assume <name=value>", "tokens of reread, kept or summary at each compaction", collect);
}

export function withPlanFlags(command: Command): Command {
  return withAssumptions(
    withSelectionFlags(command).option("--try <lever=value>", "this change, not the chosen ones; repeatable", collect),
  );
}

export function withChangeFlags(command: Command): Command {
  return command
    .option("-y, --yes", "make the change without asking")
    .option("--dry-run", "show the change, and do not make it")
    .addOption(choiceOf("-f, --format <format>", "default: table", ["table", "json"]));
}

export function withReadingFlags(command: Command, formats?: readonly Format[]): Command {
  return withClickHouse(withSelectionFlags(withGrouping(withReportFlags(command, formats))));
}

/** Runs a library function with the flags as its options, and a progress bar while it reads. */
export async function reading<Flags extends ReadingFlags, T>(
  host: Host,
  flags: Flags,
  work: (options: Flags & AnalyzeOptions) => Promise<T>,
): Promise<T> {
  const progress = new Progress(host.stderr, "Reading");
  let tuned: Promise<() => void> | undefined;
  try {
    return await work({
      ...flags,
      keepAttributes: flags.keepAttribute,
      cwd: host.cwd(),
      env: host.env,
      // Touching `process.stdin` opens it, so that waits until `-` is read.
      stdin: { [Symbol.asyncIterator]: () => host.stdin[Symbol.asyncIterator]() },
      onHistoryStarted(path: string): void {
        progress.clear();
        say(
          host,
          `note: Claude Code deletes old transcripts, so their counts, titles and paths are now also kept in ${path}. See ccunseen history. To turn this off, set CCUNSEEN_NO_HISTORY=1.`,
        );
      },
      onLongRun(): void {
        // Only if the process is our own.
        if (host === process) tuned ??= tuneV8();
      },
      onProgress: (done, total) => progress.update(done, total),
    });
  } finally {
    (await tuned)?.();
    progress.clear();
  }
}
