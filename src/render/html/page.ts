import { createHash } from "node:crypto";
import { readFileSync } from "node:fs";
import type { Document, ExplorerData } from "../document.js";
import { safeJson } from "../json.js";
import { escapeMarkup } from "../safe-text.js";
import { blocksHtml } from "./blocks.js";
import { EXPLORER_STYLE } from "./explorer-style.js";
import { STYLE } from "./style.js";

/** Even if a text did get through as markup, the page could load nothing, and run no script but our own. */
const POLICY = "default-src 'none'; style-src 'unsafe-inline'; img-src data:; base-uri 'none'; form-action 'none'";

/** One file, with nothing to fetch. */
export function renderHtml({ title, blocks }: Document): string {
  const explorer = blocks.find((block) => block.kind === "explorer");
  const { scripts, policy } = explorer ? scriptsOf(explorer.data) : { scripts: "", policy: POLICY };
  return `<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="${policy}">
<link rel="icon" href="data:,">
<title>${escapeMarkup(title)}</title>
<style>${STYLE}${explorer ? EXPLORER_STYLE : ""}</style>
</head>
<body>
<main>
<p class="brand">ccunseen · ${escapeMarkup(title)}</p>
${blocksHtml(blocks, "top")}
</main>
${scripts}</body>
</html>
`;
}

function scriptsOf(data: ExplorerData): { scripts: string; policy: string } {
  // The build makes this file of src/page/.
  const script = readFileSync(new URL("./page-script.js", import.meta.url), "utf8");
  const json = safeJson(JSON.stringify(data)).replaceAll("<", "\\u003c");
  return {
    scripts: `<script type="application/json" id="data">${json}</script>\n<script>${script}</script>\n`,
    policy: `${POLICY}; script-src 'sha256-${createHash("sha256").update(script).digest("base64")}'`,
  };
}
