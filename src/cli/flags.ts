import { type Command, InvalidArgumentError, Option } from "commander";
import type { AnalyzeOptions } from "../api/options.js";
import { GROUP_KEYS } from "../report/group-keys.js";
import type { Host } from "./host.js";
import { Progress } from "./progress.js";

export const FORMATS = ["table", "json", "csv", "markdown", "html"] as const;
export type Format = (typeof FORMATS)[number];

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

export function withOutputFlags(command: Command): Command {
  return command
    .addOption(new Option("-f, --format <format>", "default: table, or by --output's ending").choices(FORMATS))
    .option("-o, --output <file>", "write the report to a file")
    .option("--prices <file>", "add to or override the price table");
}

export function withKeepAttribute(command: Command): Command {
  return command.option("--keep-attribute <key>", "keep this event attribute, for --by; repeatable", collect);
}

export function withSelectionFlags(command: Command): Command {
  return withKeepAttribute(command)
    .option("--since <time>", "from this day, time or age (2026-12-01, 7d)")
    .option("--until <time>", "up to this time, or through this day")
    .option("--timezone <zone>", "for days and times; default: this machine's")
    .option("--session <id>", "only this session; the id's start is enough")
    .option("--no-discover", "read only the paths given")
    .option("--no-cache", "neither read nor write the cache")
    .option("--threads <count>", "threads that read; default: by input size", wholeNumber(1, 64));
}

export function withReportFlags(command: Command): Command {
  return withOutputFlags(command)
    .option("--all", "list everything, not only the costliest")
    .option("--redact", "hide titles, paths, projects, branches and commands");
}

export function withGrouping(command: Command): Command {
  return command.option("--by <key>", `${GROUP_KEYS.join(", ")} or an attribute`);
}

function withClickHouse(command: Command): Command {
  return command
    .option("--clickhouse <url>", "read the Collector's table, not files")
    .option("--table <name>", "in ClickHouse; default: otel_logs")
    .option("--timeout <seconds>", "for one ClickHouse query; default: 120", wholeNumber(1, 86_400));
}

export function withReadingFlags(command: Command): Command {
  return withClickHouse(withSelectionFlags(withGrouping(withReportFlags(command))));
}

/** Runs a library function with the flags as its options, and a progress bar while it reads. */
export async function reading<Flags extends ReadingFlags, T>(
  host: Host,
  flags: Flags,
  work: (options: Flags & AnalyzeOptions) => Promise<T>,
): Promise<T> {
  const progress = new Progress(host.stderr, "Reading");
  try {
    return await work({
      ...flags,
      keepAttributes: flags.keepAttribute,
      cwd: host.cwd(),
      env: host.env,
      // Touching `process.stdin` opens it, so that waits until `-` is read.
      stdin: { [Symbol.asyncIterator]: () => host.stdin[Symbol.asyncIterator]() },
      onProgress: (done, total) => progress.update(done, total),
    });
  } finally {
    progress.clear();
  }
}
