import type { LogText } from "../../facts/log.js";
import { asTime } from "../../facts/values.js";
import { LAUNCH } from "./grammar.js";

const LINE_TIME = /(\d{4}-\d\d-\d\dT[\d:.]+Z) \[[A-Z]+\] /;
const END_CHARS = 4096;

export interface KeptLine {
  time: number;
  message: string;
}

/** Collects a log's `LogText`. Of each line it keeps only the time and the words that the grammar matched. */
export class KeptLines {
  readonly text: LogText = { blocks: [], firstAt: null, lastAt: null, goesBack: false };
  private block = "";
  private latest = 0;

  /** Without `keepsAll`, it keeps only the first line. */
  constructor(private readonly keepsAll: boolean) {}

  add(time: number | null, starts: string, match: RegExpExecArray): void {
    if (time === null) return;
    if (this.keepsAll || this.latest === 0)
      this.block += `${time} ${starts}${match.input.slice(0, match.index + match[0].length)}\n`;
    this.text.goesBack ||= time < this.latest;
    this.latest = time;
  }

  /** `scanned` is the text that the block's lines came from. */
  endBlock(scanned: string): void {
    const { text } = this;
    // The copy lets go of the scanned text.
    if (this.block !== "") text.blocks.push(Buffer.from(this.block, "latin1").toString("latin1"));
    this.block = "";
    const timeFrom = (start: number): number | null =>
      asTime(LINE_TIME.exec(scanned.slice(start, start + END_CHARS))?.[1]);
    text.firstAt ??= timeFrom(0);
    text.lastAt =
      Math.max(text.lastAt ?? 0, timeFrom(scanned.lastIndexOf("\n", scanned.length - 2) + 1) ?? 0, this.latest) || null;
  }
}

export function startsWithLaunch({ blocks, firstAt }: LogText): boolean {
  return blocks[0]?.startsWith(`${firstAt} ${LAUNCH}`) ?? false;
}

export function launchTimesIn({ blocks }: LogText): number[] {
  const launches = new RegExp(`^(\\d+) ${LAUNCH}`, "gm");
  return blocks.flatMap((block) => [...block.matchAll(launches)].map(([, time]) => Number(time)));
}

export function linesOf({ blocks }: LogText): KeptLine[] {
  return blocks.flatMap((block) =>
    [...block.matchAll(/(\d+) ([^\n]*)\n/g)].map(([, time, message = ""]) => ({ time: Number(time), message })),
  );
}

/** As a log has them. */
export function bytesOf(lines: readonly KeptLine[]): Buffer {
  return Buffer.concat(
    lines.map(({ time, message }) => Buffer.from(`${new Date(time).toISOString()} [DEBUG] ${message}\n`, "latin1")),
  );
}
