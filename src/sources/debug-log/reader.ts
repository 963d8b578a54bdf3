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
interface Wording {
  starts: string;
  rows: Row[];
}

const LEVELS = ["DEBUG", "INFO", "WARN", "ERROR", "VERBOSE"];
const WORDINGS = [...groupBy(GRAMMAR, (row) => row.starts)].map(([starts, rows]): Wording => ({ starts, rows }));
/** Two letters, which every wording is long enough to have. That saves making a string of each line's start. */
const keyAt = (text: string, at: number): number => text.charCodeAt(at + 5) * 256 + text.charCodeAt(at + 13);
const BY_KEY = groupBy(WORDINGS, ({ starts }) => keyAt(starts, 0));
const literal = (text: string): string => text.replace(/[()[\]]/g, "\\$&");
/** With the end of the level's name, V8 can skip ahead, which halves the time. */
const searchFor = (rows: Row[]): RegExp =>
  new RegExp(
    `(?:${LEVELS.map((level) => level.slice(-3)).join("|")})\\] (?=${[...new Set(rows.map((row) => literal(row.starts)))].join("|")})`,
    "g",
  );
const EARLY_LINES = searchFor(GRAMMAR);
const LATER_LINES = searchFor(GRAMMAR.filter((row) => !row.onlyEarly));
/** Up to the line's first level tag: a later one is quoted text. Anything may stand before the time. */
const LINE_HEAD = new RegExp(String.raw`.{0,256}?(?:(\d{4}-\d\d-\d\dT[\d:.]+Z) )?\[(?:${LEVELS.join("|")})\] `, "y");
const TIME_LENGTH = 24;
/** Strings up to this length stay in the young generation, where they cost least. */
const SLICE_BYTES = 96 * 1024;

/** Scans blocks with one regular expression, and looks closer only at the lines that the grammar knows. */
export class DebugLogReader implements Reader {
  private readonly lines: LineBlocks;
  private readonly log: LogBuilder;
  private readonly kept: KeptLines;

  /** `keepsLines`: so that it can be joined with other parts of its log, or kept in the history. */
  constructor(
    private readonly context: ReadContext,
    keepsLines = true,
  ) {
    this.kept = new KeptLines(keepsLines);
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
    const hasReturns = text.includes("\r");
    for (let from = 0; ; ) {
      const search = this.log.isEarly ? EARLY_LINES : LATER_LINES;
      search.lastIndex = from;
      if (!search.test(text)) return;
      const at = search.lastIndex;
      const wording = wordingAt(text, at);
      const restAt = at + wording.starts.length;
      const lineEnd = text.indexOf("\n", restAt);
      const line = text.slice(restAt, Math.min(restAt + LONGEST_WORDING, lineEnd < 0 ? text.length : lineEnd));
      const rest = hasReturns ? (line.split("\r", 1)[0] as string) : line;
      from = restAt + rest.length;
      const time = timeOfLine(text, at);
      if (time === undefined || this.readLine(wording, rest, time, terminated)) continue;
      if (wording.starts === SUMMARY_TAG)
        this.context.warnings.add(terminated ? "unknown-summary-wording" : "cut-last-line");
    }
  }

  /** False if no row knows the wording. */
  private readLine({ starts, rows }: Wording, rest: string, time: number | null, terminated: boolean): boolean {
    for (const row of rows) {
      const match = row.rest.exec(rest);
      if (!match) continue;
      if (terminated || !row.openEnded || this.log.isWholeValue(match[1])) {
        this.log.advanceTo(time);
        row.apply(this.log, match);
        this.kept.add(time, starts, match);
      } else this.context.warnings.add("cut-last-line");
      return true;
    }
    return false;
  }
}

/** One is known to start there. */
function wordingAt(text: string, at: number): Wording {
  const alike = BY_KEY.get(keyAt(text, at)) as Wording[];
  return (alike.length === 1 ? alike[0] : alike.find(({ starts }) => text.startsWith(starts, at))) as Wording;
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
