/** Blocks that several reports share. */
import { allTokens } from "../../claude/usage.js";
import { formatCount, formatMinute, formatTokens, plural } from "../../report/format.js";
import type { FrameKind } from "../../report/frames.js";
import type { Account, Scope, Spend } from "../../report/report.js";
import { type Inputs, whyCommand } from "../../report/why-command.js";
import { type Block, text } from "../document.js";

export interface ViewOptions {
  /** List everything, not only the costliest. */
  all: boolean;
  /** The format can draw every kind of chart. */
  charts: boolean;
  /** For the `why` commands. Null where `why` cannot read them, and in a file, which must not name them. */
  inputs: Inputs | null;
  /** On a page that can be explored. */
  linkTo?: ((kind: FrameKind, name: string) => string) | undefined;
}

/** The warning that a report gives by saying "at least". */
export const FLOOR = "cost-is-floor";

const INPUT_NAMES: Record<string, string> = {
  "debug-log": "debug log",
  transcript: "transcript",
  events: "OTLP input",
  store: "store",
  headless: "headless output",
  clickhouse: "ClickHouse table",
};

export function tokensOf({ tokens, tokensIsFloor }: Spend): string {
  return (tokensIsFloor ? "≥" : "") + formatTokens(tokens && allTokens(tokens));
}

export function requestsOf({ requests, requestsIsFloor }: Account): string {
  return (requestsIsFloor ? "≥" : "") + formatCount(requests);
}

/** Of periods in order of time, those that a cut table shows: the costliest few, then the marked, then the latest. */
export function shownPeriods<Row extends Spend>(
  rows: Row[],
  most: number,
  isMarked: (row: Row) => boolean = () => false,
): { shown: Row[]; notes: string[] } {
  if (rows.length <= most) return { shown: rows, notes: [] };
  const costliest = rows.toSorted((a, b) => (b.costUsd ?? 0) - (a.costUsd ?? 0)).slice(0, Math.ceil(most / 3));
  const latest = rows.toReversed();
  const chosen = new Set([...new Set([...costliest, ...latest.filter(isMarked), ...latest])].slice(0, most));
  return {
    shown: rows.filter((row) => chosen.has(row)),
    notes: [`The costliest and the latest; ${formatCount(rows.length - most)} more with --all.`],
  };
}

export function noteBlock(notes: string[]): Block[] {
  return notes.length > 0 ? [text(notes.join(" "), "dim")] : [];
}

/** The notes under a table, and the command that explains its costliest row. */
export function notesAndWhy(
  notes: string[],
  { inputs }: ViewOptions,
  target: string | null,
  flags?: Inputs["flags"],
): Block[] {
  if (!inputs || (target === null && !flags)) return noteBlock(notes);
  return [{ kind: "command", label: [...notes, "See why:"].join(" "), command: whyCommand(inputs, target, flags) }];
}

export function readLine({ inputs }: Scope): string {
  const { history, ...files } = inputs;
  const counts = Object.entries(files).map(([kind, count]) => plural(count, INPUT_NAMES[kind] ?? kind));
  if (history) counts.push(`${plural(history, "file")} from the history`);
  return `Read: ${counts.join(", ") || "nothing"}`;
}

export function periodLine({ from, to, since, until, timezone, project }: Scope): string[] {
  const asked = [since && `from ${formatMinute(since)}`, until && `up to ${formatMinute(until)}`]
    .filter(Boolean)
    .join(" ");
  return [
    ...(project ? [`Project: ${project}`] : []),
    ...(asked ? [`Period: ${asked} (${timezone})`] : []),
    ...(from && to
      ? [
          `${asked ? "Requests from " : ""}${formatMinute(from)} to ${formatMinute(to).replace(from.slice(0, 10), "").trim()} (${timezone})`,
        ]
      : []),
  ];
}

/** Explains only the marks that these blocks use. */
export function legendFor(blocks: Block[]): string[] {
  const cells = blocks
    .flatMap((block) => (block.kind === "columns" ? block.columns.flat() : block))
    .flatMap((block) =>
      block.kind === "table"
        ? [...block.columns.map(({ title }) => title.slice(-1)), ...block.rows.flatMap((row) => row.cells)]
        : block.kind === "text"
          ? block.text.split(/[ (]/)
          : block.kind === "advice"
            ? block.items.map((item) => item.saving)
            : [],
    );
  const marks = [
    cells.some((cell) => /^[+≥-]?~/.test(cell)) && "~ estimate",
    cells.some((cell) => cell.startsWith("≥")) && "≥ at least",
    cells.some((cell) => cell.startsWith("≤")) && "≤ at most",
    cells.includes("?") && "? unknown",
  ].filter(Boolean);
  return marks.length > 0 ? [`${marks.join(", ")}.`] : [];
}
