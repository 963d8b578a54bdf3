import type { Facts } from "../../facts/input.js";
import { asTime, isoTimeAt } from "../../facts/values.js";
import { groupBy } from "../../util/collections.js";
import { LineBlocks, NEWLINE } from "../io/lines.js";
import type { ReadContext, Reader } from "../reader.js";
import { LogBuilder } from "./builder.js";
import { GRAMMAR, type Row, SUMMARY_TAG } from "./grammar.js";
import { KeptLines } from "./kept-lines.js";

/** No wording that we read comes near this; the rest of a line may be a summary's text or an error page. */
const LONGEST_WORDING = 1024;
const WORDINGS = groupBy(GRAMMAR, (row) => row.starts);
const literal = (text: string): string => text.replace(/[()[\]]/g, "\\$&");
const scannerOf = (rows: Row[]): RegExp =>
  new RegExp(`\\] (${[...new Set(rows.map((row) => literal(row.starts)))].join("|")})(.{0,${LONGEST_WORDING}})`, "g");
const EARLY_LINES = scannerOf(GRAMMAR);
const LATER_LINES = scannerOf(GRAMMAR.filter((row) => !row.onlyEarly));
/** Up to the line's first level tag: a later one is quoted text. Anything may stand before the time. */
const LINE_HEAD = /.{0,256}?(?:(\d{4}-\d\d-\d\dT[\d:.]+Z) )?\[(?:DEBUG|INFO|WARN|ERROR|VERBOSE)\] /y;
const TIME_LENGTH = 24;
/** Strings up to this length stay in the young generation, where they cost least. */
const SLICE_BYTES = 96 * 1024;

/** Scans blocks with one regular expression, and looks closer only at the lines that the grammar knows. */
export class DebugLogReader implements Reader {
  private readonly lines: LineBlocks;
  private readonly log: LogBuilder;
  private readonly kept = new KeptLines();

  constructor(private readonly context: ReadContext) {
    this.log = new LogBuilder(context.warnings);
    this.lines = new LineBlocks(context.warnings, (block, terminated) => {
      for (let start = 0; start < block.length; ) {
        const end = block.indexOf(NEWLINE, start + SLICE_BYTES) + 1 || block.length;
        const text = block.toString("latin1", start, end);
        this.scan(text, terminated);
        this.kept.endBlock(text);
        start = end;
      }
    });
  }

  get looksBack(): boolean {
    return this.log.looksBack;
  }

  push(chunk: Buffer): void {
    this.lines.push(chunk);
  }

  finish(): Facts {
    this.lines.finish();
    return { kind: "debug-log", segments: this.log.finish(this.context.path), text: this.kept.text };
  }

  private scan(text: string, terminated: boolean): void {
    for (let from = 0; ; ) {
      const scanner = this.log.isEarly ? EARLY_LINES : LATER_LINES;
      scanner.lastIndex = from;
      const found = scanner.exec(text);
      if (!found) return;
      from = scanner.lastIndex;
      const starts = found[1] as string;
      const time = timeOfLine(text, found.index + 2);
      if (time === undefined || this.readLine(starts, found[2] as string, time, terminated)) continue;
      if (starts === SUMMARY_TAG) this.context.warnings.add(terminated ? "unknown-summary-wording" : "cut-last-line");
    }
  }

  /** False if no row knows the wording. */
  private readLine(starts: string, rest: string, time: number | null, terminated: boolean): boolean {
    for (const row of WORDINGS.get(starts) ?? []) {
      const match = row.rest.exec(rest);
      if (!match) continue;
      if (terminated || !row.openEnded || this.log.isWholeValue(match[1])) {
        this.log.advanceTo(time);
        row.apply(this.log, match);
        this.kept.add(time, starts, rest.slice(0, match.index + match[0].length));
      } else this.context.warnings.add("cut-last-line");
      return true;
    }
    return false;
  }
}

/** The time of the line whose message starts at `at`: null if it has none, undefined if no message starts there. */
function timeOfLine(text: string, at: number): number | null | undefined {
  // Nearly every line starts with the time and then `[DEBUG] ` or `[INFO] `.
  const level = text[at - 3] === "G" ? 9 : 8;
  const start = at - level - TIME_LENGTH;
  const isUsual = (start === 0 || text.charCodeAt(start - 1) === NEWLINE) && text[at - level + 1] === "[";
  const usual = isUsual ? isoTimeAt(text, start) : null;
  if (usual !== null) return usual;
  LINE_HEAD.lastIndex = text.lastIndexOf("\n", at - 1) + 1;
  const head = LINE_HEAD.exec(text);
  return head && LINE_HEAD.lastIndex === at ? asTime(head[1]) : undefined;
}
