import type { LogText } from "../../facts/log.js";
import { asTime } from "../../facts/values.js";
import { LAUNCH } from "./grammar.js";

const LINE_TIME = /(\d{4}-\d\d-\d\dT[\d:.]+Z) \[[A-Z]+\] /g;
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

  add(time: number | null, starts: string, matched: string): void {
    if (time === null) return;
    this.text.goesBack ||= time < this.latest;
    this.latest = time;
    this.block += `${time} ${starts}${matched}\n`;
  }

  /** `scanned` is the text that the block's lines came from. */
  endBlock(scanned: string): void {
    const { text } = this;
    // The copy lets go of the scanned text.
    if (this.block !== "") text.blocks.push(Buffer.from(this.block, "latin1").toString("latin1"));
    this.block = "";
    const timesIn = (end: string): (number | null)[] => [...end.matchAll(LINE_TIME)].map(([, time]) => asTime(time));
    text.firstAt ??= timesIn(scanned.slice(0, END_CHARS))[0] ?? null;
    const lastLine = scanned.slice(scanned.lastIndexOf("\n", scanned.length - 2) + 1).slice(0, END_CHARS);
    text.lastAt = Math.max(text.lastAt ?? 0, timesIn(lastLine)[0] ?? 0, this.latest) || null;
  }
}

export function startsWithLaunch({ blocks, firstAt }: LogText): boolean {
  return blocks[0]?.startsWith(`${firstAt} ${LAUNCH}`) ?? false;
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
