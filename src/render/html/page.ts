import type { Advice, Block, Column, Document, Row } from "../document.js";
import { escapeMarkup } from "../safe-text.js";
import { drawChart } from "./charts.js";
import { STYLE } from "./style.js";

/** Even if a text did get through as markup, the page could load and run nothing. */
const POLICY = "default-src 'none'; style-src 'unsafe-inline'; img-src data:";
/** An id or a short name would be hard to read on two lines. */
const LONGEST_UNBROKEN = 16;

/** One file, with no script and nothing to fetch. */
export function renderHtml({ title, blocks }: Document): string {
  return `<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="${POLICY}">
<link rel="icon" href="data:,">
<title>${escapeMarkup(title)}</title>
<style>${STYLE}</style>
</head>
<body>
<main>
<p class="brand">ccunseen · ${escapeMarkup(title)}</p>
${blocks
  .map((block, index) => htmlOf(block, index === 0))
  .filter(Boolean)
  .join("\n")}
</main>
</body>
</html>
`;
}

function htmlOf(block: Block, isFirst: boolean): string {
  switch (block.kind) {
    case "heading": {
      const tag = isFirst ? "h1" : "h2";
      return `<${tag}>${escapeMarkup(block.text)}</${tag}>${block.detail ? `<p class="dim detail">${block.detail.map(escapeMarkup).join("<br>")}</p>` : ""}`;
    }
    case "text":
      return `<p class="${block.tone}">${escapeMarkup(block.text)}</p>`;
    case "notes":
      return block.lines.length > 0 ? `<p class="dim">${block.lines.map(escapeMarkup).join("<br>")}</p>` : "";
    case "command":
      return `<p class="dim">${escapeMarkup(block.label)} <code>${escapeMarkup(block.command)}</code></p>`;
    case "figures": {
      const figures = block.figures.map(
        ({ label, value, note }) =>
          `<div><dt>${escapeMarkup(label)}</dt><dd>${escapeMarkup(value)}<small>${escapeMarkup(note)}</small></dd></div>`,
      );
      return `<dl class="figures">${figures.join("")}</dl>`;
    }
    case "table":
      return tableOf(block.columns, block.rows);
    case "advice":
      return `<h3>${escapeMarkup(block.title)}</h3><ol class="advice">${block.items.map(adviceOf).join("")}</ol>`;
    case "list":
    case "diff":
      return "";
    default:
      return `<figure data-chart="${block.chart.type}"><figcaption>${escapeMarkup(block.title)}</figcaption>${drawChart(block.chart, block.title)}</figure>`;
  }
}

function tableOf(columns: Column[], rows: Row[]): string {
  const cell = (tag: string, content: string, index: number): string => {
    const { holds, spare } = columns[index] ?? {};
    const classes = [holds === "figure" ? "n" : content.length <= LONGEST_UNBROKEN && "short", spare && "spare"].filter(
      Boolean,
    );
    return `<${tag}${classes.length > 0 ? ` class="${classes.join(" ")}"` : ""}>${escapeMarkup(content)}</${tag}>`;
  };
  const head = columns.map(({ title }, index) => cell("th", title, index)).join("");
  const body = rows.map(
    ({ cells, tone = "plain" }) =>
      `<tr${tone === "plain" ? "" : ` class="${tone}"`}>${cells.map((content, index) => cell("td", content, index)).join("")}</tr>`,
  );
  return `<div class="scroll"><table><thead><tr>${head}</tr></thead><tbody>\n${body.join("\n")}\n</tbody></table></div>`;
}

function adviceOf({ code, message, settings, evidence, advice, saving }: Advice): string {
  const saves = saving === "?" ? "" : `<span class="saving">saves ${escapeMarkup(saving)}</span>`;
  const lines = settings?.length ? `<pre>${settings.map(escapeMarkup).join("\n")}</pre>` : "";
  const cases = evidence.map((each) => `<p class="dim">${escapeMarkup(each)}</p>`);
  return `<li>${saves}<b>${escapeMarkup(message)}</b>${lines}<p>${escapeMarkup(advice)}${code ? ` <code>${escapeMarkup(code)}</code>` : ""}</p>${cases.join("")}</li>`;
}
