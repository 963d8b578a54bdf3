import type { Block, Column, Document, Row } from "./document.js";
import { inert } from "./safe-text.js";
import { drawContextCurve } from "./terminal-chart.js";

/** GitHub cuts a comment at 65,536 characters. */
const MOST_ROWS = 200;
/** A zero-width space ends what GitHub would make a mention, an issue link or a web link of. */
const BREAK = "\u200b";

function escapeMarkdown(text: string): string {
  return (
    inert(text)
      .replace(/[&<>]/g, (character) => ({ "&": "&amp;", "<": "&lt;", ">": "&gt;" })[character] as string)
      // An underscore inside a word is plain text, which keeps `agent_summary` readable in the source.
      .replace(/[\\`*[\]|~]|(?<![A-Za-z0-9])_|_(?![A-Za-z0-9])|\$(?![\d.])/g, "\\$&")
      .replace(/@|#(?=\d)|:(?=\/\/)|www(?=\.)/gi, `$&${BREAK}`)
      .replace(/^(\s*)([#=+-](?![\d$])|\d+(?=[.)] ))/, `$1${BREAK}$2`)
  );
}

export function renderMarkdown({ blocks }: Document): string {
  return `${blocks
    .map((block, index) => markdownOf(block, index === 0))
    .filter(Boolean)
    .join("\n\n")}\n`;
}

function markdownOf(block: Block, isFirst: boolean): string {
  switch (block.kind) {
    case "heading":
      return [
        `${isFirst ? "##" : "###"} ${escapeMarkdown(block.text)}`,
        (block.detail ?? []).map(escapeMarkdown).join(" · "),
      ]
        .filter(Boolean)
        .join("\n\n");
    case "text":
      return block.tone === "plain" || block.tone === "dim"
        ? escapeMarkdown(block.text)
        : `**${escapeMarkdown(block.text)}**`;
    case "notes":
      return block.lines.map(escapeMarkdown).join(" ");
    case "command":
      // Indented code, which no text inside it can end.
      return `${escapeMarkdown(block.label)}\n\n    ${inert(block.command)}`;
    case "table":
      return tableOf(block.columns, block.rows);
    case "advice": {
      const items = block.items.map(({ message, settings = [], evidence, advice, saving, code }, index) => {
        const saves = saving === "?" ? "" : ` Saves ${escapeMarkdown(saving)}.`;
        // Indented code, which no text inside it can end.
        const lines = settings.length > 0 ? `\n${settings.map((line) => `\n       ${inert(line)}`).join("")}\n` : "";
        const cases = evidence.slice(0, MOST_ROWS).map((each) => `\n   - ${escapeMarkdown(each)}`);
        return `${index + 1}. **${escapeMarkdown(message)}**${saves} ${escapeMarkdown(advice)}${code ? ` (\`${code}\`)` : ""}${lines}${cases.join("")}`;
      });
      return `### ${block.title}\n\n${items.join("\n")}`;
    }
    case "chart":
      return block.chart.type === "context"
        ? `${escapeMarkdown(block.title)}\n\n\`\`\`text\n${drawContextCurve(block.chart, 80, (text) => text).join("\n")}\n\`\`\``
        : "";
    default:
      return "";
  }
}

function tableOf(columns: Column[], rows: Row[]): string {
  const line = (cells: string[]): string => `| ${cells.join(" | ")} |`;
  return [
    line(columns.map(({ title }) => escapeMarkdown(title))),
    line(columns.map(({ holds }) => (holds === "figure" ? "--:" : ":--"))),
    ...rows.slice(0, MOST_ROWS).map(({ cells }) => line(cells.map(cellOf))),
    ...(rows.length > MOST_ROWS ? [`\n${rows.length - MOST_ROWS} more rows are in the CSV and JSON formats.`] : []),
  ].join("\n");
}

/** Markdown drops the spaces that set a row under its group. */
function cellOf(content: string): string {
  return escapeMarkdown(content).replace(/^ {2}/, "&emsp;");
}
