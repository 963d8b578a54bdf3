/** Blocks that several reports share. */
import { allTokens } from "../../claude/usage.js";
import { formatCount, formatMinute, formatTokens, plural } from "../../report/format.js";
import type { Account, Scope, Spend } from "../../report/report.js";
import { type Block, text } from "../document.js";

export interface ViewOptions {
  /** List everything, not only the costliest. */
  all: boolean;
  /** The format can draw every kind of chart. */
  charts: boolean;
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

export function noteBlock(notes: string[]): Block[] {
  return notes.length > 0 ? [text(notes.join(" "), "dim")] : [];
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
  const cells = blocks.flatMap((block) =>
    block.kind === "table"
      ? [...block.columns.map(({ title }) => title.slice(-1)), ...block.rows.flatMap((row) => row.cells)]
      : block.kind === "text"
        ? block.text.split(/[ (]/)
        : block.kind === "advice"
          ? block.items.map((item) => item.saving)
          : [],
  );
  const marks = [
    cells.some((cell) => /^[+-]?~/.test(cell)) && "~ estimate",
    cells.some((cell) => cell.startsWith("≥")) && "≥ at least",
    cells.some((cell) => cell.startsWith("≤")) && "≤ at most",
    cells.includes("?") && "? unknown",
  ].filter(Boolean);
  return marks.length > 0 ? [`${marks.join(", ")}.`] : [];
}
