/** Blocks as HTML. The page's script uses this too, so it needs nothing of Node. */

import type { Advice, Block, Column, Row } from "../document.js";
import { escapeMarkup } from "../safe-text.js";
import { drawChart } from "./charts.js";

/** An id or a short name would be hard to read on two lines. */
const LONGEST_UNBROKEN = 16;

/** In a column, a chart has half the width. */
export function blocksHtml(blocks: Block[], place: "page" | "top" | "column" = "page"): string {
  return blocks
    .map((block, index) => htmlOf(block, place === "top" && index === 0, place === "column"))
    .filter(Boolean)
    .join("\n");
}

function htmlOf(block: Block, isFirst: boolean, isInColumn: boolean): string {
  switch (block.kind) {
    case "heading": {
      const tag = isFirst ? "h1" : "h2";
      return `<${tag}>${escapeMarkup(block.text)}</${tag}>${block.detail ? `<p class="dim detail">${block.detail.map(escapeMarkup).join("<br>")}</p>` : ""}`;
    }
    case "text":
      return `<p class="${block.tone}">${escapeMarkup(block.text)}</p>`;
    case "notes":
      return block.lines.length > 0 ? `<p class="dim notes">${block.lines.map(escapeMarkup).join("<br>")}</p>` : "";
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
    case "columns": {
      const filled = block.columns.filter((blocks) => blocks.length > 0);
      if (filled.length < 2) return blocksHtml(filled.flat());
      return `<div class="columns">${filled.map((blocks) => `<div>${blocksHtml(blocks, "column")}</div>`).join("")}</div>`;
    }
    case "explorer":
      return `<section id="explorer"><noscript><p class="dim">With scripts on, a flame graph here leads from any dollar to its cause.</p></noscript></section>`;
    case "list":
    case "diff":
      return "";
    default:
      return `<figure data-chart="${block.chart.type}"><figcaption>${escapeMarkup(block.title)}</figcaption>${drawChart(block.chart, block.title, isInColumn)}</figure>`;
  }
}

function tableOf(columns: Column[], rows: Row[]): string {
  const cell = (tag: string, content: string, index: number, link?: string): string => {
    const inner =
      link && index === 0 ? `<a href="${escapeMarkup(link)}">${escapeMarkup(content)}</a>` : escapeMarkup(content);
    const { holds, spare } = columns[index] ?? {};
    const classes = [holds === "figure" ? "n" : content.length <= LONGEST_UNBROKEN && "short", spare && "spare"].filter(
      Boolean,
    );
    return `<${tag}${classes.length > 0 ? ` class="${classes.join(" ")}"` : ""}>${inner}</${tag}>`;
  };
  const head = columns.map(({ title }, index) => cell("th", title, index)).join("");
  const body = rows.map(
    ({ cells, tone = "plain", link }) =>
      `<tr${tone === "plain" ? "" : ` class="${tone}"`}>${cells.map((content, index) => cell("td", content, index, link)).join("")}</tr>`,
  );
  return `<div class="scroll"><table><thead><tr>${head}</tr></thead><tbody>\n${body.join("\n")}\n</tbody></table></div>`;
}

function adviceOf({ code, message, settings, evidence, advice, saving }: Advice): string {
  const saves = saving === "?" ? "" : `<span class="saving">saves ${escapeMarkup(saving)}</span>`;
  const lines = settings?.length ? `<pre>${settings.map(escapeMarkup).join("\n")}</pre>` : "";
  const cases = evidence.map((each) => `<p class="dim">${escapeMarkup(each)}</p>`);
  return `<li>${saves}<b>${escapeMarkup(message)}</b>${lines}<p>${escapeMarkup(advice)}${code ? ` <code>${escapeMarkup(code)}</code>` : ""}</p>${cases.join("")}</li>`;
}
