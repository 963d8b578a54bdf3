import { Chalk, type ChalkInstance } from "chalk";
import Table from "cli-table3";
import { maxBy, sum } from "../util/collections.js";
import type { Advice, Block, Column, Document, Row, Tone } from "./document.js";
import { inert } from "./safe-text.js";
import { drawContextCurve } from "./terminal-chart.js";
import { commandLines, countThatFit, widthOf, wrap } from "./wrap.js";

export interface TerminalOptions {
  width: number;
  colour: boolean;
}

const GAP = 2;
const LONGEST_BAR = 16;
const SHORTEST_TEXT = 12;
/** Spare columns go before a text is cut shorter than this. */
const READABLE_TEXT = 24;
const BAR_TIPS = " ▏▎▍▌▋▊▉";
/** cli-table3 takes quadratic time in the rows. */
const ROWS_AT_A_TIME = 50;
const NO_BORDERS = Object.fromEntries(
  "top top-mid top-left top-right bottom bottom-mid bottom-left bottom-right left left-mid mid mid-mid right right-mid"
    .split(" ")
    .map((name) => [name, ""]),
);

export function renderTerminal({ blocks }: Document, { width, colour }: TerminalOptions): string {
  const chalk = new Chalk({ level: colour ? 1 : 0 });
  return joined(blocks, (block) => linesOf(block, width, chalk));
}

/** The fullest form of the document that has at most `height` lines, or else its shortest. */
export function renderToFit(document: Document, options: TerminalOptions, height: number): string {
  if (!document.shorter || heightOf(document, options.width) <= height) return renderTerminal(document, options);
  return renderToFit(document.shorter(), options, height);
}

function heightOf({ blocks }: Document, width: number): number {
  const chalk = new Chalk({ level: 0 });
  // Laying out a table is slow, and always gives one line for each row.
  const draft = joined(blocks, (block) =>
    block.kind === "table" ? ["titles", ...block.rows.map(() => "row")] : linesOf(block, width, chalk),
  );
  return draft.split("\n").length - 1;
}

function joined(blocks: Block[], linesOfBlock: (block: Block) => string[]): string {
  const paragraphs = blocks.map((block, index) => {
    const lines = linesOfBlock(block).join("\n");
    // A note stands right under what it is about.
    const isNote =
      (block.kind === "command" || (block.kind === "text" && block.tone === "dim")) &&
      ["table", "advice", "text", "command"].includes(blocks[index - 1]?.kind ?? "");
    return lines && (isNote ? "\n" : "\n\n") + lines;
  });
  return `${paragraphs.join("").replace(/^\n+/, "")}\n`;
}

function painter(tone: Tone | undefined, chalk: ChalkInstance): (text: string) => string {
  const styles = {
    plain: (text: string) => text,
    strong: chalk.bold,
    dim: chalk.dim,
    good: chalk.green,
    bad: chalk.red,
    warn: chalk.yellow,
  };
  return (text) => styles[tone ?? "plain"](text);
}

function linesOf(block: Block, width: number, chalk: ChalkInstance): string[] {
  const lines = (text: string, tone: Tone): string[] => wrap(inert(text), width).map(painter(tone, chalk));
  switch (block.kind) {
    case "heading":
      return [...lines(block.text, "strong"), ...(block.detail ?? []).flatMap((line) => lines(line, "dim"))];
    case "text":
      return lines(block.text, block.tone);
    case "notes":
      return block.lines.flatMap((line) => lines(line, "dim"));
    case "command": {
      const [label, command] = [inert(block.label), inert(block.command)];
      if (widthOf(`${label} ${command}`) <= width) return [`${chalk.dim(label)} ${chalk.cyan(command)}`];
      return [...lines(label, "dim"), ...commandLines(command, width).map((line) => chalk.cyan(line))];
    }
    case "table":
      return tableLines(block.columns, block.rows, width, chalk);
    case "advice":
      return adviceLines(block.title, block.items, width, chalk);
    case "list":
      return block.lines.flatMap((line) =>
        wrap(inert(line), width - 2).map((part, place) => (place > 0 ? "  " : "- ") + part),
      );
    case "diff":
      return [
        chalk.bold(inert(block.file)),
        ...block.lines.flatMap((line) => {
          const colour = { "+": chalk.green, "-": chalk.red }[line.charAt(0)] ?? String;
          const parts = wrap(inert(line.slice(2)), width - 4);
          return parts.map((part, place) => colour(`${line.charAt(0)} ${place > 0 ? "  " : ""}${part}`.trimEnd()));
        }),
      ];
    case "chart":
      return block.chart.type === "context"
        ? [
            ...lines(block.title, "strong"),
            ...drawContextCurve(block.chart, width, (part, colour) => chalk[colour](part)),
          ]
        : [];
    default:
      return [];
  }
}

function tableLines(columns: Column[], rows: Row[], width: number, chalk: ChalkInstance): string[] {
  const all = [{ cells: columns.map((column) => column.title), tone: "strong" } as Row, ...rows].map((row) => ({
    ...row,
    cells: row.cells.map(inert),
  }));
  const widths = columns.map((_, index) =>
    all.reduce((most, row) => Math.max(most, widthOf(row.cells[index] ?? "")), 1),
  );
  const needed = sum(
    [...widths.entries()],
    ([index, each]) => GAP + (columns[index]?.holds === "figure" ? each : Math.min(each, READABLE_TEXT)),
  );
  const sparest = maxBy(columns.keys(), (index) => columns[index]?.spare ?? 0) ?? 0;
  if (needed - GAP > width && columns[sparest]?.spare) {
    const fewer = rows.map((row) => ({ ...row, cells: row.cells.toSpliced(sparest, 1) }));
    return tableLines(columns.toSpliced(sparest, 1), fewer, width, chalk);
  }
  const room = (): number => width - sum(widths, (each) => each + GAP) + GAP;
  while (room() < 0) {
    const textWidths = widths.map((each, index) => (columns[index]?.holds === "figure" ? 0 : each));
    const widest = Math.max(...textWidths);
    if (widest <= SHORTEST_TEXT) break;
    widths[textWidths.indexOf(widest)] = widest - 1;
  }
  const barWidth = Math.min(LONGEST_BAR, room() - GAP);
  const longest = rows.reduce((most, row) => Math.max(most, row.bar ?? 0), 0);
  const lines = linesOfCells(
    all.map(({ cells }) => cells),
    columns,
    widths,
  );
  return all.map(({ bar, tone }, index) => {
    const line = lines[index] ?? "";
    const drawn =
      bar && barWidth >= 4
        ? " ".repeat(GAP) + (tone === "warn" ? chalk.yellow : chalk.cyan)(barOf((bar / longest) * barWidth))
        : "";
    return painter(tone, chalk)(drawn ? line : line.trimEnd()) + drawn;
  });
}

function linesOfCells(rows: string[][], columns: Column[], widths: number[]): string[] {
  const lines: string[] = [];
  for (let from = 0; from < rows.length; from += ROWS_AT_A_TIME) {
    const table = new Table({
      chars: { ...NO_BORDERS, middle: " ".repeat(GAP) },
      style: { "padding-left": 0, "padding-right": 0, head: [], border: [] },
      colWidths: [...widths],
      colAligns: columns.map(({ holds }) => (holds === "figure" ? "right" : "left")),
    });
    for (const cells of rows.slice(from, from + ROWS_AT_A_TIME))
      table.push(
        columns.map(({ holds }, index) => shortenedTo(widths[index] ?? 0, cells[index] ?? "", holds === "path")),
      );
    lines.push(...table.toString().split("\n"));
  }
  return lines;
}

/** A whole path keeps its end. */
function shortenedTo(width: number, text: string, mayBePath: boolean): string {
  if (widthOf(text) <= width) return text;
  const characters = [...text];
  return mayBePath && /^(?:[A-Za-z]:)?[/\\]/.test(text)
    ? `…${characters.slice(-countThatFit(characters.toReversed(), width - 1)).join("")}`
    : `${characters.slice(0, countThatFit(characters, width - 1)).join("")}…`;
}

function barOf(cells: number): string {
  const eighths = Math.max(1, Math.round(cells * 8));
  return ("█".repeat(eighths >> 3) + BAR_TIPS[eighths & 7]).trimEnd();
}

function adviceLines(title: string, items: Advice[], width: number, chalk: ChalkInstance): string[] {
  const savingTitle = "Saves".padStart(Math.max(7, ...items.map(({ saving }) => saving.length + 2)));
  const textWidth = width - savingTitle.length;
  const lines = items.flatMap(({ code, message, settings = [], evidence, advice, saving }, index) => {
    const number = `${index + 1}. `;
    const indent = " ".repeat(number.length);
    const [first = "", ...rest] = wrap(inert(message), textWidth - number.length);
    const head =
      number +
      chalk.bold(first) +
      " ".repeat(Math.max(0, textWidth - widthOf(number + first))) +
      chalk.green(saving.padStart(savingTitle.length));
    return [
      head,
      ...rest.map((line) => indent + chalk.bold(line)),
      ...settings.map((line) => indent + chalk.cyan(inert(line))),
      ...evidence.flatMap((each) => wrap(inert(each), width - number.length)).map((line) => indent + chalk.dim(line)),
      ...wrap(inert(code ? `${advice} [${code}]` : advice), width - number.length).map((line) => indent + line),
    ];
  });
  return [chalk.bold(title.padEnd(textWidth) + savingTitle), ...lines];
}
